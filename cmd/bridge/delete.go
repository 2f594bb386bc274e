package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"acpbridge/internal/api"
)

func deleteCommand(g *globals) *cobra.Command {
	var withWorktree, force bool
	cmd := &cobra.Command{
		Use:   "delete [flags] ID",
		Short: "Stop a session and delete it for good",
		Long: `Stop all that a session runs, and delete its history. This cannot be undone; "bridge
archive" can. Its worktree stays unless you ask, and on a terminal you are asked.`,
		Args: g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if force && !withWorktree {
				return errors.New("--force applies only with --worktree")
			}
			ctx, ref := cmd.Context(), api.SessionRef{SessionID: args[0]}
			s, err := api.GetSession.Call(ctx, g, ref)
			if err != nil {
				return err
			}
			if hasWorktree(s) && !cmd.Flags().Changed("worktree") && isTerminal(os.Stdin) && isTerminal(cmd.ErrOrStderr()) {
				withWorktree = agrees(cmd.ErrOrStderr(), "Remove its worktree and the branch "+s.Meta.Bridge.Worktree.Branch+" too?")
			}
			if withWorktree = withWorktree && hasWorktree(s); withWorktree {
				if err := stopAndRemoveWorktree(ctx, g, ref.SessionID, force); err != nil {
					return fmt.Errorf("nothing was deleted: %w", err)
				}
				s.Meta.Bridge.Worktree.Removed = true
			}
			if _, err := api.DeleteSession.Call(ctx, g, ref); err != nil {
				return err
			}
			return printResult(cmd, s, describeDeleted(s, withWorktree))
		},
	}
	cmd.Flags().BoolVar(&withWorktree, "worktree", false, "remove its worktree and branch too, unless they hold work that is not merged")
	cmd.Flags().BoolVar(&force, "force", false, "remove the worktree even if work is lost")
	return withJSON(cmd)
}

// stopAndRemoveWorktree leaves a running turn alone unless forced. The server then refuses.
func stopAndRemoveWorktree(ctx context.Context, g *globals, id string, force bool) (err error) {
	if force {
		_, err = cancelAndWait(ctx, g, id)
	}
	if err == nil {
		_, err = removeWorktree(ctx, g, id, force)
	}
	return err
}

func describeDeleted(s api.ListedSession, withWorktree bool) string {
	lines := []string{"Deleted " + s.SessionID + ": " + shortTitle(s.Title)}
	if w := s.Meta.Bridge.Worktree; withWorktree {
		lines = append(lines, "Removed its worktree.")
	} else if hasWorktree(s) {
		lines = append(lines, "Its worktree and the branch "+w.Branch+" stay. To remove the worktree: "+shellquote.Join("git", "-C", w.Repository, "worktree", "remove", w.Root))
	}
	if kept := s.Meta.Bridge.KeptBy; len(kept) > 0 {
		lines = append(lines, "A copy of the conversation stays with "+strings.Join(kept, " and ")+".")
	}
	return strings.Join(lines, "\n")
}
