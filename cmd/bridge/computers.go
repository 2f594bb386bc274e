package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/computers"
	"acpbridge/internal/text"
)

// maxVersion is how much of what a computer calls its version is shown.
const maxVersion = 60

// A listedComputer is a saved computer without its token.
type listedComputer struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	DeviceID string `json:"deviceId"`
	State    string `json:"state,omitempty"`
	Version  string `json:"version,omitempty"`
}

func listed(c computers.Computer) listedComputer {
	return listedComputer{Name: c.Name, URL: c.URL, DeviceID: c.DeviceID}
}

func computersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "computers",
		Short: "List the other computers that --computer can name, or add one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			saved, err := computers.Default().List()
			if err != nil {
				return err
			}
			all := probeComputers(cmd.Context(), saved)
			if wantsJSON(cmd) || len(all) == 0 {
				return printResult(cmd, all, `No computers yet. Run "bridge pair" on one, and then here: bridge computers add LINK`)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tADDRESS\tSTATE\tVERSION")
			for _, c := range all {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.Name, c.URL, c.State, cmp.Or(c.Version, "-"))
			}
			return table.Flush()
		},
	}
	cmd.AddCommand(addComputerCommand(), renameComputerCommand(), removeComputerCommand())
	return withJSON(cmd)
}

// probeComputers asks all at once, so that those that are asleep cost one wait.
func probeComputers(ctx context.Context, saved []computers.Computer) []listedComputer {
	all := make([]listedComputer, len(saved))
	var asking sync.WaitGroup
	for i, c := range saved {
		all[i] = listed(c)
		asking.Go(func() {
			switch version, err := c.Version(ctx); {
			case err == nil:
				all[i].State, all[i].Version = "connected", text.Line(version, maxVersion)
			case errors.Is(err, client.ErrRefused):
				all[i].State = "revoked"
			case errors.Is(err, computers.ErrAddressTaken):
				all[i].State = "address taken"
			default:
				all[i].State = "unreachable"
			}
		})
	}
	asking.Wait()
	return all
}

func addComputerCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "add LINK | ADDRESS CODE",
		Short: `Pair with a computer, by what "bridge pair" prints there`,
		Example: `  bridge computers add "https://desk.example/#pair=ABCD-EFGH-JKLM"
  bridge computers add --name desk https://desk.example ABCD-EFGH-JKLM
  bridge --computer desk sessions`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			invitation, err := computers.ParseInvitation(args[0], append(args, "")[1])
			if err != nil {
				return err
			}
			here, _ := os.Hostname() // it is only a label
			c, previous, err := computers.Default().Add(cmd.Context(), invitation, name, "bridge on "+cmp.Or(here, "another computer"))
			if err != nil {
				return err
			}
			if host := invitation.Page.Hostname(); invitation.Page.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
				fmt.Fprintln(cmd.ErrOrStderr(), "bridge: this address has no TLS, so unless the network is encrypted, others on it can read the token")
			}
			words := fmt.Sprintf("Saved as %s. To use it: bridge --computer %[1]s sessions", c.Name)
			if previous.Name != "" && previous.URL != c.URL {
				words = fmt.Sprintf("%s has moved from %s to %s\n%s", previous.Name, previous.URL, c.URL, words)
			}
			return printResult(cmd, listed(c), words)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "save it as `NAME` (default: its host name)")
	return withJSON(cmd)
}

func renameComputerCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "rename NAME NEW",
		Short: "Give a saved computer another name",
		Args:  cobra.ExactArgs(2),

		ValidArgsFunction: completeComputer,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := computers.Default().Get(args[0])
			if err != nil {
				return err
			}
			if c, err = computers.Default().Rename(c, args[1]); err != nil {
				return err
			}
			return printResult(cmd, listed(c), "")
		},
	})
}

func removeComputerCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a computer, and revoke its token if it can be reached",
		Args:  cobra.ExactArgs(1),

		ValidArgsFunction: completeComputer,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := computers.Default().Get(args[0])
			if err != nil {
				return err
			}
			if err := computers.Default().Remove(c); err != nil {
				return err
			}
			words, failure := "Removed, and its token is revoked.", c.Revoke(cmd.Context())
			if errors.Is(failure, computers.ErrAddressTaken) {
				failure = fmt.Errorf("%w at %s", computers.ErrAddressTaken, c.URL) // without the advice to pair again
			}
			if failure != nil {
				words = fmt.Sprintf("Removed, but its token was not revoked: %v\nTo do that, run there: bridge devices revoke %s", failure, c.DeviceID)
			}
			return printResult(cmd, map[string]any{"name": c.Name, "deviceId": c.DeviceID, "revoked": failure == nil}, words)
		},
	})
}

func completeComputer(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	saved, _ := computers.Default().List() // with a damaged file there is nothing to offer
	for _, c := range saved {
		names = append(names, cobra.CompletionWithDesc(c.Name, c.URL))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
