package session

import (
	"time"

	"acpbridge/internal/reqerr"
)

// StopAgents stops the session's agents, background work included, and waits
// until they are gone. That frees their threads for other programs; the next
// prompt resumes them. It is refused while a turn is running.
func (s Session) StopAgents() error {
	var stopped []*agent
	err := s.read(func(o *owner) error {
		if o.running != nil {
			return reqerr.Invalidf("a turn is running; wait for it or cancel it first")
		}
		stopped = o.agents.retire(anyAgent)
		return nil
	})
	awaitGone(stopped)
	return err
}

// reviewAgents retires the agents that no turn is using and that cannot stay. Of
// the rest, it runs the idle timer of those that nothing needs.
func (o *owner) reviewAgents() {
	for _, a := range o.agents {
		leftMode := a.provider.Lifetime == Exclusive && a.Mode != o.record.Mode
		switch {
		case !a.Busy && (o.ending != nil || leftMode || o.allowsTooMuch(a)):
			a.retire()
		case a.Busy || a.working() || o.approvals.askedBy(a):
			a.stopIdleTimer()
		case !a.Retired && (a.outdated() || a.unused() && !a.stillWanted()):
			a.retire()
		default:
			a.startIdleTimer()
		}
		if a.conn != nil {
			a.conn.SetBusy(a.idleTimer == nil || a.Retired)
		}
	}
}

// allowsTooMuch reports whether an agent can touch more than the session now allows.
func (o *owner) allowsTooMuch(a *agent) bool {
	config := o.hub.config()
	return !config.roots(&o.record.Session).Contain(a.Spec.Dir) || a.Spec.allowsMoreThan(config.spec(o.record, a.provider, o.record.Dir))
}

func (a *agent) startIdleTimer() {
	if a.idleTimer == nil {
		since, limit := time.Now().UnixNano(), idleLimit
		if a.Early {
			limit = earlyLimit
		}
		a.idleSince.Store(since)
		a.idleTimer = time.AfterFunc(limit, func() { a.retireIfIdle(since) })
	}
}

func (a *agent) stopIdleTimer() {
	if a.idleTimer != nil {
		a.idleTimer.Stop()
		a.idleTimer = nil
		a.idleSince.Store(0)
	}
}

// retireIfIdle retires the agent if it has been idle since the given time, and
// reports whether it is retired. Any goroutine but the owner's may call it.
func (a *agent) retireIfIdle(since int64) (retired bool) {
	a.owner.do(func() {
		if a.owner.reviewAgents(); a.idleSince.Load() == since {
			a.retire()
		}
		retired = a.Retired
	})
	return retired
}
