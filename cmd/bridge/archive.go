package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

type archiveOptions struct{ undo, worktree, force, asJSON bool }

func archiveCommand(g *globals) *cobra.Command {
	var o archiveOptions
	cmd := &cobra.Command{
		Use:   "archive [flags] ID",
		Short: "Take a session out of the list, or bring it back",
		Long: `Take an idle session out of the list. It can still be opened, searched and exported, and
"bridge sessions --archived" lists it. --undo brings it back, and so does its next turn.`,
		Args: g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.force && !o.worktree {
				return errors.New("--force applies only with --worktree")
			}
			c, err := g.connect(cmd.Context(), nil)
			if err != nil {
				return err
			}
			defer c.Close()
			s, err := archive(cmd.Context(), c, api.SessionRef{SessionID: args[0]}, o)
			if err != nil {
				return err
			}
			if o.asJSON {
				return printJSON(cmd.OutOrStdout(), s)
			}
			return printArchived(cmd.OutOrStdout(), g.program(), s, o)
		},
	}
	cmd.Flags().BoolVar(&o.undo, "undo", false, "bring it back")
	cmd.Flags().BoolVar(&o.worktree, "worktree", false, "remove its worktree and branch too, which --undo does not bring back")
	cmd.Flags().BoolVar(&o.force, "force", false, "remove the worktree even if work is lost")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the session as JSON, as session/list gives it")
	cmd.MarkFlagsMutuallyExclusive("undo", "worktree")
	return cmd
}

// archive returns the session as it stands afterwards. If its worktree cannot go, it stays in the list.
func archive(ctx context.Context, c api.Caller, ref api.SessionRef, o archiveOptions) (api.ListedSession, error) {
	s, err := api.GetSession.Call(ctx, c, ref)
	if err == nil && o.worktree && hasWorktree(s) {
		_, err = removeWorktree(ctx, c, ref.SessionID, o.force)
	}
	if err == nil {
		_, err = api.ArchiveSession.Call(ctx, c, api.ArchiveSessionParams{SessionRef: ref, Undo: o.undo})
	}
	if err != nil {
		return s, err
	}
	return api.GetSession.Call(ctx, c, ref)
}

func printArchived(out io.Writer, program string, s api.ListedSession, o archiveOptions) error {
	said := "Archived. To bring it back: " + program + " archive --undo " + s.SessionID
	switch w := s.Meta.Bridge.Worktree; {
	case o.undo:
		said = "It is back in the list."
	case hasWorktree(s):
		said += fmt.Sprintf("\nIts worktree stays in %s. To remove it: %s worktree remove %s", text.Line(w.Root, 200), program, s.SessionID)
	case w != nil && o.worktree:
		said += "\nIts worktree is removed."
	}
	_, err := fmt.Fprintln(out, said)
	return err
}
