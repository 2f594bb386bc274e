package codex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/golden"
)

// The recordings are the output of Codex 0.169.0.
func TestExecRecordingsTranslate(t *testing.T) {
	recordings, _ := filepath.Glob("testdata/exec-*.jsonl")
	if len(recordings) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range recordings {
		t.Run(filepath.Base(path), func(t *testing.T) {
			recording, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			run := newExecRun()
			run.prefix = "run-"
			var updates []acp.Update
			for line := range bytes.Lines(recording) {
				updates = append(updates, run.translate(line)...)
			}
			got := fmt.Appendf(golden.Updates(t, updates), "completed: %v, tokens: %d, failure: %q\n", run.completed, run.tokens, plain(run.failure))
			golden.Check(t, strings.TrimSuffix(path, ".jsonl")+".golden", got)
		})
	}
}

func TestOnlyARecentCodexCanConfine(t *testing.T) {
	for version, want := range map[string]bool{"0.87.0": false, "0.168.9": false, "0.169.0": true, "0.170.0-alpha.2": true, "1.0.0": true} {
		if got := (&install{version: version}).canConfine(); got != want {
			t.Errorf("%s: %v", version, got)
		}
	}
}
