package session

import (
	"context"
	"sync"

	"acpbridge/internal/agenthost/link"
)

// A hold keeps the events of an early agent at its end of the link, until a turn
// claims it. If none does, they are never sent.
type hold struct {
	send    func(link.Event)
	stop    func()        // has the agent closed
	ready   func()        // tells the session, once, that the agent waits
	claimed chan struct{} // closed once the held events have been sent

	mu     sync.Mutex // guards events, and is held while they are sent
	events []link.Event
}

func newHold(send func(link.Event), stop func()) *hold {
	return &hold{send: send, stop: stop, ready: sync.OnceFunc(func() { send(link.Ready{}) }), claimed: make(chan struct{})}
}

// emit sends an event, or holds it.
func (h *hold) emit(e link.Event) {
	if isClosed(h.claimed) || !h.keep(e) {
		h.send(e)
	}
}

// keep reports whether the agent is still unclaimed. One that begins to work, which nobody would see, is stopped.
func (h *hold) keep(e link.Event) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if isClosed(h.claimed) {
		return false
	}
	if _, works := e.(link.Unprompted); works || len(h.events) == maxHeldEvents {
		h.stop()
	} else {
		h.events = append(h.events, e)
	}
	return true
}

// release sends the held events, and lets all later ones pass.
func (h *hold) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if isClosed(h.claimed) {
		return
	}
	for _, e := range h.events {
		h.send(e)
	}
	h.events = nil
	close(h.claimed)
}

// await reports whether the agent is claimed before ctx ends or it dies.
func (h *hold) await(ctx context.Context, died <-chan struct{}) bool {
	if !isClosed(h.claimed) {
		h.ready()
		select {
		case <-h.claimed:
		case <-ctx.Done():
		case <-died:
		}
	}
	return isClosed(h.claimed)
}
