// Package watchers tells a changing set of functions of each event.
package watchers

import "sync"

// A Set is empty when it is zero. Its methods are safe for concurrent use.
type Set[T any] struct {
	mu      sync.Mutex // guards members, and is held while they run
	members map[*func(T)]bool
}

// Add has the set call watch, which must neither block nor use the set. Once
// remove has returned, watch is not running and will not run again.
func (s *Set[T]) Add(watch func(T)) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[*func(T)]bool{}
	}
	s.members[&watch] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.members, &watch)
	}
}

// Tell calls every member with event, in no particular order.
func (s *Set[T]) Tell(event T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for watch := range s.members {
		(*watch)(event)
	}
}
