package server

import (
	"context"
	"reflect"
	"sync/atomic"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/git/worktree"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/watch"
	"acpbridge/session"
)

// sessionHandlers make, open, list, set up and delete sessions.
type sessionHandlers struct {
	hub    *session.Hub
	agents *atomic.Pointer[[]Agent]
}

func (h sessionHandlers) register(t methodTable) {
	handle(t, api.NewSession, dispatch.ChangesList, h.create)
	handle(t, api.LoadSession, dispatch.Changes, h.load)
	handle(t, api.ResumeSession, dispatch.Changes, h.resume)
	handle(t, api.CloseSession, dispatch.Changes, h.close)
	handle(t, api.DeleteSession, dispatch.Removes|dispatch.Slow, h.delete)
	handle(t, api.StopAgents, dispatch.Changes|dispatch.Slow, h.stopAgents)
	handle(t, api.LabelSession, dispatch.ChangesList, h.label)
	handle(t, api.SetMode, dispatch.ChangesList, h.setMode)
	handle(t, api.SetOption, dispatch.ChangesList, h.setOption)
	handle(t, api.ListSessions, dispatch.Lists, h.list)
	handle(t, api.GetSession, dispatch.Lists, h.get)
	handle(t, api.ArchiveSession, dispatch.ChangesList, h.archive)
	handle(t, api.WatchSessions, dispatch.Changes, h.watch)
}

// attachAndReplay attaches the connection after one seq and replays up to
// another. The updates after that follow the answer.
func attachAndReplay(r *request, s session.Session, afterSeq, replayTo int64) error {
	a, err := r.attachments.add(s, afterSeq)
	if err != nil {
		return err
	}
	r.Release()
	if err := a.replay(replayTo); err != nil {
		return err
	}
	r.afterReply = a.follow
	return nil
}

func (h sessionHandlers) create(r *request, p api.NewSessionParams) (none api.OpenedSession, _ error) {
	mode := p.Meta.Bridge.Mode
	if _, err := agentFor(*h.agents.Load(), mode); mode != "" && err != nil { // first, so that a typo leaves no session
		return none, err
	}
	s, err := h.newSession(r, p)
	if err == nil && mode != "" {
		_, err = s.SetOption("mode", mode)
	}
	if err != nil {
		return none, err
	}
	return openNew(r, s)
}

// openNew attaches the connection to a session that it has just made. The updates follow the result, which names it.
func openNew(r *request, s session.Session) (api.OpenedSession, error) {
	now, err := s.Snapshot()
	if err != nil {
		return api.OpenedSession{}, err
	}
	return api.NewOpenedSession(s.ID(), r.attachments.references(s).Snapshot(now)), attachAndReplay(r, s, 0, 0)
}

func (h sessionHandlers) newSession(r *request, p api.NewSessionParams) (session.Session, error) {
	if w := p.Meta.Bridge.Worktree; w != nil {
		r.Background()
		return h.hub.CreateInWorktree(r.ctx, p.Meta.Bridge.CreationID, p.Dir(), p.MCPServers, worktree.Request{Base: w.Base, Branch: w.Branch, Task: w.Task})
	}
	if key := p.Meta.Bridge.CreationID; key != "" {
		return h.hub.CreateOnce(key, p.Dir(), p.MCPServers)
	}
	return h.hub.Create(p.Dir(), p.MCPServers)
}

func reopen(s session.Session, env api.Environment) (session.Snapshot, error) {
	if err := s.Reopen(env.Dir(), env.MCPServers); err != nil {
		return session.Snapshot{}, err
	}
	return s.Snapshot()
}

func (h sessionHandlers) load(r *request, p api.LoadSessionParams) (none api.OpenedSession, _ error) {
	s := h.hub.Session(p.SessionID)
	s.ImportNewTurns(r.ctx, r.Background)
	now, err := reopen(s, p.Environment)
	if err != nil {
		return none, err
	}
	after := p.Meta.Bridge.AfterSeq
	if tail := p.Meta.Bridge.Tail; tail != nil {
		after = max(after, now.Seq-*tail)
	}
	return api.NewOpenedSession("", r.attachments.references(s).Snapshot(now)), attachAndReplay(r, s, after, now.Seq)
}

