package link

import "acpbridge/acp"

// A Command is one of the types in this file.
type Command interface{ command() }

// Claim says that a turn needs an agent that was started ahead of its prompt. No
// other agent is sent it. It is idempotent, so it has no number.
type Claim struct{}

// Prompt runs a turn. An agent's prompts are numbered from 1.
type Prompt struct {
	Number uint64 `json:"number"`
	// Blocks is empty for a turn that waits for the work of an [Unprompted].
	Blocks []acp.ContentBlock `json:"blocks,omitempty"`
}

// Cancel interrupts a prompt. One that has not arrived ends as cancelled, and never runs.
type Cancel struct {
	Number uint64 `json:"number"`
}

// Steer adds to the running prompt. An agent's steers are numbered from 1.
type Steer struct {
	Number uint64             `json:"number"`
	Blocks []acp.ContentBlock `json:"blocks"`
}

// Reply answers an [Ask] or a [Delegate].
type Reply struct {
	Request uint64 `json:"request"`
	Text    string `json:"text"`
}

// Transcript answers a [ReadTranscript].
type Transcript struct {
	Request uint64
	Updates []acp.Update
	Error   string
}

// StopTask ends one of the calls of [Background]. It is idempotent, so it has no number.
type StopTask struct {
	CallID string `json:"callId"`
}

// Close ends the agent and all that it started.
type Close struct {
	// Lost is set by a host that ends its agent by itself; see [Closed].
	Lost string `json:"lost,omitempty"`
}

func (Claim) command()      {}
func (Prompt) command()     {}
func (Cancel) command()     {}
func (Steer) command()      {}
func (Reply) command()      {}
func (Transcript) command() {}
func (Close) command()      {}
func (StopTask) command()   {}
