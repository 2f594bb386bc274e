package codex

import (
	"cmp"
	"context"
	"errors"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/driver/prompt"
	"acpbridge/session"
)

// A liveTurn is a turn of the session, and the turn of Codex's that it waits for.
type liveTurn struct {
	ctx     context.Context
	started chan struct{} // closed when id is set, or never will be
	ended   chan turnState

	// The agent's mutex guards these.
	id   string
	over bool
	// takesNext is set while it waits for the next turn that Codex starts, whose id it was not told.
	takesNext bool
}

// beginLocked gives Codex's messages a turn to go to. It lasts until ctx ends, when
// the session has closed its calls: a call of the next turn must not be among those.
func (a *liveAgent) beginLocked(ctx context.Context) *liveTurn {
	t := &liveTurn{ctx: ctx, started: make(chan struct{}), ended: make(chan turnState, 1)}
	a.turn, a.askedForTurn = t, false
	return t
}

// release ends t once the session has recorded its end.
func (a *liveAgent) release(t *liveTurn) {
	context.AfterFunc(t.ctx, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.turn == t {
			a.turn = nil
			a.drainLocked()
		}
	})
}

// identify says which of Codex's turns t waits for.
func (a *liveAgent) identify(t *liveTurn, id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t.id, t.over = id, id == ""
	close(t.started)
	a.drainLocked()
}

func (a *liveAgent) Prompt(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	defer a.grant.WatchTurn(a.host.Update)()
	if asksToCompact(blocks, a.host.Update) {
		return a.compact(ctx)
	}
	blocks = mentionSkill(blocks, a.skills)
	if a.spec.Plan {
		return planUntilApproved(ctx, a.host, blocks, a.planTurn)
	}
	return a.runTurn(ctx, blocks)
}

// runTurn starts a turn. If Codex is in one of its own, the prompt joins that.
func (a *liveAgent) runTurn(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	a.mu.Lock()
	t, thread := a.beginLocked(ctx), a.thread.id
	a.mu.Unlock()
	defer a.release(t)

	// The thread has its profile. To name it again would have Codex read its configuration anew.
	params := object{"threadId": thread, "input": input(blocks), "collaborationMode": a.mode}
	if a.spec.Access == session.Full {
		params["sandboxPolicy"] = object{"type": "dangerFullAccess"}
	}
	var accepted struct{ Turn turnState }
	err := a.server.Call(ctx, "turn/start", params, &accepted)
	if a.identify(t, accepted.Turn.ID); err != nil {
		return "", err
	}
	a.host.SetThread(thread) // only now: a thread without a turn cannot be resumed
	return a.await(t, thread)
}

// followOwnTurn runs the session's turn for one that Codex started by itself.
func (a *liveAgent) followOwnTurn(ctx context.Context) (acp.StopReason, error) {
	a.mu.Lock()
	if !a.askedForTurn { // a prompt came first, and took in this work
		a.mu.Unlock()
		return acp.EndTurn, nil
	}
	t, thread, id := a.beginLocked(ctx), a.thread.id, a.held[0].Turn.ID
	a.mu.Unlock()
	defer a.release(t)
	defer a.grant.WatchTurn(a.host.Update)()
	a.identify(t, id)
	return a.await(t, thread)
}

// mustWaitLocked reports whether a message has to be held back, with all that
// follow it, until the session has a turn for it.
func (a *liveAgent) mustWaitLocked(m message) bool {
	if m.ThreadID != a.thread.id || m.Method != "turn/started" && m.Method != "turn/completed" {
		return false
	}
	if t := a.turn; t != nil && t.takesNext && m.Method == "turn/started" {
		t.id, t.takesNext = m.Turn.ID, false
		close(t.started)
	}
	if a.turn != nil {
		return a.turn.id == "" || a.turn.over && m.Method == "turn/started"
	}
	if m.Method == "turn/started" && !a.askedForTurn && !a.thread.stopping {
		a.askedForTurn = true
		a.host.Unprompted(a.followOwnTurn)
	}
	return m.Method == "turn/started"
}

func (a *liveAgent) await(t *liveTurn, thread string) (acp.StopReason, error) {
	a.host.SetPosition(t.id)
	tick := time.NewTicker(tailInterval)
	defer tick.Stop()
	for cancelled := t.ctx.Done(); ; {
		select {
		case end := <-t.ended:
			return end.result()
		case <-a.Done():
			return "", a.server.ExitError()
		case <-tick.C:
			a.mu.Lock()
			a.tail.catchUp()
			a.mu.Unlock()
		case <-cancelled:
			// This leaves a command running. It dies when the session closes the agent.
			cancelled = nil
			a.dropGoal()
			_ = a.server.Call(context.WithoutCancel(t.ctx), "turn/interrupt", object{"threadId": thread, "turnId": t.id}, nil) // it may just have ended
		}
	}
}

// Steer cuts the model short and goes on with the same turn.
func (a *liveAgent) Steer(ctx context.Context, blocks []acp.ContentBlock) error {
	a.mu.Lock()
	t, thread := a.turn, a.thread.id
	a.mu.Unlock()
	if t == nil {
		return errors.New("Codex is between turns")
	}
	<-t.started
	return a.server.Call(ctx, "turn/steer", object{"threadId": thread, "expectedTurnId": t.id, "input": input(mentionSkill(blocks, a.skills))}, nil)
}

func input(blocks []acp.ContentBlock) []object {
	text, images := prompt.Split(blocks)
	parts := []object{{"type": "text", "text": text}}
	for _, image := range images {
		parts = append(parts, object{"type": "image", "url": image.DataURL()})
	}
	return parts
}

type turnState struct {
	ID, Status string
	Error      problem
}

func (e turnState) result() (acp.StopReason, error) {
	switch e.Status {
	case "failed":
		return "", failed(cmp.Or(e.Error.Message, "it gave no reason"))
	case "interrupted":
		return acp.Cancelled, nil
	default:
		return acp.EndTurn, nil
	}
}
