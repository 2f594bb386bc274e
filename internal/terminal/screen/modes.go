package screen

import (
	"maps"
	"slices"
)

// Modes that a program sets with ESC [ ? N h, and one, modeInsert, that it sets with ESC [ N h.
const (
	modeInsert       = 4
	modeOrigin       = 6
	modeWrap         = 7
	modeCursorShown  = 25
	modeKeypad       = 66
	modeOldAlternate = 47
	modeAlternate    = 1047
	modeSaveCursor   = 1048
	modeFullScreen   = 1049 // both of the above
)

// restoredModes holds the modes that viewers are given, most of them about keys and the mouse.
// The others belong to one frame, or make the viewer's terminal send reports.
var restoredModes = []int{1, modeWrap, 9, modeCursorShown, modeKeypad, 1000, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, 2004}

// mouseModes are the values of one setting: each replaces the others, and turning any off ends them all.
var mouseModes = []int{9, 1000, 1002, 1003}

// A drawing is how characters are drawn. It is saved with the cursor.
type drawing struct {
	pen         style
	origin      bool    // positions count from the top of the scrolling region
	lineDrawing [2]bool // for each of the two character sets
	charset     int     // the one in use
}

type savedCursor struct {
	position
	drawing
}

func (s *Screen) saveCursor() { s.grid.saved = savedCursor{s.grid.position, s.drawing} }

func (s *Screen) restoreCursor() {
	g := s.grid
	s.drawing, g.x, g.y = g.saved.drawing, min(g.saved.x, g.cols), min(g.saved.y, len(g.rows)-1)
}

// reset starts again on a blank grid, with every mode at its default.
func (s *Screen) reset(primary *grid) {
	s.grid, s.primary, s.modes, s.otherKeys = primary, primary, map[int]bool{}, 0
	for x := range s.tabStops {
		s.tabStops[x] = x%8 == 0
	}
	s.softReset()
}

func (s *Screen) softReset() {
	g := s.grid
	g.top, g.bottom, g.saved = 0, len(g.rows), savedCursor{}
	s.drawing, s.inserting = drawing{}, false
	s.modes[1], s.modes[modeKeypad], s.modes[modeWrap], s.modes[modeCursorShown] = false, false, true, true
}

func (s *Screen) setMode(prefix byte, mode int, on bool) {
	switch {
	case prefix == 0 && mode == modeInsert:
		s.inserting = on
	case prefix != '?':
	case mode == modeOrigin:
		s.origin = on
		s.address(0, 0)
	case mode == modeOldAlternate, mode == modeAlternate:
		s.useAlternate(on)
	case mode == modeSaveCursor, mode == modeFullScreen:
		if on {
			s.saveCursor()
		}
		if mode == modeFullScreen {
			s.useAlternate(on)
		}
		if !on {
			s.restoreCursor()
		}
	case slices.Contains(restoredModes, mode):
		if slices.Contains(mouseModes, mode) {
			maps.DeleteFunc(s.modes, func(other int, _ bool) bool { return slices.Contains(mouseModes, other) })
		}
		s.modes[mode] = on
	}
}

// useAlternate changes to a blank alternate screen, or back. The cursor stays where it is.
func (s *Screen) useAlternate(on bool) {
	from := s.grid
	if !on {
		s.grid = s.primary
	} else if from == s.primary {
		s.grid = newGrid(from.cols, len(from.rows), nil)
	}
	s.grid.position = from.position
}
