package server

import (
	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/git/worktree"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/server/dispatch"
	"acpbridge/session"
)

// rewindHandlers take a session back to an earlier turn, in place or in a fork.
type rewindHandlers struct{ hub *session.Hub }

func (h rewindHandlers) register(t methodTable) {
	handle(t, api.ListTurns, dispatch.Reads, h.listTurns)
	handle(t, api.PreviewRewind, dispatch.Reads|dispatch.Slow, h.preview)
	handle(t, api.Rewind, dispatch.ChangesList|dispatch.Slow, h.rewind)
	handle(t, api.UndoRewind, dispatch.ChangesList|dispatch.Slow, h.undo)
	handle(t, api.ForkSession, dispatch.ChangesList|dispatch.Slow, h.fork)
}

func (h rewindHandlers) listTurns(r *request, p api.SessionRef) (api.ListTurnsResult, error) {
	turns, err := h.hub.Session(p.SessionID).Turns(r.ctx)
	return api.ListTurnsResult{Turns: api.NewListedTurns(turns)}, err
}

func (h rewindHandlers) preview(r *request, p api.PreviewRewindParams) (api.RewindPreview, error) {
	preview, err := h.hub.Session(p.SessionID).PreviewRewind(r.ctx, session.RewindTarget{Turn: p.TurnID, Rewind: p.RewindID})
	return api.NewRewindPreview(preview), err
}

func (h rewindHandlers) rewind(r *request, p api.RewindParams) (acp.Rewind, error) {
	s := h.hub.Session(p.SessionID)
	if _, err := s.Info(r.ctx); err != nil {
		return acp.Rewind{}, err
	}
	if p.TurnID == "" {
		return acp.Rewind{}, reqerr.Invalidf("turnId is required; %s lists the turns", api.ListTurns.Name)
	}
	done, err := s.Rewind(r.ctx, session.RewindTarget{Turn: p.TurnID, KeepFiles: p.KeepFiles})
	done.Prompt = r.attachments.references(s).Prompt(done.Prompt, done.ToSeq)
	return done, err
}

func (h rewindHandlers) undo(r *request, p api.UndoRewindParams) (acp.Rewind, error) {
	return h.hub.Session(p.SessionID).Rewind(r.ctx, session.RewindTarget{Rewind: p.RewindID, KeepFiles: p.KeepFiles})
}

func (h rewindHandlers) fork(r *request, p api.ForkSessionParams) (none api.OpenedSession, _ error) {
	options := session.ForkOptions{Turn: p.Meta.Bridge.TurnID, Mode: p.Meta.Bridge.Mode, MCPServers: p.MCPServers, Key: p.Meta.Bridge.CreationID}
	if w := p.Meta.Bridge.Worktree; w != nil {
		options.Worktree = &worktree.Request{Base: w.Base, Branch: w.Branch, Task: w.Task}
	}
	s, err := h.hub.Session(p.SessionID).Fork(r.ctx, options)
	if err != nil {
		return none, err
	}
	return openNew(r, s)
}
