package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
)

const (
	// stopGrace is how long a command that nobody watches waits for its cancel to take effect.
	stopGrace = 20 * time.Second
	// lastGrace is how long it waits after a second Ctrl-C: enough to send the cancel of the first.
	lastGrace = 500 * time.Millisecond
)

// runTurn runs one turn, and returns its [exitCode]. A signal or the end of ctx cancels the turn.
func (g *globals) runTurn(ctx context.Context, c *client.Client, params api.PromptParams) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM) // to the end, since timeout(1) sends its signal twice
	defer signal.Stop(signals)
	waiting, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	call, ended := api.Prompt.Start(c.Peer, params), make(chan error, 1)
	go func() { ended <- awaitTurn(waiting, call) }()

	// A cancel is kept during a gap, and if Bridge stays away the prompt says so.
	var giveUp <-chan time.Time
	cancelOwnTurn := func() { // it may be queued behind somebody else's, which must go on
		_ = api.CancelOwnRequest.Notify(c.Peer, api.CancelOwnRequestParams{RequestID: call.ID})
		giveUp = time.After(stopGrace)
	}
	var cause error // what cancelled the turn
	for timeout := ctx.Done(); ; timeout = nil {
		select {
		case err := <-ended:
			if errors.Is(cause, exitTimedOut) && errors.Is(err, exitCancelled) {
				return cause
			} else if errors.Is(cause, exitTimedOut) && err != nil {
				return errors.Join(cause, err)
			}
			return err
		case <-giveUp:
			return errors.Join(cause, fmt.Errorf(`stopped waiting for the turn to end; "%s sessions" shows whether it has`, g.program()))
		case <-timeout:
			cause = context.Cause(ctx)
			cancelOwnTurn()
		case s := <-signals:
			switch {
			case cause != nil && s == os.Interrupt:
				giveUp = time.After(lastGrace)
			case s == os.Interrupt:
				cause = exitCancelled
				_ = api.Cancel.Notify(c.Peer, params.SessionRef)
			case giveUp == nil:
				cause = exitCancelled
				cancelOwnTurn()
			}
		}
	}
}

func awaitTurn(ctx context.Context, call *acp.Call) error {
	var result api.PromptResult
	err := call.Wait(ctx, &result)
	failure, answered := errors.AsType[*acp.Error](err)
	switch {
	case answered && failure.Code == acp.CodeInternal && failure.Data != nil:
		return exitFor(acp.Errored)
	case err != nil || result.Meta.Turn == nil:
		return err
	default:
		return exitFor(result.Meta.Turn.StopReason)
	}
}
