package api

import (
	"slices"
	"strings"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/reqerr"
)

// These methods are MCP tools too. The jsonschema tags are what a model reads about each field.
var (
	// ListPanes returns every terminal, the sessions that work or need a person, and the latest quiet ones.
	ListPanes = method[Empty, ListPanesResult]("_bridge/status")
	// SummarizePane says what the agent in one pane is doing.
	SummarizePane = method[SummarizePaneParams, Summary]("_bridge/summary")
	// ReadPane reads or searches a terminal's lines, or the end of a session's conversation.
	ReadPane = method[ReadPaneParams, Excerpt]("_bridge/status/read")
	// WaitForPane waits until a pane is in one of some states, or time runs out.
	WaitForPane = method[WaitForPaneParams, WaitForPaneResult]("_bridge/status/wait")
	// WatchPanes asks for _bridge/status/changed from now on.
	WatchPanes = method[Empty, Empty]("_bridge/status/watch")
	// PaneChanged reports a change to any pane. A slow client gets only the latest of each.
	PaneChanged = notification[Pane]("_bridge/status/changed")
)

// A PaneRef names the terminal or session that a request is about.
type PaneRef struct {
	PaneID string `json:"pane_id" jsonschema:"the id of a terminal or a session"`
}

// Pane returns the id of the terminal or session.
func (r PaneRef) Pane() string { return r.PaneID }

// A PaneKind says what a pane is.
type PaneKind string

// The kinds of pane.
const (
	SessionPane  PaneKind = "session"
	TerminalPane PaneKind = "terminal"
)

// The states that a pane may have beside an agent's activities.
const (
	PaneRunning = "running" // a terminal with no agent in it
	PaneExited  = "exited"
	PaneGone    = "gone" // closed or deleted; only a watch reports it
)

// A Pane is a terminal or a session, as a list shows it.
type Pane struct {
	ID          string            `json:"pane_id"`
	Kind        PaneKind          `json:"kind" jsonschema:"terminal or session"`
	Title       string            `json:"title"`
	Agent       *string           `json:"agent_type"`
	State       string            `json:"state"`
	Description string            `json:"description"`
	Since       int64             `json:"since" jsonschema:"when the state began, in Unix milliseconds"`
	Tags        []string          `json:"tags"`
	Dir         string            `json:"cwd"`
	ExitCode    *int              `json:"exit_code,omitempty" jsonschema:"that of a terminal's program, once it has exited"`
	Question    *TerminalQuestion `json:"question,omitempty" jsonschema:"what a terminal's agent asks, if that has choices"`
	Progress
}

// Age returns how long the pane has been in its state.
func (p Pane) Age() time.Duration { return max(time.Since(time.UnixMilli(p.Since)), 0) }

// ListPanesResult holds panes: first those that wait for a person, then the busy ones.
type ListPanesResult struct {
	Panes []Pane `json:"agents"`
}

// SummarizePaneParams asks for a summary.
type SummarizePaneParams struct {
	PaneRef
	IncludeOutput bool  `json:"include_recent_output,omitempty" jsonschema:"whether to add the last lines of output; false by default"`
	OutputLines   *uint `json:"output_lines,omitempty" jsonschema:"how many lines; 10 by default, and 50 at most"`
}

// A Summary says what one pane's agent is doing. What is not known is null or empty.
type Summary struct {
	PaneID   string  `json:"pane_id"`
	Agent    *string `json:"agent_type"`
	IsAgent  bool    `json:"is_agent"`
	Activity struct {
		State       *string `json:"state" jsonschema:"idle, processing, generating, tool_use, awaiting_confirmation, or unknown if no rule knows the screen; null with no agent"`
		Description *string `json:"description"`
		Duration    int64   `json:"duration_secs" jsonschema:"the time in this state"`
	} `json:"activity"`
	Session struct {
		ID     *string `json:"id" jsonschema:"the agent's own id for its conversation"`
		Model  *string `json:"model"`
		Tokens *int    `json:"tokens_used"`
	} `json:"session"`
	RecentTools []string `json:"recent_tools" jsonschema:"the last ten, oldest first"`
	Context     struct {
		AwaitingInput        bool     `json:"is_awaiting_input"`
		AwaitingConfirmation bool     `json:"is_awaiting_confirmation"`
		Tags                 []string `json:"tags"`
		Dir                  string   `json:"cwd"`
	} `json:"context"`
	RecentOutput []string `json:"recent_output,omitzero"`
}

// ReadPaneParams asks for some of a pane's lines.
type ReadPaneParams struct {
	PaneRef
	LineRange
}

// A LineRange selects lines.
type LineRange struct {
	Query string `json:"query,omitempty" jsonschema:"only the lines that have this text, whatever its case"`
	From  *uint  `json:"from,omitempty" jsonschema:"the first line, counted from 0 at the oldest that is kept; by default the last lines are read"`
	Count uint   `json:"count,omitempty" jsonschema:"how many lines; 100 by default, and 2000 at most"`
}

// An Excerpt holds the lines that were asked for.
type Excerpt struct {
	Lines []Line `json:"lines"`
	Total int    `json:"total" jsonschema:"how many lines the pane has"`
}

// A Line is one line of a pane.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// WaitForPaneParams says what to wait for, and how long.
type WaitForPaneParams struct {
	PaneRef
	States      []string `json:"states" jsonschema:"any of idle, processing, generating, tool_use, awaiting_confirmation, unknown, running (a terminal with no agent) and exited"`
	TimeoutSecs *float64 `json:"timeout_secs,omitempty" jsonschema:"how long to wait; 30 by default, and 3600 at most"`
}

const defaultWait, maxWait = 30 * time.Second, time.Hour

var waitableStates = []string{
	string(agents.Idle), string(agents.Processing), string(agents.Generating), string(agents.ToolUse), string(agents.AwaitingConfirmation),
	string(agents.Unknown), PaneRunning, PaneExited,
}

// Validate refuses an unknown state, and a timeout out of range.
func (p WaitForPaneParams) Validate() error {
	if len(p.States) == 0 || slices.ContainsFunc(p.States, func(s string) bool { return !slices.Contains(waitableStates, s) }) {
		return reqerr.Invalidf("states is %q; it must have one or more of: %s", p.States, strings.Join(waitableStates, ", "))
	}
	if secs := p.TimeoutSecs; secs != nil && (*secs < 0 || *secs > maxWait.Seconds()) {
		return reqerr.Invalidf("timeout_secs must be from 0 to %.0f", maxWait.Seconds())
	}
	return nil
}

// Timeout returns how long to wait.
func (p WaitForPaneParams) Timeout() time.Duration {
	if p.TimeoutSecs == nil {
		return defaultWait
	}
	return time.Duration(*p.TimeoutSecs * float64(time.Second))
}

// WaitForPaneResult says how a wait ended.
type WaitForPaneResult struct {
	Reached bool    `json:"reached" jsonschema:"false if time ran out, or the program exited"`
	Summary Summary `json:"summary"`
}
