// Package stdio runs any agent that speaks ACP on its standard input and output.
//
// Such an agent works under its own approvals: Bridge sends its requests to
// the clients, and gives it no sandbox. Whatever it sends, the timeline stays
// valid ACP in which every tool call is announced once, under an id of its own.
// The agent cannot write Bridge's records, and its replay of a conversation is
// never stored.
package stdio

import (
	"context"
	"slices"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/process"
	"acpbridge/session"
)

// A CLI is one installed agent.
type CLI struct {
	mode    acp.Mode
	agent   string // names its stored threads
	program process.Spec
	about   driver.Product
	login   string // how to log in
	quirks  quirks

	models driver.Learned[[]acp.Choice] // as the agent last listed them
}

// quirks is how an agent departs from the protocol. Each may be empty.
type quirks struct {
	// prepare adapts the program and the session's settings to each other, or says why they cannot be.
	prepare func(*launch) error
	// protect makes a thread safe to load, or says why it cannot be loaded.
	// Once the load has been answered, done is called.
	protect func(program process.Spec, thread string) (done func(), err error)
	// isolate has the program keep its records in its directory, and still use the login.
	isolate func(process.Spec) (process.Spec, error)
	// readyAt is the kind of update that first shows that the MCP servers run, for an agent
	// that starts them after it has opened the session. It comes before any tool runs.
	readyAt string
	// isNoise reports whether the text of a chunk is not part of a message.
	isNoise func(text string) bool
	// noticeIn returns the words of a chunk that comes from the program and not from its model, or "".
	noticeIn func(text string) string
	// failureIn returns why a turn failed, if its last update was this text, or "".
	failureIn func(text string) string
	// fixCall corrects a call, or an update of one, that still has the agent's id.
	fixCall func(*acp.ToolCall)
	// labelAlways returns the true label of an "always" option for a kind of call, or ""
	// if it is not known, and whether choosing the option works.
	labelAlways func(*launch, acp.ToolKind, acp.PermissionOption) (label string, works bool)
}

// New returns the agent that command starts, as the mode of the given id. A nil
// env means Bridge's own.
func New(mode string, command, env []string) *CLI {
	return &CLI{
		mode:    acp.Mode{ID: mode, Name: mode, Description: "Works under its own approvals"},
		agent:   mode,
		program: process.Spec{Command: command, Env: env},
		about:   driver.Product{Name: mode, Table: "agents." + mode},
		login:   "log in to it",
	}
}

// newProduct returns an agent that Bridge knows, as the mode of its program's name. Without a
// command it runs that program with args. It shares its threads with a mode of that name from [New].
func newProduct(about driver.Product, command, env []string, args ...string) *CLI {
	if len(command) == 0 {
		command = append([]string{about.Program}, args...)
	}
	c := New(about.Program, command, env)
	about.Table = c.about.Table
	c.mode.Name, c.about = about.Name, about
	return c
}

// Provider returns the agent's mode. Its models are known once it has run.
func (c *CLI) Provider() session.Provider {
	return session.Provider{Mode: c.mode, Agent: c.agent, Lifetime: session.Warm, Models: c.knownModels, Memory: &c.models, Start: c.start}
}

// Describe says where the agent is installed, or why it cannot be used.
func (c *CLI) Describe(context.Context) (string, error) {
	program, err := c.about.Locate(c.program)
	if err != nil {
		return "", err
	}
	return "at " + program.Command[0], nil
}

func (c *CLI) knownModels() []acp.Choice {
	if known := c.models.Load(); known != nil {
		return *known
	}
	return nil
}

// learnModels reports whether the list is new.
func (c *CLI) learnModels(models []acp.Choice) bool {
	if len(models) == 0 || slices.Equal(models, c.knownModels()) {
		return false
	}
	c.models.Store(&models)
	return true
}
