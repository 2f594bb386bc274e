package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

func sessionsCommand(g *globals) *cobra.Command {
	var asJSON, archived, all, attention bool
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the sessions, the most recent first",
		Long: `List the sessions, the most recent first. LAST TURN says how the last turn ended, whether
anyone has seen that, and how many prompts are held. Archived sessions are left out.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := g.connect(cmd.Context(), nil)
			if err != nil {
				return err
			}
			defer c.Close()
			var filter history.Filter
			switch {
			case all:
				filter = history.FilterAll
			case archived:
				filter = history.FilterArchived
			case attention:
				filter = history.FilterAttention
			}
			sessions, err := listFiltered(cmd.Context(), c, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), sessions)
			}
			if len(sessions) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), noSessions(g.program(), filter))
				return err
			}
			return printSessions(cmd.OutOrStdout(), sessions)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as session/list gives it")
	cmd.Flags().BoolVar(&attention, "attention", false, "list only those that wait, work, or have ended unseen")
	cmd.Flags().BoolVar(&archived, "archived", false, "list only the archived ones")
	cmd.Flags().BoolVar(&all, "all", false, "list the archived ones too")
	cmd.MarkFlagsMutuallyExclusive("attention", "archived", "all")
	return cmd
}

func noSessions(program string, filter history.Filter) string {
	switch filter {
	case history.FilterArchived:
		return "No session is archived."
	case history.FilterAttention:
		return "No session needs you."
	default:
		return "No sessions yet. Start one with: " + program + " ask PROMPT"
	}
}

// listSessions returns every session, archived or not.
func listSessions(ctx context.Context, c api.Caller) ([]api.ListedSession, error) {
	return listFiltered(ctx, c, history.FilterAll)
}

func listFiltered(ctx context.Context, c api.Caller, filter history.Filter) ([]api.ListedSession, error) {
	var params api.ListSessionsParams
	params.Meta.Bridge.Filter = filter
	sessions := []api.ListedSession{}
	for {
		page, err := api.ListSessions.Call(ctx, c, params)
		if sessions, params.Cursor = append(sessions, page.Sessions...), page.NextCursor; err != nil || params.Cursor == "" {
			return sessions, err
		}
	}
}

func printSessions(out io.Writer, sessions []api.ListedSession) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUPDATED\tSTATE\tLAST TURN\tMODE\tDIRECTORY\tTITLE")
	for _, s := range sessions {
		title := shortTitle(s.Title)
		if tags := s.Meta.Bridge.Tags; len(tags) > 0 {
			title += " [" + strings.Join(tags, ", ") + "]"
		}
		if s.Meta.Bridge.Archived {
			title += " (archived)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", s.SessionID, when(s.UpdatedAt.UnixMilli()),
			s.Meta.Bridge.State, describeProgress(s.Meta.Bridge.Progress), s.Meta.Bridge.Mode, text.Line(s.Cwd, 200), title)
	}
	return table.Flush()
}

var outcomeWords = map[acp.StopReason]string{
	acp.EndTurn: "finished", acp.Errored: "failed", acp.Refusal: "refused", acp.MaxTokens: "token limit", acp.MaxTurnRequests: "step limit",
}

// describeProgress returns words such as "failed, unseen, 2 held", or "-".
func describeProgress(p api.Progress) string {
	var words []string
	if p.Outcome != "" {
		words = append(words, cmp.Or(outcomeWords[p.Outcome], text.Line(string(p.Outcome), 20)))
	}
	if p.Unseen {
		words = append(words, "unseen")
	}
	if p.Held > 0 {
		words = append(words, fmt.Sprint(p.Held, " held"))
	}
	return cmp.Or(strings.Join(words, ", "), "-")
}
