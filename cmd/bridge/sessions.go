package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/internal/text"
)

func sessionsCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the sessions, the most recent first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := g.connect(cmd.Context(), nil)
			if err != nil {
				return err
			}
			defer c.Close()
			sessions := []json.RawMessage{}
			for cursor := ""; ; {
				var page struct {
					Sessions   []json.RawMessage
					NextCursor string
				}
				if err := c.Call(cmd.Context(), "session/list", object{"cursor": cursor}, &page); err != nil {
					return err
				}
				if sessions, cursor = append(sessions, page.Sessions...), page.NextCursor; cursor == "" {
					break
				}
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), sessions)
			}
			return printSessions(cmd.OutOrStdout(), sessions)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as session/list gives it")
	return cmd
}

func printSessions(out io.Writer, sessions []json.RawMessage) error {
	if len(sessions) == 0 {
		_, err := fmt.Fprintln(out, "No sessions yet. Start one with: bridge ask PROMPT")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUPDATED\tSTATE\tMODE\tDIRECTORY\tTITLE")
	for _, raw := range sessions {
		var s struct {
			SessionID, Cwd, Title string
			UpdatedAt             time.Time
			Meta                  struct {
				Bridge struct {
					State, Mode string
					Tags        []string
				}
			} `json:"_meta"`
		}
		if err := json.Unmarshal(raw, &s); err != nil {
			return err
		}
		title := text.Line(cmp.Or(s.Title, "-"), 60)
		if tags := s.Meta.Bridge.Tags; len(tags) > 0 {
			title += " [" + strings.Join(tags, ", ") + "]"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", s.SessionID, when(s.UpdatedAt.UnixMilli()),
			s.Meta.Bridge.State, s.Meta.Bridge.Mode, text.Line(s.Cwd, 200), title)
	}
	return table.Flush()
}
