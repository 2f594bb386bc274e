package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

func statusCommand(g *globals) *cobra.Command {
	var asJSON, watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what every agent is doing, first those that wait for you",
		Long: `Show what the agent in each terminal and each recent session is doing. Those that
wait for a person come first, then the busy ones, then sessions that have failed or
finished unseen.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, out, changed := cmd.Context(), cmd.OutOrStdout(), make(chan struct{}, 1)
			c, err := g.connect(ctx, func(*acp.Request) {
				select {
				case changed <- struct{}{}:
				default:
				}
			})
			if err != nil {
				return g.reportHosts(out, asJSON, err)
			}
			defer c.Close()
			var tick <-chan time.Time
			if watch {
				if _, err = api.WatchPanes.Call(ctx, c, api.Empty{}); isTerminal(out) && !asJSON {
					tick = time.Tick(time.Second) // for the times
				}
			}
			for err == nil {
				var list api.ListPanesResult
				if list, err = api.ListPanes.Call(ctx, c, api.Empty{}); err != nil {
					break
				}
				if tick != nil {
					fmt.Fprint(out, "\x1b[H\x1b[J")
				}
				if err = printPanes(out, g.program(), list.Panes, asJSON, watch); !watch {
					break
				}
				select {
				case <-changed:
				case <-tick:
				case <-c.Done():
					err = c.Err()
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "go on showing it as it changes")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON; with --watch, a line for each change")
	return cmd
}

func printPanes(out io.Writer, program string, panes []api.Pane, asJSON, oneLine bool) error {
	switch {
	case asJSON && oneLine:
		return json.NewEncoder(out).Encode(panes)
	case asJSON:
		return printJSON(out, panes)
	case len(panes) == 0:
		_, err := fmt.Fprintln(out, "Nothing yet. Start an agent with:", program, "run -- codex")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tKIND\tAGENT\tSTATE\tFOR\tLAST TURN\tWHAT")
	for _, p := range panes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", p.ID, p.Kind, *cmp.Or(p.Agent, new("-")), p.State, brief(p.Age()),
			describeProgress(p.Progress), describePane(p))
	}
	return table.Flush()
}

// maxWhat is how many characters each part of the last column may have.
const maxWhat = 60

// describePane says what a session is doing, or which terminal this is and what it is doing.
func describePane(p api.Pane) string {
	if p.Kind != api.TerminalPane {
		return text.Line(cmp.Or(p.Description, p.Title, "-"), maxWhat)
	}
	what := cutMiddle(p.Title, maxWhat) + " in " + cutMiddle(filepath.Base(p.Dir), maxWhat)
	if p.Description != "" {
		what += ": " + text.Line(p.Description, maxWhat)
	}
	return what
}

// cutMiddle returns s on one line of at most n characters. It keeps the end, where names tend to differ.
func cutMiddle(s string, n int) string {
	line := []rune(text.Line(s, len(s)))
	if len(line) <= n {
		return string(line)
	}
	return string(line[:n/2]) + "…" + string(line[len(line)-(n-1)/2:])
}

// brief returns a duration in its largest unit.
func brief(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			return fmt.Sprint(int(d/unit.size), unit.name)
		}
	}
	return fmt.Sprint(int(d.Seconds()), "s")
}
