// Package screen keeps what a program has drawn on a terminal.
//
// It emulates the part of xterm that programs use, at a cost for each byte that
// colours hardly change. No output can crash it or make it grow, and no change
// of size loses text. It answers the program's queries, and can paint its state
// onto another terminal.
//
// The emulator is Bridge's own because charmbracelet/x/vt, the best kept for Go, neither
// wraps lines again nor keeps up with a build's output. The tests compare it with tmux.
package screen

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"acpbridge/agents"
	"acpbridge/internal/text"
)

const (
	// MaxCols exceeds any monitor.
	MaxCols = 500
	// MaxRows does too.
	MaxRows = 200

	// maxTitle bounds a program's title and report.
	maxTitle = 1024
)

// A Screen is one terminal's state. It is not safe for concurrent use.
type Screen struct {
	filter   filter
	sequence sequence // kept for its memory
	reply    func([]byte)

	grid      *grid // the one that shows
	primary   *grid
	uncropped *grid // the alternate one as it was last drawn, if the size has changed since

	drawing
	inserting     bool
	otherKeys     int          // the level of modifyOtherKeys
	modes         map[int]bool // of restoredModes
	tabStops      [MaxCols]bool
	title, report string
}

// New returns a blank screen, of a size that is cut to the limits. Its answers
// to the program go to reply, unless that is nil.
func New(cols, rows int, reply func([]byte)) *Screen {
	cols, rows = fit(cols, rows)
	s := blankScreen(newGrid(cols, rows, &scrollback{}))
	s.reply = reply
	return s
}

func blankScreen(primary *grid) *Screen {
	s := new(Screen)
	s.reset(primary)
	return s
}

func fit(cols, rows int) (int, int) { return min(max(cols, 2), MaxCols), min(max(rows, 1), MaxRows) }

// Size returns the screen's columns and rows.
func (s *Screen) Size() (cols, rows int) { return s.grid.cols, len(s.grid.rows) }

// Write takes a program's output, as it comes. It returns what viewers are to
// be sent of that: whole characters and sequences, and no queries.
func (s *Screen) Write(output []byte) (shown []byte) {
	shown = make([]byte, 0, len(output))
	s.filter.split(output, func(kind kind, piece []byte) {
		switch kind {
		case paint:
			s.paint(piece)
		case note:
			s.note(string(piece[len("\x1b]") : len(piece)-1]))
		case query:
			if answer := s.answer(string(piece)); answer != "" && s.reply != nil {
				s.reply([]byte(answer))
			}
			return
		}
		shown = append(shown, piece...)
	})
	return shown
}

// IsPlain reports whether output changes nothing but the text and the cursor.
func IsPlain(output []byte) bool { return !bytes.ContainsAny(output, "\x1b\x0e\x0f") }

func (s *Screen) note(command string) {
	switch number, argument, _ := strings.Cut(command, ";"); number {
	case "0", "2":
		s.title = strings.Clone(text.Head(argument, maxTitle))
	case "7501":
		s.report = strings.Clone(text.Head(argument, maxTitle))
	}
}

// View returns what a detector looks at.
func (s *Screen) View() agents.Screen {
	rows := make([]string, len(s.grid.rows))
	var row []byte
	for y, r := range s.grid.rows {
		row = r.appendText(row[:0])
		rows[y] = string(bytes.TrimRight(row, " "))
	}
	return agents.Screen{Lines: rows, Title: s.title, Report: s.report}
}

// StyledRows returns the rows that show, each with the sequences for its colours.
func (s *Screen) StyledRows() []string {
	rows := make([]string, len(s.grid.rows))
	for y, r := range s.grid.rows {
		rows[y] = string(r.appendStyled(nil, s.grid.cols))
	}
	return rows
}

// Lines returns the scrollback and then the screen as text, without the blank
// rows at the end. A line that wraps is one line.
func (s *Screen) Lines() []string {
	past := s.primary.past
	all := []byte(ansi.Strip(string(past.text())))
	if past.open > 0 && s.grid != s.primary {
		all = append(all, newline...)
	}
	for _, r := range s.grid.rows {
		if all = r.appendText(all); !r.wrapped {
			all = append(all, newline...)
		}
	}
	lines := []string{}
	for line := range strings.Lines(strings.TrimRight(string(all), " "+newline)) {
		lines = append(lines, strings.TrimRight(line, " "+newline))
	}
	return lines
}
