package session

import (
	"context"
	"time"

	"acpbridge/acp"
	"acpbridge/history"
)

// load reads the session, and closes whatever a crash left open in it.
func (o *owner) load() (err error) {
	ctx, store := context.Background(), o.hub.store
	if o.record, err = o.hub.Session(o.id).stored(ctx); err != nil {
		return err
	}
	o.log, o.journal.batch.Log = o.record.Log, o.record.Log
	if o.journal.head, err = store.Head(ctx, o.log); err != nil {
		return err
	}
	o.feed.update(func(v *view) { v.head = o.journal.head })
	o.hub.board.put(o.info())
	turns, err := store.OpenTurns(ctx, o.log)
	if err != nil {
		return err
	}
	for _, t := range turns {
		if t.State == acp.TurnRunning {
			o.running = newTurn(t)
		} else {
			o.queue = append(o.queue, newTurn(t))
		}
	}
	if o.record.OpenFrom == 0 {
		return nil
	}
	return o.recover(ctx)
}

func (o *owner) recover(ctx context.Context) error {
	var alive int64 // when Bridge last was, as far as the log shows
	for e, err := range o.hub.store.Entries(ctx, o.log, o.record.OpenFrom-1, o.journal.head) {
		if err == nil {
			alive, err = e.At, o.relive(e)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range o.calls.inOrder() {
		if asked := c.Meta.Approval; asked != nil && asked.State == acp.ApprovalOpen {
			record := acp.ToolCallUpdate{ID: c.ID}
			record.Meta.Approval = &acp.Approval{ID: asked.ID, State: acp.ApprovalWithdrawn}
			o.updateCall(record)
		}
	}
	o.closeCalls(func(*call) bool { return true })
	if o.running != nil {
		o.running.End = min(alive+crashMargin.Milliseconds(), time.Now().UnixMilli())
		o.endRunning("", nil, ErrClosed)
	}
	o.holdQueue(ErrClosed)
	return nil
}

// relive restores what a stored entry did to the session's open calls.
func (o *owner) relive(e history.Entry) error {
	if e.Kind.IsText() || e.Kind == history.Tool {
		o.journal.midLine = e.Kind == history.AgentText
	}
	if e.Kind != history.Tool {
		return nil
	}
	u, err := e.Update()
	var c *call
	switch u := u.(type) {
	case acp.ToolCall:
		c = &call{ToolCall: u, seq: e.Seq}
		o.calls[c.ID] = c
	case acp.ToolCallUpdate:
		if c = o.calls[u.ID]; c != nil {
			c.Apply(u)
		}
	}
	if c != nil && c.Status.Final() {
		delete(o.calls, c.ID)
	}
	return err
}
