package notify

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/terminal"
)

// minStable is how long a terminal must stay in a state before that is notified. A
// screen can look idle for a moment in the middle of a turn.
const minStable = time.Second

// A terminalWatch finds the terminals whose agent has come to need a person.
type terminalWatch struct {
	terminals *terminal.Set
	notify    func(notice)
	changed   chan struct{}
	known     map[string]lastSeen // by terminal
}

// A lastSeen is what was last handled of one terminal. A state is known by when
// it began, so one that comes back is new even if what lay between went unseen.
type lastSeen struct {
	agent   string
	since   time.Time
	working bool
}

func newLastSeen(r agents.Reading, since time.Time) lastSeen {
	return lastSeen{r.Agent, since, r.Activity.Busy()}
}

func newTerminalWatch(terminals *terminal.Set, notify func(notice)) *terminalWatch {
	return &terminalWatch{terminals: terminals, notify: notify, changed: make(chan struct{}, 1)}
}

func (w *terminalWatch) onChange(string) {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *terminalWatch) run(ctx context.Context) {
	for {
		var again <-chan time.Time
		if unstable := w.check(); unstable {
			again = time.After(minStable / 4)
		}
		select {
		case <-w.changed:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// check reports whether some terminal must be checked again even if nothing changes.
func (w *terminalWatch) check() (unstable bool) {
	known := map[string]lastSeen{}
	for _, t := range w.terminals.List() {
		if !t.Reached() {
			continue
		}
		info := t.Info()
		before, seen := w.known[info.ID]
		if !seen { // it may have been taken over
			before = newLastSeen(info.Previous, info.Notified)
		}
		if info.Reading.Activity == agents.Unknown { // what follows is compared with what came before
			known[info.ID] = before
			continue
		}
		why, body := classify(before, info)
		if why != "" && time.Since(info.Since) < minStable {
			known[info.ID], unstable = before, true
			continue
		}
		known[info.ID] = newLastSeen(info.Reading, info.Since)
		if !info.Since.Equal(before.since) {
			t.MarkNotified(info.Since)
		}
		if why == "" {
			continue
		}
		next := newNotice(api.TerminalPane, info.ID, terminal.Name(info), why, body)
		if why == api.PushWaiting {
			next.obsolete = func() bool { return !t.Info().Since.Equal(info.Since) }
		}
		w.notify(next)
	}
	w.known = known
	return unstable
}

// classify returns the notification that a terminal is due, if any.
func classify(before lastSeen, now terminal.Info) (why api.PushReason, body string) {
	agent, activity := now.Reading.Agent, now.Reading.Activity
	switch {
	case now.Since.Equal(before.since):
	case now.ExitCode != nil && *now.ExitCode != 0 && before.working:
		return api.PushFailed, fmt.Sprintf("Failed: %s exited with code %d.", before.agent, *now.ExitCode)
	case agent == "":
	case activity == agents.AwaitingConfirmation:
		return api.PushWaiting, "Needs you: " + cmp.Or(now.Reading.Description, agent+" has a question.")
	case now.Previous.Activity == agents.Unknown && !before.working: // a person has closed a screen, such as the settings
	case activity == agents.Idle && agent == before.agent: // not one that has just started
		return api.PushFinished, "Ready for your next prompt."
	}
	return "", ""
}
