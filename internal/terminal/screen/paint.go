package screen

import (
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// paint draws a piece from the filter, whose characters and sequences are whole.
func (s *Screen) paint(output []byte) {
	s.uncropped = nil
	for len(output) > 0 {
		n := 1
		switch b := output[0]; {
		case b == escape:
			n = s.escape(output)
		case b < ' ' || b == del:
			s.control(b)
		case b < del && !s.inserting && !s.lineDrawing[s.charset]:
			n = s.printASCII(output)
		default:
			var char rune
			char, n = utf8.DecodeRune(output)
			s.print(char)
		}
		output = output[n:]
	}
}

// printASCII prints the ASCII at the start of output, up to the end of the row, and returns how much that was.
func (s *Screen) printASCII(output []byte) (n int) {
	s.makeRoom(1)
	g := s.grid
	for most := min(len(output), g.cols-g.x); n < most && output[n] >= ' ' && output[n] < del; {
		n++
	}
	cells := g.row().overwrite(g.x, n)
	for i, b := range output[:n] {
		cells[i] = cell{char: rune(b), style: s.pen}
	}
	g.x += n
	return n
}

// lineDrawing holds what the characters from "`" to "~" stand for in DEC's set for drawing lines.
var lineDrawing = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

func (s *Screen) print(char rune) {
	if s.lineDrawing[s.charset] && char >= '`' && char <= '~' {
		char = lineDrawing[char-'`']
	}
	g, width := s.grid, widthOf(char)
	if width == 0 {
		g.mark(char)
		return
	}
	if s.makeRoom(width); s.inserting {
		g.row().insert(g.x, width, g.cols, s.pen.bg)
	}
	g.put(cell{char: char, style: s.pen}, width)
}

// widthOf measures one character by itself, as most terminals do.
func widthOf(char rune) int {
	if char >= '🇦' && char <= '🇿' { // half of a flag
		return 1
	}
	return displaywidth.Rune(char)
}

// makeRoom moves the cursor to where a character of the given width fits.
func (s *Screen) makeRoom(width int) {
	switch g := s.grid; {
	case g.x+width <= g.cols:
	case s.modes[modeWrap]:
		g.wrap()
	default:
		g.x = g.cols - width
	}
}

func (s *Screen) control(b byte) {
	switch g := s.grid; b {
	case '\r':
		g.x = 0
	case '\n', '\v', '\f':
		g.lineFeed(s.pen.bg)
	case '\b':
		g.moveTo(g.column()-1, g.y)
	case '\t':
		s.tab(1)
	case shiftOut:
		s.charset = 1
	case shiftIn:
		s.charset = 0
	}
}

// tab moves to the next tab stop, or with a step of -1 to the one before.
func (s *Screen) tab(step int) {
	g := s.grid
	if g.x == g.cols {
		return
	}
	x := g.x + step
	for x > 0 && x < g.cols && !s.tabStops[x] {
		x += step
	}
	g.moveTo(x, g.y)
}

// escape carries out the sequence at the start of output, and returns its length.
func (s *Screen) escape(output []byte) int {
	if output[1] == '[' {
		n := s.sequence.parse(output)
		s.controlSequence(&s.sequence)
		return n
	}
	n := 2
	for output[n-1] < '0' {
		n++
	}
	switch g, name := s.grid, output[1:n]; string(name) {
	case "7":
		s.saveCursor()
	case "8":
		s.restoreCursor()
	case "D":
		g.lineFeed(s.pen.bg)
	case "E":
		g.x = 0
		g.lineFeed(s.pen.bg)
	case "M":
		g.reverseLineFeed(s.pen.bg)
	case "H":
		s.tabStops[g.column()] = true
	case "=", ">":
		s.modes[modeKeypad] = name[0] == '='
	case "c":
		s.reset(newGrid(g.cols, len(g.rows), &scrollback{}))
	default:
		if name[0] == '(' || name[0] == ')' {
			s.lineDrawing[name[0]-'('] = name[1] == '0'
		}
	}
	return n
}
