package screen

import "fmt"

// Reset undoes whatever a program may have done to a terminal's modes, keyboard
// and colours. It leaves the content and the cursor where they are.
const Reset = "\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x1b>\x1b[4l\x1b[0 q\x1b[<99u\x1b[>4m\x1b[?7;25h\x1b[?1;9;1000;1002;1003;1004;1005;1006;1015;1016;2004;2026;2031l"

// Restore returns output that brings a terminal of the same size to this state:
// scrollback, both screens, the cursor, modes and title. Lines that were wrapped
// are left for that terminal to wrap.
func (s *Screen) Restore() string { return s.restore(s.primary.past.text()) }

// RestoreOnto is Restore for a terminal in the given state. It leaves out the
// lines that are in that terminal's scrollback already.
func (s *Screen) RestoreOnto(target *Screen) string {
	return s.restore(s.primary.past.textAfter(target.primary.past))
}

func (s *Screen) restore(scrollback []byte) string {
	out := append([]byte("\x1b[?1049l\x1b[?6l\x0f"+Reset+"\x1b[H\x1b[2J"), scrollback...)
	if s.primary.past.open > 0 { // it need not end at the edge, and the screen must begin there
		out = append(out, newline...)
	}
	if out = s.primary.appendRows(out); s.grid != s.primary {
		out = append(s.primary.appendSavedCursor(out), "\x1b[?1049h\x1b[H"...)
		out = s.grid.appendRows(drawing{}.appendDrawing(out))
	}
	out = append(s.grid.appendSavedCursor(out), "\x1b7"...)
	out = s.appendModes(s.appendCursor(out))
	out = fmt.Appendf(out, "\x1b]2;%s\a", s.title)
	if s.report != "" {
		out = fmt.Appendf(out, "\x1b]7501;%s\a", s.report)
	}
	return string(out)
}

// appendRows paints the rows from the cursor's line on, and sets the keyboard's flags.
func (g *grid) appendRows(out []byte) []byte {
	for y, r := range g.rows {
		if y > 0 && !g.wrapsInto(y) {
			out = append(out, newline...)
		}
		out = r.appendStyled(out, g.cols)
	}
	return g.appendKeyFlags(out)
}

// wrapsInto reports whether a terminal would wrap by itself to the start of row y.
func (g *grid) wrapsInto(y int) bool {
	above, cells := g.rows[y-1], g.rows[y].content()
	wide := len(cells) > 1 && cells[1].char == secondHalf
	return above.wrapped && len(cells) > 0 && (len(above.cells) == g.cols || len(above.cells) == g.cols-1 && wide)
}

func (g *grid) appendSavedCursor(out []byte) []byte {
	return g.saved.appendDrawing(appendMove(out, g.saved.position))
}

// appendCursor sets the scrolling region, and then the cursor, which that moves.
func (s *Screen) appendCursor(out []byte) []byte {
	g, at := s.grid, s.grid.position
	if g.top > 0 || g.bottom < len(g.rows) {
		out = fmt.Appendf(out, "\x1b[%d;%dr", g.top+1, g.bottom)
	}
	if s.origin {
		out, at.y = append(out, "\x1b[?6h"...), max(at.y-g.top, 0)
	}
	if g.x == g.cols { // only a character leaves the cursor about to wrap
		g.row().pad(g.cols)
		last := g.lastCell()
		c := &g.row().cells[last]
		out = c.appendTo(drawing{pen: c.style}.appendDrawing(appendMove(out, position{last, at.y})))
	} else {
		out = appendMove(out, at)
	}
	return s.appendDrawing(out)
}

func appendMove(out []byte, to position) []byte {
	return fmt.Appendf(out, "\x1b[%d;%dH", to.y+1, to.x+1)
}

// appendDrawing sets the pen and the character sets.
func (d drawing) appendDrawing(out []byte) []byte {
	set := map[bool]byte{false: 'B', true: '0'}
	return append(d.pen.appendTo(out), escape, '(', set[d.lineDrawing[0]], escape, ')', set[d.lineDrawing[1]], byte(shiftIn-d.charset))
}

// appendModes sets the modes that differ from those after [Reset].
func (s *Screen) appendModes(out []byte) []byte {
	for _, mode := range restoredModes {
		if on, byDefault := s.modes[mode], mode == modeWrap || mode == modeCursorShown; on && !byDefault {
			out = fmt.Appendf(out, "\x1b[?%dh", mode)
		} else if !on && byDefault {
			out = fmt.Appendf(out, "\x1b[?%dl", mode)
		}
	}
	if s.otherKeys != 0 {
		out = fmt.Appendf(out, "\x1b[>4;%dm", s.otherKeys)
	}
	if s.inserting {
		out = append(out, "\x1b[4h"...)
	}
	return out
}
