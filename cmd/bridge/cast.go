package main

import (
	"io"

	"github.com/spf13/cobra"
)

func castCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "cast ID",
		Short: "Print a terminal's recent output as an asciicast",
		Long: `Print about the last megabyte of a terminal's output as an asciicast v2 file. If
its state was read wrongly, "bridge detect" on that file names the rule at fault.
The file holds whatever the terminal showed, so look before you share it.`,
		Example: "  bridge cast ID > wrong.cast && bridge detect wrong.cast",
		Args:    oneID("terminal", "status"),

		ValidArgsFunction: g.completeID("terminal"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var result struct{ Cast string }
			err := g.call(cmd.Context(), "_bridge/terminal/cast", object{"terminalId": args[0]}, &result)
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), result.Cast)
			}
			return err
		},
	}
}
