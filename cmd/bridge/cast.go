package main

import (
	"io"

	"acpbridge/internal/api"

	"github.com/spf13/cobra"
)

func castCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "cast ID",
		Short: "Print a terminal's recent output as an asciicast",
		Long: `Print about the last megabyte of a terminal's output as an asciicast v2 file. If
its state was read wrongly, "bridge detect" on that file names the rule that decided.
The file holds whatever the terminal showed, so look before you share it.`,
		Example: "  bridge cast ID > wrong.cast && bridge detect wrong.cast",
		Args:    g.oneID("terminal", "status"),

		Annotations: terminalID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := api.CastTerminal.Call(cmd.Context(), g, api.TerminalRef{TerminalID: args[0]})
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), result.Cast)
			}
			return err
		},
	}
}
