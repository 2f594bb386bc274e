package session

import (
	"cmp"
	"slices"
	"strings"

	"acpbridge/internal/agenthost/link"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
	"acpbridge/session/internal/abridge"
)

// deliver passes one of the agent's events to the owner. It is a [link.Deliver].
func (a *agent) deliver(seq uint64, e link.Event) {
	apply := func() {
		if a.owner.agents.has(a) {
			a.received = max(a.received, seq) // in one step with the event, so that a commit has both or neither
			a.apply(e)
		}
	}
	if u, ok := e.(link.Update); ok && abridge.UpdateSize(u.Update) >= heavyUpdate {
		a.owner.do(apply)
	} else {
		a.owner.post(apply)
	}
}

func (a *agent) apply(e link.Event) {
	o := a.owner
	switch e := e.(type) {
	case link.Started:
		a.Started, a.Early, a.Steers, a.StopsTasks = true, false, e.Steers, e.StopsTasks
		a.markReady()
	case link.Ready:
		a.markReady()
	case link.Update:
		if a.acceptsOutput(o.calls.wouldOpen(e.Update)) {
			o.report(a, e.Update)
		}
	case link.Thread:
		a.Spec.Thread = e.ID
		if !a.ThreadLeft {
			o.record.setThreadID(a.provider, e.ID)
		}
	case link.ThreadPosition:
		if !a.ThreadLeft {
			o.record.setPosition(a.provider, e.Position)
		}
	case link.Models:
		o.settings.announceOptions()
	case link.Background:
		a.Background = abridge.IDs(e.CallIDs)
	case link.TaskRefused:
		a.taskRefused(e)
	case link.Spent:
		a.Spends = true
		o.log.ledger.spend(a.Name, e.At, e.Spending)
	case link.Limits:
		o.log.ledger.setLimits(a.Name, e)
	case link.Unprompted:
		a.Unprompted = true
		o.startNext()
	case link.Ask:
		asked, call := approvalFor(a, e)
		o.ask(asked, call, e.Options)
	case link.Withdraw:
		o.approvals.withdraw(func(open *approval) bool { return open.agent == a && open.request == e.Request })
	case link.Delegate:
		o.delegateFor(a, e)
	case link.ReadTranscript:
		a.WantsTranscript = e.Request
		sendTranscript(a)
	case link.Replied:
		a.Replies = slices.DeleteFunc(a.Replies, func(r link.Reply) bool { return r.Request == e.Request })
		if a.WantsTranscript == e.Request {
			a.WantsTranscript = 0
		}
	case link.Steered:
		a.steered(e)
	case link.Result:
		a.finished(e)
	case link.Closed:
		a.closed(e)
	}
}

func (a *agent) steered(e link.Steered) {
	i := slices.IndexFunc(a.PendingSteers, func(s link.Steer) bool { return s.Number == e.Number })
	if i < 0 {
		return
	}
	a.PendingSteers = slices.Delete(a.PendingSteers, i, i+1)
	var refused error
	if e.Error != "" {
		refused = reqerr.Invalidf("the agent did not take that message (%s); send it as a prompt", text.Abridge(e.Error, maxError))
		a.owner.log.notice("%s", text.Sentence(refused.Error()))
	}
	if waiter := a.steerWaiters[e.Number]; waiter != nil {
		delete(a.steerWaiters, e.Number)
		a.owner.log.afterCommit(func(error) { waiter <- refused })
	}
}

// finished takes the result of the agent's prompt.
func (a *agent) finished(e link.Result) {
	t := a.owner.running
	step := t.stepOf(a)
	if step == nil {
		return
	}
	e.Error = text.Abridge(e.Error, maxError)
	step.Result = &outcome{Stop: e.Stop, Failure: e.Failure}
	if a.Unconfirmed && e.Error == "" && !t.stopped() {
		a.owner.confirmPrompt(a)
	}
	// After a cancel, only an agent that has ended all its work stays.
	a.release(!e.LostThread && (!t.stopped() || e.Pruned && !a.working()))
	if e.PlanAccepted && a.Spec.Plan {
		planAccepted(a.owner.settings, t, step)
	}
}

// closed takes the agent out of the session, and ends whatever it left open.
func (a *agent) closed(e link.Closed) {
	o := a.owner
	a.Retired, a.failure = true, e.Failure
	if e.Lost != "" && !a.Started {
		a.failure.Error = e.Lost
	} else if e.Lost != "" && (a.Prompting || a.working() || e.Gap) {
		o.log.notice("%s", e.Lost)
	}
	if step := o.running.stepOf(a); step != nil {
		step.Result = &outcome{NotRun: e.Lost == "", Failure: link.Failure{Error: cmp.Or(e.Lost, a.Name+" stopped before it got the prompt")}}
		if e.Lost != "" && a.absent {
			o.interrupt(ErrClosed)
		} else if e.Lost != "" {
			o.interrupt(errHostLost)
		}
	}
	for _, s := range slices.Clone(a.PendingSteers) {
		a.steered(link.Steered{Number: s.Number, Error: "it has stopped"})
	}
	if a.Busy {
		a.release(false)
	}
	lost := o.calls.titles(a.Background)
	o.calls.fail(func(c *call) bool { return c.agent == a })
	o.approvals.withdraw(func(open *approval) bool { return open.agent == a })
	if len(lost) > 0 {
		o.log.notice("%s has stopped, and its background work with it: %s.", a.Name, text.Line(strings.Join(lost, "; "), maxLostWork))
	} else if a.working() {
		o.log.notice("%s has stopped, and its background work with it.", a.Name)
	}
	delete(o.agents, a.Name)
	a.stopIdleTimer()
	o.hub.pool.remove(a)
	o.log.afterCommit(func(error) {
		if close(a.gone); a.conn != nil {
			a.conn.Close()
		}
	})
}
