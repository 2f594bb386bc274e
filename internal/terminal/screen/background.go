package screen

import "unicode/utf8"

// Background returns a number for the colour behind the nth character of a line of [Screen.View].
func (s *Screen) Background(line, n int) uint32 {
	const inverse, inverted = 1 << 7, 1 << 31
	r := s.grid.rows[line]
	for _, c := range r.cells {
		if c.char == secondHalf {
			continue
		}
		if n -= 1 + utf8.RuneCountInString(c.marks); n >= 0 {
			continue
		}
		if c.flags&inverse != 0 {
			return uint32(c.fg | inverted)
		}
		return uint32(c.bg)
	}
	return uint32(r.rest)
}
