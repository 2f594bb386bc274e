package termhost

import (
	"time"

	"acpbridge/agents"
	"acpbridge/internal/memlimit"
	"acpbridge/internal/terminal/settle"
	"acpbridge/internal/terminal/wire"
)

const (
	// recheckDelay is when the screen is read again after the last output,
	// in case the foreground process changed silently.
	recheckDelay = 500 * time.Millisecond
	// trimDelay is how long the terminal must be quiet before its free memory goes back to the system.
	trimDelay = 2 * time.Second
)

// watchScreen runs the detectors after output, until the program exits.
func (t *terminal) watchScreen() {
	var debouncer settle.Debouncer
	timer := time.NewTimer(settle.Delay)
	defer timer.Stop()
	trim := time.AfterFunc(trimDelay, memlimit.Trim)
	var grown <-chan struct{} // nil while there is output that the detectors have not seen
	for ; ; trim.Reset(trimDelay) {
		select {
		case <-t.recorded:
			t.status.edit(func(info *wire.Info) { info.Reading, info.ExitCode = agents.Reading{}, new(t.pty.Wait()) })
			return
		case <-grown:
			grown = nil
			timer.Reset(settle.Delay)
		case now := <-timer.C:
			fresh := grown == nil
			if fresh {
				grown = t.buffer.changed()
			}
			if retry := t.detect(&debouncer, now); !retry.IsZero() {
				timer.Reset(time.Until(retry))
			} else if fresh {
				timer.Reset(recheckDelay)
			}
		}
	}
}

// detect reads the screen. If a change is held back, it returns when to look again.
func (t *terminal) detect(debouncer *settle.Debouncer, now time.Time) (retry time.Time) {
	foreground, dir := t.pty.Foreground()
	t.drawing.Lock()
	view := t.screen.View()
	view.Foreground = foreground
	reading := t.registry.Read(view)
	t.drawing.Unlock()

	send, retry := debouncer.Offer(now, reading)
	t.status.edit(func(info *wire.Info) {
		if info.Title = view.Title; dir != "" {
			info.Dir, info.Foreground = dir, wire.ShortCommand(foreground)
		}
		if send || retry.IsZero() { // a change, or only details such as the tokens
			info.Reading = reading
		}
	})
	return retry
}
