package status

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/watch"
	"acpbridge/session"
)

// window is the least time between two reports to a watcher. A session's state
// can change with every update; what changes within the window is told at its end.
const window = 100 * time.Millisecond

// A Watch collects the panes that change. A slow reader gets only the latest of each.
type Watch struct {
	board   Board
	changed *watch.Latest[string, api.PaneKind] // by id
	stops   []func()
}

// Watch starts a watch, which the caller must close.
func (b Board) Watch() *Watch {
	w := &Watch{board: b, changed: watch.NewLatest[string, api.PaneKind]()}
	w.stops = []func(){
		b.Terminals.Subscribe(func(id string) { w.changed.Put(id, api.TerminalPane) }),
		b.Hub.Subscribe(func(c session.Change) { w.changed.Put(c.After.ID, api.SessionPane) }),
	}
	return w
}

// Close ends the watch.
func (w *Watch) Close() {
	for _, stop := range w.stops {
		stop()
	}
}

// Changes yields each pane that has changed since the watch began, until ctx ends.
func (w *Watch) Changes(ctx context.Context) iter.Seq[api.Pane] {
	return func(yield func(api.Pane) bool) {
		for ids, err := w.changed.Take(ctx); err == nil; ids, err = w.changed.Take(ctx) {
			for _, id := range slices.Sorted(maps.Keys(ids)) {
				pane, err := w.board.Pane(ctx, id)
				if errors.Is(err, ErrNotFound) {
					pane, err = api.Pane{ID: id, Kind: ids[id], State: api.PaneGone, Tags: []string{}}, nil
				}
				if err == nil && !yield(pane) {
					return
				}
			}
			select {
			case <-time.After(window):
			case <-ctx.Done():
			}
		}
	}
}

// Wait waits until a pane is in one of the states, and reports whether it got
// there. It gives up when ctx ends, or when the pane exits or is gone. It calls
// waiting once it has looked at the pane and can miss no change.
func (b Board) Wait(ctx context.Context, id string, states []string, waiting func()) (reached bool) {
	w := b.Watch()
	defer w.Close()
	over := func(p api.Pane) bool {
		reached = slices.Contains(states, p.State)
		return reached || p.State == api.PaneExited || p.State == api.PaneGone
	}
	now, err := b.Pane(context.WithoutCancel(ctx), id)
	if waiting(); err != nil || over(now) {
		return reached
	}
	for p := range w.Changes(ctx) {
		if p.ID == id && over(p) {
			break
		}
	}
	return reached
}
