package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"acpbridge/internal/api"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

func devicesCommand(g *globals) *cobra.Command {
	var asJSON bool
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
			case asJSON:
				return printJSON(out, list.Devices)
			case len(list.Devices) == 0:
				_, err := fmt.Fprintln(out, "No devices yet. Pair one with: bridge pair")
				return err
			}
			return printDevices(out, list.Devices)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(revokeCommand(g), deviceLogCommand(g))
	return cmd
}

func revokeCommand(g *globals) *cobra.Command {
	var issued bool
	cmd := &cobra.Command{
		Use:   "revoke ID",
		Short: "Take a device's token back, and close its connections",
		Args:  oneID("device", "devices"),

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
			again := []string{"bridge", "devices", "revoke", args[0], "--issued"}
			if g.dataDir != "" {
				again = append(again, "--data-dir", g.dataDir)
			}
			if g.computer != "" {
				again = append(again, "--computer", g.savedComputer())
			}
			fmt.Fprintf(out, "Revoked. The devices below come from it, and still have access. To revoke them too: %s\n\n", shellquote.Join(again...))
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
