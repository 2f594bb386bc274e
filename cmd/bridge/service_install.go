package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/doctor"
	"acpbridge/internal/cli/service"
	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/process"
	"acpbridge/internal/storage/datadir"
)

const (
	// startTimeout is how long install waits to see the service listen, and pollInterval the time between its checks.
	startTimeout = 10 * time.Second
	pollInterval = 20 * time.Millisecond
)

func serviceInstallCommand(g *globals) *cobra.Command {
	l := newLaunch()
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install the service and start it",
		Long: `Install a service that runs "bridge serve" with these flags, this shell's PATH and
its choice of model provider, and start it. Installing again replaces these and restarts
it as "bridge restart" does, so work goes on. No token or API key is written into the unit.`,
		Example: "  bridge service install --workspace ~/src",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			slog.SetDefault(slog.New(slog.DiscardHandler)) // serve's warnings are put in other words
			if err := installService(cmd.Context(), wordsOutput(cmd), g.dir(), l); err != nil {
				return err
			}
			return printResult(cmd, map[string]string{"file": userService().File}, "")
		},
	}
	l.addTo(cmd)
	return withJSON(cmd)
}

func installService(ctx context.Context, out io.Writer, dir datadir.Dir, l launch) error {
	p, err := l.plan()
	if err != nil {
		return err
	}
	unit, err := l.unit(dir, p)
	if err != nil {
		return err
	}
	s := userService()
	before, err := s.State(ctx)
	if err != nil {
		return err
	}
	warnings, err := l.preflight(ctx, dir, before)
	if err != nil {
		return err
	}
	if err := installUnit(ctx, s, dir, unit); err != nil {
		return err
	}
	fmt.Fprintln(out, "Installed", s.File)
	address, err := awaitService(ctx, s, dir)
	if err != nil {
		return err
	}
	if address == "" {
		fmt.Fprintf(out, "Bridge is not listening after %v; see: bridge service status\n", startTimeout)
	} else {
		fmt.Fprintf(out, "Bridge is listening on %s\n", address)
	}
	pair := []string{"bridge", "pair"}
	if dir != datadir.Default() {
		pair = append(pair, "--data-dir", string(dir))
	}
	fmt.Fprintf(out, "  Workspaces  %s\n  Log         %s\n  Connect     %s\n", strings.Join(p.workspaces, ", "), s.Log, shellquote.Join(pair...))
	if p.holdsHome() {
		warnings = append(warnings, "Warning: "+homeExposed+"; name a project with --workspace.")
	}
	for _, line := range append(warnings, p.secretsAdvice(s), s.Caveat(ctx)) {
		if line != "" {
			fmt.Fprintln(out, line)
		}
	}
	return nil
}

// installUnit restarts a running service by a handover, if its server is capable of one.
func installUnit(ctx context.Context, s *service.Service, dir datadir.Dir, unit service.Unit) error {
	find, err := findService(ctx, dir)
	if absent, ok := errors.AsType[*datadir.NoServerError](err); ok && !absent.Starting || errors.Is(err, errOldServer) {
		return s.Install(ctx, unit)
	} else if err != nil {
		return fmt.Errorf("cannot ask the running service to restart: %w\nTo go on without that, which interrupts its work, run `bridge stop` first", err)
	}
	return s.Update(ctx, unit, service.Server{
		Restart: func(env []string) error {
			_, _, err := restartServer(ctx, find, api.RestartServerParams{Command: unit.Command, Env: env})
			return err
		},
		Exit: func() error { return exitForSuccessor(ctx, find, unit) },
	})
}

// exitForSuccessor has the server exit and leave its work, if the unit's command could take that over.
func exitForSuccessor(ctx context.Context, find finder, unit service.Unit) error {
	running, err := find()
	if err != nil {
		return err
	}
	server, err := os.FindProcess(running.PID)
	if err != nil {
		return err
	}
	if _, _, err := restartServer(ctx, find, api.RestartServerParams{Command: unit.Command, Exit: true}); err != nil {
		return err
	}
	if !awaitExit(server) {
		return fmt.Errorf("the running server (pid %d) did not exit", running.PID)
	}
	return nil
}

