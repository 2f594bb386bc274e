// Package claude runs Claude Code.
package claude

import (
	"context"

	"acpbridge/acp"
	"acpbridge/session"
)

// A CLI is one installation of Claude Code.
type CLI struct{}

// New returns the Claude Code that command starts. A nil env means Bridge's own.
func New(command, env []string) *CLI { return &CLI{} }

// Provider returns the mode "claude".
func (c *CLI) Provider() session.Provider {
	return session.Provider{Mode: acp.Mode{ID: "claude", Name: "Claude"}, Agent: "Claude"}
}

// Describe says which Claude Code is installed, or why none can be used.
func (c *CLI) Describe(context.Context) (string, error) { return "", nil }
