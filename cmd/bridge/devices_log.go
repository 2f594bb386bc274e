package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
)

func deviceLogCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "log",
		Short: "Show who paired and revoked each device, and when",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			events := []api.DeviceEvent{}
			for after := int64(0); ; after = events[len(events)-1].Seq {
				page, err := api.DeviceLog.Call(cmd.Context(), g, api.DeviceLogParams{AfterSeq: after})
				if err != nil {
					return err
				}
				if events = append(events, page.Events...); !page.HasMore {
					break
				}
			}
			if wantsJSON(cmd) {
				return printJSON(cmd.OutOrStdout(), events)
			}
			return printDeviceLog(cmd.OutOrStdout(), g.program(), events)
		},
	})
}

func printDeviceLog(out io.Writer, program string, events []api.DeviceEvent) error {
	if len(events) == 0 {
		_, err := fmt.Fprintln(out, "No device has been paired. Pair one with:", program, "pair")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WHEN\tEVENT\tID\tBY\tNAME")
	for _, e := range events {
		by := "unknown"
		if e.By.ID != "" {
			by = issuerName(&api.Issuer{ID: e.By.ID, Name: e.By.Name})
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", when(e.At), e.Kind, e.Device.ID, by, e.Device.Name)
	}
	return table.Flush()
}
