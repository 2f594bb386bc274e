package screen

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// answer returns a terminal's reply to a query, or "" if it would ignore it.
// Colour queries get no reply: viewers differ, and a program that gets no answer
// draws in a way that suits both light and dark.
func (s *Screen) answer(query string) string {
	cols, rows := s.Size()
	at := position{s.grid.column(), s.grid.y}
	if s.origin {
		at.y = max(at.y-s.grid.top, 0)
	}
	switch query {
	case "\x1b[c", "\x1b[0c", "\x1bZ":
		return "\x1b[?62;22c" // a VT220 with colour
	case "\x1b[>c", "\x1b[>0c":
		return "\x1b[>1;10;0c"
	case "\x1b[5n":
		return "\x1b[0n"
	case "\x1b[6n":
		return fmt.Sprintf("\x1b[%d;%dR", at.y+1, at.x+1)
	case "\x1b[?6n":
		return fmt.Sprintf("\x1b[?%d;%dR", at.y+1, at.x+1)
	case "\x1b[18t":
		return fmt.Sprintf("\x1b[8;%d;%dt", rows, cols)
	case "\x1b]7501;?\a": // on this, Codex and Claude Code report their own state
		return "\x1b]7501;?\x1b\\"
	}
	var mode int
	if _, err := fmt.Sscanf(query, "\x1b[?%d$p", &mode); err != nil {
		return ""
	}
	setting := ansi.ModeNotRecognized
	if s.modes[mode] {
		setting = ansi.ModeSet
	} else if slices.Contains(restoredModes, mode) {
		setting = ansi.ModeReset
	}
	return ansi.ReportMode(ansi.DECMode(mode), setting)
}
