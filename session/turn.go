package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/text"
)

// A turn is a prompt that has not ended yet. It belongs to the owner.
type turn struct {
	history.Turn
	ticket  *Ticket
	senders []*Cursor
	awaited bool // a client has joined it, and holds its ticket

	// These apply while it runs.
	run      *run
	cancel   context.CancelCauseFunc
	stopped  func() bool // whether cancel was called
	nextMode string      // the mode of prompts sent meanwhile
	spoke    bool        // whether it has an agent's message or thought yet
	answered bool        // whether the agent that was prompted last has shown that it got the prompt
	since    int64       // up to where the next agent is owed a recap
}

func newTurn(t history.Turn) *turn { return &turn{Turn: t, ticket: newTicket()} }

func (t *turn) addSender(c *Cursor) {
	if c != nil && t.State != acp.TurnRunning && !slices.Contains(t.senders, c) {
		t.senders = append(t.senders, c)
	}
}

// public returns the turn as the log shows it. Once it has started, its prompt
// is in the transcript.
func (t *turn) public() acp.Turn {
	shown := t.Turn.Turn
	if t.State == acp.TurnRunning || t.State == acp.TurnEnded {
		shown.Prompt, shown.Tool = nil, nil
	}
	return shown
}

// stored returns the turn as the store keeps it.
func (t *turn) stored() history.Turn {
	kept := t.Turn
	kept.Turn = t.public()
	return kept
}

// abandon tells those who wait for the turn that they wait in vain.
func (t *turn) abandon(err error) {
	t.ticket.redeem(history.Turn{}, err)
	t.ticket, t.awaited = newTicket(), false
}

// setState records a step in a turn's life.
func (o *owner) setState(t *turn, state acp.TurnState) {
	t.State = state
	o.journal.add(acp.InfoChange{Meta: acp.Meta{Additions: acp.Additions{Turn: new(t.public())}}})
	t.Seq = o.journal.head
	o.journal.saveTurn(t.stored())
	o.edit().UpdatedAt = time.Now().UnixMilli()
}

// start makes t the running turn: for its prompt, or for the work that an agent
// began unprompted. It runs only once that is on record, so that no crash can
// make it run twice.
func (o *owner) start(t *turn, unprompted *agent) {
	ctx, cancel := context.WithCancelCause(context.Background())
	t.cancel, t.stopped, t.nextMode = cancel, func() bool { return ctx.Err() != nil }, t.Mode
	o.running, t.Start = t, time.Now().UnixMilli()
	o.started++
	o.setState(t, acp.TurnRunning)
	o.recordPrompt(t.Prompt, t.senders...)
	o.entitle(t.Turn.Turn)
	o.setMode(t.Mode)

	r := &run{owner: o, request: t.Turn.Turn, mode: t.Mode, began: t.Seq}
	t.run, t.since = r, t.Seq
	work := r.execute
	if a := unprompted; a != nil {
		finish := a.unprompted
		a.unprompted = nil
		a.employ()
		work = func(ctx context.Context) (acp.StopReason, error) { return r.drive(ctx, a, finish) }
	}
	o.afterCommit(func(err error) {
		if err != nil {
			cancel(err)
		}
		go func() {
			stop, err := work(ctx)
			r.awaitRetired()
			o.post(func() {
				o.endRunning(stop, err, context.Cause(ctx))
				cancel(nil)
				o.advance()
			})
		}()
	})
}

// recordPrompt adds a user's message to the transcript.
func (o *owner) recordPrompt(blocks []acp.ContentBlock, senders ...*Cursor) {
	o.journal.endMessage()
	defer o.journal.endMessage()
	first := o.journal.head + 1
	for _, b := range blocks {
		o.journal.add(acp.Chunk{Speaker: acp.User, Content: b})
	}
	for _, c := range senders {
		if c != nil && o.journal.head >= first {
			c.mute(first)
		}
	}
}

// entitle names a session after the first prompt that says something.
func (o *owner) entitle(request acp.Turn) {
	blocks := request.Prompt
	if name, _ := o.hub.parseCommand(blocks); o.record.Title != "" || name != "" {
		return
	}
	if tool := o.hub.toolOf(request); tool != nil {
		blocks = []acp.ContentBlock{acp.Text(taskOf(*tool))}
	}
	if title := titleOf(blocks); title != "" {
		o.edit().Title = title
		o.journal.add(acp.InfoChange{Title: title})
	}
}

// titleOf returns the start of a prompt's text, if it has any.
func titleOf(prompt []acp.ContentBlock) string {
	for _, b := range prompt {
		if title := text.Line(b.Text, maxTitle); title != "" {
			return title
		}
	}
	return ""
}

// endRunning records how the running turn ended. If it was stopped, cause says
// why, and what the agent made of that is of no interest.
func (o *owner) endRunning(stop acp.StopReason, err, cause error) {
	t := o.running
	switch {
	case errors.Is(cause, errCancelled):
		stop, err = acp.Cancelled, nil
	case errors.Is(cause, ErrClosed):
		stop, err = acp.Interrupted, nil
	case cause != nil:
		err = cause
	}
	o.closeCalls(unowned)
	if err != nil {
		stop, t.Error = acp.Errored, text.Sentence(err.Error())
		o.notice("%s", t.Error)
	} else if explanation := endings[stop]; explanation != "" {
		o.notice("%s", explanation)
	}
	o.running = nil
	o.close(t, cmp.Or(stop, acp.EndTurn))
	o.journal.endMessage()
}

// endings is what the timeline says of a turn that does not end normally, since
// version 1 has no update for that and a replay would not show it.
var endings = map[acp.StopReason]string{
	acp.Cancelled:       "Cancelled.",
	acp.Interrupted:     "Bridge stopped during this turn. It will not run again by itself.",
	acp.MaxTokens:       "The agent stopped at its limit on tokens.",
	acp.MaxTurnRequests: "The agent stopped at its limit on steps in one turn.",
	acp.Refusal:         "The agent refused to go on.",
}

// close records a turn's end, and then tells those who wait for it.
func (o *owner) close(t *turn, stop acp.StopReason) {
	t.StopReason, t.End = stop, cmp.Or(t.End, time.Now().UnixMilli())
	o.setState(t, acp.TurnEnded)
	ended := t.stored()
	o.afterCommit(func(err error) { t.ticket.redeem(ended, err) })
}

// notice adds a message of Bridge's own to the timeline.
func (o *owner) notice(format string, args ...any) {
	o.report(nil, acp.Notice(fmt.Sprintf(format, args...)))
}
