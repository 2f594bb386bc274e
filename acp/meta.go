package acp

import "encoding/json"

// Meta is the _meta of an update or a prompt's result. Bridge's additions are
// its only member, and a stock client can ignore them all.
type Meta struct {
	Additions `json:"bridge"`
}

// Additions is what _meta.bridge may hold.
type Additions struct {
	// Turn, on an [InfoChange], records a step in a turn's life.
	Turn *Turn `json:"turn,omitempty"`
	// EarlierTurn, on an [InfoChange], is the id of a turn that begins here but was inherited or imported. It has no other steps.
	EarlierTurn string `json:"earlierTurn,omitempty"`
	// Queue, on an [InfoChange], holds the ids of all waiting turns, in order, after one was moved.
	Queue []string `json:"queue,omitempty"`
	// Stopped, on the failed end of a tool call, says that it was cut short, and did not fail by itself.
	Stopped bool `json:"stopped,omitempty"`
	// Approval, on a [ToolCallUpdate], records a request for permission or its end.
	Approval *Approval `json:"approval,omitempty"`
	// Denial, on the end of a tool call, says what the session's settings refused it.
	Denial *Denial `json:"denial,omitempty"`
	// Rewind, on an [InfoChange], records that turns were taken back, or brought back.
	Rewind *Rewind `json:"rewind,omitempty"`
	// Fork, on an [InfoChange], records the session that this one was forked from.
	Fork *Fork `json:"fork,omitempty"`
	// Changes, on an [InfoChange], records the files that a turn changed. The next entry is a notice that says the same.
	Changes *Changes `json:"changes,omitempty"`
	// LimitStop, on an [InfoChange], records a change in the offer to go on after a usage limit.
	LimitStop *LimitStop `json:"limitStop,omitempty"`
	// Action, on an [InfoChange], records what the device in By did.
	Action Action `json:"action,omitempty"`
	// By is the device behind an Action, or behind an [OptionsChange] that set an option.
	By *Actor `json:"by,omitempty"`
	// Notice marks a message as Bridge's own.
	Notice bool `json:"notice,omitempty"`
	// Abridged marks a tool call whose large fields were cut to head and tail.
	Abridged bool `json:"abridged,omitempty"`
	// Parent is the tool call on whose behalf this one runs, such as a sub-agent's.
	Parent string `json:"parent,omitempty"`
	// Tags, on an [InfoChange], holds all the session's tags after a client set them or its title.
	Tags []string `json:"tags,omitzero"`
	// InForce, on a [ConfigOption], is the earlier value that the running turn keeps until it ends.
	InForce string `json:"inForce,omitempty"`
	// Settings, on an [OptionsChange], records the options that were given a new value.
	Settings []SettingChange `json:"settings,omitempty"`
	// Tokens, on a [Usage], counts what the agent's thread has used in all.
	Tokens uint64 `json:"tokens,omitempty"`
}

// A StopReason says why a turn ended.
type StopReason string

// The protocol's stop reasons.
const (
	EndTurn         StopReason = "end_turn"
	MaxTokens       StopReason = "max_tokens"
	MaxTurnRequests StopReason = "max_turn_requests"
	Refusal         StopReason = "refusal"
	Cancelled       StopReason = "cancelled"
)

// Stop reasons that the protocol lacks. They occur only in a [Turn].
const (
	Errored     StopReason = "error"
	Interrupted StopReason = "interrupted"
)

// A TurnState is a stage in a turn's life.
type TurnState string

// The states of a turn.
const (
	TurnQueued  TurnState = "queued"
	TurnHeld    TurnState = "held" // kept back until a client releases or drops it
	TurnRunning TurnState = "running"
	TurnEnded   TurnState = "ended"
)

// A Turn is one prompt and all that the agent does in answer.
type Turn struct {
	ID          string         `json:"id"`
	State       TurnState      `json:"state"`
	PromptID    string         `json:"promptId,omitempty"`
	Prompt      []ContentBlock `json:"prompt,omitempty"`  // while queued or held, and when it ends without having run
	Tool        *ToolRun       `json:"tool,omitempty"`    // in place of Prompt
	Command     bool           `json:"command,omitempty"` // it is one of Bridge's own slash commands, which no agent runs
	StopReason  StopReason     `json:"stopReason,omitempty"`
	Error       string         `json:"error,omitempty"`
	By          *Actor         `json:"by,omitempty"`          // who sent the prompt, or last edited it
	CancelledBy *Actor         `json:"cancelledBy,omitempty"` // who cancelled it, or dropped it from the queue
}

// A ToolRun asks Bridge to run one of its own tools, such as codex.run.
type ToolRun struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// An ApprovalState is a stage in the life of a request for permission.
type ApprovalState string

// The states of an approval.
const (
	ApprovalOpen      ApprovalState = "open"
	ApprovalAnswered  ApprovalState = "answered"
	ApprovalDismissed ApprovalState = "dismissed" // a client chose no option
	ApprovalWithdrawn ApprovalState = "withdrawn" // nobody waits for the answer any more
)

// An Approval is the timeline's record of a request for permission.
type Approval struct {
	ID     string            `json:"id"`
	State  ApprovalState     `json:"state"`
	Choice *PermissionOption `json:"choice,omitempty"`
	Form   *Form             `json:"form,omitempty"` // if it asks for more than a choice
	By     *Actor            `json:"by,omitempty"`   // who answered or dismissed it
}
