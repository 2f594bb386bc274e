package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/history"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

func searchCommand(g *globals) *cobra.Command {
	var (
		session string
		limit   int
	)
	cmd := &cobra.Command{
		Use:   "search [flags] WORDS...",
		Short: "Search all sessions",
		Long: `Find the messages, tool calls, titles, tags and folders that have all the words, the
newest session first. Case and accents do not matter, and no word is an operator. A word
also finds those that begin with it, unless it is in double quotes.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("search needs words to look for")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := api.Search.Call(cmd.Context(), g, api.SearchParams{Query: strings.Join(args, " "), SessionID: session, Limit: limit})
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd.OutOrStdout(), result.Hits)
			}
			printHits(cmd.OutOrStdout(), result.Hits, limit)
			return nil
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "search only the session `ID`")
	cmd.Flags().IntVar(&limit, "limit", 20, "show at most `N` hits")
	return withJSON(cmd)
}

func printHits(out io.Writer, hits []history.Hit, limit int) {
	sessions := 0
	for i, hit := range hits {
		if i == 0 || hit.SessionID != hits[i-1].SessionID {
			sessions++
			fmt.Fprintf(out, "%s  %s\n", hit.SessionID, text.Line(cmp.Or(hit.Title, "-"), 80))
		}
		if hit.TakenBack {
			hit.Snippet = "[taken back] " + hit.Snippet
		}
		fmt.Fprintf(out, "  %s  seq %-5d %-7s  %s\n", when(hit.At), hit.Seq, hit.Kind, text.Printable(hit.Snippet))
		if hit.More {
			fmt.Fprintln(out, "  ... and more in this session")
		}
	}
	switch {
	case len(hits) == 0:
		fmt.Fprintln(out, "Nothing found.")
	case sessions == limit:
		fmt.Fprintln(out, "There may be more sessions: add words, or raise --limit.")
	case slices.ContainsFunc(hits, func(hit history.Hit) bool { return hit.More }):
		fmt.Fprintln(out, "There are more hits: add words, name a --session, or raise --limit.")
	}
}
