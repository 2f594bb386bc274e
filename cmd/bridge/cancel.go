package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/cli/follow"
	"acpbridge/internal/text"
)

// cancelTimeout is far longer than the server gives an agent to end a cancelled turn.
const cancelTimeout = time.Minute

func cancelCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "cancel [flags] ID",
		Short: "Cancel a session's turn, its queue and its background work",
		Long: `Cancel the running turn, those queued behind it and any background work, and return
once they have ended. It also succeeds if nothing was running.`,
		Args: g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			work, err := cancelAndWait(cmd.Context(), g, args[0])
			if err != nil {
				return err
			}
			words := "No turn was running."
			if work.Turns > 0 {
				words = "Cancelled " + text.Count(work.Turns, "turn") + "."
			}
			if work.Tasks > 0 {
				words += " Stopped " + text.Count(work.Tasks, "background task") + "."
			}
			return printResult(cmd, work, words)
		},
	})
}

// cancelledWork counts what a cancel has ended.
type cancelledWork struct {
	SessionID string `json:"sessionId"`
	Turns     int    `json:"cancelled"`
	Tasks     int    `json:"stoppedTasks"`
}

// cancelAndWait cancels a session's turns and background tasks, and waits until they have ended.
func cancelAndWait(ctx context.Context, g *globals, id string) (cancelledWork, error) {
	s, err := g.follow(ctx, id, 0, nil)
	if err != nil {
		return cancelledWork{}, err
	}
	defer s.Close()
	var turns, tasks []string
	s.follower.Read(func(state *follow.State) { turns, tasks = state.Busy(), state.Tasks() })
	if _, err := api.Cancel.Call(ctx, s, s.ref()); err != nil {
		return cancelledWork{}, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, cancelTimeout, fmt.Errorf("the session %s is still running; try again", id))
	defer stop()
	return cancelledWork{id, len(turns), len(tasks)}, s.await(ctx, func(state *follow.State) bool {
		return len(state.Tasks()) == 0 && !slices.ContainsFunc(state.Busy(), func(id string) bool { return slices.Contains(turns, id) })
	})
}
