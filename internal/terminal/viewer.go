package terminal

import (
	"context"
	"errors"
	"sync"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// probeEvery is how often a host is checked while someone looks at its terminal.
const probeEvery = 3 * time.Second

// View calls show with a fresh screen, or if fromStart is set and it is still kept,
// with the program's first output, and then with all that follows. It returns
// once it has shown the exit code, or ctx ends, or show fails.
func (t *Terminal) View(ctx context.Context, fromStart bool, show func(api.Output) error) (err error) {
	next := int64(wire.FreshScreen)
	if fromStart {
		next = 0
	}
	admitted := t.viewers.enter()
	defer t.viewers.leave()
	if admitted {
		next, err = t.viewHost(ctx, next, show)
	} else {
		err = t.awaitEnd()
	}
	if !errors.Is(err, errEnded) {
		return err
	}
	for _, out := range t.lastOutputs(next) {
		if err := show(out); err != nil {
			return err
		}
	}
	return nil
}

// viewHost shows the host's output from a position on, and returns how far it got.
func (t *Terminal) viewHost(ctx context.Context, next int64, show func(api.Output) error) (int64, error) {
	var probing sync.WaitGroup
	defer probing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	probing.Go(func() { t.probe(ctx) })

	running := t.Info().ExitCode == nil
	for {
		out, err := call(ctx, t, wire.View, next)
		if err != nil {
			return next, err
		}
		if out.ExitCode != nil && running && t.isDismissed() {
			out.Output = withReason(out.Output, closeReason)
		}
		if err := show(out.Output); err != nil || out.ExitCode != nil {
			return next, err
		}
		next = out.Next
	}
}

// probe tells a silent program from a hung host, until ctx ends.
func (t *Terminal) probe(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Until(time.Now().Truncate(probeEvery).Add(probeEvery))): // all at once, to wake the server less
			if t.Reached() && t.client != nil {
				t.client.Probe()
			}
		case <-t.done:
			return
		case <-ctx.Done():
			return
		}
	}
}

// lastOutputs returns all that a viewer has yet to see of a terminal whose host is gone.
func (t *Terminal) lastOutputs(next int64) []api.Output {
	info, kept := t.Info(), t.output()
	var out api.Output
	switch {
	case next == 0 && kept.Replay != nil:
		return kept.Replay
	case kept.Screen.Fresh && next < kept.Screen.Next:
		out = kept.Screen.Output
	case next == wire.FreshScreen:
		out = blankScreen(info, "")
	}
	if out.ExitCode = info.ExitCode; info.Reason == "" && t.isDismissed() {
		info.Reason = closeReason
	}
	return []api.Output{withReason(out, info.Reason)}
}

func blankScreen(info Info, text string) api.Output {
	return api.Output{Cols: info.Cols, Rows: info.Rows, Fresh: true, Data: text}
}

// withReason adds to the last output why Bridge ended the program, if it did.
func withReason(out api.Output, reason string) api.Output {
	if out.Reason = reason; reason != "" {
		out.Data += "\r\n" + notice(reason) + "\r\n"
	}
	return out
}

// An audience counts a terminal's viewers, so that its host is not stopped under one.
type audience struct {
	mu     sync.Mutex // guards the fields below
	count  int
	empty  chan struct{} // closed when count falls to 0
	closed bool
}

// enter counts a viewer, which must leave, and reports whether it may read from the host.
func (a *audience) enter() (admitted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count++; a.count == 1 {
		a.empty = make(chan struct{})
	}
	return !a.closed
}

func (a *audience) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.count--; a.count == 0 {
		close(a.empty)
	}
}

// closeWhenEmpty waits until there is no viewer, and then admits no more. It reports false if ctx ends first.
func (a *audience) closeWhenEmpty(ctx context.Context) bool {
	for {
		a.mu.Lock()
		isEmpty, empty := a.count == 0, a.empty
		a.closed = a.closed || isEmpty
		a.mu.Unlock()
		if isEmpty {
			return true
		}
		select {
		case <-empty:
		case <-ctx.Done():
			return false
		}
	}
}
