package session

import (
	"context"
	"errors"
	"fmt"

	"acpbridge/history"
)

// upToDate is the position of an agent that has missed nothing.
const upToDate = -1

// A record is all that is stored about a session beside its log: its settings,
// and how far each agent has followed the conversation. Change it through edit.
type record struct {
	history.Session
	changed bool // since the last commit
}

// readRecord returns a session's record as last committed.
func readRecord(ctx context.Context, store *history.Store, id string) (history.Session, error) {
	stored, err := store.Session(ctx, id)
	if errors.Is(err, history.ErrNotFound) {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return stored, err
}

// edit returns the record to be changed, and has the next commit store it.
func (r *record) edit() *history.Session {
	r.changed = true
	return &r.Session
}

func (r *record) thread(p *Provider) history.Thread { return r.Threads[p.Agent] }

// place returns the part of the record that says where the session works, for use outside the owner.
func (r *record) place() (where history.Session) {
	where.Dir, where.Worktree = r.Dir, r.Worktree
	return where
}

// choices returns the part of the spec of p's agent that the session's options set.
func (r *record) choices(p *Provider) Spec {
	spec := Spec{Model: r.thread(p).Model, Effort: r.thread(p).Effort, Plan: r.PlanMode && p.Plans}
	if p.Sandboxed {
		spec.Access, spec.Network = Access(r.Access), r.Network
	}
	return spec
}

func (r *record) editThread(agent string, change func(*history.Thread)) {
	if r.Threads == nil {
		r.Threads = map[string]history.Thread{}
	}
	thread := r.Threads[agent]
	change(&thread)
	r.edit().Threads[agent] = thread
}

func (r *record) setThreadID(p *Provider, id string) {
	if r.thread(p).ID == id {
		return
	}
	r.editThread(p.Agent, func(t *history.Thread) {
		t.ID, t.Position = id, ""
		t.Imported.Path, t.Imported.Size = "", 0 // those were of the old thread's file
	})
}

// setPosition notes where p's thread ends, or with "" that this is not known.
func (r *record) setPosition(p *Provider, position string) {
	if r.thread(p).Position != position {
		r.editThread(p.Agent, func(t *history.Thread) { t.Position = position })
	}
}

// forgetThread makes p's agent start a new conversation, with a recap.
func (r *record) forgetThread(p *Provider) {
	r.editThread(p.Agent, func(t *history.Thread) { *t = history.Thread{Model: t.Model, Effort: t.Effort, Commands: t.Commands} })
	if r.LastAgent == p.Agent {
		r.edit().LastAgent = ""
	}
}

// unseenAfter returns the seq after which p's agent has not followed the
// conversation, or upToDate. fresh is whether the agent has just been started.
func (r *record) unseenAfter(p *Provider, fresh bool) int64 {
	switch thread := r.thread(p); {
	case p.Lifetime == Stateless:
		return upToDate
	case fresh && thread.ID == "":
		return 0
	case r.LastAgent == p.Agent:
		return upToDate
	default:
		return thread.Seen
	}
}

// setLastAgent notes which agent has the whole conversation, or "" for none.
// The one that had it until now misses what follows seq.
func (r *record) setLastAgent(agent string, seq int64) {
	if r.LastAgent == agent {
		return
	}
	if r.LastAgent != "" {
		r.editThread(r.LastAgent, func(t *history.Thread) { t.Seen = seq })
	}
	r.edit().LastAgent = agent
}
