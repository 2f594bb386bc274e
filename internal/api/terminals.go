package api

import "acpbridge/internal/reqerr"

var (
	// CreateTerminal starts a program on a new terminal.
	CreateTerminal = method[CreateTerminalParams, Terminal]("_bridge/terminal/create")
	// ListTerminals returns the terminals, oldest first.
	ListTerminals = method[Empty, ListTerminalsResult]("_bridge/terminal/list")
	// AttachTerminal answers, and then sends _bridge/terminal/output until the program exits or the client detaches.
	AttachTerminal = method[AttachTerminalParams, Terminal]("_bridge/terminal/attach")
	// DetachTerminal answers once the terminal's output has stopped.
	DetachTerminal = method[TerminalRef, Empty]("_bridge/terminal/detach")
	// TerminalInput types keys, without waiting for the program to read them.
	TerminalInput = method[TerminalInputParams, Empty]("_bridge/terminal/input")
	// ResizeTerminal changes the size for the program and for every viewer, until the client detaches.
	ResizeTerminal = method[ResizeTerminalParams, ResizeTerminalResult]("_bridge/terminal/resize")
	// ReadTerminal reads or searches the scrollback and the screen.
	ReadTerminal = method[ReadTerminalParams, Excerpt]("_bridge/terminal/read")
	// TagTerminal sets a terminal's name or tags, or tells the detectors which agent runs.
	TagTerminal = method[TagTerminalParams, Empty]("_bridge/terminal/tag")
	// CastTerminal returns the recent output as a recording.
	CastTerminal = method[TerminalRef, CastTerminalResult]("_bridge/terminal/cast")
	// CloseTerminal hangs the program up, kills what is left, and forgets the terminal and its last screen.
	CloseTerminal = method[TerminalRef, Empty]("_bridge/terminal/close")
	// TerminalStates returns what the agent has been doing, even on a terminal that is gone.
	TerminalStates = method[TerminalRef, TerminalStatesResult]("_bridge/terminal/states")
	// TerminalOutput carries output to an attached client.
	TerminalOutput = notification[TerminalOutputParams]("_bridge/terminal/output")
)

// A TerminalRef names the terminal that a request is about.
type TerminalRef struct {
	TerminalID string `json:"terminalId"`
}

// Terminal returns the terminal's id.
func (r TerminalRef) Terminal() string { return r.TerminalID }

// CreateTerminalParams says what to run in a new terminal.
type CreateTerminalParams struct {
	Command []string `json:"command,omitempty"` // the user's shell by default
	Dir     string   `json:"cwd,omitempty"`
	Env     []string `json:"env,omitzero"` // as NAME=value, in place of Bridge's own
	Cols    int      `json:"cols,omitempty"`
	Rows    int      `json:"rows,omitempty"`
	// CursorRow, from 1, lets the program go on where a real terminal's cursor is.
	CursorRow int      `json:"cursorRow,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	Name      string   `json:"name,omitempty"`
}

// A Terminal is a terminal as a list shows it.
type Terminal struct {
	ID        string         `json:"terminalId"`
	Command   []string       `json:"command"`
	Dir       string         `json:"cwd"`            // of the foreground process, where that is known
	Title     string         `json:"title"`          // as the program set it, less any spinner
	Name      string         `json:"name,omitempty"` // as a person set it
	Cols      int            `json:"cols"`
	Rows      int            `json:"rows"`
	Tags      []string       `json:"tags"`
	CreatedAt int64          `json:"createdAt"` // in Unix milliseconds
	ExitCode  *int           `json:"exitCode"`  // null while the program runs
	Agent     *DetectedAgent `json:"agent"`     // null if none was found
}

// A DetectedAgent is what the detectors have read from a terminal's screen.
type DetectedAgent struct {
	Type           string `json:"type"`
	State          string `json:"state"`
	Description    string `json:"description,omitempty"`
	Confidence     int    `json:"confidence"`
	Rule           string `json:"rule"`
	Model          string `json:"model,omitempty"`
	Version        string `json:"version,omitempty"`
	ContextPercent *int   `json:"contextPercent,omitempty"`
	// Question is set while one can be answered with _bridge/terminal/answer.
	Question *TerminalQuestion `json:"question,omitempty"`
}

// ListTerminalsResult holds the terminals, oldest first.
type ListTerminalsResult struct {
	Terminals []Terminal `json:"terminals"`
}

// AttachTerminalParams names a terminal to view.
type AttachTerminalParams struct {
	TerminalRef
	FromStart bool `json:"fromStart,omitempty"` // begin with the first output, not a fresh screen
	// Cols and Rows are the size of the client's window. The terminal takes it only when the owner of its size leaves.
	Cols int `json:"cols,omitempty"`
	Rows int `json:"rows,omitempty"`
}

// Output is what a viewer does next: take on a size if there is one, then show the data.
type Output struct {
	Cols     int    `json:"cols,omitempty"`
	Rows     int    `json:"rows,omitempty"`
	Data     string `json:"data,omitempty"`
	Fresh    bool   `json:"fresh,omitempty"`    // the data paints the whole terminal anew, scrollback included
	ExitCode *int   `json:"exitCode,omitempty"` // set on the last output
	Reason   string `json:"reason,omitempty"`   // why Bridge ended the program, if it did. The data says so too
}

// TerminalOutputParams is output of one terminal.
type TerminalOutputParams struct {
	TerminalRef
	Output
}

// TerminalInputParams holds keys to type.
type TerminalInputParams struct {
	TerminalRef
	Data   string `json:"data,omitempty"`
	Base64 []byte `json:"base64,omitempty"` // for bytes that are not text
}

// Keys returns the bytes to type.
func (p TerminalInputParams) Keys() []byte { return append([]byte(p.Data), p.Base64...) }

// ResizeTerminalParams gives a terminal's new size.
type ResizeTerminalParams struct {
	TerminalRef
	Cols int `json:"cols"`
	Rows int `json:"rows"`
	// Passive only records the size of an attached client's window, unless that client owns the terminal's size.
	Passive bool `json:"passive,omitempty"`
}

// ResizeTerminalResult holds the size that the terminal has now.
type ResizeTerminalResult struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// ReadTerminalParams asks for some of a terminal's lines.
type ReadTerminalParams struct {
	TerminalRef
	LineRange
}

// TagTerminalParams holds what to change.
type TagTerminalParams struct {
	TerminalRef
	Name  *string  `json:"name,omitempty"`  // "" names it after what runs in it
	Tags  []string `json:"tags,omitzero"`   // replaces them all
	Agent *string  `json:"agent,omitempty"` // "" lets the detectors find out themselves
}

// Validate requires something to change.
func (p TagTerminalParams) Validate() error {
	if p.Name == nil && p.Tags == nil && p.Agent == nil {
		return reqerr.Invalidf("give a name, tags or an agent")
	}
	return nil
}

// CastTerminalResult holds a recording.
type CastTerminalResult struct {
	Cast string `json:"cast"` // an asciicast v2 file
}

// TerminalStatesResult holds a terminal's latest changes of state, oldest first.
type TerminalStatesResult struct {
	States []TerminalState `json:"states"`
}

// A TerminalState is a change in what a terminal's agent is doing.
type TerminalState struct {
	At          int64  `json:"at"`              // in Unix milliseconds
	Agent       string `json:"agent,omitempty"` // empty once there is none
	State       string `json:"state,omitempty"`
	Description string `json:"description,omitempty"`
	Rule        string `json:"rule,omitempty"`
}
