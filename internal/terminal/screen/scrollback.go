package screen

import (
	"bytes"

	"github.com/charmbracelet/x/ansi"
)

const (
	// Scrollback is how many lines are kept above the screen. A line that wraps counts once.
	Scrollback = 1000
	// maxScrollbackSize bounds them in bytes, with their colours.
	maxScrollbackSize = 1 << 20
	// maxLine is where a line is broken, so that the start of an endless one can be dropped.
	maxLine = 64 << 10
)

const newline = "\r\n"

// A scrollback holds the lines that have left the top of the screen, as the output
// that would paint them. They are not wrapped, so they suit any width.
type scrollback struct {
	buffer []byte
	start  int // of the oldest line that is kept
	open   int // the size of the last line, if it goes on in the screen's first row
	lines  int // that have ended
	// spare allows more than the usual amount, since a change of size must drop nothing.
	spare bool
}

func (b *scrollback) text() []byte { return b.buffer[b.start:] }

// ended is text without the open line.
func (b *scrollback) ended() []byte { return b.buffer[b.start : len(b.buffer)-b.open] }

// textAfter is text without the lines at its start that other ends with.
func (b *scrollback) textAfter(other *scrollback) []byte {
	known, read, shared := visible(other.ended()), 0, 0
	var start []byte
	for line := range bytes.Lines(b.ended()) {
		read += len(line)
		if start = append(start, visible(line)...); bytes.HasSuffix(known, start) {
			shared = read
		}
	}
	return b.text()[shared:]
}

// visible drops colours, spaces and line breaks, which differ between terminals that have had different sizes.
func visible(styled []byte) []byte {
	return bytes.Join(bytes.Fields([]byte(ansi.Strip(string(styled)))), nil)
}

// add appends a row, and drops the oldest lines if there are too many.
func (b *scrollback) add(r *row, cols int) {
	before := len(b.buffer)
	b.buffer = r.appendStyled(b.buffer, cols)
	if b.open += len(b.buffer) - before; !r.wrapped || b.open > maxLine {
		b.buffer, b.open = append(b.buffer, newline...), 0
		b.lines++
	}
	lines, size := Scrollback, maxScrollbackSize
	if b.spare {
		lines, size = 2*lines, 8*size // any screen fits
	}
	for b.lines > lines || len(b.text()) > size {
		b.start += bytes.IndexByte(b.text(), '\n') + 1
		b.lines--
	}
	if b.start > len(b.buffer)/2 {
		b.buffer, b.start = append(b.buffer[:0], b.text()...), 0
	}
}

// take removes and returns the open line, and up to n lines before it.
func (b *scrollback) take(n int) []byte {
	text := b.text()
	from := len(text) - b.open
	for ; n > 0 && from > 0; n-- {
		from = bytes.LastIndexByte(text[:from-1], '\n') + 1
		b.lines--
	}
	b.buffer, b.open = b.buffer[:b.start+from], 0
	return bytes.Clone(text[from:])
}
