package screen

// Resize changes the size, cut to the limits, and loses no text. The primary screen's
// lines are wrapped again. The alternate screen, which its program repaints, is
// cropped, and is whole again if the size returns before the program has drawn.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = fit(cols, rows)
	if cols == s.grid.cols && rows == len(s.grid.rows) {
		return
	}
	onPrimary := s.grid == s.primary
	if s.primary = s.primary.reflowed(cols, rows); onPrimary {
		s.grid = s.primary
		return
	}
	if s.uncropped == nil {
		s.uncropped = s.grid
	}
	s.grid = s.uncropped.cropped(cols, rows)
}

// reflowed returns a grid of another size that has the same lines, and takes over the scrollback.
func (g *grid) reflowed(cols, rows int) *grid {
	used := len(g.rows)
	for used > g.y+1 && len(g.rows[used-1].content()) == 0 {
		used--
	}
	above := 0
	if used == len(g.rows) { // a full screen stays full
		above = rows
	}
	g.past.spare = true
	defer func() { g.past.spare = false }()
	painter := blankScreen(newGrid(cols, rows, g.past))
	painter.paint(g.past.take(above))

	f := flow{grid: painter.grid}
	cursorLine := g.y
	for cursorLine > 0 && g.rows[cursorLine-1].wrapped {
		cursorLine--
	}
	for y, r := range g.rows[:used] {
		if y == g.y {
			f.addWithCursor(r, g.x)
		} else {
			f.add(r.content())
		}
		switch {
		case !r.wrapped || y == used-1:
			if f.row().rest = r.rest; y < used-1 {
				f.nextRow(false)
			}
		case cols > g.cols && y >= cursorLine && y < g.y:
			// A shell repaints its prompt by going up as many rows as that had.
			// If they were joined, it would erase the output above.
			f.nextRow(true)
		}
	}
	next := f.grid
	next.keyFlags = g.keyFlags
	if next.position = f.cursor; f.cursor.y < 0 { // more than a screen of text follows it
		next.position = position{}
	}
	if next.saved = g.saved; g.saved.position == g.position {
		next.saved.position = next.position
	}
	return next
}

// A flow writes rows one after another on a grid, and follows where the old cursor goes.
type flow struct {
	*grid
	cursor position
}

func (f *flow) add(cells []cell) {
	for i, c := range cells {
		width := 1
		if c.char == secondHalf {
			continue
		} else if i+1 < len(cells) && cells[i+1].char == secondHalf {
			width = 2
		}
		if f.x+width > f.cols {
			f.nextRow(true)
		}
		f.put(c, width)
	}
}

// addWithCursor adds the row that has the cursor in column x.
func (f *flow) addWithCursor(r *row, x int) {
	if r.pad(x); x < len(r.cells) && r.cells[x].char == secondHalf {
		x--
	}
	f.add(r.cells[:x])
	after := r.content()
	if after = after[min(x, len(after)):]; len(after) > 0 && f.x == f.cols {
		f.nextRow(true)
	}
	f.cursor = f.position
	f.add(after)
}

func (f *flow) nextRow(sameLine bool) {
	if f.y == len(f.rows)-1 {
		f.cursor.y--
	}
	f.row().wrapped, f.x = sameLine, 0
	f.lineFeed(0)
}
