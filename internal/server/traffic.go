package server

import (
	"sync/atomic"
	"time"
)

// A replay would take a whole core, and its client another. So after each page
// it rests for every live delivery that was made meanwhile. One streaming
// session costs it almost nothing; a crowd slows it to a fraction.
const (
	restEach = 300 * time.Microsecond
	maxRest  = 30 * time.Millisecond
)

// traffic counts the live deliveries to all clients.
type traffic struct{ deliveries atomic.Int64 }

// yieldAfter sends a page of a replay, and then gives way to live updates.
func (t *traffic) yieldAfter(send func() error) error {
	before := t.deliveries.Load()
	err := send()
	time.Sleep(min(time.Duration(t.deliveries.Load()-before)*restEach, maxRest))
	return err
}
