package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"acpbridge/history"
	"acpbridge/internal/config"
	"acpbridge/internal/database"
	"acpbridge/internal/datadir"
	"acpbridge/internal/notify"
	"acpbridge/internal/pairing"
	"acpbridge/internal/process"
	"acpbridge/internal/server"
	"acpbridge/internal/terminal"
	"acpbridge/internal/workspace"
	"acpbridge/session"
	"acpbridge/web"
)

type serveFlags struct {
	listen, config, mode string
	publicURL            string
	cert, key            string
	workspaces           []string
	verbose, control     bool
}

func serveCommand(g *globals) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until it is interrupted.

Clients need the token, which is generated into the data directory on the first
start; BRIDGE_TOKEN replaces it. Whoever has the token can run any command as you.`,
		Example: `  bridge serve --workspace ~/src --mode codex
  bridge serve --listen 0.0.0.0:9099 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			level := slog.LevelInfo
			if f.verbose {
				level = slog.LevelDebug
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})))
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the program at once
			return serve(ctx, cmd.OutOrStdout(), g.dir(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9099", "listen on `ADDRESS`")
	flags.StringArrayVar(&f.workspaces, "workspace", nil, "let sessions work under `DIR`; may be repeated (default: the config's, or the current directory)")
	flags.StringVar(&f.config, "config", config.DefaultPath(), "read settings from `FILE`")
	flags.StringVar(&f.mode, "mode", "", "start new sessions in the mode `ID` (default: the config's, or \"default\")")
	flags.StringVar(&f.cert, "tls-cert", "", "serve TLS with the PEM certificate in `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "serve TLS with the PEM private key in `FILE`")
	flags.StringVar(&f.publicURL, "public-url", "", "put `URL` in pairing links: the address of a proxy or tunnel to this server")
	flags.BoolVar(&f.control, "allow-control", false, "give the full token the MCP tools that act, at /mcp")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log connections too")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func serve(ctx context.Context, out io.Writer, dir datadir.Dir, f serveFlags) (err error) {
	settings, err := config.Load(absolute(f.config))
	if err != nil {
		return err
	}
	unlock, err := dir.Lock(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	listener, err := server.Listen(ctx, f.listen, optionalPath(f.cert), optionalPath(f.key))
	if err != nil {
		return err
	}
	defer listener.Close()
	front := server.Config{Page: web.Handler(), Scratch: dir.Scratch(), Control: f.control, Version: version()}
	if front.Address, err = listener.Address(f.publicURL); err != nil {
		return err
	}
	tokenSource, err := takeTokens(dir, &front)
	if err != nil {
		return err
	}
	owner := sha256.Sum256([]byte(workspace.Resolve(string(dir))))
	if err := process.Claim(hex.EncodeToString(owner[:8])); err != nil {
		return err
	}
	db, err := database.Open(ctx, dir.Database())
	if err != nil {
		return err
	}
	store := history.New(db)
	defer func() { err = errors.Join(err, store.Close()) }()

	if front.Devices, err = pairing.Open(ctx, db); err != nil {
		return err
	}
	agents, err := installedAgents(settings)
	if err != nil {
		return err
	}
	hubConfig := f.hubConfig(settings, dir, agents)
	hub, err := session.Open(ctx, store, hubConfig)
	if err != nil {
		return err
	}
	if workspace.Roots(hub.Workspaces()).Contain(workspace.Resolve(absolute("~"))) {
		slog.Warn(homeExposed + "; name a project with --workspace")
	}
	front.Hub, front.Terminals = hub, terminal.NewHost(hub.Workspaces(), db)
	for _, a := range agents {
		front.Agents = append(front.Agents, a.public())
	}
	front.Notifier, err = notify.Open(ctx, notify.Config{
		DB: db, Hub: hub, Terminals: front.Terminals, Devices: front.Devices, Webhook: settings.Notify.Webhook, Page: front.Address.Remote(),
	})
	if err != nil {
		hub.Close()
		return err
	}
	handler := server.New(front)
	defer handler.Close()
	defer front.Terminals.Close()
	defer hub.Close()            // before the server, so that clients hear how their turns ended
	defer front.Notifier.Close() // first: what a shutdown ends is no news
	if err := dir.Announce(datadir.Server{URL: listener.URL(), PID: os.Getpid(), Certificate: listener.Certificate()}); err != nil {
		return err
	}

	fmt.Fprintf(out, "Bridge is listening on %s\n  Token       %s\n  Workspaces  %s\n", listener.URL(), tokenSource, strings.Join(hubConfig.Workspaces, ", "))
	fmt.Fprintf(out, "  Connect     an ACP client to that URL with the token, or run: %s\n", askExample(dir))
	var banner sync.WaitGroup
	defer banner.Wait()
	banner.Go(func() {
		if describeAgents(ctx, out, front.Agents); ctx.Err() != nil {
			return
		}
		if isTerminal(out) && web.Built() { // a code must not go into a service's log
			fmt.Fprintln(out)
			printInvitation(out, handler.Invite())
		}
		fmt.Fprintln(out, "Ready. Ctrl-C stops it.")
	})
	return listener.Serve(ctx, handler)
}

func (f serveFlags) hubConfig(settings config.Config, dir datadir.Dir, agents []agent) session.Config {
	c := session.Config{
		Workspaces: settings.Workspaces, Trusted: settings.TrustedWorkspaces, Readable: settings.ReadPaths,
		Hidden: []string{string(dir), absolute(f.config), filepath.Dir(config.DefaultPath())},
		Mode:   cmp.Or(strings.ToLower(f.mode), settings.Mode), Access: session.Access(settings.Access), Network: settings.Network,
	}
	if f.key != "" {
		c.Hidden = append(c.Hidden, absolute(f.key))
	}
	if len(f.workspaces) > 0 || len(c.Workspaces) == 0 {
		c.Workspaces = []string{absolute(".")}
	}
	for i, dir := range f.workspaces {
		c.Workspaces = append(c.Workspaces[:i], absolute(dir))
	}
	for _, a := range agents {
		c.Providers = append(c.Providers, a.modes...)
	}
	return c
}

// takeTokens sets the server's tokens, and says where a person finds the main one.
func takeTokens(dir datadir.Dir, c *server.Config) (source string, err error) {
	if c.MCPToken, err = dir.EnsureMCPToken(); err != nil {
		return "", err
	}
	if c.Token, err = takeSecret("BRIDGE_TOKEN"); c.Token != "" || err != nil {
		return "as in BRIDGE_TOKEN", err
	}
	c.Token, err = dir.EnsureToken()
	return "in " + dir.TokenFile(), err
}

// takeSecret removes a variable from the environment, so that no child inherits it.
func takeSecret(name string) (string, error) {
	return strings.TrimSpace(os.Getenv(name)), os.Unsetenv(name)
}

func optionalPath(path string) string {
	if path == "" {
		return ""
	}
	return absolute(path)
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
	return shellquote.Join(append(words, "--mode", "codex", "What is in this project?")...)
}
