//go:build !race

package history

import (
	"fmt"
	"testing"
)

// The race detector makes SQLite far too slow for this.
func TestAMillionChunksHaveASmallFootprint(t *testing.T) {
	const sessions, each, step = 8, 125_000, 50
	s, path := newStore(t)
	var logs []Log
	for i := range sessions {
		logs = append(logs, newLog(t, s, fmt.Sprint(i)))
	}
	for seq := int64(1); seq <= each; seq += step {
		for _, log := range logs {
			entries := chunks(seq, step, "word")
			for i := range entries {
				entries[i].Message = seq
			}
			check(t, s.Commit(&Batch{Log: log, Entries: entries}))
		}
	}
	size := diskSize(t, path)
	if t.Logf("%d bytes", size); size > 60e6 {
		t.Error("that is over 60 MB")
	}
}
