package catchup

import (
	"maps"
	"slices"

	"acpbridge/internal/api"
)

// watches renews the client's watches. What changed during a gap is not known,
// so each entry of a new list is reported as a change.
type watches struct {
	out      *outbox
	requests *requests

	sessions, panes bool            // whether each is watched
	terminals       map[string]bool // that the client has heard of
	// The entries reported since the watch was renewed. The list may be older than that.
	newerSessions, newerPanes map[string]bool
}

func newWatches(out *outbox, requests *requests) watches {
	return watches{out: out, requests: requests, terminals: map[string]bool{}}
}

func (w *watches) answered(r *request, answer message) {
	switch r.method {
	case api.WatchSessions.Name:
		w.sessions = true
	case api.WatchPanes.Name:
		w.panes = true
	case api.ListPanes.Name:
		for _, pane := range decode[api.ListPanesResult](answer.Result).Panes {
			w.notePane(pane)
		}
	}
}

func (w *watches) changed(m message) {
	switch m.Method {
	case api.SessionChanged.Name:
		if w.newerSessions != nil {
			w.newerSessions[decode[api.SessionRef](m.Params).SessionID] = true
		}
	case api.PaneChanged.Name:
		pane := decode[api.Pane](m.Params)
		if w.notePane(pane); w.newerPanes != nil {
			w.newerPanes[pane.ID] = true
		}
	}
}

func (w *watches) notePane(pane api.Pane) {
	if pane.State == api.PaneGone {
		delete(w.terminals, pane.ID)
	} else if pane.Kind == api.TerminalPane {
		w.terminals[pane.ID] = true
	}
}

func (w *watches) restore() {
	if w.sessions {
		w.newerSessions = map[string]bool{}
		w.renew(api.WatchSessions.Name, api.ListSessions.Name, w.reportSessions)
	}
	if w.panes {
		w.newerPanes = map[string]bool{}
		w.renew(api.WatchPanes.Name, api.ListPanes.Name, w.reportPanes)
	}
}

func (w *watches) renew(watch, list string, report func(result []byte)) {
	w.requests.restore(watch, api.Empty{}, func(message) {}) // it fails only if the list does
	w.requests.restore(list, api.Empty{}, func(answer message) {
		if answer.Error != nil {
			w.out.warn("cannot tell what changed while Bridge was away: %v", answer.Error)
			return
		}
		report(answer.Result)
	})
}

func (w *watches) reportSessions(result []byte) {
	for _, s := range decode[api.ListSessionsResult](result).Sessions {
		if !w.newerSessions[s.SessionID] {
			w.out.notify(api.SessionChanged.Name, s)
		}
	}
	w.newerSessions = nil
}

func (w *watches) reportPanes(result []byte) {
	panes := decode[api.ListPanesResult](result).Panes
	for _, id := range slices.Sorted(maps.Keys(w.terminals)) {
		if !slices.ContainsFunc(panes, func(p api.Pane) bool { return p.ID == id }) {
			panes = append(panes, api.Pane{ID: id, Kind: api.TerminalPane, State: api.PaneGone, Tags: []string{}})
		}
	}
	for _, pane := range panes {
		if !w.newerPanes[pane.ID] {
			w.notePane(pane)
			w.out.notify(api.PaneChanged.Name, pane)
		}
	}
	w.newerPanes = nil
}
