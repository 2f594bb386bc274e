package session_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/session"
)

// A slowToMiss agent holds up the goroutine that watches for its death, as a busy computer may.
type slowToMiss struct {
	session.Agent
	calls atomic.Int64
}

func (a *slowToMiss) Done() <-chan struct{} {
	if a.calls.Add(1) == 2 { // the first is part of the start
		time.Sleep(time.Second)
	}
	return a.Agent.Done()
}

func TestAQueuedPromptNeverGoesToAnAgentThatHasJustDied(t *testing.T) {
	inWorld(t, func() *testagent.Provider {
		p := warm()
		start := p.Start
		p.Start = func(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
			a, err := start(ctx, spec, host)
			return &slowToMiss{Agent: a}, err
		}
		return p
	}, func(w world) {
		s := w.create()
		first, queued := w.send(s, testagent.Manual), w.send(s, "hi")
		turn := <-w.agents.Turns
		w.after(0, 1)
		turn.Crash()
		w.ends(first, acp.Errored)
		w.ends(queued, acp.EndTurn)
		w.hasStarted(2)
	})
}
