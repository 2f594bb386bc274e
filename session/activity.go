package session

import (
	"context"
	"math"
	"time"

	"acpbridge/acp"
	"acpbridge/agents"
	"acpbridge/history"
)

// Doing is what a session's agent is doing, in the terms used for terminals too.
type Doing struct {
	Agent       string // see [Provider]
	Activity    agents.Activity
	Description string // the title of the call that runs, or awaits approval
	Since       int64  // when Activity began, in Unix milliseconds
}

// doing follows from the updates so far.
func (o *owner) doing() Doing {
	now := o.hub.resting(o.record)
	switch {
	case len(o.approvals) > 0:
		now.Activity, now.Description = agents.AwaitingConfirmation, o.approvals[0].Request.ToolCall.Title
	case o.running == nil:
		o.did = now
		return now
	case o.journal.midLine:
		now.Activity = agents.Generating
	default:
		now.Activity = agents.Processing
		var latest int64
		for _, c := range o.calls { // a delegation only stands for the agent's own work
			if c.agent != nil && c.seq > latest && !o.calls.inBackground(c) {
				latest, now.Activity, now.Description = c.seq, agents.ToolUse, c.Title
			}
		}
	}
	if now.Since = o.did.Since; now.Activity != o.did.Activity {
		now.Since = time.Now().UnixMilli()
	}
	o.did = now
	return now
}

func (h *Hub) resting(s history.Session) Doing {
	d := Doing{Activity: agents.Idle, Since: s.UpdatedAt}
	if p := h.provider(s.Mode); p != nil {
		d.Agent = p.Agent
	}
	return d
}

// Info returns the session as a list shows it.
func (s Session) Info(ctx context.Context) (Info, error) {
	record, err := s.stored(ctx)
	if err != nil {
		return Info{}, err
	}
	return s.hub.infoOf(record), nil
}

// Recent is the end of a session's conversation, and whom it is with.
type Recent struct {
	Thread  string // the present agent's own id for it, if it has one
	Model   string // if one was chosen
	Updates []acp.Update
}

// Recent returns whole messages and calls from the last few megabytes of the log.
func (s Session) Recent(ctx context.Context) (r Recent, err error) {
	record, err := s.stored(ctx)
	if err != nil {
		return r, err
	}
	thread := record.Threads[s.hub.resting(record).Agent]
	r.Thread, r.Model = thread.ID, thread.Model
	items, _, err := s.hub.store.Recent(ctx, record.Log, 0, math.MaxInt64)
	for _, item := range items {
		r.Updates = append(r.Updates, item.Update)
	}
	return r, err
}
