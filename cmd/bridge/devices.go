package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
)

func devicesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the paired devices, or revoke one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := api.ListDevices.Call(cmd.Context(), g, api.Empty{})
			out := cmd.OutOrStdout()
			switch {
			case err != nil:
				return err
			case wantsJSON(cmd):
				return printJSON(out, list.Devices)
			case len(list.Devices) == 0:
				_, err := fmt.Fprintln(out, "No devices yet. Pair one with:", g.program(), "pair")
				return err
			}
			return printDevices(out, list.Devices)
		},
	}
	cmd.AddCommand(revokeCommand(g), deviceLogCommand(g))
	return withJSON(cmd)
}

func revokeCommand(g *globals) *cobra.Command {
	var issued bool
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "Take a device's token back, and close its connections",
		Args:  g.oneID("device", "devices"),

		Annotations: deviceID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := api.RevokeDevice.Call(cmd.Context(), g, api.RevokeDeviceParams{DeviceID: args[0], Issued: issued})
			out := cmd.OutOrStdout()
			switch {
			case err != nil:
				return err
			case issued && len(result.Revoked) == 0:
				return errors.New("only that device was revoked: the server is too old to know what it issued")
			case wantsJSON(cmd):
				return printResult(cmd, result, "")
			case issued:
				fmt.Fprint(out, "Revoked:\n\n")
				return printDevices(out, result.Revoked)
			case len(result.Remaining) == 0:
				return nil
			}
			fmt.Fprintf(out, "Revoked. The devices below come from it, and still have access. To revoke them too: %s devices revoke %s --issued\n\n", g.program(), args[0])
			return printDevices(out, result.Remaining)
		},
	}
	cmd.Flags().BoolVar(&issued, "issued", false, "also revoke the devices that it issued, and those that they issued")
	return withJSON(cmd)
}

func printDevices(out io.Writer, devices []api.Device) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPAIRED\tLAST CONNECTED\tISSUED BY\tNAME")
	for _, d := range devices {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", d.ID, when(d.CreatedAt), when(d.SeenAt), issuerName(d.Issuer), d.Name)
	}
	return table.Flush()
}

// issuerName gives the id too, since a device chooses its own name.
func issuerName(i *api.Issuer) string {
	switch {
	case i == nil:
		return "unknown"
	case i.Revoked:
		return fmt.Sprintf("%s (%s, revoked)", i.Name, i.ID)
	}
	return fmt.Sprintf("%s (%s)", i.Name, i.ID)
}

// when shows a time in Unix milliseconds to the minute.
func when(at int64) string {
	if at == 0 {
		return "never"
	}
	return time.UnixMilli(at).Format("2006-01-02 15:04")
}
