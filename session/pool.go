package session

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/time/rate"
)

// A pool keeps the number of agent processes within [MaxAgents].
type pool struct {
	earlyStarts *rate.Limiter

	mu    sync.Mutex // guards the fields below
	live  map[*agent]bool
	early map[*agent]bool // those of them that no turn has claimed yet
}

func newPool() *pool {
	return &pool{earlyStarts: rate.NewLimiter(rate.Every(earlyPause), earlyBurst), live: map[*agent]bool{}, early: map[*agent]bool{}}
}

// admit gives a a place. If none is free, the agent that has been idle for
// longest makes room.
func (p *pool) admit(ctx context.Context, a *agent) error {
	for a.provider.Lifetime != Stateless {
		admitted, oldest, since := p.try(a)
		if admitted {
			break
		}
		if oldest == nil {
			return fmt.Errorf("Bridge is running its limit of %d agents, and none is idle; try again when one has finished", MaxAgents)
		}
		if oldest.retireIfIdle(since) {
			<-oldest.gone
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *pool) try(a *agent) (admitted bool, oldest *agent, since int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.live) < MaxAgents {
		p.live[a] = true
		return true, nil, 0
	}
	oldest, since = idlest(p.live)
	return false, oldest, since
}

// idlest returns the agent that has been idle for longest, or nil.
func idlest(agents map[*agent]bool) (oldest *agent, since int64) {
	for a := range agents {
		if t := a.idleSince.Load(); t != 0 && (oldest == nil || t < since) {
			oldest, since = a, t
		}
	}
	return oldest, since
}

// admitEarly gives an early agent a place if one is free. If too many are then
// waiting, it returns the one that has waited longest, for the caller to retire.
func (p *pool) admitEarly(a *agent) (admitted bool, oldest *agent, since int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.live) >= MaxAgents || !p.earlyStarts.Allow() {
		return false, nil, 0
	}
	if len(p.early) >= maxEarlyAgents {
		oldest, since = idlest(p.early)
		delete(p.early, oldest)
	}
	p.live[a], p.early[a] = true, true
	return true, oldest, since
}

// markClaimed makes room for another early agent.
func (p *pool) markClaimed(a *agent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.early, a)
}

// add gives a place to an agent that is running already, whatever the limit.
func (p *pool) add(a *agent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.provider.Lifetime != Stateless {
		p.live[a] = true
	}
}

func (p *pool) remove(a *agent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, a)
	delete(p.early, a)
}
