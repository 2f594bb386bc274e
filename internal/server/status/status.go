// Package status tells what every agent is doing, in one model for chat sessions
// and terminals. Either is called a pane.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acpbridge/agents"
	"acpbridge/history"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/terminal"
	"acpbridge/session"
)

// ErrNotFound reports an id that is neither a terminal's nor a session's.
var ErrNotFound = reqerr.NotFound("no terminal or session has the pane_id")

// A Board looks at all panes.
type Board struct {
	Hub       *session.Hub
	Terminals *terminal.Set
}

func orNull[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

func sessionPane(s session.Info) api.Pane {
	return api.Pane{
		ID: s.ID, Kind: api.SessionPane, Title: s.Title, Agent: orNull(strings.ToLower(s.Agent)), State: string(s.Activity),
		Description: s.Description, Since: s.Since, Tags: append([]string{}, s.Tags...), Dir: s.Dir, Progress: api.NewProgress(s),
	}
}

func terminalPane(t terminal.Info) api.Pane {
	p := api.Pane{
		ID: t.ID, Kind: api.TerminalPane, Title: terminal.Name(t), Agent: orNull(t.Reading.Agent),
		State: api.PaneRunning, Since: t.Since.UnixMilli(), Tags: t.Tags, Dir: t.Dir, ExitCode: t.ExitCode,
	}
	if t.ExitCode != nil {
		p.State, p.Description = api.PaneExited, fmt.Sprint("exit code ", *t.ExitCode)
		if t.Reason != "" {
			p.Description += ": " + t.Reason
		}
	} else if p.Agent != nil {
		p.State, p.Description, p.Question = string(t.Reading.Activity), t.Reading.Description, t.Question
	}
	return p
}

// Pane returns one pane.
func (b Board) Pane(ctx context.Context, id string) (api.Pane, error) {
	if t, err := b.Terminals.Get(id); err == nil {
		return terminalPane(t.Info()), nil
	}
	info, err := b.Hub.Session(id).Info(ctx)
	if errors.Is(err, session.ErrNotFound) {
		err = fmt.Errorf("%w %q", ErrNotFound, id)
	}
	return sessionPane(info), err
}

// idleSessions is how many idle sessions a list has, unless more need a person. The rest are history.
const idleSessions = 10

// List returns every terminal, every working session, a page of those that need a person,
// and the latest idle ones. First come those that wait for a person, then the busy ones.
func (b Board) List(ctx context.Context) ([]api.Pane, error) {
	panes, listed := []api.Pane{}, map[string]bool{}
	for _, t := range b.Terminals.List() {
		panes = append(panes, terminalPane(t.Info()))
	}
	working := b.Hub.Working()
	recent, _, err := b.Hub.List(ctx, "", "")
	if err != nil {
		return nil, err
	}
	recent = slices.DeleteFunc(recent, func(s session.Info) bool {
		return slices.ContainsFunc(working, func(w session.Info) bool { return w.ID == s.ID })
	})
	needing, _, err := b.Hub.ListFiltered(ctx, history.FilterAttention, "", "")
	for _, s := range slices.Concat(working, needing, recent[:min(len(recent), idleSessions)]) {
		if !listed[s.ID] {
			panes, listed[s.ID] = append(panes, sessionPane(s)), true
		}
	}
	slices.SortFunc(panes, func(p, q api.Pane) int {
		return cmp.Or(cmp.Compare(rank(p), rank(q)), cmp.Compare(q.Since, p.Since), strings.Compare(p.ID, q.ID))
	})
	return panes, err
}

// rank returns a pane's place in the list.
func rank(p api.Pane) int {
	switch {
	case p.State == string(agents.AwaitingConfirmation) || p.Attention == api.Waiting:
		return 0
	case p.Attention == api.Failed:
		return 2
	case p.Attention == api.Finished:
		return 3
	case p.State == string(agents.Idle) || p.State == string(agents.Unknown) || p.State == api.PaneRunning:
		return 4
	case p.State == api.PaneExited:
		return 5
	default: // busy
		return 1
	}
}
