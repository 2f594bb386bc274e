package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/console"
	"acpbridge/internal/cli/follow"
)

type askFlags struct {
	sessionFlags
	stdin, detach bool
	timeout       time.Duration
}

func askCommand(g *globals) *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask [flags] PROMPT",
		Short: "Send a prompt and stream the turn",
		Long: `Send a prompt and stream the turn. The answer goes to standard output; thoughts,
tool calls and approvals go to standard error. A PROMPT of "-" is read from
standard input, and one that starts with a dash needs "--" before it.

A new session works in the current directory, or in the first workspace if that
is outside them all. With --worktree it gets a worktree and a branch of its own,
in the repository that holds that directory. It starts in the server's mode or,
if that needs a chat model and there is none, in the first agent that is installed.

Ctrl-C, SIGTERM and --timeout cancel the turn. The exit status is 0 if it ended
normally, 130 if it was cancelled, 124 if time ran out, else 1.`,
		Example: `  bridge ask "Why does the build fail?"
  bridge ask --session ID "Fix it"
  make 2>&1 | bridge ask --stdin --access read-only "Explain this"
  id=$(bridge ask --detach --cwd ~/src/app --worktree "Update the dependencies")`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && !f.stdin {
				return fmt.Errorf(`ask needs a prompt, as in: %s ask "Why does the build fail?"`, g.program())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, g, args) },
	}
	f.addTo(cmd)
	cmd.Flags().BoolVar(&f.stdin, "stdin", false, "add standard input to the prompt")
	cmd.Flags().BoolVarP(&f.detach, "detach", "d", false, "print the session's id once the prompt is stored, and leave the turn running")
	cmd.Flags().Var((*timeoutValue)(&f.timeout), "timeout", "cancel the turn after this `TIME`, such as 90s or 10m")
	cmd.MarkFlagsMutuallyExclusive("detach", "timeout")
	return withJSON(cmd)
}

func (f *askFlags) run(cmd *cobra.Command, g *globals, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	prompt, input, err := readPrompt(cmd, args, f.stdin)
	if err != nil {
		return err
	}
	ctx, stop := withTimeout(cmd.Context(), f.timeout)
	defer stop()

	answer := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		answer = io.Discard
	}
	promptID := uuid.NewString()
	screen, follower := console.New(g.program(), input, answer, cmd.ErrOrStderr()), follow.New(promptID)
	c, err := g.connect(ctx, func(r *acp.Request) {
		if f.detach || wantsJSON(cmd) {
			follower.Handle(r)
		}
		if !f.detach {
			screen.Handle(r)
		}
	})
	if err != nil {
		return failEarly(ctx, cmd, follow.Result{SessionID: f.id, StopReason: acp.Cancelled}, err)
	}
	defer c.Close()
	if err := f.locate(ctx, g, c, screen); err != nil {
		return failEarly(ctx, cmd, follow.Result{StopReason: acp.Cancelled}, err)
	}
	id, err := f.open(ctx, c, screen, prompt)
	if err != nil {
		return failEarly(ctx, cmd, follow.Result{SessionID: f.id, StopReason: acp.Cancelled}, err)
	}
	params := textPrompt(id, prompt)
	params.Meta.Bridge.PromptID = promptID
	if f.detach {
		if err := submit(ctx, c, follower, params); isRefusal(err) && f.id == "" {
			return errors.Join(err, f.discard(ctx, c, id))
		} else if err != nil {
			return err
		}
		return printResult(cmd, resultOf(follower, id), id)
	}

	screen.TakeWords(func(id, words string) error {
		_, err := api.Prompt.Call(ctx, c, textPrompt(id, "/answer "+words))
		return err
	})
	if err = g.runTurn(ctx, c, params); isRefusal(err) && f.id == "" {
		return errors.Join(err, f.discard(ctx, c, id))
	}
	if screen.Aside(""); f.id == "" {
		screen.Aside("To go on: " + g.program() + " ask --session " + id + " PROMPT")
	}
	markSeen(ctx, cmd, c, id)
	result := resultOf(follower, id)
	result.TimedOut = errors.Is(err, exitTimedOut)
	if _, isStatus := errors.AsType[exitCode](err); err != nil && !isStatus { // the turn was refused, or its end is not known
		result.StopReason, result.Error = cmp.Or(result.StopReason, acp.Errored), err.Error()
	}
	return errors.Join(err, printResult(cmd, result, ""))
}

func textPrompt(sessionID, prompt string) api.PromptParams {
	return api.PromptParams{SessionRef: api.SessionRef{SessionID: sessionID}, Prompt: []acp.ContentBlock{acp.Text(prompt)}}
}

// submit sends a prompt, and returns once the log has it.
func submit(ctx context.Context, c *client.Client, follower *follow.Follower, params api.PromptParams) error {
	ctx, answered := context.WithCancelCause(ctx)
	defer answered(nil)
	call := api.Prompt.Start(c.Peer, params)
	go func() { answered(call.Wait(ctx, nil)) }() // an answer before it is stored is a refusal
	return follower.Await(ctx, c, (*follow.State).Stored)
}
