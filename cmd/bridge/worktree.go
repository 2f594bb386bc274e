package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/text"
)

func worktreeCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "worktree",
		Short: "List the sessions' worktrees, or remove one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sessions, err := listSessions(cmd.Context(), g)
			if err != nil {
				return err
			}
			sessions = slices.DeleteFunc(sessions, func(s api.ListedSession) bool { return !hasWorktree(s) })
			if asJSON {
				return printJSON(cmd.OutOrStdout(), sessions)
			}
			return printWorktrees(cmd.OutOrStdout(), g.program(), sessions)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as session/list gives it")
	cmd.AddCommand(removeWorktreeCommand(g))
	return cmd
}

func hasWorktree(s api.ListedSession) bool {
	w := s.Meta.Bridge.Worktree
	return w != nil && !w.Removed
}

func printWorktrees(out io.Writer, program string, sessions []api.ListedSession) error {
	if len(sessions) == 0 {
		_, err := fmt.Fprintln(out, "No worktrees. Start a session in one with:", program, "ask --worktree PROMPT")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tSTATE\tBRANCH\tBASE\tDIRECTORY")
	for _, s := range sessions {
		w := s.Meta.Bridge.Worktree
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.SessionID, s.Meta.Bridge.State, text.Line(w.Branch, 200), text.Line(w.Base, 200), text.Line(w.Root, 200))
	}
	return table.Flush()
}

func removeWorktreeCommand(g *globals) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "remove [flags] ID",
		Short: "Remove a session's worktree and its branch",
		Long: `Remove a session's worktree, with its ignored files, and its branch. The session stays.
It is refused while they hold work that is uncommitted or not merged.`,
		Args: g.oneID("session", "worktree"),
		RunE: func(cmd *cobra.Command, args []string) error {
			notice, err := removeWorktree(cmd.Context(), g, args[0], force)
			if err != nil {
				return err
			}
			return printResult(cmd, map[string]string{"sessionId": args[0], "notice": notice}, text.Printable(notice))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "remove it even if work is lost")
	return withJSON(cmd)
}

func removeWorktree(ctx context.Context, c api.Caller, id string, force bool) (notice string, _ error) {
	result, err := api.RemoveWorktree.Call(ctx, c, api.RemoveWorktreeParams{SessionRef: api.SessionRef{SessionID: id}, Force: force})
	if refusal, ok := errors.AsType[*acp.Error](err); ok && refusal.Code == acp.CodeInvalidParams && refusal.Data != nil {
		err = fmt.Errorf("%w (--force)", err)
	}
	return result.Notice, err
}

// newWorktreeSession makes a session in a worktree of the repository that holds dir, or else
// the current directory. It never falls back on the first workspace, which would be another repository.
func newWorktreeSession(ctx context.Context, c *client.Client, dir string, options api.WorktreeOptions, mode string) (api.OpenedSession, error) {
	params := api.NewSessionParams{Environment: api.Environment{Cwd: sessionDir(dir), MCPServers: []acp.MCPServer{}}}
	options.Task = text.Line(options.Task, 200) // only its first words name the branch
	params.Meta.Bridge.Worktree = &options
	opened, err := api.NewSession.Call(ctx, c, params)
	if err != nil {
		return opened, err
	}
	if opened.Meta.Bridge.Worktree == nil {
		_, err := api.DeleteSession.Call(ctx, c, api.SessionRef{SessionID: opened.SessionID})
		return opened, errors.Join(errOldServer, err)
	}
	if err := c.SetMode(ctx, opened.SessionID, mode); err != nil { // a typo should leave nothing behind
		return opened, errors.Join(err, dropSession(ctx, c, opened.SessionID, true))
	}
	return opened, nil
}

// dropSession removes a session's worktree, and then the session.
func dropSession(ctx context.Context, c api.Caller, id string, force bool) error {
	_, err := removeWorktree(ctx, c, id, force)
	if err == nil {
		_, err = api.DeleteSession.Call(ctx, c, api.SessionRef{SessionID: id})
	}
	return err
}
