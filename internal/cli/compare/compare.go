// Package compare follows sessions that were given the same task, and prints
// their results side by side.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/cli/console"
	"acpbridge/internal/text"
)

// maxPath is how much of a path the table shows.
const maxPath = 200

// An Entry is one of the sessions.
type Entry struct {
	SessionID string `json:"sessionId"`
	Mode      string `json:"mode"`
	Branch    string `json:"branch"`
}

// An Outcome is what one session has come to.
type Outcome struct {
	Entry
	StopReason  acp.StopReason       `json:"stopReason,omitempty"`
	LastMessage string               `json:"lastMessage"`
	Error       string               `json:"error,omitempty"`
	Changes     *api.GitStatusResult `json:"changes,omitempty"` // on its branch, unless they could not be read
}

type result struct {
	Entry
	message string // the id of the agent's last
	answer  strings.Builder
	turn    acp.Turn
}

// Results gathers the sessions' answers. Meanwhile a console shows only what needs a person.
type Results struct {
	screen *console.Console

	mu  sync.Mutex // guards all
	all []*result
}

// New returns results with no session yet.
func New(screen *console.Console) *Results { return &Results{screen: screen} }

// Start names the sessions, before their turns begin.
func (r *Results) Start(entries []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range entries {
		r.all = append(r.all, &result{Entry: e})
		r.screen.Aside(fmt.Sprintf("%s works on the branch %s.", e.Mode, e.Branch))
	}
}

// Finish says that a session's turn is over.
func (r *Results) Finish(id string) {
	r.with(id, func(s *result) { r.screen.Aside(s.Mode + " has ended.") })
}

func (r *Results) with(id string, f func(*result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.all {
		if s.SessionID == id {
			f(s)
		}
	}
}

// Handle takes a request or notification from the server.
func (r *Results) Handle(request *acp.Request) {
	entry, ok := api.SessionUpdate.Match(request)
	if !ok {
		r.screen.Handle(request)
		return
	}
	update, _ := acp.UnmarshalUpdate(entry.Update) // one of an unknown kind is left out
	r.with(entry.SessionID, func(s *result) {
		switch u := update.(type) {
		case acp.Chunk:
			if u.Meta.Notice {
				r.screen.Aside(s.Mode + ": " + strings.TrimSpace(u.Content.Text))
			} else if u.Speaker == acp.Agent {
				s.say(u)
			}
		case acp.InfoChange:
			if u.Meta.Turn != nil {
				s.turn = *u.Meta.Turn
			}
		case acp.ToolCallUpdate:
			if a := u.Meta.Approval; a != nil && a.State == acp.ApprovalOpen {
				r.screen.Aside(s.Mode + " needs an approval.")
			} else if a != nil { // it may have been answered elsewhere
				r.screen.Handle(request)
			}
		}
	})
}

func (s *result) say(c acp.Chunk) {
	if c.MessageID != s.message {
		s.message = c.MessageID
		s.answer.Reset()
	}
	s.answer.WriteString(c.Content.Text)
}

// Outcomes returns them all, even with an error: where one's changes cannot be read, the others still count.
func (r *Results) Outcomes(ctx context.Context, c api.Caller) (outcomes []Outcome, err error) {
	r.mu.Lock()
	all := r.all
	r.all = nil // later updates are not gathered
	r.mu.Unlock()
	for _, s := range all {
		o := Outcome{Entry: s.Entry, StopReason: s.turn.StopReason, LastMessage: s.answer.String(), Error: s.turn.Error}
		status, statusErr := api.GitStatus.Call(ctx, c, api.GitStatusParams{DirRef: api.DirRef{SessionID: s.SessionID}, Scope: api.ScopeBranch})
		if statusErr == nil {
			o.Changes = &status
		} else {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.Mode, statusErr))
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, err
}

// Print prints each agent's last message, and then a table of the files that each has changed.
// The command that it suggests begins with program.
func (r *Results) Print(ctx context.Context, c api.Caller, program string, out io.Writer) error {
	all, err := r.Outcomes(ctx, c)
	cells := map[string][]string{} // by path, and then by session
	var modes, totals, ids []string
	for i, s := range all {
		fmt.Fprintf(out, "== %s (%s)\n%s\n\n", s.Mode, cmp.Or(s.StopReason, "still running"), text.Printable(strings.TrimSpace(cmp.Or(s.Error, s.LastMessage))))
		modes, ids = append(modes, s.Mode), append(ids, s.SessionID)
		status := s.Changes
		if status == nil {
			totals = append(totals, "unknown")
			continue
		}
		var added, removed int
		for _, f := range status.Files {
			if cells[f.Path] == nil {
				cells[f.Path] = slices.Repeat([]string{"."}, len(all))
			}
			cells[f.Path][i] = cmp.Or(string(f.Omitted), fmt.Sprintf("+%d -%d", f.Added, f.Removed))
			added, removed = added+f.Added, removed+f.Removed
		}
		totals = append(totals, fmt.Sprintf("+%d -%d in %s", added, removed, text.Count(len(status.Files)+status.More, "file")))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, cells []string) { fmt.Fprintf(table, "%s\t%s\n", name, strings.Join(cells, "\t")) }
	row("FILE", modes)
	for _, path := range slices.Sorted(maps.Keys(cells)) {
		row(text.Line(path, maxPath), cells[path])
	}
	row("TOTAL", totals)
	row("SESSION", ids)
	err = errors.Join(err, table.Flush())
	r.screen.Aside("To keep one and drop the others: " + program + " compare --keep SESSION --force")
	return err
}
