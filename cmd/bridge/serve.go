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
	"acpbridge/internal/datadir"
	"acpbridge/internal/process"
	"acpbridge/internal/server"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

type serveFlags struct {
	listen, config, mode string
	cert, key            string
	workspaces           []string
	verbose              bool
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
	token, tokenSource, err := takeToken(dir)
	if err != nil {
		return err
	}
	owner := sha256.Sum256([]byte(workspace.Resolve(string(dir))))
	if err := process.Claim(hex.EncodeToString(owner[:8])); err != nil {
		return err
	}
	store, err := history.Open(ctx, dir.Database())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	agents, err := installedAgents(settings)
	if err != nil {
		return err
	}
	hubConfig := f.hubConfig(settings, dir, agents)
	hub, err := session.Open(ctx, store, hubConfig)
	if err != nil {
		return err
	}
	handler := server.New(server.Config{Hub: hub, Token: token, Version: version()})
	defer handler.Close()
	defer hub.Close() // first, so that clients hear how their turns ended
	if err := dir.Announce(datadir.Server{URL: listener.URL(), PID: os.Getpid(), Certificate: listener.Certificate()}); err != nil {
		return err
	}

	fmt.Fprintf(out, "Bridge is listening on %s\n  Token       %s\n  Workspaces  %s\n", listener.URL(), tokenSource, strings.Join(hubConfig.Workspaces, ", "))
	fmt.Fprintf(out, "  Connect     an ACP client to that URL with the token, or run: %s\n", askExample(dir))
	var banner sync.WaitGroup
	defer banner.Wait()
	banner.Go(func() { describeAgents(ctx, out, agents) })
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

// takeToken returns the token, and where a person finds it.
func takeToken(dir datadir.Dir) (token, source string, err error) {
	if token, err = takeSecret("BRIDGE_TOKEN"); token != "" || err != nil {
		return token, "as in BRIDGE_TOKEN", err
	}
	token, err = dir.EnsureToken()
	return token, "in " + dir.TokenFile(), err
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
