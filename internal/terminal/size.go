package terminal

import (
	"errors"
	"slices"
	"sync"

	"acpbridge/internal/reqerr"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/terminal/wire"
)

// A Size is that of a screen, or of a viewer's window. The zero Size is an unknown one.
type Size = wire.Size

func checkSize(s Size) error {
	if s.Cols < 2 || s.Cols > screen.MaxCols || s.Rows < 1 || s.Rows > screen.MaxRows {
		return reqerr.Invalidf("a terminal must have 2 to %d columns and 1 to %d rows, not %d and %d", screen.MaxCols, screen.MaxRows, s.Cols, s.Rows)
	}
	return nil
}

// Join counts a client as a viewer until leave is called, and changes no size. The client is any
// comparable value. One that joins again before it leaves keeps its place, and must leave as often.
func (t *Terminal) Join(client any, window Size) (leave func(), err error) {
	if window != (Size{}) {
		if err := checkSize(window); err != nil {
			return nil, err
		}
	}
	<-t.reached // until then its size is not known
	t.sizes.join(client, window, t.Info().Size())
	return func() {
		if t.sizes.leave(client) {
			_ = t.applySize() // it fails only if the program or the server has gone
		}
	}, nil
}

// Resize gives the terminal the size of a client's window, for the program and for every viewer.
func (t *Terminal) Resize(client any, window Size) error {
	if err := checkSize(window); err != nil {
		return err
	}
	t.sizes.take(client, window)
	return t.applySize()
}

// SetWindow records the size of a viewer's window. The terminal follows only if that viewer owns its size.
func (t *Terminal) SetWindow(client any, window Size) error {
	if err := checkSize(window); err != nil {
		return err
	}
	if !t.sizes.setWindow(client, window) {
		return nil
	}
	return t.applySize()
}

// applySize tells the host the size that is due by now.
func (t *Terminal) applySize() error {
	t.resizing.Lock()
	defer t.resizing.Unlock()
	err := change(t, wire.Resize, t.sizes.due())
	if errors.Is(err, errEnded) {
		return wire.ErrExited
	}
	return err
}

// sizes decides whose window a terminal fits: that of the last client to take the size.
// When that one leaves, the size goes to the viewer that owned it before, or else to the
// one that joined last. Its methods are safe for concurrent use.
type sizes struct {
	mu      sync.Mutex // guards the fields below
	size    Size       // zero until somebody has joined or taken it
	owner   *viewer    // nil if no viewer has the size
	viewers []*viewer  // former owners, the latest first; then the others, the latest first
}

type viewer struct {
	client any
	window Size
	joins  int
	owned  bool // it has had the size
}

func (s *sizes) due() Size {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

func (s *sizes) join(client any, window, current Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == (Size{}) {
		s.size = current
	}
	v := s.findLocked(client)
	if v == nil {
		v = &viewer{client: client}
		formerOwners := 0
		for formerOwners < len(s.viewers) && s.viewers[formerOwners].owned {
			formerOwners++
		}
		s.viewers = slices.Insert(s.viewers, formerOwners, v)
	}
	if v.joins++; window != (Size{}) {
		v.window = window
	}
	s.adoptLocked(v)
}

// leave reports whether the size has changed.
func (s *sizes) leave(client any) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.findLocked(client)
	if v.joins--; v.joins > 0 {
		return false
	}
	s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
	if s.owner != v {
		return false
	}
	before := s.size
	s.owner = nil
	if next := slices.IndexFunc(s.viewers, func(v *viewer) bool { return v.window != Size{} }); next >= 0 {
		s.giveLocked(s.viewers[next])
	} else if len(s.viewers) > 0 {
		s.adoptLocked(s.viewers[0])
	}
	return s.size != before
}

func (s *sizes) take(client any, window Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owner, s.size = nil, window
	if v := s.findLocked(client); v != nil {
		v.window = window
		s.giveLocked(v)
	}
}

// setWindow reports whether the client owns the size.
func (s *sizes) setWindow(client any, window Size) (owns bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.findLocked(client)
	if v == nil {
		return false
	}
	v.window = window
	if s.adoptLocked(v); s.owner == v {
		s.size = window
	}
	return s.owner == v
}

// adoptLocked gives a size that nobody owns to a viewer that it fits, or that has named no other.
// So the client that created a terminal owns its size, and so does an owner that returns after a restart.
func (s *sizes) adoptLocked(v *viewer) {
	if s.owner == nil && (v.window == s.size || v.window == Size{}) {
		v.window = s.size
		s.giveLocked(v)
	}
}

func (s *sizes) giveLocked(v *viewer) {
	s.owner, s.size, v.owned = v, v.window, true
	s.viewers = slices.Insert(slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v }), 0, v)
}

func (s *sizes) findLocked(client any) *viewer {
	if i := slices.IndexFunc(s.viewers, func(v *viewer) bool { return v.client == client }); i >= 0 {
		return s.viewers[i]
	}
	return nil
}
