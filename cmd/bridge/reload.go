package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/cli/config"
	"acpbridge/internal/reqerr"
)

func reloadCommand(g *globals) *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "reload",
		Short: "Have the server read its config again",
		Long: `Have the running server read its config again, as SIGHUP does. No turn is interrupted.
A file with a mistake is refused, and the old settings stay in force.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, _, err := awaitServer(cmd.Context(), g.find, answerTimeout)
			if err != nil {
				return err
			}
			defer c.Close()
			result, err := api.ReloadConfig.Call(cmd.Context(), c, api.Empty{})
			if err != nil {
				return err
			}
			lines := []string{fmt.Sprintf("Reloaded %s. Changed: %s.", result.File, cmp.Or(strings.Join(result.Changed, ", "), "nothing"))}
			for _, warning := range result.Warnings {
				lines = append(lines, "Warning: "+warning+".")
			}
			return printResult(cmd, result, strings.Join(lines, "\n"))
		},
	})
}

// Reload puts the config on disk in force, wholly or not at all.
func (d *daemon) Reload() (api.ReloadConfigResult, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	old := d.plan
	if err := d.replacePlan(); err != nil {
		slog.Error("refused the config; the old one stays in force", "err", err)
		return api.ReloadConfigResult{}, reqerr.Invalidf("%v; the old config stays in force", err)
	}
	result := d.launch.describeReload(old, d.plan)
	slog.Info("reloaded the config", "changed", strings.Join(result.Changed, ","))
	for _, warning := range result.Warnings {
		slog.Warn(warning)
	}
	return result, nil
}

func (d *daemon) replacePlan() error {
	settings, err := config.Load(d.launch.value("config"))
	if err != nil {
		return err
	}
	p, err := d.launch.planFor(settings, readSecret(settings.Assistant.APIKeyEnv))
	if err != nil {
		return err
	}
	if _, err := takeSecret(settings.Assistant.APIKeyEnv); err != nil {
		return err
	}
	d.launcher.Reconfigure(hostedModes(p.agents))
	if err := d.front.Hub.Reconfigure(d.hubConfig(p)); err != nil { // a workspace has only just gone
		d.launcher.Reconfigure(hostedModes(d.plan.agents))
		return err
	}
	d.plan = p
	d.front.Terminals.SetWorkspaces(p.terminalRoots(d.dir))
	d.front.Notifier.SetWebhook(settings.Notify.Webhook)
	d.handler.SetAgents(p.publicAgents())
	if err := d.hosts.SetWait(settings.HostWait()); err != nil {
		slog.Error("cannot tell the hosts how long to wait", "err", err)
	}
	return nil
}

// describeReload says what differs between two plans of this launch, and what of it has no effect.
func (l launch) describeReload(old, p plan) api.ReloadConfigResult {
	result := api.ReloadConfigResult{File: l.value("config"), Changed: []string{}, Warnings: []string{}}
	warn := func(warning string) { result.Warnings = append(result.Warnings, warning) }
	for _, key := range config.Differences(old.settings, p.settings) {
		if flag := l.overrides(key); flag != "" {
			warn(fmt.Sprintf("%s has no effect, since the server was started with --%s", key, flag))
		} else {
			result.Changed = append(result.Changed, key)
		}
	}
	if p.keyMissing {
		warn(keyMissing + "; the server's environment is that of its start, so on its computer run `bridge stop` and start it with that variable")
	}
	if p.holdsHome() && !slices.Equal(old.workspaces, p.workspaces) {
		warn(homeExposed)
	}
	return result
}
