package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/text"
)

// submit starts or queues a turn for p, or joins the one that p.ID names. A new
// turn that was cancelled on its way here only passes through the queue.
func (o *owner) submit(p Prompt, cancelled bool) (*Ticket, error) {
	if ticket, err := o.join(p); ticket != nil || err != nil {
		return ticket, err
	}
	if said, ok := typedAnswer(p.Blocks); ok && !cancelled {
		return answerByPrompt(o, p, said)
	} else if ok {
		p.Blocks = []acp.ContentBlock{acp.Text("/" + answerCommand)} // the queue is logged, and the text may be a secret
	}
	t := newTurn(history.Turn{Turn: acp.Turn{ID: uuid.NewString(), PromptID: p.ID, Prompt: p.Blocks, Tool: p.Tool, By: o.log.by}, Mode: o.record.Mode})
	t.addSender(p.From)
	if o.running == nil && !o.paused && !cancelled { // held prompts block none that can start at once
		o.start(t)
		return t.ticket, nil
	}
	if o.running != nil {
		t.Mode = o.running.NextMode
	}
	if err := o.queue.add(t); err != nil {
		return nil, err
	}
	if cancelled {
		o.cancelTurn(t.ID)
	}
	return t.ticket, nil
}

// join returns the ticket of the turn that p.ID names, or nil.
func (o *owner) join(p Prompt) (*Ticket, error) {
	if p.ID == "" {
		return nil, nil
	}
	for _, t := range append([]*turn{o.running}, o.queue.turns...) {
		if t != nil && t.PromptID == p.ID {
			t.addSender(p.From)
			t.awaited = true
			return t.ticket, nil
		}
	}
	ticket := newTicket("") // its turn is over, so there is nothing to cancel
	for _, t := range slices.Backward(o.log.turns) {
		if t.PromptID == p.ID { // it ended a moment ago
			o.log.afterCommit(func(err error) { ticket.resolve(t, err) })
			return ticket, nil
		}
	}
	ended, err := o.hub.store.TurnByPrompt(context.Background(), o.record.Log, p.ID)
	if errors.Is(err, history.ErrNotFound) {
		return nil, nil
	}
	ticket.resolve(ended, nil)
	return ticket, err
}

// startNext starts a turn, if none is running and one is due. Work that an agent
// has begun by itself goes ahead of the queue.
func (o *owner) startNext() {
	if o.running != nil || o.paused || o.stopping() {
		return
	}
	o.reviewAgents() // so that none starts a turn under settings that no longer hold
	if a := o.agents.find(func(a *agent) bool { return a.Unprompted && a.usable() }); a != nil {
		t := newTurn(history.Turn{Turn: acp.Turn{ID: uuid.NewString()}, Mode: o.record.Mode})
		a.Unprompted = false
		a.claim()
		t.Main.assign(a)
		o.start(t)
	}
	o.startQueued()
}

// startQueued starts the oldest queued turn, if none is running.
func (o *owner) startQueued() {
	if o.running != nil || o.paused || o.stopping() {
		return
	}
	if next := o.queue.takeNext(); next != nil {
		o.start(next)
	}
}

// start makes t the running turn.
func (o *owner) start(t *turn) {
	defer o.log.actFor(t.By)() // not for whoever released it
	t.Start, t.NextMode = turnStart(t.Turn.Turn), t.Mode
	t.Memory = memoryOf(&o.record.Session)
	t.markStart(o.log)
	o.turnsStarted++
	t.setState(o.log, acp.TurnRunning)
	o.log.addPrompt(t.Prompt, t.senders...)
	o.log.SilentTurn, t.RecapUpTo = true, t.Seq
	o.settings.setTitleFromPrompt(t.Turn.Turn)
	o.settings.setMode(t.Mode)
	o.setRunning(t)
	o.execute(t)
}

func (o *owner) setRunning(t *turn) {
	o.running, t.run = t, &run{owner: o, turn: t, log: o.record.Log, request: t.Turn.Turn, mode: t.Mode, began: t.Seq}
	t.run.ctx, t.cancel = context.WithCancel(context.Background())
}

// execute does the running turn's work in a goroutine, and then ends the turn.
func (o *owner) execute(t *turn) {
	o.log.afterCommit(func(error) { // if it fails, the turn is stopped
		go func() {
			result := t.run.execute()
			o.post(func() {
				o.endRunning(result)
				if t.Prompt == nil && t.Tool == nil { // an agent that begins turn after turn must not starve the queue
					o.startQueued()
				}
				o.startNext()
			})
		}()
	})
}

// endRunning logs how the running turn ended.
func (o *owner) endRunning(result outcome) {
	t := o.running
	if t.cancel(); t.stopped() {
		result = *t.Stopped
	}
	o.calls.fail(unowned)
	if result.Error != "" {
		result.Stop, t.Error = acp.Errored, text.Sentence(text.Abridge(result.Error, maxError))
	}
	if notice := cmp.Or(t.Error, result.Notice, stopNotices[result.Stop]); notice != "" {
		o.log.notice("%s", notice)
	}
	if result.ResetsAt != 0 {
		o.limitStop.offer(result.ResetsAt)
	}
	o.running, o.log.SilentTurn = nil, false
	t.end(o.log, cmp.Or(result.Stop, acp.EndTurn))
	o.record.noteEnd(t)
	o.log.endMessage()
}

// stopNotices is what the timeline says of a turn that does not end normally,
// since ACP has no update for that and a replay would not show it.
var stopNotices = map[acp.StopReason]string{
	acp.Cancelled:       "Cancelled.",
	acp.Interrupted:     "Bridge stopped during this turn. It will not run again by itself.",
	acp.MaxTokens:       "The agent stopped at its limit on tokens.",
	acp.MaxTurnRequests: "The agent stopped at its limit on steps in one turn.",
	acp.Refusal:         "The agent refused to go on.",
}

// cancel stops all work at a client's request.
func (o *owner) cancel() {
	o.onCancel.Publish(struct{}{})
	o.limitStop.withdraw()
	if o.running != nil {
		o.running.cancelRunning(o.log)
	} else {
		if o.agents.find((*agent).working) != nil {
			o.log.addAction(acp.ActionCancel)
		}
		o.gitSteps.stop(errStepCancelled)
	}
	o.queue.cancel(func(*turn) bool { return true })
	o.approvals.withdrawAll()
	o.agents.retire(func(a *agent) bool { return !a.Busy && a.working() || a.unused() })
}

// cancelTurn stops one turn, if it is running or queued. The queue goes on.
func (o *owner) cancelTurn(id string) {
	if o.running != nil && o.running.ID == id {
		o.running.cancelRunning(o.log)
		o.approvals.withdraw(func(a *approval) bool { return a.agent == nil || a.agent.Busy })
	}
	o.queue.cancel(func(t *turn) bool { return t.ID == id })
}

// interrupt stops the running turn although no client asked for that. Queued
// prompts are held, and whoever waits for them is told why.
func (o *owner) interrupt(cause error) {
	o.queue.hold(cause)
	if t := o.running; t != nil {
		if o.log.failure != nil { // nobody knows when its end can be stored
			t.failWaiters(cause)
		}
		t.stop(cause)
	}
	o.approvals.withdrawAll()
}

// halt is interrupt for all work, that between turns included.
func (o *owner) halt(cause error) {
	o.interrupt(cause)
	o.agents.retire(func(a *agent) bool { return !a.Busy }) // a busy one is interrupted first, by its turn
}
