package termhost

import (
	"sync"
	"time"
)

// Output is a flood while more than floodSize comes in a floodWindow: far more than anyone can read.
const (
	floodSize   = 32 << 10
	floodWindow = 25 * time.Millisecond
)

// A flood comes a few lines to a read, and waking three processes for each would cost more
// than all else. So meanwhile these pauses let it gather.
const (
	floodReadPause   = time.Millisecond // the kernel holds several times as much
	floodViewPause   = 4 * time.Millisecond
	floodDetectPause = 250 * time.Millisecond
)

// A floodGauge tells whether output is a flood. Its methods are safe for concurrent use.
type floodGauge struct {
	mu    sync.Mutex // guards the fields below
	start time.Time  // of the present window
	size  int        // of the output in it
	until time.Time  // when the flood is over, if no more comes
}

func (g *floodGauge) add(size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if now.Sub(g.start) > floodWindow {
		g.start, g.size = now, 0
	}
	if g.size += size; g.size > floodSize {
		g.until = now.Add(floodWindow)
	}
}

// pause returns d during a flood, and otherwise 0.
func (g *floodGauge) pause(d time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().Before(g.until) {
		return d
	}
	return 0
}
