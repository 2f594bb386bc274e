package session_test

import (
	"context"
	"sync/atomic"
	"testing"

	"acpbridge/session"
)

func TestAnEarlyAgentIsReplacedIfItsFilesHaveChanged(t *testing.T) {
	for changed, want := range map[bool]int64{false: 1, true: 2} {
		var attempts atomic.Int64
		inWorld(t, startingWith(func(ctx context.Context, host *session.Host) error {
			attempts.Add(1)
			return host.Recheck(ctx, nil, func() bool { return !changed }) // files that keep changing do not fail the turn
		}), func(w world) {
			s := w.create()
			w.warms(s, true)
			w.play(s, nothing)
			if w.hasStarted(1); attempts.Load() != want {
				w.Errorf("changed: %v, and %d starts were made", changed, attempts.Load())
			}
		})
	}
}
