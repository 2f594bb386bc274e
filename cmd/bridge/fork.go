package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
)

func forkCommand(g *globals) *cobra.Command {
	var options api.ForkOptions
	var worktree api.WorktreeOptions
	var inWorktree bool
	cmd := &cobra.Command{
		Use:   "fork [flags] ID [TURN]",
		Short: "Go on in a new session, from now or from before a turn",
		Long: `Make a session that knows what came before a turn, or by default everything, and
print its id. It shares the other's files, unless it gets a worktree.`,
		Example: `  bridge ask --session "$(bridge fork ID 3 --mode claude --worktree)" "Try it another way"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return fmt.Errorf(`fork needs the id of a session, and a turn if you like; "%s sessions" and "%[1]s turns ID" list them`, g.program())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Mode = strings.ToLower(options.Mode); len(args) == 2 {
				options.TurnID = args[1]
			}
			if inWorktree || worktree.Branch != "" {
				options.Worktree = &worktree
			}
			fork, err := api.ForkSession.Call(cmd.Context(), g, api.ForkSessionParams{
				SessionRef:  api.SessionRef{SessionID: args[0]},
				Environment: api.Environment{MCPServers: []acp.MCPServer{}},
				Meta:        api.Meta[api.ForkOptions]{Bridge: options},
			})
			if err != nil {
				return err
			}
			made := fork.Meta.Bridge
			return printResult(cmd, map[string]any{"sessionId": fork.SessionID, "cwd": made.Dir, "mode": fork.Modes.Current, "worktree": made.Worktree}, fork.SessionID)
		},
	}
	cmd.Flags().StringVar(&options.Mode, "mode", "", "go on in `MODE`, such as another agent's")
	cmd.Flags().BoolVar(&inWorktree, "worktree", false, "work in a new worktree, with the files as they were then")
	cmd.Flags().StringVar(&worktree.Branch, "branch", "", "call the worktree's branch `NAME`; implies --worktree")
	return withJSON(cmd)
}
