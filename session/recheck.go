package session

import (
	"cmp"
	"context"
	"errors"
)

// errOutdated is never shown: a turn replaces an early agent that fails to start.
var errOutdated = errors.New("the agent that was started early can no longer take the prompt")

// Recheck is [Host.AwaitTurn] for an agent that was set up from files, which may change
// while it waits. For one that [Session.Warm] started, it fails if died is closed meanwhile,
// or if current then reports false. [Provider.Start] returns that error, and the turn starts
// another agent. What Start has to tell the user about those files, it tells afterwards.
func (h *Host) Recheck(ctx context.Context, died <-chan struct{}, current func() bool) error {
	if !h.setup.Early || h.hold.await(ctx, died) && current() {
		return nil
	}
	return cmp.Or(context.Cause(ctx), errOutdated)
}
