package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/storage/datadir"
)

const (
	// answerTimeout is how long the running server has to answer. It may be in another restart.
	answerTimeout = 15 * time.Second
	// takeOverTimeout is how long the next one has. It may have a database to migrate.
	takeOverTimeout = 5 * time.Minute
)

var errOldServer = errors.New("the running server is an older Bridge, which cannot do that; " +
	"on its computer, when no work is in progress, run `bridge stop` and then `bridge serve`, or for a service `bridge service install`")

func restartCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "restart",
		Short: "Hand over to the program now on disk; agents and terminals go on",
		Long: `Replace the running server with the program that is now at the path it was started
by. The flags, the environment, the pid and the port stay. The config and the
certificate are read again. Turns, approvals and terminals go on, and clients reconnect.

If the new program could not start, this says why, and the old server stays.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			before, after, err := restartServer(cmd.Context(), g.find, api.RestartServerParams{})
			if err != nil {
				return err
			}
			return printResult(cmd, map[string]any{"before": before, "after": after},
				fmt.Sprintf("Restarted Bridge: it was %s, and is now %s.", before.Version, after.Version))
		},
	})
}

// A finder returns the running server. It is asked for each connection, since a restart may change the address.
type finder func() (client.Target, error)

// restartServer returns once the next server answers, or with p.Exit once this one has let go of its clients.
func restartServer(ctx context.Context, find finder, p api.RestartServerParams) (before, after api.ServerProcess, err error) {
	for accepted := false; !accepted; {
		if before, accepted, err = requestRestart(ctx, find, p); err != nil {
			return before, after, err
		}
	}
	if p.Exit {
		return before, after, nil
	}
	c, after, err := awaitServer(ctx, find, takeOverTimeout)
	if err != nil {
		return before, after, fmt.Errorf("the old server has handed over, but the new one did not start; its output or log says why. "+
			"Agents and terminals are waiting for a server: %w", err)
	}
	if c.Close(); after.RestartFailure != "" {
		err = fmt.Errorf("the old program is serving again: %s", after.RestartFailure)
	}
	return before, after, err
}

// requestRestart waits until the server has hung up, and reports whether that was on this request.
func requestRestart(ctx context.Context, find finder, p api.RestartServerParams) (_ api.ServerProcess, accepted bool, _ error) {
	c, server, err := awaitServer(ctx, find, answerTimeout)
	if err != nil {
		return server, false, err
	}
	defer c.Close()
	result, err := api.RestartServer.Call(ctx, c, p)
	if errors.Is(err, acp.ErrClosed) {
		return server, false, nil
	} else if err != nil {
		return server, false, fmt.Errorf("%w\nThe old server goes on.", err)
	}
	<-c.Done()
	return server, !result.Busy, nil
}

// awaitServer connects to a server, which may be in the middle of a restart.
func awaitServer(ctx context.Context, find finder, timeout time.Duration) (*client.Client, api.ServerProcess, error) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(pollInterval) {
		c, server, err := describeServer(ctx, find)
		if err == nil || !isRestarting(err) || time.Now().After(deadline) {
			return c, server, err
		}
	}
}

func describeServer(ctx context.Context, find finder) (c *client.Client, server api.ServerProcess, err error) {
	target, err := find()
	if err == nil {
		c, err = target.Connect(ctx, nil)
	}
	if err != nil {
		if now, _ := find(); target.URL != "" && !now.Equal(target.Server) { // the address or the certificate is new, or the server has gone
			return describeServer(ctx, find)
		}
		return nil, server, err
	}
	if server, err = api.DescribeServer.Call(ctx, c, api.Empty{}); err != nil {
		c.Close()
		if isUnknownMethod(err) {
			err = errOldServer
		}
		return nil, server, err
	}
	return c, server, nil
}

// isRestarting reports whether a failure to reach a server may be due to a restart.
func isRestarting(err error) bool {
	absent, _ := errors.AsType[*datadir.NoServerError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	return absent != nil && absent.Starting || unreachable && os.Getenv("BRIDGE_URL") == "" ||
		client.IsCutOff(err) || errors.Is(err, context.DeadlineExceeded)
}
