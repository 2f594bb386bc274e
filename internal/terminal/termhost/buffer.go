package termhost

import (
	"slices"
	"sync"
	"time"
)

const (
	// keyframeGap is how much output there is between two saved screens. The buffer starts
	// at the last but one, so slow viewers and casts have one to two times as much.
	keyframeGap = 512 << 10
	// eventOverhead is roughly what an event takes beside its data.
	eventOverhead = 96
)

// An event is a piece of output, a change of size, or the program's exit.
type event struct {
	at         time.Time
	data       []byte
	cols, rows int
	exit       *int
}

// A keyframe is the screen as it was before the event with a given number.
type keyframe struct {
	number     int64
	at         time.Time
	cols, rows int
	restore    string
}

// An eventBuffer is a terminal's recent events, numbered from 0. It starts at a keyframe.
type eventBuffer struct {
	mu            sync.Mutex // guards the fields below
	events        []event    // only ever appended to, so that readers need no lock
	keyframes     [2]keyframe
	sinceKeyframe int // bytes
	ended         bool
	grown         chan struct{} // closed when there is another event
}

func newEventBuffer(first keyframe) *eventBuffer {
	return &eventBuffer{keyframes: [2]keyframe{first, first}, grown: make(chan struct{})}
}

func (b *eventBuffer) add(e event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return
	}
	e.at = time.Now()
	b.events, b.ended = append(b.events, e), e.exit != nil
	b.sinceKeyframe += cap(e.data) + eventOverhead
	close(b.grown)
	b.grown = make(chan struct{})
}

// from returns the events from a number on, and a channel that is closed when
// there are more. It reports false if those events were already dropped.
func (b *eventBuffer) from(number int64) (_ []event, grown <-chan struct{}, kept bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := b.keyframes[0].number
	if number < first {
		return nil, nil, false
	}
	return slices.Clip(b.events[number-first:]), b.grown, true
}

// all returns the whole buffer.
func (b *eventBuffer) all() (keyframe, []event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.keyframes[0], slices.Clip(b.events)
}

// next returns the number of the first event that the screen does not show. That may be the exit.
func (b *eventBuffer) next() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return b.countLocked() - 1
	}
	return b.countLocked()
}

func (b *eventBuffer) countLocked() int64 { return b.keyframes[0].number + int64(len(b.events)) }

// changed returns a channel that is closed when there is another event.
func (b *eventBuffer) changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.grown
}

func (b *eventBuffer) needsKeyframe() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sinceKeyframe >= keyframeGap
}

// addKeyframe adds a keyframe after the last event, and drops the events before the previous one.
func (b *eventBuffer) addKeyframe(k keyframe) {
	b.mu.Lock()
	defer b.mu.Unlock()
	k.number = b.countLocked()
	previous := b.keyframes[1]
	b.events = slices.Clone(b.events[previous.number-b.keyframes[0].number:])
	b.keyframes, b.sinceKeyframe = [2]keyframe{previous, k}, 0
}
