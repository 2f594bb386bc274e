package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"acpbridge/internal/cli/config"
	"acpbridge/internal/cli/service"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/workspace"
)

// notRunning is the exit status for a service that does not run, as systemctl has it.
const notRunning exitCode = 3

func userService() *service.Service { return service.New(config.DefaultDir()) }

func serviceCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Run the server in the background, from every login",
		Long:  "Run the server as a systemd user unit on Linux, or as a launchd agent on macOS.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(serviceInstallCommand(g), serviceStatusCommand(g), withJSON(&cobra.Command{
		Use:   "uninstall",
		Short: "Stop the service and remove it; history and settings stay",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, outcome := userService(), "No service is installed."
			installed := s.Installed()
			if installed {
				if err := uninstallService(cmd.Context(), wordsOutput(cmd), s, g.dir()); err != nil {
					return err
				}
				outcome = "Stopped the service and removed " + s.File + ". History and settings stay."
			}
			return printResult(cmd, map[string]any{"file": s.File, "removed": installed}, outcome)
		},
	}))
	return cmd
}

// uninstallService also ends what the service's server has left, if that had crashed.
func uninstallService(ctx context.Context, out io.Writer, s *service.Service, dir datadir.Dir) error {
	served := s.HasArgument(dataDirFlag(dir)) && workspace.Exists(string(dir))
	if err := s.Uninstall(ctx); err != nil || !served {
		return err
	}
	if _, err := stopHosts(ctx, out, dir); !errors.Is(err, datadir.ErrInUse) { // then they are another server's
		return err
	}
	return nil
}

func serviceStatusCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "status",
		Short: "Say whether the service runs; the exit status is 3 if not",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := readServiceStatus(cmd.Context(), g.dir())
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				err = printJSON(cmd.OutOrStdout(), status)
			} else {
				_, err = fmt.Fprint(cmd.OutOrStdout(), status)
			}
			if err == nil && !status.Running {
				return notRunning
			}
			return err
		},
	})
}

type serviceStatus struct {
	Installed bool   `json:"installed"`
	Running   bool   `json:"running"`
	State     string `json:"state,omitempty"`
	PID       int    `json:"pid,omitempty"`
	URL       string `json:"url,omitempty"`
	File      string `json:"file"`

	log, caveat string
}

func readServiceStatus(ctx context.Context, dir datadir.Dir) (serviceStatus, error) {
	s := userService()
	status := serviceStatus{Installed: s.Installed(), File: s.File, log: s.Log}
	if !status.Installed {
		return status, nil
	}
	state, err := s.State(ctx)
	status.Running, status.State, status.PID, status.caveat = state.PID != 0, state.Detail, state.PID, s.Caveat(ctx)
	if running, err := dir.Server(); err == nil && running.PID == state.PID {
		status.URL = running.URL
	}
	return status, err
}

func (s serviceStatus) String() string {
	if !s.Installed {
		return "No service is installed. To add one, run: bridge service install\n"
	}
	page := fmt.Sprintf("The service is not running (%s)", s.State)
	if s.Running {
		page = fmt.Sprint("The service is running as pid ", s.PID)
	}
	if s.URL != "" {
		page += ", on " + s.URL
	}
	page += fmt.Sprintf("\n  Unit  %s\n  Log   %s\n", s.File, s.log)
	if s.Running && s.caveat != "" {
		page += s.caveat + "\n"
	}
	return page
}
