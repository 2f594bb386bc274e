package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

func closeCommand(g *globals) *cobra.Command {
	var exited bool
	cmd := &cobra.Command{
		Use:   "close [flags] [ID]",
		Short: "End a terminal's program, and delete its last screen",
		Long: `Close a terminal: end whatever runs in it, and delete its screen. Until then, one whose
program has exited stays in "bridge status", and "bridge attach" shows its last screen.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !exited {
				return g.oneID("terminal", "status")(cmd, args)
			} else if len(args) > 0 {
				return errors.New("give an id or --exited, not both")
			}
			return nil
		},
		Annotations: terminalID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids := append([]string{}, args...)
			if exited {
				list, err := api.ListTerminals.Call(cmd.Context(), g, api.Empty{})
				if err != nil {
					return err
				}
				for _, t := range list.Terminals {
					if t.ExitCode != nil {
						ids = append(ids, t.ID)
					}
				}
			}
			for _, id := range ids {
				if _, err := api.CloseTerminal.Call(cmd.Context(), g, api.TerminalRef{TerminalID: id}); err != nil {
					return err
				}
			}
			closed := strings.Join(args, "")
			if exited {
				closed = text.Count(len(ids), "terminal")
			}
			return printResult(cmd, map[string][]string{"closed": ids}, "Closed "+closed+".")
		},
	}
	cmd.Flags().BoolVar(&exited, "exited", false, "close every terminal whose program has exited")
	return withJSON(cmd)
}
