package main

import (
	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
)

func steerCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "steer [flags] ID TEXT...",
		Short: "Add a message to a session's running turn",
		Long: `Add a message to the running turn, and return once the agent has it. It fails if no
turn runs or the agent cannot be steered; "bridge ask --session ID --detach" then queues
it. A TEXT of "-" is read from standard input.`,
		Example: `  bridge steer ID "Leave the tests as they are"`,
		Args:    g.idAndText,
		RunE: func(cmd *cobra.Command, args []string) error {
			message, _, err := readPrompt(cmd, args[1:], false)
			if err != nil {
				return err
			}
			c, err := g.connect(cmd.Context(), func(*acp.Request) {}) // approvals are left to others
			if err != nil {
				return err
			}
			defer c.Close()
			params := textPrompt(args[0], message)
			if _, err := api.Steer.Call(cmd.Context(), c, params); err != nil {
				return err
			}
			return printResult(cmd, params.SessionRef, "")
		},
	})
}
