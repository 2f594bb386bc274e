package session

import (
	"fmt"
	"syscall"

	"acpbridge/history"
	"acpbridge/internal/agenthost/link"
)

// A fileID tells a directory from another that has taken its place.
type fileID struct{ Device, Inode uint64 }

func identify(path string) (fileID, error) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return fileID{uint64(stat.Dev), stat.Ino}, err //nolint:unconvert // it is an int32 on macOS
}

// locate resolves a session's directory anew: the workspaces may have changed, or
// the directory have been replaced or become a link.
func (c *checkedConfig) locate(s *history.Session) (dir string, _ fileID, _ error) {
	place, err := c.place(s)
	if err != nil {
		return "", fileID{}, err
	}
	id, err := identify(place.Dir)
	return place.Dir, id, err
}

// claimAgent returns a started agent of a mode that suits the session's settings,
// claimed for the turn. Without one it says why, unless the turn has been stopped.
func (r *run) claimAgent(mode string) (*agent, link.Failure) {
	o, config := r.owner, r.owner.hub.config()
	p := config.modes.provider(mode)
	if p == nil {
		return nil, failureOf(fmt.Errorf("the mode %q is no longer configured; choose another with /mode", mode))
	}
	var where history.Session
	o.do(func() { where = o.record.place() })
	dir, dirID, err := config.locate(&where)
	if err != nil {
		return nil, failureOf(fmt.Errorf("%w. Fix that, or start a new session", err))
	}
	if err := r.copyThread(p, dir); err != nil {
		return nil, failureOf(err)
	}
	config.prepareAttachments(o.id, p)
	for r.ctx.Err() == nil {
		var a *agent
		var fresh, claimed bool
		o.do(func() {
			if o.record.Dir != dir {
				o.record.edit().Dir = dir
			}
			a, fresh, claimed = claimOrRetire(o, p, config.spec(o.record, p, dir), dirID)
		})
		if fresh {
			r.launch(a)
		}
		if claimed && r.awaitStart(a) {
			return a, link.Failure{}
		}
		if <-a.gone; fresh { // an early one may have failed for a reason that has passed
			return nil, a.failure
		}
	}
	return nil, link.Failure{}
}

// claimOrRetire claims the session's agent of p's, which it adds if there is none.
// One that does not fit is retired instead.
func claimOrRetire(o *owner, p *Provider, spec Spec, dir fileID) (a *agent, fresh, claimed bool) {
	if a = o.agents[p.Agent]; a == nil {
		a, fresh = newAgent(o, p, newAgentState(p, spec, dir)), true
		o.agents[p.Agent] = a
	} else if !a.fits(p, spec, dir) {
		a.retire()
		return a, false, false
	}
	if !a.Busy {
		a.claim()
		a.Unseen = o.record.unseenAfter(p, fresh || a.Early)
	}
	if a.Early {
		a.claimEarly()
	}
	return a, fresh, true
}

// launch starts a new agent, once there is room for it.
func (r *run) launch(a *agent) {
	err := r.owner.hub.pool.admit(r.ctx, a)
	r.owner.do(func() {
		if err != nil {
			a.closed(link.Closed{Failure: failureOf(err)})
		} else {
			a.launch()
		}
	})
}

// awaitStart reports whether a claimed agent has started. If not, it is gone or will be.
func (r *run) awaitStart(a *agent) (started bool) {
	r.owner.await(func() bool {
		if started = a.Started; !started && r.turn.stopped() {
			a.retire()
		}
		return started || a.Retired
	})
	return started
}

// announceAccess tells the user what the agent may do, the first time that this applies.
func (a *agent) announceAccess() {
	o := a.owner
	if a.provider.Briefing == nil || a.Spec.Plan || o.record.Briefed == o.record.Access {
		return
	}
	if briefing := a.provider.Briefing(a.Spec); briefing != "" {
		o.record.edit().Briefed = o.record.Access
		o.log.notice("%s", briefing)
	}
}
