package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"acpbridge/internal/handover"
	"acpbridge/internal/memlimit"
	"acpbridge/internal/storage/datadir"
	"acpbridge/web"
)

func serveCommand(g *globals) *cobra.Command {
	var onlyCheck bool
	l := newLaunch()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until it is interrupted or its terminal closes. SIGHUP reloads the config.

Clients need the token, which is generated into the data directory on the first
start; BRIDGE_TOKEN replaces it. Whoever has the token can run any command as you.`,
		Example: `  bridge serve --workspace ~/src --mode codex
  bridge serve --listen 0.0.0.0:9099 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			level := slog.LevelInfo
			if l.on("verbose") {
				level = slog.LevelDebug
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})))
			memlimit.Start()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the program at once
			d, err := newDaemon(g.dir(), l)
			if err != nil {
				return err
			}
			if onlyCheck {
				return d.checkTakeOver(ctx).Print(cmd.OutOrStdout())
			}
			return d.serve(ctx, cmd.OutOrStdout())
		},
	}
	l.addTo(cmd)
	cmd.Flags().BoolVar(&onlyCheck, handover.CheckFlag, false, "only say whether this program could replace the running server")
	cmd.Flags().Lookup(handover.CheckFlag).Hidden = true
	return cmd
}

// serve runs the server until ctx ends. At a restart it does not return.
func (d *daemon) serve(ctx context.Context, out io.Writer) (err error) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer func() { err = errors.Join(err, d.close()) }()
	if err := d.open(ctx); err != nil {
		return err
	}
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if d.previous == nil {
		memlimit.Trim() // most of what the start has allocated is garbage now
		d.printAddress(out)
		tasks.Go(func() { d.printReady(ctx, out) })
	} else {
		fmt.Fprintf(out, "Bridge %s has taken over from %s, and is listening on %s\n", version(), d.previous.Version, d.listener.URL())
	}
	tasks.Go(func() { d.handleHangups(ctx, hangups, stop) })

	accepting, stopAccepting := context.WithCancel(ctx)
	defer stopAccepting()
	served := make(chan error, 1)
	tasks.Go(func() { served <- d.listener.Serve(accepting, d.handler) })
	select {
	case err = <-served:
	case next := <-d.departures:
		stopAccepting()
		if err = <-served; err == nil {
			err = d.depart(ctx, next)
		}
	}
	_ = d.listener.Close() // now, so that no client waits for a server that is stopping
	return err
}

func (d *daemon) printAddress(out io.Writer) {
	fmt.Fprintf(out, "Bridge is listening on %s\n  Token       %s\n  Workspaces  %s\n", d.listener.URL(), d.tokenSource, strings.Join(d.front.Hub.Workspaces(), ", "))
	fmt.Fprintf(out, "  Connect     an ACP client to that URL with the token, or run: %s\n", askExample(d.dir))
}

// printReady ends the banner. It takes as long as the slowest agent takes to name its version.
func (d *daemon) printReady(ctx context.Context, out io.Writer) {
	if describeAgents(ctx, out, d.front.Agents); ctx.Err() != nil {
		return
	}
	if isTerminal(out) && web.Built() { // a code must not go into a service's log
		fmt.Fprintln(out)
		printInvitation(out, d.handler.Invite())
	}
	fmt.Fprintln(out, "Ready. Ctrl-C stops it.")
}

// askExample returns a command that reaches this server from another terminal.
func askExample(dir datadir.Dir) string {
	words := []string{os.Args[0], "ask"}
	if strings.Contains(words[0], "/") {
		words[0] = absolute(words[0])
	}
	if dir != datadir.Default() {
		words = append(words, "--data-dir", string(dir))
	}
	return shellquote.Join(append(words, "What is in this project?")...)
}
