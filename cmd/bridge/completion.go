package main

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acpbridge/internal/api"
	"acpbridge/internal/cli/config"
)

// addCompletions tells the shells what cmd and its subcommands take, as arguments and
// for their flags. Left alone, they offer files for each.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && !strings.Contains(cmd.Use, "FILE") && !strings.Contains(cmd.Use, "COMMAND") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	register := func(flag *pflag.Flag) {
		complete := cobra.NoFileCompletions
		switch kind, _ := pflag.UnquoteUsage(flag); {
		case kind == "" || kind == "FILE" || kind == "ID":
			return
		case kind == "DIR":
			complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		case flag.Name == "computer":
			complete = completeComputer
		case flag.Name == "mode":
			complete = completeMode
		case flag.Name == "access":
			complete = cobra.FixedCompletions(accessLevels, cobra.ShellCompDirectiveNoFileComp)
		case flag.Name == "format":
			complete = cobra.FixedCompletions([]string{string(api.ExportMarkdown), string(api.ExportJSON)}, cobra.ShellCompDirectiveNoFileComp)
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and is met once
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

// completeMode needs no server, and runs no agent. With a faulty config it offers what it can.
func completeMode(*cobra.Command, []string, string) (modes []cobra.Completion, _ cobra.ShellCompDirective) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	settings, _ := config.Load(config.DefaultPath())
	agents, _ := installedAgents(settings, "")
	for _, a := range agents {
		for _, p := range a.modes {
			modes = append(modes, cobra.CompletionWithDesc(p.Mode.ID, p.Mode.Description))
		}
	}
	return modes, cobra.ShellCompDirectiveNoFileComp
}
