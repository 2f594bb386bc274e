package session

import (
	"context"
	"reflect"

	"acpbridge/history"
	"acpbridge/internal/agenthost/link"
)

// An agent that is started ahead of its prompt is "early" until a turn has taken
// it over. The session hears nothing from it meanwhile (see hold), so one that
// goes unused, or fails, leaves no trace.

// Warm starts the agent of the session's mode, for a prompt that is being written.
// It waits until that agent is ready, and reports whether it is. It does nothing if the
// session has an agent that can take the prompt, if one cannot be started without
// leaving a trace, or if there is no room to spare. Why an agent cannot start is
// left for the prompt to report. Ending ctx ends only the wait.
func (s Session) Warm(ctx context.Context) (started bool, _ error) {
	var where history.Session
	var a *agent
	for range 2 { // the first round may only find an agent that has to go
		var fresh bool
		if err := s.read(func(o *owner) error { where = o.record.place(); return nil }); err != nil {
			return false, err
		}
		dir, id, err := s.hub.config().locate(&where)
		if err != nil {
			return false, nil //nolint:nilerr // the prompt reports it
		}
		if err := s.read(func(o *owner) error { a, fresh = startEarly(o, dir, id); return nil }); err != nil || a == nil {
			return false, err
		}
		var ready <-chan struct{}
		if fresh {
			ready = a.ready
		}
		select {
		case <-ready:
			s.hub.prepareCheckpoint(ctx, &where) // only now, since a sandbox changes what git ignores
			return true, nil
		case <-a.gone:
			if fresh {
				return false, nil
			}
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return false, nil
}

// startEarly returns the agent that it has started, or one that must be gone first, or nil.
func startEarly(o *owner, dir string, id fileID) (a *agent, fresh bool) {
	config := o.hub.config()
	p := config.modes.provider(o.record.Mode)
	if p == nil || o.running != nil || dir != o.record.Dir || !mayStartEarly(o, p) {
		return nil, false
	}
	spec := config.spec(o.record, p, dir)
	if a = o.agents[p.Agent]; a != nil {
		switch {
		case a.working() || o.approvals.askedBy(a):
		case !a.fits(p, spec, id):
			a.retire()
			return a, false
		case !a.Early:
			a.stopIdleTimer() // so that it does not go just before the prompt
		}
		return nil, false
	}
	a = newAgent(o, p, newAgentState(p, spec, id))
	a.Early = true
	a.startIdleTimer() // so that a turn can take its place from the first moment
	admitted, oldest, since := o.hub.pool.admitEarly(a)
	if !admitted {
		a.stopIdleTimer()
		return nil, false
	}
	if oldest != nil {
		o.spawn(func() { oldest.retireIfIdle(since) })
	}
	config.prepareAttachments(o.id, p)
	o.agents[p.Agent] = a
	a.launch()
	return a, true
}

// mayStartEarly reports whether p's agent would start now just as it would for a prompt.
func mayStartEarly(o *owner, p *Provider) bool {
	r := o.record
	needsCopy := r.thread(p).Origin.Thread != "" // which would stay in the agent's own list
	needsSetUp := r.WorktreeSteps.SetUp && r.Worktree != nil && o.hub.config().Worktrees.Recipes[r.Worktree.Repository].Setup != ""
	needsName := r.WorktreeSteps.Rename // and an agent may note its branch as it starts
	return p.Lifetime != Stateless && p.Mode.ID == r.Mode && !o.stopping() && !o.paused && !r.Archived &&
		!needsCopy && !needsSetUp && !needsName
}

// unused reports whether the agent is early, and no turn has claimed it.
func (a *agent) unused() bool { return a.Early && !a.Busy }

// stillWanted reports whether an unused agent is the one that a prompt would start now.
func (a *agent) stillWanted() bool {
	o := a.owner
	return mayStartEarly(o, a.provider) && reflect.DeepEqual(a.Spec, o.hub.config().spec(o.record, a.provider, o.record.Dir))
}

// claimEarly has an early agent finish its start, and say what it has held back. It is safe to repeat.
func (a *agent) claimEarly() {
	a.owner.hub.pool.markClaimed(a)
	a.owner.log.afterCommit(func(err error) {
		if err == nil && !a.Retired {
			a.conn.Send(link.Claim{})
		}
	})
}

// markReady ends the wait of [Session.Warm].
func (a *agent) markReady() {
	if !isClosed(a.ready) {
		close(a.ready)
	}
}
