package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/spf13/cobra"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/terminal"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
)

// stopTimeout is how long a server has to end its agents and record that, before it is killed.
const stopTimeout = 30 * time.Second

// stopReason is what the timeline says of an agent that was ended while it had no server.
const stopReason = terminal.StopReason

func stopCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "stop",
		Short: "End the server and every agent and terminal",
		Long: `End the server on this computer, and every agent and terminal, also those that are
waiting after a crash. Running turns are interrupted. It returns when nothing is left.

A service stays installed, and starts again at the next login.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"BRIDGE_URL", "BRIDGE_COMPUTER"} {
				if os.Getenv(name) != "" {
					return fmt.Errorf("stop acts on this computer's data directory, not on %s; unset that to go on", name)
				}
			}
			stopped, err := stopAll(cmd.Context(), wordsOutput(cmd), g.dir())
			if err != nil {
				return err
			} else if !stopped {
				fmt.Fprintf(wordsOutput(cmd), "Nothing is running on the data directory %s.\n", g.dir())
			}
			return printResult(cmd, map[string]bool{"stopped": stopped}, "")
		},
	})
}

// stopAll says what it stops, and reports whether there was anything.
func stopAll(ctx context.Context, out io.Writer, dir datadir.Dir) (stopped bool, err error) {
	if !workspace.Exists(string(dir)) {
		return false, nil
	}
	if stopped, err = stopService(ctx, out, dir); err != nil {
		return false, err
	}
	for deadline := time.Now().Add(takeOverTimeout); ; {
		if running, err := dir.Server(); err == nil {
			if err := stopServer(out, running.PID); err != nil {
				return false, err
			}
			stopped = true
		}
		n, err := stopHosts(ctx, out, dir)
		if !errors.Is(err, datadir.ErrInUse) || time.Now().After(deadline) { // otherwise a server is starting
			return stopped || n > 0, err
		}
	}
}

// stopHosts ends the hosts of a directory that has no server, and returns how many there were.
func stopHosts(ctx context.Context, out io.Writer, dir datadir.Dir) (int, error) {
	lock, err := dir.Lock(ctx)
	if err != nil {
		return 0, err
	}
	hosts, err := hostproc.Open(string(dir)).StopAll(stopReason)
	for _, h := range hosts {
		fmt.Fprintf(out, "Stopped the %s: %s\n", h.Kind, text.Line(h.Title, maxHostTitle))
	}
	if len(hosts) > 0 {
		sweepFiles()
	}
	return len(hosts), errors.Join(err, lock.Release())
}

// stopService stops the service if it serves dir, or is about to again. Its manager would undo any other way.
func stopService(ctx context.Context, out io.Writer, dir datadir.Dir) (stopped bool, _ error) {
	s := userService()
	if !s.HasArgument(dataDirFlag(dir)) {
		return false, nil
	}
	if state, err := s.State(ctx); err != nil || state.PID == 0 && !state.Failed {
		return false, nil //nolint:nilerr // with no manager to ask, a signal has to do
	}
	if err := s.Stop(ctx); err != nil {
		return false, err
	}
	fmt.Fprintf(out, "Stopped the service. It starts again at the next login, or with: %s\n", s.Start)
	return true, nil
}

// stopServer ends the process that holds the data directory, and waits until it is gone.
func stopServer(out io.Writer, pid int) error {
	server, err := os.FindProcess(pid) // on Linux a handle, which no later process can take over
	if err != nil {
		return err
	}
	defer server.Release() //nolint:errcheck // it is only a handle
	if argv, _ := (&ps.Process{Pid: int32(pid)}).CmdlineSlice(); len(argv) > 0 && !slices.Contains(argv, "serve") {
		return fmt.Errorf("the server gives its pid as %d, which here is another program; if it runs in a container, stop it there", pid)
	}
	for _, attempt := range []struct {
		signal  syscall.Signal
		outcome string
	}{
		{syscall.SIGTERM, "Stopped the server (pid %d).\n"},
		{syscall.SIGKILL, "Killed the server (pid %d), which did not stop by itself.\n"},
	} {
		if err := server.Signal(attempt.signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return fmt.Errorf("stop the server (pid %d): %w", pid, err)
		}
		_ = server.Signal(syscall.SIGCONT) // in case Ctrl-Z has suspended it
		if awaitExit(server) {
			fmt.Fprintf(out, attempt.outcome, pid)
			return nil
		}
	}
	return fmt.Errorf("the server (pid %d) does not end, even when killed", pid)
}

func awaitExit(p *os.Process) bool {
	for deadline := time.Now().Add(stopTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		status, _ := (&ps.Process{Pid: int32(p.Pid)}).Status() // if it is gone, the signal says so
		if p.Signal(syscall.Signal(0)) != nil || slices.Contains(status, ps.Zombie) {
			return true
		}
	}
	return false
}
