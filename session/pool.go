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
		admitted, idlest, since := p.try(a)
		if admitted {
			break
		}
		if idlest == nil {
			return fmt.Errorf("Bridge is running its limit of %d agents, and none is idle; try again when one has finished", MaxAgents)
		}
		if idlest.retireIfIdle(since) {
			<-idlest.gone
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *pool) try(a *agent) (admitted bool, idlest *agent, since int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.live) < MaxAgents {
		p.live[a] = true
		return true, nil, 0
	}
	for other := range p.live {
		if t := other.idleSince.Load(); t != 0 && (idlest == nil || t < since) {
			idlest, since = other, t
		}
	}
	return false, idlest, since
}

// admitEarly gives an early agent a place if one is free, and reports whether it did. No agent makes room for it.
func (p *pool) admitEarly(a *agent) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.live) >= MaxAgents || len(p.early) >= maxEarlyAgents || !p.earlyStarts.Allow() {
		return false
	}
	p.live[a], p.early[a] = true, true
	return true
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
