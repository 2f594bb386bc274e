package tty

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"acpbridge/internal/terminal/screen"
)

var privateModes = regexp.MustCompile(`\x1b\[\?([\d;]+)([hl])`)

// keyModes say how arrow keys and a paste are sent. The window must have them before the first key takes the size.
var keyModes = []string{"1", "2004"}

// A mirror emulates a terminal whose size is not the window's, and draws as much of it
// as fits. Passed through, the program's output would wrap and move in the wrong places.
type mirror struct {
	screen    *screen.Screen
	whole     bool // it began with a fresh screen. Otherwise it is not worth drawing
	alternate bool
	drawn     []string // the window's rows
}

func (m *mirror) size() size {
	cols, rows := m.screen.Size()
	return size{cols, rows}
}

// take emulates output, and returns the part of it that the window needs too.
func (m *mirror) take(data string) (modes string) {
	m.screen.Write([]byte(data))
	m.alternate = endsInAlternate(data, m.alternate)
	var out strings.Builder
	for _, change := range privateModes.FindAllStringSubmatch(data, -1) {
		for mode := range strings.SplitSeq(change[1], ";") {
			if slices.Contains(keyModes, mode) {
				out.WriteString("\x1b[?" + mode + change[2])
			}
		}
	}
	return out.String()
}

// draw returns the output that brings the window up to date.
func (m *mirror) draw(window size) string {
	if !m.whole {
		return ""
	}
	var out strings.Builder
	if m.drawn == nil {
		out.WriteString("\x1b[?7;25l") // no wrapping, if the window counts some character as wider; no cursor
	}
	rows := m.rows(window)
	for y, row := range rows {
		if y >= len(m.drawn) || row != m.drawn[y] {
			out.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseEntireLine + row)
		}
	}
	m.drawn = rows
	return out.String()
}

// rows returns the last lines of text that fit in the window, above a line that says why.
func (m *mirror) rows(window size) []string {
	lines := m.screen.StyledRows()
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	rows := make([]string, window.rows)
	for y, line := range lines[max(len(lines)-(window.rows-1), 0):] {
		rows[y] = ansi.Truncate(line, window.cols, "›")
	}
	note := fmt.Sprintf(" Shown at %d×%d. Type to fit it to this window. ", m.size().cols, m.size().rows)
	rows[window.rows-1] = "\x1b[7m" + ansi.Truncate(note, window.cols, "") + "\x1b[m"
	return rows
}
