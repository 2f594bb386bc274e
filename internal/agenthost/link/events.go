package link

import "acpbridge/acp"

// An Event is one of the types in this file. The agent may be made to wait for
// room to emit one, but not after it has been sent [Close].
type Event interface{ event() }

// Started says that the agent is ready for a prompt.
type Started struct {
	Steers     bool `json:"steers,omitempty"`     // it takes [Steer]
	StopsTasks bool `json:"stopsTasks,omitempty"` // it takes [StopTask]
}

// Ready says that an agent that was started ahead of its prompt waits for [Claim].
// Until that comes, its only other event is [Closed].
type Ready struct{}

// Update adds to the timeline.
type Update struct{ Update acp.Update }

// Thread gives the agent's own id for the conversation.
type Thread struct {
	ID string `json:"id"`
}

// ThreadPosition gives the agent's own name for the end of its thread.
type ThreadPosition struct {
	Position string `json:"position"`
}

// Models gives the provider's new list of models.
type Models struct {
	Choices []acp.Choice `json:"choices"`
}

// Background names all the calls that go on between turns.
type Background struct {
	CallIDs []string `json:"callIds"`
}

// TaskRefused answers a [StopTask] that has failed. One that works ends the call.
type TaskRefused struct {
	CallID      string `json:"callId"`
	Error       string `json:"error"`
	Unsupported bool   `json:"unsupported,omitempty"` // the task ends only with the agent
}

// Spent adds to what the session has used.
type Spent struct {
	At       int64        `json:"at"` // Unix milliseconds; it may be stored on a later day
	Spending acp.Spending `json:"spending"`
}

// Limits says how limits of the agent's account stood at a time, in Unix milliseconds.
type Limits struct {
	At     int64       `json:"at"`
	Limits []acp.Limit `json:"limits"`
}

// Unprompted says that the agent has begun to work by itself.
type Unprompted struct{}

// Ask requests an approval. The [Reply] has the chosen option's id, or "".
type Ask struct {
	Request uint64                 `json:"request"`
	Call    acp.ToolCall           `json:"call"`
	Options []acp.PermissionOption `json:"options"`
	// Form takes the place of Options. The [Reply] then has an [acp.FormResult] in JSON, or "".
	Form *acp.Form `json:"form,omitempty"`
}

// Withdraw takes an [Ask] back.
type Withdraw struct {
	Request uint64 `json:"request"`
}

// Delegate requests that a tool be run. The [Reply] has its output.
type Delegate struct {
	Request   uint64 `json:"request"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // as a model wrote them, which may not be JSON
}

// ReadTranscript requests the conversation before the running turn, as a [Transcript].
type ReadTranscript struct {
	Request uint64 `json:"request"`
}

// Replied says that the answer to a request has arrived, and need not be sent again.
type Replied struct {
	Request uint64 `json:"request"`
}

// Steered answers a [Steer].
type Steered struct {
	Number uint64 `json:"number"`
	Error  string `json:"error,omitempty"`
}

// Result answers a [Prompt].
type Result struct {
	Number uint64         `json:"number"`
	Stop   acp.StopReason `json:"stop,omitempty"`
	Failure
	Pruned bool `json:"pruned,omitempty"` // it was cancelled, and its tools' processes are gone
	// PlanAccepted says that a person approved the agent's plan, which it has yet to carry out.
	PlanAccepted bool `json:"planAccepted,omitempty"`
}

// A Failure is an agent's error. The zero value is none.
type Failure struct {
	Error      string `json:"error,omitempty"`
	LostThread bool   `json:"lostThread,omitempty"` // the agent cannot resume its thread
	ResetsAt   int64  `json:"resetsAt,omitempty"`   // if a usage limit is the cause, when that ends, in Unix milliseconds
}

// Closed says that the agent and all that it started are gone. It is the last event.
type Closed struct {
	Failure // why it could not start
	// Lost, if the session did not ask for this and the agent did not cause it,
	// is a sentence that says what happened. A prompt in progress has no [Result].
	Lost string `json:"lost,omitempty"`
	// Gap is whether events may be missing. Lost is then shown even if the agent seemed idle.
	Gap bool `json:"gap,omitempty"`
}

func (Started) event()        {}
func (Ready) event()          {}
func (Update) event()         {}
func (Thread) event()         {}
func (ThreadPosition) event() {}
func (Models) event()         {}
func (Background) event()     {}
func (Unprompted) event()     {}
func (Ask) event()            {}
func (Withdraw) event()       {}
func (Delegate) event()       {}
func (ReadTranscript) event() {}
func (Replied) event()        {}
func (Steered) event()        {}
func (Result) event()         {}
func (Closed) event()         {}
func (TaskRefused) event()    {}
func (Spent) event()          {}
func (Limits) event()         {}
