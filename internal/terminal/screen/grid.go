package screen

import (
	"slices"
	"unicode/utf8"
)

// A position is counted from 0 at the top left. After a character in the last
// column, x is one past it, and the next character wraps.
type position struct{ x, y int }

// A grid is the rows of the primary or the alternate screen, and the cursor on them.
type grid struct {
	cols        int
	rows        []*row
	position                // of the cursor
	top, bottom int         // the first row that scrolls, and the one after the last
	past        *scrollback // nil on the alternate screen
	saved       savedCursor
	keyFlags    []int
}

func newGrid(cols, rows int, past *scrollback) *grid {
	g := &grid{cols: cols, rows: make([]*row, rows), bottom: rows, past: past}
	for y := range g.rows {
		g.rows[y] = new(row)
	}
	return g
}

// row returns the cursor's row.
func (g *grid) row() *row { return g.rows[g.y] }

// column returns the column that the cursor shows in.
func (g *grid) column() int { return min(g.x, g.cols-1) }

// moveTo puts the cursor as near to a position as it can be.
func (g *grid) moveTo(x, y int) {
	g.x, g.y = min(max(x, 0), g.cols-1), min(max(y, 0), len(g.rows)-1)
}

// moveDown moves the cursor n rows down, or up if n is negative. It does not leave the scrolling region.
func (g *grid) moveDown(n int) {
	y := g.y + n
	if g.y >= g.top {
		y = max(y, g.top)
	}
	if g.y < g.bottom {
		y = min(y, g.bottom-1)
	}
	g.moveTo(g.x, y)
}

// lineFeed moves the cursor down a row, and scrolls at the end of the region.
func (g *grid) lineFeed(bg colour) {
	if g.y == g.bottom-1 {
		g.scrollUp(1, bg)
	}
	g.moveDown(1)
}

// reverseLineFeed moves the cursor up a row, and scrolls at the start of the region.
func (g *grid) reverseLineFeed(bg colour) {
	if g.y == g.top {
		g.insertRows(g.top, 1, bg)
	}
	g.moveDown(-1)
}

// wrap goes on with the cursor's line in the next row.
func (g *grid) wrap() {
	r := g.row()
	r.pad(g.x)
	r.cut(g.x)
	r.wrapped, g.x = true, 0
	g.lineFeed(0)
}

// scrollUp scrolls the region. Rows that leave the top of the screen go to the scrollback.
func (g *grid) scrollUp(n int, bg colour) {
	if n = min(n, g.bottom-g.top); g.top == 0 && g.past != nil {
		for _, r := range g.rows[:n] {
			g.past.add(r, g.cols)
		}
	}
	g.deleteRows(g.top, n, bg)
}

// deleteRows removes n rows from y on, and adds blank ones at the end of the region.
func (g *grid) deleteRows(y, n int, bg colour) {
	rows := g.rows[y:g.bottom]
	for range min(n, len(rows)) {
		first := rows[0]
		first.clear(bg)
		rows[copy(rows, rows[1:])] = first
	}
	g.endLineAbove(y)
}

// insertRows adds n blank rows at y, and removes as many at the end of the region.
func (g *grid) insertRows(y, n int, bg colour) {
	rows := g.rows[y:g.bottom]
	for range min(n, len(rows)) {
		last := rows[len(rows)-1]
		last.clear(bg)
		copy(rows[1:], rows)
		rows[0] = last
	}
	g.endLineAbove(y)
}

// endLineAbove makes row y the start of a line.
func (g *grid) endLineAbove(y int) {
	if y > 0 {
		g.rows[y-1].wrapped = false
	}
}

// clearRows blanks the rows from one up to another.
func (g *grid) clearRows(from, to int, bg colour) {
	for _, r := range g.rows[from:to] {
		r.clear(bg)
	}
	if g.endLineAbove(from); from == 0 && to > 0 && g.past != nil && g.past.open > 0 {
		g.past.add(&row{}, g.cols)
	}
}

// put writes a character at the cursor, where it must fit.
func (g *grid) put(c cell, width int) {
	cells := g.row().overwrite(g.x, width)
	if cells[0] = c; width == 2 {
		cells[1] = cell{char: secondHalf, style: c.style}
	}
	g.x += width
}

// lastCell returns the column of the character before the cursor, or -1.
func (g *grid) lastCell() int {
	switch x, cells := g.x-1, g.row().cells; {
	case x < 0 || x >= len(cells):
		return -1
	case cells[x].char == secondHalf:
		return x - 1
	default:
		return x
	}
}

// maxMarks is the bytes of marks that one character keeps: enough for a flag made of tags.
const maxMarks = 32

// mark adds a character of no width to the one before the cursor.
func (g *grid) mark(char rune) {
	if x := g.lastCell(); x >= 0 {
		if c := &g.row().cells[x]; len(c.marks)+utf8.RuneLen(char) <= maxMarks {
			c.marks += string(char)
		}
	}
}

// cropped returns a copy of another size, without what does not fit.
func (g *grid) cropped(cols, rows int) *grid {
	next := newGrid(cols, rows, nil)
	for y, r := range g.rows[:min(rows, len(g.rows))] {
		next.rows[y] = &row{cells: slices.Clone(r.cells), rest: r.rest}
		next.rows[y].cut(cols)
	}
	next.moveTo(g.x, g.y)
	next.saved, next.keyFlags = g.saved, g.keyFlags
	return next
}
