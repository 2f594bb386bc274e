package tty

import (
	"context"
	"sync"
)

// A queue holds work for one goroutine. Adding never waits, so whoever adds must bound it.
type queue struct {
	added, taken chan struct{} // each has a value if that has happened since it was last read

	mu   sync.Mutex // guards work
	work []func()
}

func newQueue() *queue {
	return &queue{added: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

// notify leaves a value in a channel that has room for one.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (q *queue) add(work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.work = append(q.work, work)
	notify(q.added)
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.work)
}

// take returns the oldest work, or nil.
func (q *queue) take() (work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.work) > 0 {
		work, q.work[0] = q.work[0], nil
		q.work = q.work[1:]
		notify(q.taken)
	}
	return work
}

// run does the work in order, until ctx ends.
func (q *queue) run(ctx context.Context) {
	for ctx.Err() == nil {
		if work := q.take(); work != nil {
			work()
			continue
		}
		select {
		case <-q.added:
		case <-ctx.Done():
		}
	}
}
