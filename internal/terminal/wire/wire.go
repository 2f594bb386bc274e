// Package wire defines what the server and a terminal's host say to each other.
//
// The server calls and the host answers. A call is never sent again, so a key
// is typed at most once, and it has been taken when its call returns. The host
// keeps nothing for a connection: each call says where the caller is, so the next
// server can go on from there.
package wire

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/process"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

const (
	// Role is the kind of host that holds a terminal.
	Role = "terminal"
	// Version is the link version. Adding a field keeps it; changing a meaning does not.
	Version = 1
	// MaxInput is how much typing may wait for a program that is not reading.
	MaxInput = 1 << 20
	// MaxStates is how many changes of state a host keeps for a server.
	MaxStates = 1000
	// FreshScreen is the position of a viewer that has seen nothing.
	FreshScreen = -1
)

// ErrExited refuses what only a running program can take.
var ErrExited = reqerr.Invalidf("the terminal's program has exited")

// The methods that return a number return the [Report.Revision] that shows their effect.
const (
	// Watch waits until there is a newer report. Its first call fails if the program did not start.
	Watch Method[Seen, Report] = "watch"
	// View waits for the output at a position. The program's first is at 0.
	View Method[int64, Output] = "view"
	// Input types keys, without waiting for the program to read them.
	Input Method[Text, api.Empty] = "input"
	// Answer picks a choice of the question on the screen.
	Answer Method[api.AnswerTerminalParams, int64] = "answer"
	// Resize changes the size.
	Resize Method[Size, int64] = "resize"
	// Tag replaces the tags.
	Tag Method[[]string, int64] = "tag"
	// Rename sets the name.
	Rename Method[string, int64] = "rename"
	// Assume tells the detectors which agent is running.
	Assume Method[string, api.Empty] = "assume"
	// MarkNotified sets [Info.Notified].
	MarkNotified Method[time.Time, api.Empty] = "notified"
	// Lines returns the scrollback and the screen, each line with a newline.
	Lines Method[api.Empty, Text] = "lines"
	// Cast returns the recent output as an asciicast file.
	Cast Method[api.Empty, Text] = "cast"
	// Close ends the program. The host exits when the server disconnects.
	Close Method[api.Empty, Final] = "close"
)

// A Setup is what a host starts with.
type Setup struct {
	Terminal  api.Terminal
	Program   process.Spec
	CursorRow int
	Number    int // for [Info]
}

// Info is what is known of a terminal.
type Info struct {
	api.Terminal
	Reading  agents.Reading
	Question *api.TerminalQuestion // that can be answered now, if Reading has an agent
	Since    time.Time             // when its agent or activity last changed, or its program exited
	Previous agents.Reading        // what it was before that
	Notified time.Time             // the last Since that a notifier has dealt with
	Reason   string                // why Bridge ended the program unasked, if it did, as a clause

	Number       int    // from 1, among the terminals that began with the same program
	Foreground   string // the [ShortCommand] of the process in the foreground, while the program runs
	TitleIsStale bool   // another process was in the foreground when the title was set
}

// Size returns the terminal's size.
func (i Info) Size() Size { return Size{i.Cols, i.Rows} }

// maxShortCommand is in characters, as many as a name may have.
const maxShortCommand = 200

// ShortCommand returns a command line for a person to read, with only the last part of each absolute path.
func ShortCommand(command []string) string {
	words := slices.Clone(command)
	for i, word := range words {
		if i == 0 {
			word = strings.TrimPrefix(word, "-") // as a login shell has
		}
		if words[i] = word; filepath.IsAbs(word) && !strings.Contains(word, " ") {
			words[i] = filepath.Base(word)
		}
	}
	return text.Line(strings.Join(words, " "), maxShortCommand)
}

// Seen says how far the server is.
type Seen struct {
	Revision int64 // of the last report, or 0
	Stored   int64 // the time of the last state in the database. The host forgets those up to it
}

// A Report holds a terminal's state, and how it came about.
type Report struct {
	Revision int64
	Info     Info
	States   []api.TerminalState // that may not be stored yet. No two have the same time
}

// A Size is that of a screen.
type Size struct{ Cols, Rows int }

// Text travels as it is, so it may hold any bytes.
type Text struct {
	Data string `json:",omitempty"`
}

func (t *Text) raw() *string { return &t.Data }

// Output is what a viewer does next, and its position after that.
type Output struct {
	api.Output
	Next int64
}

func (o *Output) raw() *string { return &o.Data }

// Final is what is left of a terminal when its host ends.
type Final struct {
	Version int
	Closed  bool // by a client
	Report  Report
	Screen  Output // a fresh one
	Lines   []string
}
