package agents

import (
	"strings"
	"time"
	"unicode"
)

const (
	// motionPause is how long text may stand still and yet be streaming. An agent
	// that prints whole lines takes most of a second for one.
	motionPause = 1200 * time.Millisecond
	// motionStart is how many changes in a row make motion out of rest. Fewer are a redraw.
	motionStart = 3
	// echoDelay is how long after a key or a resize a change is put down to it.
	echoDelay = 400 * time.Millisecond
	// motionTail is how much of a transcript's end is compared, in bytes: a few lines.
	motionTail = 300
)

// A motion tells whether words keep arriving at the end of a transcript. It looks
// only at letters, so a cursor, a clock or a new wrapping of the same words is none.
type motion struct {
	tail    string
	changes int // in a row
	last    time.Time
}

// see takes the next screen, and reports whether the transcript is in motion.
// If a rule found the agent at work on the screen before, one change is enough.
func (m *motion) see(s Screen, transcript []string, wasBusy bool) bool {
	tail := lastLetters(transcript)
	changed := !strings.HasSuffix(tail, m.tail) && !strings.HasSuffix(m.tail, tail) // its top may go out of view
	if wasBusy && len(transcript) > 0 {                                             // a status line that only goes away brings no words
		changed = changed && !strings.Contains(m.tail, lastLetters(transcript[len(transcript)-1:]))
	}
	if m.tail = tail; s.At.IsZero() {
		return false
	}
	if s.At.Sub(m.last) >= motionPause {
		m.stop()
	}
	echo := s.At.Sub(s.Typed) < echoDelay || s.At.Sub(s.Resized) < echoDelay
	switch {
	case !changed:
	case wasBusy || m.changes >= motionStart:
		m.changes, m.last = motionStart, s.At
	case !echo:
		m.changes, m.last = m.changes+1, s.At
	}
	return m.changes >= motionStart
}

func (m *motion) stop() { m.changes = 0 }

func lastLetters(lines []string) (tail string) {
	for i := len(lines) - 1; i >= 0 && len(tail) < motionTail; i-- {
		tail = strings.Map(onlyLetter, lines[i]) + tail
	}
	return tail[max(0, len(tail)-motionTail):]
}

func onlyLetter(r rune) rune {
	if unicode.IsLetter(r) {
		return r
	}
	return -1
}
