// Package assistant is the default mode.
package assistant

import (
	"context"

	"acpbridge/acp"
	"acpbridge/session"
)

// New returns the mode "default".
func New() session.Provider {
	return session.Provider{
		Mode:  acp.Mode{ID: "default", Name: "Assistant", Description: "Says how to reach an agent"},
		Agent: "Assistant", Lifetime: session.Stateless, Sandboxed: true,
		Start: func(_ context.Context, _ session.Spec, host *session.Host) (session.Agent, error) {
			return agent{host}, nil
		},
	}
}

type agent struct{ host *session.Host }

func (a agent) Prompt(context.Context, []acp.ContentBlock) (acp.StopReason, error) {
	a.host.Update(acp.Notice("No chat model is configured. To talk to Codex directly, send /mode codex."))
	return acp.EndTurn, nil
}

func (agent) Done() <-chan struct{} { return nil }
func (agent) Close()                {}
