package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/acp"
)

func exportCommand(g *globals) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "export [flags] ID",
		Short: "Print a session as Markdown or JSON",
		Long: `Print a session. Markdown has the messages, and each tool call with its arguments,
outcome and diffs. JSON has every stored update, unabridged.`,
		Example: "  bridge export ID --format json > session.json",
		Args:    oneID("session", "sessions"),

		ValidArgsFunction: g.completeID("session"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var unwritten error
			c, err := g.connect(cmd.Context(), func(r *acp.Request) {
				var part struct{ Text string }
				if unwritten = cmp.Or(unwritten, r.Decode(&part)); unwritten == nil {
					_, unwritten = io.WriteString(cmd.OutOrStdout(), forTerminal(cmd.OutOrStdout(), part.Text))
				}
			})
			if err != nil {
				return err
			}
			format = strings.Replace(strings.ToLower(format), "markdown", "md", 1)
			err = c.Call(cmd.Context(), "_bridge/export", object{"sessionId": args[0], "format": format}, nil)
			c.Close()
			return cmp.Or(err, unwritten)
		},
	}
	cmd.Flags().StringVar(&format, "format", "md", "`md` or json")
	return cmd
}
