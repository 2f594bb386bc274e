package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"acpbridge/internal/cli/doctor"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/storage/datadir"
)

func doctorCommand(g *globals) *cobra.Command {
	l := newLaunch()
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the agents and Bridge's set-up, and say how to fix them",
		Long: `Check each agent's program, login and sandbox, and the chat model, the config, the
database, the port and who can reach it. The exit status is 1 if anything fails.

It takes the flags of "bridge serve". If a server is running, that server's flags
are the defaults. Nothing is changed; the chat model is sent one short request.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			slog.SetDefault(slog.New(slog.DiscardHandler)) // what serve would warn of is a finding here

			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM) // to remove the temporary files
			defer stop()
			if !wantsJSON(cmd) && isTerminal(cmd.ErrOrStderr()) {
				fmt.Fprint(cmd.ErrOrStderr(), "Trying each agent, which takes a few seconds.\n\n")
			}
			report, err := examine(ctx, g.dir(), l)
			if err != nil {
				return err
			}
			healthy := report.Count(checkup.Failure) == 0
			if wantsJSON(cmd) {
				err = printJSON(cmd.OutOrStdout(), map[string]any{"ok": healthy, "findings": report})
			} else {
				err = report.Print(cmd.OutOrStdout(), terminalWidth())
			}
			if err == nil && !healthy {
				return exitFailed
			}
			return err
		},
	}
	l.addTo(cmd)
	return withJSON(cmd)
}

// terminalWidth returns 0 if the output is not a terminal.
func terminalWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return width
}

func examine(ctx context.Context, dir datadir.Dir, l launch) (doctor.Report, error) {
	self, err := ownPath()
	if err != nil {
		return nil, err
	}
	running, stopped := dir.Server()
	if stopped == nil {
		l = l.over(running.PID)
	}
	p, mistake := l.plan()
	own := func(ctx context.Context) []checkup.Finding {
		found := []checkup.Finding{doctor.Command(self, version())}
		found = append(found, p.examine(l.value("config"), mistake)...)
		found = append(found, doctor.Database(ctx, dir))
		found = append(found, doctor.Service(ctx, userService())...)
		found = append(found, doctor.Hosts(dir, stopped == nil)...)
		if stopped != nil {
			found = append(found, doctor.Stopped())
			return append(found, l.front().Idle(ctx)...)
		}
		found = append(found, doctor.Environment(running.PID, []string{p.settings.Assistant.APIKeyEnv}, userService())...)
		return append(found, l.front().Serving(ctx, dir, running, p.available)...)
	}
	subjects := []doctor.Subject{{Name: "Bridge", Examine: own}}
	for _, a := range p.agents {
		subjects = append(subjects, doctor.Subject{Name: a.name(), Examine: func(ctx context.Context) []checkup.Finding { return p.examineAgent(ctx, a) }})
	}
	report := doctor.Examine(ctx, subjects)
	if p.agents != nil && !slices.ContainsFunc(report, isInstalled) {
		none := driver.ProgramCheck.Warned("none is installed, so only terminals work", "install one, as shown above")
		none.Subject = "Any agent"
		report = append(report, none)
	}
	return report, context.Cause(ctx)
}

func isInstalled(f checkup.Finding) bool {
	return f.Check == driver.ProgramCheck && f.Status == checkup.OK
}

// over returns the launch of a running server, but for the flags that l was given.
func (l launch) over(pid int) launch {
	theirs, err := launchOf(pid)
	if err != nil { // its port is known all the same
		return l
	}
	merged := newLaunch()
	merged.dir = theirs.dir
	merged.VisitAll(func(flag *pflag.Flag) {
		source := theirs
		if l.Changed(flag.Name) {
			source = l
		} else if !theirs.Changed(flag.Name) {
			return
		}
		for _, value := range source.values(flag.Name) {
			_ = merged.Set(flag.Name, value) // the same flag has taken it before
		}
	})
	return merged
}

// examine reports on the settings, in which [launch.plan] may have found a mistake.
func (p plan) examine(file string, mistake error) []checkup.Finding {
	const check checkup.Check = "config"
	if mistake != nil {
		fix := "correct that in " + file + ", or in the flags"
		if p.agents == nil {
			fix += "; the agents are checked once it can be read"
		}
		return []checkup.Finding{check.Failed(strings.ReplaceAll(mistake.Error(), "\n", "; "), fix)}
	}
	if _, err := os.Stat(file); err != nil {
		file = "the defaults, with no " + file
	}
	found := []checkup.Finding{check.Passed("%s; sessions work under %s", file, strings.Join(p.workspaces, ", "))}
	if p.holdsHome() {
		found = append(found, check.Warned(homeExposed, "name your projects with --workspace, or as workspaces in the config"))
	}
	if p.keyMissing {
		found = append(found, check.Warned(keyMissing, "export it, here and where Bridge starts"))
	}
	return found
}

// examineAgent does not let the agent of new sessions pass as optional.
func (p plan) examineAgent(ctx context.Context, a agent) []checkup.Finding {
	found := a.Examine(ctx)
	if first := &found[0]; first.Check == driver.ProgramCheck && first.Status == checkup.Note && a.serves(p.mode) {
		first.Status, first.Detail = checkup.Failure, fmt.Sprintf("new sessions start in the mode %s, but %s", p.mode, first.Detail)
	}
	return found
}

func (p plan) available(ctx context.Context, name string) bool {
	return slices.ContainsFunc(p.agents, func(a agent) bool {
		if a.name() != name {
			return false
		}
		_, err := a.Describe(ctx)
		return err == nil
	})
}
