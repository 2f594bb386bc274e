package session

import (
	"context"
	"encoding/json"

	"acpbridge/acp"
)

// A Provider adds one mode, by saying how to start an agent for it. It turns
// the agent's output into updates, and knows nothing of sockets or storage.
type Provider struct {
	Mode acp.Mode

	// Agent is what people call the agent, such as "Codex". Modes with the same
	// Agent share one thread and one choice of model, and never run side by side
	// in a session. It names stored data, so it must not change.
	Agent string

	Lifetime Lifetime

	// Sandboxed is whether the agent honours the Access and Network of its [Spec].
	Sandboxed bool

	// Delegate is whether work can be handed to this mode from any other, by the
	// tool MODE.run and the command /MODE.
	Delegate bool

	// Models, if set, lists the models to choose from beside the agent's default.
	Models func() []acp.Choice

	// Efforts, if set, lists the levels of reasoning effort that a model takes. The model "" is the default one.
	Efforts func(model string) []acp.Choice

	// Steers is whether its agents are [Steerer]s, so that clients can offer that.
	Steers bool

	// Plans is whether the agent honours the Plan of its [Spec]. It must be Sandboxed too.
	Plans bool

	// Commands, if set, lists the commands that an agent would have, for a session in
	// which none has run yet. It may read a few files, but must start no program.
	Commands func(Spec) []acp.Command

	// TakesRecap, if set, reports whether more text may follow one of the agent's
	// commands without becoming its argument. Otherwise a recap waits for the next prompt.
	TakesRecap func(command string) bool

	// Briefing, if set, returns what to tell the user before the first turn at
	// an access level, or "".
	Briefing func(Spec) string

	// Transcripts, if set, lets threads from outside Bridge be imported.
	Transcripts *Transcripts

	// Resume, if set, returns the command that opens a thread in the agent's own interface.
	Resume func(thread string) []string

	// CopyThread, if set, makes a thread for spec.Dir that holds spec.Thread up to
	// a position from [Host.SetPosition], and returns its id. It leaves that thread
	// as it is. Without it, or if it wraps [ErrLostThread], the agent gets a recap
	// after a rewind or a fork.
	CopyThread func(ctx context.Context, spec Spec, position string) (thread string, err error)

	// Memory, if set, holds what the provider has learned, such as its models. Where
	// agents run in processes of their own, it is copied to each and back.
	Memory Memory

	// Start readies an agent. The context bounds the start alone. It may be called
	// ahead of a prompt that never comes; see [Host.AwaitTurn].
	Start func(context.Context, Spec, *Host) (Agent, error)
}

// A Memory can be saved and restored while it is in use.
type Memory interface {
	json.Marshaler
	json.Unmarshaler
}

// A Lifetime says how long a provider's agents stay, and what they cost.
type Lifetime int

const (
	// PerTurn agents are closed after each prompt.
	PerTurn Lifetime = iota
	// Warm agents stay until they have been idle for a while.
	Warm
	// Exclusive agents are warm, but lock their thread against other programs,
	// so they are also closed when the session leaves their mode.
	Exclusive
	// Stateless agents run inside Bridge and keep no thread: they read the
	// transcript instead. They do not count toward the limit on processes.
	Stateless
)

// An Agent is one session's connection to a running agent.
type Agent interface {
	// Prompt runs a turn, reporting through the agent's [Host]. When ctx ends it
	// should interrupt the turn; if it does not return soon, Close is called.
	//
	// The context also ends once the session has closed the turn's tool calls.
	// An agent that goes on by itself can wait for that, to keep new ones open.
	Prompt(ctx context.Context, prompt []acp.ContentBlock) (acp.StopReason, error)

	// Done is closed when the agent has died. It may be nil.
	Done() <-chan struct{}

	// Close ends the agent and all that it started, and waits. It is called
	// once, and must make a Prompt in progress return.
	Close()
}

// A Steerer is an [Agent] that takes more input during a turn.
type Steerer interface {
	Steer(ctx context.Context, prompt []acp.ContentBlock) error
}

// A Pruner is an [Agent] that can end its tools' processes and stay. After a
// cancel any other agent is closed, and resumes with the next prompt.
type Pruner interface {
	Prune()
}

// A Spec is the setting in which an agent works. When it changes, the agent is
// closed and started anew: before the next prompt or, if the new setting allows
// less, as soon as no turn is using the agent.
type Spec struct {
	Dir        string // resolved
	Trusted    bool   // whether hooks and MCP servers that Dir itself names may run
	Access     Access
	Network    bool     // whether the agent's commands may use the network
	Workspaces []string // a repository that holds Dir is open to the agent only within these
	Readable   []string // also readable at ReadOnly and Confined
	Hidden     []string // unreadable below Full, even inside Dir
	Model      string   // "" for the agent's default
	Effort     string   // of reasoning; "" for the agent's default
	Plan       bool     // whether it is to propose a plan, for [Host.AcceptPlan]; it is then started at ReadOnly
	MCPServers []acp.MCPServer
	Thread     string // the thread to resume, or ""
}

// Access says what an agent may read and write.
type Access string

// The levels of access, from the narrowest to the widest.
const (
	ReadOnly  Access = "read-only" // read as at Confined, write nothing
	Confined  Access = "confined"  // read and write Dir; read the system and toolchains
	Workspace Access = "workspace" // read anywhere, write Dir
	Full      Access = "full"      // do anything
)

// ConfinesReads reports whether files outside the workspace must stay unread.
func (a Access) ConfinesReads() bool { return a == ReadOnly || a == Confined }
