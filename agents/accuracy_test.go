//go:build !race

package agents_test

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/terminal/cast"
)

var (
	recordings = flag.String("recordings", "testdata/*", "the directories to score")
	misread    = flag.Bool("misread", false, "list the spans that were misread")
)

// A span is a stretch of a recording, model-labelled from the script that drove it.
type span struct {
	From, To     float64
	Agent, State string
}

func coarse(state string) string {
	if agents.Activity(state).Busy() {
		return "busy"
	}
	return state
}

// A score counts samples, of which there are 100 in a second.
type score struct{ all, agent, coarse, exact float64 }

// Each directory of testdata is one set of recordings, which docs/detection.md describes.
// The race detector would make this take minutes, and it has no concurrency to check.
func TestAccuracyOverTheRecordings(t *testing.T) {
	sets, _ := filepath.Glob(*recordings)
	for _, set := range sets {
		t.Run(filepath.Base(set), func(t *testing.T) {
			t.Parallel()
			casts, _ := filepath.Glob(set + "/*.cast.gz")
			var s score
			for _, path := range casts {
				s.add(t, strings.TrimSuffix(path, ".cast.gz"))
			}
			t.Logf("%s: %d recordings, %.0f s: agent %.1f%%, coarse state %.1f%%, exact state %.1f%%",
				filepath.Base(set), len(casts), s.all/100, 100*s.agent/s.all, 100*s.coarse/s.all, 100*s.exact/s.all)
			if s.all == 0 || s.coarse/s.all < 0.99 || s.exact/s.all < 0.97 {
				t.Error("want the coarse state 99% of the time, and the exact one 97%; -misread lists the errors")
			}
		})
	}
}

// add samples a recording every 10 ms, leaving out 0.5 s at each end of a span.
func (s *score) add(t *testing.T, path string) {
	name, changes := filepath.Base(path), replay(t, path+".cast.gz")
	if strings.HasPrefix(name, "shell") && slices.ContainsFunc(changes, func(c cast.Change) bool { return c.Agent != "" }) {
		t.Errorf("%s was taken for an agent: %+v", name, changes)
	}
	for _, want := range labels(t, path+".labels.json") {
		wrong := map[string]int{}
		for at := want.From + 0.5; at < want.To-0.5; at += 0.01 {
			i, _ := slices.BinarySearchFunc(changes, time.Duration(at*1e9), func(c cast.Change, at time.Duration) int { return int(c.At - at) })
			got := changes[max(i-1, 0)]
			agent := got.Agent == want.Agent
			exact := agent && (want.Agent == "" || string(got.Activity) == want.State)
			rough := exact || agent && coarse(string(got.Activity)) == coarse(want.State)
			s.all, s.agent, s.coarse, s.exact = s.all+1, s.agent+one(agent), s.coarse+one(rough), s.exact+one(exact)
			if !exact {
				wrong[got.Rule]++
			}
		}
		if len(wrong) > 0 && *misread {
			t.Logf("%s %.1f-%.1f s is %s, but for so many samples: %v", name, want.From, want.To, want.State, wrong)
		}
	}
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func replay(t *testing.T, path string) (changes []cast.Change) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	recording, err := gzip.NewReader(file)
	if err == nil {
		err = cast.Replay(recording, agents.NewRegistry(), func(c cast.Change) { changes = append(changes, c) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func labels(t *testing.T, path string) []span {
	var file struct{ Ranges []span }
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Ranges
}
