package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
)

func exportCommand(g *globals) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "export [flags] ID",
		Short: "Print a session as Markdown or JSON",
		Long: `Print a session. Markdown has the messages, and each tool call with its arguments,
outcome and diffs. JSON has every stored update, unabridged.`,
		Example: "  bridge export ID --json > session.json",
		Args:    g.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var writeErr error
			c, err := g.connect(cmd.Context(), func(r *acp.Request) {
				var part api.ExportPartParams
				if writeErr = cmp.Or(writeErr, r.Decode(&part)); writeErr == nil {
					_, writeErr = io.WriteString(cmd.OutOrStdout(), forTerminal(cmd.OutOrStdout(), part.Text))
				}
			})
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				format = string(api.ExportJSON)
			}
			format = strings.Replace(strings.ToLower(format), "markdown", "md", 1)
			_, err = api.Export.Call(cmd.Context(), c, api.ExportParams{SessionRef: api.SessionRef{SessionID: args[0]}, Format: api.ExportFormat(format)})
			c.Close()
			return cmp.Or(err, writeErr)
		},
	}
	cmd.Flags().StringVar(&format, "format", "md", "print it in `FORMAT`: md or json")
	withJSON(cmd).MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}
