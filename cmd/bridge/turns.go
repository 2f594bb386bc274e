package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
)

func turnsCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "turns [flags] ID",
		Short: "List a session's turns, to rewind to or fork from",
		Args:  g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := api.ListTurns.Call(cmd.Context(), g, api.SessionRef{SessionID: args[0]})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), list.Turns)
			case len(list.Turns) == 0:
				_, err := fmt.Fprintln(cmd.OutOrStdout(), "No turns yet.")
				return err
			}
			return printTurns(cmd.OutOrStdout(), list.Turns)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each turn's id")
	return cmd
}

func printTurns(out io.Writer, turns []api.ListedTurn) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TURN\tSTARTED\tPROMPT")
	for _, t := range turns {
		title := shortTitle(t.Title)
		if t.TakenBack {
			title += " [taken back]"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\n", t.Number, when(t.StartedAt.UnixMilli()), title)
	}
	return table.Flush()
}
