package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func labelCommand(g *globals) *cobra.Command {
	var title string
	var tags []string
	cmd := &cobra.Command{
		Use:     "label [flags] ID",
		Short:   "Set a session's title or tags",
		Example: `  bridge label ID --title "Fix the parser" --tags bug,urgent`,
		Args:    oneID("session", "sessions"),

		ValidArgsFunction: g.completeID("session"),
		RunE: func(cmd *cobra.Command, args []string) error {
			params := object{"sessionId": args[0]}
			if cmd.Flags().Changed("title") {
				params["title"] = title
			}
			if cmd.Flags().Changed("tags") {
				params["tags"] = slices.DeleteFunc(append([]string{}, tags...), func(tag string) bool { return strings.TrimSpace(tag) == "" })
			}
			return g.call(cmd.Context(), "_bridge/session/label", params, nil)
		},
	}
	cmd.Flags().StringVar(&title, "title", "", "the new `TITLE`")
	cmd.Flags().StringSliceVar(&tags, "tags", nil, "all its `TAGS`, separated by commas; \"\" for none")
	cmd.MarkFlagsOneRequired("title", "tags")
	return cmd
}
