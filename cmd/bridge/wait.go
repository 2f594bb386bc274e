package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/console"
	"acpbridge/internal/cli/follow"
	"acpbridge/internal/text"
	"acpbridge/internal/usage"
)

// seenTimeout keeps a command that is done from waiting for a server that is away.
const seenTimeout = 2 * time.Second

func waitCommand(g *globals) *cobra.Command {
	var timeout time.Duration
	var untilAsked bool
	cmd := &cobra.Command{
		Use:   "wait [flags] ID",
		Short: "Wait until a session is idle, and print its last answer",
		Long: `Wait until a session's turn and those queued behind it have ended, and print what the
agent said in the last one. If the session is to go on when a usage limit is reset, that
is waited for too. Giving up, by Ctrl-C or --timeout, cancels nothing.

The exit status is 0 if that turn ended normally, 130 if it was cancelled, 124 if time
ran out, 3 if --until-asked stopped the wait, else 1.`,
		Example: `  bridge wait ID --timeout 30m --json | jq -r .text`,
		Args:    g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := withTimeout(cmd.Context(), timeout)
			defer stop()
			s, err := g.followAfterReset(ctx, args[0], cmd.ErrOrStderr())
			if err != nil {
				return failEarly(ctx, cmd, follow.Result{SessionID: args[0]}, err)
			}
			defer s.Close()
			result, err := s.awaitIdle(ctx, cmd.ErrOrStderr(), untilAsked)
			if result.TimedOut = errors.Is(err, exitTimedOut); err != nil && !result.TimedOut {
				return err
			}
			words := ""
			switch {
			case err != nil:
			case untilAsked && len(result.Requests) > 0:
				err = exitAsked
			case result.TurnID == "":
				fmt.Fprintln(cmd.ErrOrStderr(), "The session has had no turn yet.")
			default:
				words, err = strings.TrimSuffix(result.Text, "\n"), exitFor(result.StopReason)
				markSeen(ctx, cmd, s, s.id)
			}
			if len(result.Notices) > 0 && !wantsJSON(cmd) {
				fmt.Fprintln(cmd.ErrOrStderr(), text.Printable(strings.Join(result.Notices, "\n")))
			}
			return errors.Join(err, printResult(cmd, result, words))
		},
	}
	cmd.Flags().Var((*timeoutValue)(&timeout), "timeout", "give up after this `TIME`, such as 90s or 10m")
	cmd.Flags().BoolVar(&untilAsked, "until-asked", false, "also stop when an approval or a question waits")
	return withJSON(cmd)
}

// A followed session is a connection that keeps up with one session.
type followed struct {
	*client.Client
	follower *follow.Follower
	id       string
	program  string // see [globals.program]
}

// follow attaches to a session from the start of its last so many turns. What the server sends
// also goes to show, unless that is nil. The caller must close the result.
func (g *globals) follow(ctx context.Context, id string, turns int, show func(*acp.Request)) (s followed, err error) {
	s.id, s.program, s.follower = id, g.program(), follow.New("")
	s.Client, err = g.connect(ctx, func(r *acp.Request) {
		if show != nil {
			show(r)
		}
		s.follower.Handle(r)
	})
	if err != nil {
		return s, err
	}
	if err = s.follower.Open(ctx, s.Client, id, turns); err != nil {
		s.Close()
	}
	return s, err
}

// followAfterReset follows a session from its last turn, once it no longer waits for a usage limit's reset.
func (g *globals) followAfterReset(ctx context.Context, id string, aside io.Writer) (followed, error) {
	for {
		s, err := g.follow(ctx, id, 1, nil)
		if err != nil {
			return s, err
		}
		var reset int64
		if s.follower.Read(func(state *follow.State) { reset = state.GoesOnAt() }); reset == 0 {
			return s, nil
		}
		fmt.Fprintf(aside, "Waiting for a usage limit, which resets on %s.\n", usage.Time(reset))
		err = s.await(ctx, func(state *follow.State) bool { return state.GoesOnAt() == 0 || len(state.Requests()) > 0 })
		if err == nil && len(resultOf(s.follower, id).Requests) > 0 {
			return s, nil
		}
		// The turn that goes on comes later in the same commit. A new look is sure to see it.
		if s.Close(); err != nil {
			return s, err
		}
	}
}

func (s followed) ref() api.SessionRef { return api.SessionRef{SessionID: s.id} }

func (s followed) await(ctx context.Context, done func(*follow.State) bool) error {
	return s.follower.Await(ctx, s.Client, done)
}

// awaitIdle says on aside what waits for a person meanwhile. With an error, the result is that so far.
func (s followed) awaitIdle(ctx context.Context, aside io.Writer, untilAsked bool) (result follow.Result, _ error) {
	told, held := map[string]bool{}, 0
	err := s.await(ctx, func(state *follow.State) bool {
		requests := state.Requests()
		for _, r := range requests {
			if !told[r.ID] {
				told[r.ID] = true
				fmt.Fprintf(aside, "Waiting for a person: %s\nTo answer: %s\n", console.Describe(r.PermissionRequest), console.HowToAnswer(s.program, r.PermissionRequest))
			}
		}
		result, held = state.Result(s.id), len(state.Turns(acp.TurnHeld))
		return len(state.Busy()) == 0 && len(requests) == 0 || untilAsked && len(requests) > 0
	})
	if held > 0 {
		fmt.Fprintf(aside, "The session holds %s. To run what it holds: %s ask --session %s \"/queue release\"\n", text.Count(held, "prompt"), s.program, s.id)
	}
	return result, err
}

// failEarly returns the error of a command that never got to its turn. If that was for lack of time, it prints result.
func failEarly(ctx context.Context, cmd *cobra.Command, result follow.Result, err error) error {
	if result.TimedOut = errors.Is(context.Cause(ctx), exitTimedOut); !result.TimedOut {
		return err
	}
	return errors.Join(context.Cause(ctx), printResult(cmd, result, ""))
}

func resultOf(follower *follow.Follower, id string) (result follow.Result) {
	follower.Read(func(state *follow.State) { result = state.Result(id) })
	return result
}

// markSeen records that a person has seen a session's last turn, if it was printed on a terminal.
func markSeen(ctx context.Context, cmd *cobra.Command, c api.Caller, id string) {
	if isTerminal(cmd.OutOrStdout()) && ctx.Err() == nil {
		ctx, stop := context.WithTimeout(ctx, seenTimeout)
		defer stop()
		_, _ = api.LabelSession.Call(ctx, c, api.LabelSessionParams{SessionRef: api.SessionRef{SessionID: id}, Seen: new(true)}) // at worst it stays unseen
	}
}