func (h sessionHandlers) resume(r *request, p api.ResumeSessionParams) (api.OpenedSession, error) {
	s := h.hub.Session(p.SessionID)
	now, err := reopen(s, p.Environment)
	if err == nil && r.attachments.get(p.SessionID) == nil { // moving a cursor would skip what it has yet to send
		err = attachAndReplay(r, s, now.Seq, now.Seq)
	}
	return api.NewOpenedSession("", r.attachments.references(s).Snapshot(now)), err
}

func (sessionHandlers) close(r *request, p api.SessionRef) (api.Empty, error) {
	if a := r.attachments.get(p.SessionID); a != nil {
		a.stop()
		r.Release()
		<-a.done
	}
	return api.Empty{}, nil
}

func (h sessionHandlers) delete(r *request, p api.SessionRef) (api.Empty, error) {
	if err := h.hub.Session(p.SessionID).Remove(); err != nil {
		return api.Empty{}, err
	}
	r.Release()
	return api.Empty{}, h.hub.Purge()
}

func (h sessionHandlers) stopAgents(_ *request, p api.SessionRef) (api.Empty, error) {
	return api.Empty{}, h.hub.Session(p.SessionID).StopAgents()
}

func (h sessionHandlers) label(_ *request, p api.LabelSessionParams) (_ api.Empty, err error) {
	s := h.hub.Session(p.SessionID)
	if p.Title != nil || p.Tags != nil {
		err = s.Label(p.Title, p.Tags)
	}
	if p.Seen != nil && err == nil {
		err = s.SetSeen(*p.Seen)
	}
	return api.Empty{}, err
}

func (h sessionHandlers) archive(_ *request, p api.ArchiveSessionParams) (api.Empty, error) {
	return api.Empty{}, h.hub.Session(p.SessionID).SetArchived(!p.Undo)
}

func (h sessionHandlers) get(r *request, p api.SessionRef) (api.ListedSession, error) {
	info, err := h.hub.Session(p.SessionID).Info(r.ctx)
	return api.NewListedSession(info), err
}

func (h sessionHandlers) setMode(r *request, p api.SetModeParams) (api.Empty, error) {
	_, err := h.setOption(r, api.SetOptionParams{SessionRef: p.SessionRef, ConfigID: "mode", Value: p.ModeID})
	return api.Empty{}, err
}

func (h sessionHandlers) setOption(r *request, p api.SetOptionParams) (result acp.OptionsChange, _ error) {
	a, err := r.attachments.join(h.hub.Session(p.SessionID))
	if err == nil {
		result.Options, err = a.session.SetOption(p.ConfigID, p.Value)
	}
	return result, err
}

func (h sessionHandlers) list(r *request, p api.ListSessionsParams) (api.ListSessionsResult, error) {
	page, next, err := h.hub.ListFiltered(r.ctx, p.Meta.Bridge.Filter, p.Dir(), p.Cursor)
	result := api.ListSessionsResult{Sessions: make([]api.ListedSession, len(page)), NextCursor: next}
	for i, info := range page {
		result.Sessions[i] = api.NewListedSession(info)
	}
	return result, err
}

func (h sessionHandlers) watch(r *request, _ api.Empty) (api.Empty, error) {
	if r.streams.has(api.SessionChanged.Name) {
		return api.Empty{}, nil
	}
	changed := watch.NewLatest[string, api.ListedSession]()
	stop := h.hub.Subscribe(func(c session.Change) {
		if after := api.NewListedSession(c.After); !reflect.DeepEqual(api.NewListedSession(c.Before), after) {
			changed.Put(after.SessionID, after)
		}
	})
	r.streamAfterReply(api.SessionChanged.Name, func(ctx context.Context) {
		defer stop()
		for sessions, err := changed.Take(ctx); err == nil; sessions, err = changed.Take(ctx) {
			for _, s := range sessions {
				_ = api.SessionChanged.Send(r.peer, s) // a broken connection ends ctx
			}
		}
	})
	return api.Empty{}, nil
}
