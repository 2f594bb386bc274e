package screen

import (
	"slices"
	"unicode/utf8"
)

// A cell is one column of a row.
type cell struct {
	char rune
	style
	marks string // the characters of no width that follow char, such as accents
}

// secondHalf is the character of the cell that a wide character covers.
const secondHalf rune = -1

func blank(bg colour) cell { return cell{char: ' ', style: style{bg: bg}} }

// A row is one line of a grid. It has cells only as far as it was written on,
// so that clearing and scrolling cost the same at any width.
type row struct {
	cells   []cell
	rest    colour // the background beyond the cells
	wrapped bool   // its text goes on in the next row
}

func (r *row) clear(bg colour) { r.cells, r.rest, r.wrapped = r.cells[:0], bg, false }

// pad gives the row at least n cells.
func (r *row) pad(n int) {
	for len(r.cells) < n {
		r.cells = append(r.cells, blank(r.rest))
	}
}

// split erases a wide character that lies across the left edge of column x.
func (r *row) split(x int) {
	if x < len(r.cells) && r.cells[x].char == secondHalf {
		r.cells[x-1], r.cells[x] = blank(r.cells[x].bg), blank(r.cells[x].bg)
	}
}

// overwrite returns n cells from column x on, all of which the caller must set.
func (r *row) overwrite(x, n int) []cell {
	r.pad(x)
	r.split(x)
	r.split(x + n)
	if missing := x + n - len(r.cells); missing > 0 {
		r.cells = slices.Grow(r.cells, missing)[:x+n]
	}
	return r.cells[x : x+n]
}

// cut drops the cells from column x on.
func (r *row) cut(x int) {
	r.split(x)
	r.cells = r.cells[:min(x, len(r.cells))]
}

// erase blanks n cells from column x on.
func (r *row) erase(x, n int, bg colour) {
	cells := r.overwrite(x, n)
	for i := range cells {
		cells[i] = blank(bg)
	}
}

// eraseRest blanks all from column x on, and ends the line there.
func (r *row) eraseRest(x int, bg colour) {
	if r.cut(x); bg != r.rest {
		r.pad(x)
	}
	r.rest, r.wrapped = bg, false
}

// insert puts n blanks at column x, in a row of the given width.
func (r *row) insert(x, n, cols int, bg colour) {
	r.pad(x)
	r.split(x)
	r.cut(cols - n)
	r.cells = slices.Insert(r.cells, x, slices.Repeat([]cell{blank(bg)}, n)...)
}

// remove closes up n cells at column x, in a row of the given width.
func (r *row) remove(x, n, cols int, bg colour) {
	if bg != r.rest {
		r.pad(cols)
		r.rest = bg
	}
	r.overwrite(x, n)
	r.cells = slices.Delete(r.cells, x, x+n)
}

// content returns the cells without the blanks that end a line.
func (r *row) content() []cell {
	cells := r.cells
	for !r.wrapped && len(cells) > 0 && cells[len(cells)-1] == blank(r.rest) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (c *cell) appendTo(out []byte) []byte {
	if c.char != secondHalf {
		out = utf8.AppendRune(out, c.char)
	}
	if c.marks != "" {
		out = append(out, c.marks...)
	}
	return out
}

// appendText appends the row's characters.
func (r *row) appendText(out []byte) []byte {
	cells := r.content()
	for i := range cells {
		out = cells[i].appendTo(out)
	}
	return out
}

// appendStyled appends output that paints the row on a blank one. It begins and ends in the default style.
func (r *row) appendStyled(out []byte, cols int) []byte {
	var pen style
	cells := r.content()
	for i := range cells {
		c := &cells[i]
		if c.style != pen {
			pen, out = c.style, c.style.appendTo(out)
		}
		if c.char >= 0 && c.char < utf8.RuneSelf && c.marks == "" { // a call would double the cost of scrolling
			out = append(out, byte(c.char))
		} else {
			out = c.appendTo(out)
		}
	}
	if r.rest != 0 && !r.wrapped && len(cells) < cols {
		pen = style{bg: r.rest}
		out = append(pen.appendTo(out), "\x1b[K"...)
	}
	if pen != (style{}) {
		out = append(out, "\x1b[m"...)
	}
	return out
}
