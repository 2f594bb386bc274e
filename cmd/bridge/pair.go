package main

import (
	"fmt"
	"io"

	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/server/pairing"
)

func pairCommand(g *globals) *cobra.Command {
	var app string
	cmd := &cobra.Command{
		Use:   "pair",
		Short: "Pair a browser or an app",
		Long: `Print a link, and a QR code of it, with which one browser can get a token of its
own. With --app, print a token for an ACP app instead. "bridge devices" lists
who has one, and takes it back.`,
		Example: `  bridge pair
  bridge pair --app "Agmente on my phone"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			if cmd.Flags().Changed("app") {
				return pairApp(cmd, g, app)
			}
			invitation, err := api.InviteDevice.Call(cmd.Context(), g, api.Empty{})
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(out, invitation)
			}
			printInvitation(out, invitation)
			return nil
		},
	}
	cmd.Flags().StringVar(&app, "app", "", "issue a token for the ACP app `NAME`")
	return withJSON(cmd)
}

const howToReach = `Bridge listens on this computer only, so a phone cannot reach it. For that, start it with
--listen 0.0.0.0:9099 and TLS, or behind a tunnel or a proxy that --public-url names.`

func printInvitation(out io.Writer, i api.Invitation) {
	if i.Local {
		fmt.Fprintf(out, "Open this in a browser here, once, within %.0f minutes:\n\n  %s\n\n%s\n", pairing.CodeLife.Minutes(), i.URL, howToReach)
		return
	}
	qrterminal.GenerateHalfBlock(i.URL, qrterminal.L, out)
	fmt.Fprintf(out, "Scan that or open this, once, within %.0f minutes (the code is %s):\n\n  %s\n\n", pairing.CodeLife.Minutes(), i.Code, i.URL)
}

func pairApp(cmd *cobra.Command, g *globals, name string) error {
	out := cmd.OutOrStdout()
	device, err := api.AddDevice.Call(cmd.Context(), g, api.AddDeviceParams{Name: name})
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(out, device)
	}
	fmt.Fprintf(out, "URL    %s\nToken  %s\n\nThe token is not shown again. If the app has no field for it, add ?token=TOKEN to the URL.\n"+
		"To take it back: %s devices revoke %s\n", device.URL, device.Token, g.program(), device.DeviceID)
	if device.Local {
		fmt.Fprintln(out, "\n"+howToReach)
	}
	return nil
}
