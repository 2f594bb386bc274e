package main

import (
	"github.com/spf13/cobra"

	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/tty"
)

func attachCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "attach ID",
		Short: "Return to a terminal",
		Long: `Show one of Bridge's terminals here. It takes this window's size once you type, and
` + tty.DetachKey + ` detaches again. Of one whose program has exited, this prints the last screen.`,
		Args: g.oneID("terminal", "status"),

		Annotations: terminalID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.join(cmd.Context(), false, func(*client.Client, *tty.Session) (string, error) { return args[0], nil })
		},
	}
}
