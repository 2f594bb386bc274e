package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"acpbridge/internal/api"

	"github.com/spf13/cobra"
)

func labelCommand(g *globals) *cobra.Command {
	var title string
	var tags []string
	var seen bool
	cmd := &cobra.Command{
		Use:     "label [flags] ID",
		Short:   "Set the title or tags of a session or a terminal, or mark a session as seen",
		Example: `  bridge label ID --title "Fix the parser" --tags bug,urgent`,
		Args:    g.oneID("session or terminal", "status"),

		Annotations: paneID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			params := api.LabelSessionParams{SessionRef: api.SessionRef{SessionID: args[0]}}
			if cmd.Flags().Changed("title") {
				params.Title = &title
			}
			if cmd.Flags().Changed("tags") {
				params.Tags = slices.DeleteFunc(append([]string{}, tags...), func(tag string) bool { return strings.TrimSpace(tag) == "" })
			}
			if cmd.Flags().Changed("seen") {
				params.Seen = &seen
			}
			if t, err := findTerminal(cmd.Context(), g, args[0]); err != nil {
				return err
			} else if t != nil {
				return labelTerminal(cmd, g, params)
			}
			if _, err := api.LabelSession.Call(cmd.Context(), g, params); err != nil || !wantsJSON(cmd) {
				return err
			}
			s, err := api.GetSession.Call(cmd.Context(), g, params.SessionRef)
			if err != nil {
				return err
			}
			return printResult(cmd, s, "")
		},
	}
	cmd.Flags().StringVar(&title, "title", "", "the new `TITLE`; \"\" names a terminal after what runs in it")
	cmd.Flags().StringSliceVar(&tags, "tags", nil, "all its `TAGS`, separated by commas; \"\" for none")
	cmd.Flags().BoolVar(&seen, "seen", false, "mark its last turn as seen, or with --seen=false as unseen")
	cmd.MarkFlagsOneRequired("title", "tags", "seen")
	return withJSON(cmd)
}

// findTerminal returns the terminal with the given id, or nil.
func findTerminal(ctx context.Context, c api.Caller, id string) (*api.Terminal, error) {
	list, err := api.ListTerminals.Call(ctx, c, api.Empty{})
	if i := slices.IndexFunc(list.Terminals, func(t api.Terminal) bool { return t.ID == id }); i >= 0 {
		return &list.Terminals[i], nil
	}
	return nil, err
}

func labelTerminal(cmd *cobra.Command, c api.Caller, labels api.LabelSessionParams) error {
	if labels.Seen != nil {
		return errors.New("--seen applies only to a session")
	}
	params := api.TagTerminalParams{TerminalRef: api.TerminalRef{TerminalID: labels.SessionID}, Name: labels.Title, Tags: labels.Tags}
	if _, err := api.TagTerminal.Call(cmd.Context(), c, params); err != nil || !wantsJSON(cmd) {
		return err
	}
	t, err := findTerminal(cmd.Context(), c, params.TerminalID)
	if err != nil {
		return err
	}
	return printResult(cmd, t, "")
}
