// Package settle says when a terminal's screen is read, and when a change is
// broadcast. Live terminals and recordings follow the same rules.
package settle

import (
	"time"

	"acpbridge/agents"
)

// Delay is how long after output the detectors read the screen. It lets a
// program finish its frame, and bounds how often they run.
const Delay = 50 * time.Millisecond

// window is the minimum time between two broadcasts.
const window = 100 * time.Millisecond

// motionDelay is how often a silent screen is read while its state rests on motion.
const motionDelay = 100 * time.Millisecond

// A Debouncer spaces out the changes of one terminal. It keeps no timer: the
// caller offers the latest reading again when it is told to. Its zero value works.
type Debouncer struct {
	sent agents.Reading
	at   time.Time
}

// Offer reports whether to broadcast a reading now. Retry says when to ask again even with no output:
// if a change of agent, activity or description comes too soon after the last, or the reading rests on motion.
func (d *Debouncer) Offer(now time.Time, r agents.Reading) (send bool, retry time.Time) {
	if r.Moving {
		retry = now.Add(motionDelay)
	}
	if r.Agent == d.sent.Agent && r.Activity == d.sent.Activity && r.Description == d.sent.Description {
		return false, retry
	}
	if end := d.at.Add(window); !d.at.IsZero() && now.Before(end) {
		return false, end
	}
	d.sent, d.at = r, now
	return true, retry
}
