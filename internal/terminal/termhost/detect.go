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
			timer.Reset(settle.Delay + t.flood.pause(floodDetectPause))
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

// detect reads the screen. If that may say more with no further output, it returns when to look again.
func (t *terminal) detect(debouncer *settle.Debouncer, now time.Time) (retry time.Time) {
	foreground, dir := t.pty.Foreground()
	t.drawing.Lock()
	defer t.drawing.Unlock() // until the status has the question, lest it show one that has been answered
	title, reading := t.readLocked(foreground)
	send, retry := debouncer.Offer(now, reading)
	t.status.edit(func(info *wire.Info) {
		if info.Title = title; dir != "" {
			info.Dir, info.Foreground = dir, wire.ShortCommand(foreground)
		}
		if send || retry.IsZero() { // a change, or only details such as the tokens
			info.Reading = reading
		}
		info.Question = t.offer.current()
	})
	if retry.IsZero() { // otherwise it is the sooner
		retry = t.offer.due()
	}
	return retry
}

// readLocked runs the detectors on the screen as it is now, and tells the offer.
func (t *terminal) readLocked(foreground []string) (title string, _ agents.Reading) {
	view := t.screen.View()
	view.Foreground, view.Background = foreground, t.screen.Background
	view.At, view.Typed, view.Resized = time.Now(), t.typed, t.resized
	reading := t.registry.Read(view)
	t.offer.see(view.At, reading.Question)
	return view.Title, reading
}
