// Package claude runs Anthropic's Claude Code, one warm process to a session.
//
// Below full access, Claude Code's own OS sandbox holds its commands, its
// permission rules hold its file tools and @-mentions, and whatever would leave
// both is refused or put to a person. All of that is passed anew with every
// start, on top of the user's settings, which are never written.
package claude

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"

	"acpbridge/acp"
	"acpbridge/internal/process"
	"acpbridge/internal/rpcproc"
	"acpbridge/session"
)

const (
	// name is what the timeline calls the agent, and product what one installs.
	name    = "Claude"
	product = "Claude Code"

	installCommand = "`npm install -g @anthropic-ai/claude-code`"
)

// A CLI is one installation of Claude Code.
type CLI struct {
	program process.Spec
	models  atomic.Pointer[[]acp.Choice]
}

// New returns the Claude Code that command starts. A nil env means Bridge's own.
func New(command, env []string) *CLI {
	c := &CLI{program: process.Spec{Command: command, Env: env}}
	// These aliases stand in until an agent has reported the account's own list.
	c.models.Store(&[]acp.Choice{{Value: "opus", Name: "Opus"}, {Value: "sonnet", Name: "Sonnet"}, {Value: "haiku", Name: "Haiku"}})
	return c
}

// Provider returns the mode "claude". It streams, asks before leaving its
// sandbox, can be steered, and may go on working between turns.
func (c *CLI) Provider() session.Provider {
	return session.Provider{
		Mode:  acp.Mode{ID: "claude", Name: name, Description: "Streams as it works, and asks before leaving its sandbox"},
		Agent: name, Lifetime: session.Warm, Sandboxed: true, Delegate: true,
		Models:      func() []acp.Choice { return slices.Clone(*c.models.Load()) },
		Start:       c.start,
		Transcripts: &session.Transcripts{Files: c.transcripts, NewDecoder: newTranscriptDecoder},
		Resume:      func(thread string) []string { return c.program.With("--resume", thread).Command },
	}
}

// Describe says which Claude Code is installed, or why none can be used.
func (c *CLI) Describe(ctx context.Context) (string, error) {
	path, err := c.program.Find()
	if err != nil {
		return "", unavailable(err)
	}
	version, err := c.version(ctx)
	if err != nil {
		return "", err
	}
	description := fmt.Sprintf("%s at %s", version, path)
	if !canConfine(version) {
		description += fmt.Sprintf(" (older than %s, so it runs only with full access)", oldestConfining)
	}
	return description, nil
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

func (c *CLI) version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, rpcproc.StartLimit, fmt.Errorf("it did not answer within %v", rpcproc.StartLimit))
	defer cancel()
	out, err := process.Output(ctx, c.program.With("--version"))
	if err != nil {
		return "", unavailable(err)
	}
	if version := versionPattern.Find(out); version != nil {
		return string(version), nil
	}
	return "", unavailable(errors.New("--version printed no version"))
}

func unavailable(err error) error {
	return fmt.Errorf("%s is not available: %w; install it with %s, or set command under [claude] in the config", product, err, installCommand)
}
