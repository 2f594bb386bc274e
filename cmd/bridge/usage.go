package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
	"acpbridge/internal/usage"
)

// defaultUsageDays is the longest period of the agents' limits.
const defaultUsageDays = 7

func usageCommand(g *globals) *cobra.Command {
	var params api.UsageParams
	cmd := &cobra.Command{
		Use:   "usage [flags] [ID]",
		Short: "Show what is left of the agents' limits, and tokens and cost by day and session",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if params.SessionID = args[0]; !cmd.Flags().Changed("days") {
					params.Days = 0
				}
			}
			used, err := api.Usage.Call(cmd.Context(), g, params)
			switch {
			case err != nil:
				return err
			case wantsJSON(cmd):
				return printJSON(cmd.OutOrStdout(), used)
			case len(args) > 0:
				used.Sessions = nil // it would repeat the total
			}
			return printUsage(cmd.OutOrStdout(), used)
		},
	}
	cmd.Flags().IntVar(&params.Days, "days", defaultUsageDays, "count the last `N` days; 0, the default with an ID, counts all")
	return withJSON(cmd)
}

func printUsage(out io.Writer, used history.UsageReport) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(used.Limits) == 0 {
		fmt.Fprintln(table, "No agent has reported a limit.")
	} else {
		fmt.Fprintln(table, "AGENT\tLIMIT\tAS OF\tSTATE")
	}
	for _, l := range used.Limits {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", l.Agent, text.Printable(l.Name), when(l.ReportedAt), usage.Left(l.Limit, time.Now()))
	}
	if len(used.Days) == 0 {
		fmt.Fprintln(table, "\nNo agent has reported tokens or a cost.")
		return table.Flush()
	}
	const columns = "\tINPUT\tCACHED\tOUTPUT\tCOST"
	row := func(first, second string, s acp.Spending) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", first, second,
			usage.Tokens(s.InputTokens), usage.Tokens(s.CachedTokens), usage.Tokens(s.OutputTokens), usage.Cost(s.CostUSD))
	}
	fmt.Fprintln(table, "\nDAY\tAGENT"+columns)
	for _, d := range used.Days {
		row(d.Day, d.Agent, d.Spending)
	}
	if row("Total", "", used.Total); len(used.Sessions) > 0 {
		fmt.Fprintln(table, "\nSESSION\tTITLE"+columns)
	}
	for _, s := range used.Sessions {
		row(s.SessionID, shortTitle(s.Title), s.Spending)
	}
	return table.Flush()
}
