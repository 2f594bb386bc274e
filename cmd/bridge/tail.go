package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/cli/console"
	"acpbridge/internal/cli/follow"
)

func tailCommand(g *globals) *cobra.Command {
	var turns uint16
	var keepOn bool
	cmd := &cobra.Command{
		Use:   "tail [flags] ID",
		Short: "Print a session's last turns, or follow it",
		Long: `Print a session's last turns, and what waits for a person. It only reads: Ctrl-C
cancels nothing. With --json each line is one update, as in "bridge export --json".`,
		Example: "  bridge tail ID -f",
		Args:    g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, fail := context.WithCancelCause(cmd.Context())
			defer fail(nil)
			out := failingOutput{cmd.OutOrStdout(), fail}
			screen := console.New(g.program(), nil, out, out)
			s, err := g.follow(ctx, args[0], int(turns), func(r *acp.Request) {
				if !wantsJSON(cmd) {
					screen.Handle(r)
				} else if r.Method == api.SessionUpdate.Name {
					_, _ = io.WriteString(out, string(r.Params)+"\n") // out reports a failure
				}
			})
			if err != nil {
				return err
			}
			if markSeen(ctx, cmd, s, s.id); keepOn {
				err = s.watchTurns(ctx, func() { markSeen(ctx, cmd, s, s.id) })
			}
			s.Close()
			screen.Aside("")
			return cmp.Or(err, context.Cause(ctx))
		},
	}
	cmd.Flags().Uint16VarP(&turns, "turns", "n", 10, "start with the last `N` turns")
	cmd.Flags().BoolVarP(&keepOn, "follow", "f", false, "go on printing whatever happens, until Ctrl-C")
	return withJSON(cmd)
}

// watchTurns calls ended after turns have ended, until there is an error.
func (s followed) watchTurns(ctx context.Context, ended func()) error {
	for count := 0; ; ended() {
		before := count
		if err := s.await(ctx, func(state *follow.State) bool { count = len(state.Turns(acp.TurnEnded)); return count > before }); err != nil {
			return err
		}
	}
}

// A failingOutput reports a write that fails, for writers that do not.
type failingOutput struct {
	out  io.Writer
	fail func(error)
}

func (w failingOutput) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if err != nil {
		w.fail(err)
	}
	return n, err
}
