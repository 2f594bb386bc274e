// Package agents tells which coding agent a terminal shows, and what it is doing.
//
// It is given the rendered screen and does no I/O. Each agent's detector is a
// table of rules, and each rule looks at one region of the screen, so the same
// words in an answer or in a shell decide nothing.
package agents

import "time"

// A Screen is what a terminal shows at one moment. Any field may be empty.
type Screen struct {
	Lines      []string // the visible rows, as text without escape sequences
	Title      string
	Report     string   // the last OSC 7501, such as "state=idle:app=codex"
	Foreground []string // the command line of the foreground process, if known
	// Background returns a number for the colour behind the nth character of a line.
	// Some menus mark their selection by nothing else.
	Background func(line, n int) uint32

	// At is when the screen looked so. Without it, a [Registry] sees no motion.
	At time.Time
	// Typed and Resized are when a person last did that. What it moves is not the agent's work.
	Typed, Resized time.Time
}

// An Activity is what an agent is doing. More values may be added; treat a new one as busy.
type Activity string

// The activities that every detector has.
const (
	Idle                 Activity = "idle"
	Processing           Activity = "processing"
	Generating           Activity = "generating"
	ToolUse              Activity = "tool_use"
	AwaitingConfirmation Activity = "awaiting_confirmation"
	// Unknown is for a screen that no rule knows. The agent may or may not take a prompt.
	Unknown Activity = "unknown"
)

// Busy reports whether an agent is known to be at work.
func (a Activity) Busy() bool {
	return a != "" && a != Idle && a != AwaitingConfirmation && a != Unknown
}

// A Reading is what a screen says. Unknown fields are zero.
type Reading struct {
	Agent       string // a detector's name, such as "codex"
	Confidence  int    // 100 on a strong sign, 70 on a weak one; from a Registry, 30 if the activity is Unknown
	Activity    Activity
	Description string    // the status text, or the question
	Rule        string    // the name of the rule that decided Activity
	Moving      bool      // Activity rests on motion, so it ends with no more output: read again soon
	Question    *Question // what it asks, if that has choices

	Model, Version, SessionID string
	ContextPercent            *int     // how much of the context window is left
	Tokens                    *int     // used in the session
	Tools                     []string // the last ten, oldest first
}
