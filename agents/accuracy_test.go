package agents_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/cast"
)

// A span is a stretch of a recording, model-labelled from the script that drove it.
type span struct {
	From, To     float64
	Agent, State string
}

// hidden reports whether a version's screen cannot tell a state from another.
func hidden(recording, state string) bool {
	return state == "generating" && (strings.HasPrefix(recording, "codex-0.87") || strings.HasPrefix(recording, "claude-2.1.14"))
}

func coarse(state string) string {
	if state == "idle" || state == "awaiting_confirmation" || state == "" {
		return state
	}
	return "busy"
}

// The recordings are sampled every 10 ms, leaving out 0.5 s at each end of a span.
func TestAccuracyOverTheRecordings(t *testing.T) {
	recordings, _ := filepath.Glob("testdata/*.cast.gz")
	var all, agent, rough, shown, exact float64
	for _, path := range recordings {
		name := strings.TrimSuffix(filepath.Base(path), ".cast.gz")
		changes, spans := replay(t, path), labels(t, "testdata/"+name+".labels.json")
		if strings.HasPrefix(name, "shell") && slices.ContainsFunc(changes, func(c cast.Change) bool { return c.Agent != "" }) {
			t.Errorf("%s was taken for an agent: %+v", name, changes)
		}
		for _, s := range spans {
			wrong := map[string]int{}
			for at := s.From + 0.5; at < s.To-0.5; at += 0.01 {
				i, _ := slices.BinarySearchFunc(changes, time.Duration(at*1e9), func(c cast.Change, at time.Duration) int { return int(c.At - at) })
				got := changes[max(i-1, 0)]
				sameAgent, same := got.Agent == s.Agent, s.Agent == "" || string(got.Activity) == s.State
				all, agent = all+1, agent+one(sameAgent)
				rough += one(sameAgent && (same || coarse(string(got.Activity)) == coarse(s.State)))
				if !hidden(name, s.State) {
					shown, exact = shown+1, exact+one(sameAgent && same)
				}
				if !sameAgent || !same {
					wrong[got.Rule]++
				}
			}
			if len(wrong) > 0 {
				t.Logf("%s %.1f-%.1f s is %s, but for so many samples: %v", name, s.From, s.To, s.State, wrong)
			}
		}
	}
	t.Logf("%d recordings, %.0f s: agent %.1f%%, with the coarse state %.1f%%, exact %.1f%%", len(recordings), all/100, 100*agent/all, 100*rough/all, 100*exact/shown)
	if all == 0 || rough/all < 0.98 || exact/shown < 0.9 {
		t.Error("want 98% and 90%")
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
