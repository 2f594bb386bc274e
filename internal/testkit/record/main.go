// Command record runs the agents' own interfaces against the scripted model, and saves
// each session with labels, for the accuracy test of the detectors:
//
//	go run ./internal/testkit/record -seed 7 -out agents/testdata/held-out codex:44x30 claude:100x34
//
// The seed chooses the texts and the order of the steps. A label comes from what the model
// sent, what was typed and what a command did, and never from a detector.
package main

import (
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	seed := flag.Uint64("seed", 1, "chooses the texts and the order of the steps")
	out := flag.String("out", ".", "the directory to save in")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the sessions to record, such as codex:80x24")
	}
	for _, arg := range flag.Args() {
		name, size, _ := strings.Cut(arg, ":")
		var cols, rows int
		a, known := interfaces[name]
		if _, err := fmt.Sscanf(size, "%dx%d", &cols, &rows); err != nil || !known {
			log.Fatalf("%q must be NAME:COLSxROWS, with a name among %q", arg, slices.Sorted(maps.Keys(interfaces)))
		}
		random := rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(arg)))))
		path := filepath.Join(*out, fmt.Sprintf("%s-%s-seed%d", name, size, *seed))
		if err := record(a, cols, rows, random, path); err != nil {
			log.Fatalf("%s: %v", arg, err)
		}
		log.Println("saved", path)
	}
}
