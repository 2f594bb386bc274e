package termhost

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// A status is what a terminal reports to the server. Its methods are safe for concurrent use.
type status struct {
	mu      sync.Mutex // guards the fields below
	report  wire.Report
	dropped int           // states that no server took
	titler  string        // what was in the foreground when the title was set
	revised chan struct{} // closed when there is a newer report
}

func newStatus(t api.Terminal) *status {
	info := wire.Info{Terminal: t, Since: time.UnixMilli(t.CreatedAt)}
	return &status{report: wire.Report{Revision: 1, Info: info}, revised: make(chan struct{})}
}

// current returns the report, and a channel that is closed when there is a newer one.
func (s *status) current() (wire.Report, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.report
	report.States = slices.Clone(report.States)
	if r := report.Info.Reading; r.Agent != "" {
		report.Info.Agent = &api.DetectedAgent{
			Type: r.Agent, State: string(r.Activity), Description: r.Description, Confidence: r.Confidence,
			Rule: r.Rule, Model: r.Model, Version: r.Version, ContextPercent: r.ContextPercent, Question: report.Info.Question,
		}
	}
	return report, s.revised
}

// edit changes the information, notes a change of state, and returns the revision.
func (s *status) edit(change func(*wire.Info)) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, info := s.report.Info, &s.report.Info
	change(info)
	if info.Reading.Agent != before.Reading.Agent || info.Reading.Activity != before.Reading.Activity {
		s.addStateLocked(before.Reading)
	} else if info.ExitCode != nil && before.ExitCode == nil {
		s.beginStateLocked(before.Reading)
	}
	if info.Title != before.Title {
		s.titler = info.Foreground
	}
	if info.ExitCode != nil {
		info.Foreground = "" // it may have a secret, and what is left of a terminal goes to disk
	} else if info.Foreground != "" {
		info.TitleIsStale = info.Foreground != s.titler
	}
	if !reflect.DeepEqual(before, *info) {
		s.report.Revision++
		close(s.revised)
		s.revised = make(chan struct{})
	}
	return s.report.Revision
}

func (s *status) beginStateLocked(previous agents.Reading) {
	info := &s.report.Info
	at := max(time.Now().UnixMilli(), info.Since.UnixMilli()+1) // a state is known by its time, even if the clock is set back
	info.Since, info.Previous = time.UnixMilli(at), previous
}

func (s *status) addStateLocked(previous agents.Reading) {
	s.beginStateLocked(previous)
	if len(s.report.States) == wire.MaxStates {
		s.report.States = slices.Delete(s.report.States, 0, 1)
		s.dropped++
	}
	r, at := s.report.Info.Reading, s.report.Info.Since.UnixMilli()
	s.report.States = append(s.report.States, api.TerminalState{At: at, Agent: r.Agent, State: string(r.Activity), Description: r.Description, Rule: r.Rule})
}

// markNotified makes no new revision, since only the next server needs to know.
func (s *status) markNotified(since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if since.After(s.report.Info.Notified) {
		s.report.Info.Notified = since
	}
}

func (s *status) watch(ctx context.Context, seen wire.Seen) (wire.Report, error) {
	if dropped := s.forget(seen.Stored); dropped > 0 {
		slog.Warn("dropped a terminal's oldest states, which no server had stored", "states", dropped)
	}
	for {
		report, revised := s.current()
		if report.Revision > seen.Revision {
			return report, nil
		}
		select {
		case <-revised:
		case <-ctx.Done():
			return wire.Report{}, ctx.Err()
		}
	}
}

// forget removes the states up to a time, and returns how many were dropped since its last call.
func (s *status) forget(stored int64) (dropped int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.States = slices.DeleteFunc(s.report.States, func(state api.TerminalState) bool { return state.At <= stored })
	dropped, s.dropped = s.dropped, 0
	return dropped
}