// findService tries both tokens, since the service need not have this shell's BRIDGE_TOKEN.
func findService(ctx context.Context, dir datadir.Dir) (find finder, err error) {
	stored, _ := dir.Token() // there is none if it has always had BRIDGE_TOKEN
	for _, token := range slices.Compact([]string{cmp.Or(readSecret("BRIDGE_TOKEN"), stored), stored}) {
		find = func() (client.Target, error) {
			running, err := dir.Server()
			return client.Target{Server: running, Token: token}, err
		}
		var c *client.Client
		if c, _, err = awaitServer(ctx, find, answerTimeout); err == nil {
			c.Close()
		}
		if err == nil || errors.Is(err, errOldServer) {
			break
		}
	}
	return find, err
}

// unit returns what a service has to run, to do what serve would do here and now.
func (l launch) unit(dir datadir.Dir, p plan) (u service.Unit, err error) {
	self, err := ownPath()
	if err != nil {
		return u, err
	}
	if strings.Contains(self, "/go-build") {
		return u, errors.New("this program is a temporary file of `go run`; install Bridge first, with `make install`")
	}
	if public, err := url.Parse(l.value("public-url")); err == nil && public.User != nil {
		return u, errors.New("--public-url has a user or password, which a service's unit would show to others; leave that out")
	}
	u.Command, u.Stop = l.command(self, dir), []string{self, "stop", dataDirFlag(dir)}
	if !l.Changed("workspace") && len(p.settings.Workspaces) == 0 {
		u.Command = append(u.Command, "--workspace="+l.dir)
	}
	if path := (process.Spec{}).Path(); len(path) > 0 { // for the tools that the agents' commands use
		u.Env = []string{"PATH=" + strings.Join(path, string(filepath.ListSeparator))}
	}
	carry, _ := service.SplitEnv(process.UserEnv(os.Environ()))
	u.Env = append(u.Env, carry...)
	return u, nil
}

// preflight refuses a service that could not start, and returns warnings about one that could.
func (l launch) preflight(ctx context.Context, dir datadir.Dir, current service.State) ([]string, error) {
	if running, err := dir.Server(); err == nil && running.PID != current.PID {
		return nil, fmt.Errorf("another Bridge (pid %d, at %s) is using the data directory %s; stop it first", running.PID, running.URL, dir)
	}
	front := l.front()
	if old, err := launchOf(current.PID); err == nil && port(old.front().Listen) == port(front.Listen) { // it is the service that holds the port
		front = front.AnyPort()
	}
	return checkFront(ctx, front)
}

// checkFront refuses network settings with which a server could not start, and returns warnings about others.
func checkFront(ctx context.Context, front doctor.Front) (warnings []string, _ error) {
	for _, f := range front.Idle(ctx) {
		switch f.Status {
		case checkup.Failure:
			return nil, fmt.Errorf("%s: %s", f.Check, f.Detail)
		case checkup.Warning:
			warnings = append(warnings, fmt.Sprintf("Warning: %s: %s; %s.", f.Check, f.Detail, f.Fix))
		}
	}
	return warnings, nil
}

func port(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// awaitService returns the address at which the service listens, or "" if it is taking long.
func awaitService(ctx context.Context, s *service.Service, dir datadir.Dir) (string, error) {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if running, err := dir.Server(); err == nil {
			return running.URL, nil
		}
		if state, err := s.State(ctx); err != nil {
			return "", err
		} else if state.Failed {
			return "", fmt.Errorf("the service did not stay up (%s); for the reason, run: %s", state.Detail, s.Log)
		}
	}
	return "", nil
}

// secretsAdvice names the variables that the service goes without, if there are any.
func (p plan) secretsAdvice(s *service.Service) string {
	_, names := service.SplitEnv(process.UserEnv(os.Environ()))
	if os.Getenv("BRIDGE_TOKEN") != "" {
		names = slices.Insert(names, 0, "BRIDGE_TOKEN")
	}
	if key := p.settings.Assistant.APIKeyEnv; key != "" {
		names = append(names, key)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The unit holds no secret, so it lacks %s. To pass one on, %s", strings.Join(names, ", "), s.Secrets)
}
