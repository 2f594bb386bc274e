package screen

// A sequence is a control sequence: ESC [, a prefix, parameters, a suffix and a final letter.
type sequence struct {
	prefix, suffix, final byte
	params                []param
}

type param struct {
	value      int
	afterColon bool // it is a part of the one before
}

// maxParam is more than any size or mode.
const maxParam = 1<<16 - 1

// parse reads the sequence at the start of output, which must be whole, and returns its length.
func (q *sequence) parse(output []byte) int {
	*q = sequence{params: q.params[:0]}
	var p param
	for i := len("\x1b["); ; i++ {
		switch b := output[i]; {
		case b >= '0' && b <= '9':
			p.value = min(p.value*10+int(b-'0'), maxParam)
		case b == ';' || b == ':':
			q.params, p = append(q.params, p), param{afterColon: b == ':'}
		case b >= '@':
			q.params, q.final = append(q.params, p), b
			return i + 1
		case b >= '<':
			q.prefix = b
		default:
			q.suffix = b
		}
	}
}

// param returns a parameter, or the given default if it is missing or 0.
func (q *sequence) param(i, otherwise int) int {
	if i >= len(q.params) || q.params[i].value == 0 {
		return otherwise
	}
	return q.params[i].value
}

// controlSequence carries out a sequence as xterm does. It ignores one that it does not know.
func (s *Screen) controlSequence(q *sequence) {
	switch {
	case q.suffix == '!' && q.final == 'p':
		s.softReset()
	case q.suffix != 0:
	case q.final == 'h' || q.final == 'l':
		for _, p := range q.params {
			s.setMode(q.prefix, p.value, q.final == 'h')
		}
	case q.prefix != 0:
		s.setKeyboard(q)
	case q.final == 'm':
		s.pen.apply(q.params)
	default:
		s.move(q)
		s.edit(q)
	}
}

// move carries out the sequences that change only the cursor, the tab stops or the scrolling region.
func (s *Screen) move(q *sequence) {
	switch g, n := s.grid, q.param(0, 1); q.final {
	case 'A':
		g.moveDown(-n)
	case 'B', 'e':
		g.moveDown(n)
	case 'C', 'a':
		g.moveTo(g.x+n, g.y)
	case 'D':
		g.moveTo(g.column()-n, g.y)
	case 'E':
		g.x = 0
		g.moveDown(n)
	case 'F':
		g.x = 0
		g.moveDown(-n)
	case 'G', '`':
		g.moveTo(n-1, g.y)
	case 'H', 'f':
		s.address(q.param(1, 1)-1, n-1)
	case 'd':
		s.address(g.x, n-1)
	case 'I':
		for range min(n, g.cols) {
			s.tab(1)
		}
	case 'Z':
		for range min(n, g.cols) {
			s.tab(-1)
		}
	case 'g':
		if which := q.param(0, 0); which == 0 {
			s.tabStops[g.column()] = false
		} else if which == 3 {
			clear(s.tabStops[:])
		}
	case 'r':
		if bottom := min(q.param(1, maxParam), len(g.rows)); n < bottom {
			g.top, g.bottom = n-1, bottom
			s.address(0, 0)
		}
	case 's':
		s.saveCursor()
	case 'u':
		s.restoreCursor()
	}
}

// address moves the cursor to a position, which in origin mode is within the scrolling region.
func (s *Screen) address(x, y int) {
	if s.origin {
		y = min(y+s.grid.top, s.grid.bottom-1)
	}
	s.grid.moveTo(x, y)
}

// edit carries out the sequences that change the rows.
func (s *Screen) edit(q *sequence) {
	g, n, bg := s.grid, q.param(0, 1), s.pen.bg
	x, inRegion := g.column(), g.y >= g.top && g.y < g.bottom
	switch q.final {
	case 'J':
		s.eraseScreen(q.param(0, eraseAfter))
	case 'K':
		s.eraseLine(q.param(0, eraseAfter))
	case 'X':
		g.row().erase(x, min(n, g.cols-x), bg)
	case '@':
		g.row().insert(x, min(n, g.cols-x), g.cols, bg)
	case 'P':
		g.row().remove(x, min(n, g.cols-x), g.cols, bg)
	case 'L':
		if inRegion {
			g.insertRows(g.y, n, bg)
			g.x = 0
		}
	case 'M':
		if inRegion {
			g.deleteRows(g.y, n, bg)
			g.x = 0
		}
	case 'S':
		g.scrollUp(n, bg)
	case 'T':
		g.insertRows(g.top, n, bg)
	case 'b':
		if last := g.lastCell(); last >= 0 {
			char := g.row().cells[last].char
			for range min(n, g.cols) {
				s.print(char)
			}
		}
	}
}

// What an erasure covers, seen from the cursor.
const eraseAfter, eraseBefore, eraseAll, eraseScrollback = 0, 1, 2, 3

func (s *Screen) eraseLine(part int) {
	switch g, bg := s.grid, s.pen.bg; {
	case part == eraseAll, part == eraseAfter && g.x == 0:
		g.clearRows(g.y, g.y+1, bg)
	case part == eraseAfter:
		g.row().eraseRest(g.x, bg)
	case part == eraseBefore:
		g.row().erase(0, g.column()+1, bg)
	}
}

func (s *Screen) eraseScreen(part int) {
	switch g, bg := s.grid, s.pen.bg; part {
	case eraseAfter:
		s.eraseLine(part)
		g.clearRows(g.y+1, len(g.rows), bg)
	case eraseBefore:
		s.eraseLine(part)
		g.clearRows(0, g.y, bg)
	case eraseAll:
		g.clearRows(0, len(g.rows), bg)
	case eraseScrollback:
		if g.past != nil {
			*g.past = scrollback{}
		}
	}
}
