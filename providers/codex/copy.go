package codex

import (
	"context"
	"errors"

	"acpbridge/acp"
	"acpbridge/session"
)

// copyThread forks a thread after the turn whose id is position; see
// [session.Provider.CopyThread]. Only `codex app-server` can do that, so one is
// started for the purpose in both modes.
func (c *CLI) copyThread(ctx context.Context, spec session.Spec, position string) (string, error) {
	spec.MCPServers = nil // it would start them
	box, err := c.newSandbox(ctx, spec)
	if err != nil {
		return "", err
	}
	defer box.close()
	settings := box.settings()
	settings["features.goals"] = false // or it may take up the thread's goal at once
	args, err := appendSettings(nil, settings)
	if err != nil {
		return "", err
	}
	server, err := connect(ctx, box.program(), nil, args...)
	if err != nil {
		return "", err
	}
	defer server.Close()
	params := box.openingParams()
	params["threadId"], params["lastTurnId"], params["excludeTurns"] = spec.Thread, position, true
	var forked struct{ Thread struct{ ID string } }
	err = server.StartupCall(ctx, "thread/fork", params, &forked)
	if refusal, ok := errors.AsType[*acp.Error](err); ok {
		return "", lostThread(refusal.Message)
	}
	return forked.Thread.ID, err
}
