package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"acpbridge/internal/config"
	"acpbridge/internal/server"
	"acpbridge/internal/text"
	"acpbridge/providers/assistant"
	"acpbridge/providers/claude"
	"acpbridge/providers/codex"
	"acpbridge/providers/stdio"
	"acpbridge/session"
)

// An agent is something that Bridge can run, in one mode or several.
type agent struct {
	describe func(context.Context) (string, error) // what is installed, or why nothing is
	modes    []session.Provider
}

// installedAgents is the one place that knows the providers by name.
func installedAgents(settings config.Config) ([]agent, error) {
	key, err := takeSecret(settings.Assistant.APIKeyEnv)
	if err != nil {
		return nil, err
	}
	if key == "" && settings.Assistant.APIKeyEnv != "" {
		slog.Warn("the variable that api_key_env names is not set, so the chat model gets no key")
	}
	chat := assistant.Config{
		BaseURL: settings.Assistant.BaseURL, Model: settings.Assistant.Model, APIKey: key,
		Stall: time.Duration(settings.Assistant.StallSeconds) * time.Second,
	}
	codexCLI := codex.New(settings.Codex.Command, nil)
	agents := []agent{
		single(chat),
		{codexCLI.Describe, []session.Provider{codexCLI.Exec(), codexCLI.Live()}},
		single(claude.New(settings.Claude.Command, nil)),
		single(stdio.Gemini(settings.Agents["gemini"].Command, nil)),
	}
	for _, id := range slices.Sorted(maps.Keys(settings.Agents)) {
		if id != "gemini" {
			agents = append(agents, single(stdio.New(id, settings.Agents[id].Command, nil)))
		}
	}
	taken := map[string]bool{}
	for _, a := range agents {
		for _, p := range a.modes {
			if taken[p.Mode.ID] {
				return nil, fmt.Errorf("[agents.%s] in the config has the name of one of Bridge's own modes; choose another", p.Mode.ID)
			}
			taken[p.Mode.ID] = true
		}
	}
	return agents, nil
}

// single returns an agent that has one mode.
func single(cli interface {
	Describe(context.Context) (string, error)
	Provider() session.Provider
}) agent {
	return agent{cli.Describe, []session.Provider{cli.Provider()}}
}

// public returns the agent as clients are told of it. Once it has been found it
// is not looked for again, since that may start a process.
func (a agent) public() server.Agent {
	var found atomic.Pointer[string]
	shown := server.Agent{Name: a.modes[0].Agent, Describe: func(ctx context.Context) (string, error) {
		if known := found.Load(); known != nil {
			return *known, nil
		}
		description, err := a.describe(ctx)
		if err == nil {
			found.Store(&description)
		}
		return description, err
	}}
	for _, p := range a.modes {
		shown.Modes = append(shown.Modes, p.Mode)
	}
	return shown
}

// describeAgents prints a line for each agent, asking them all at once.
func describeAgents(ctx context.Context, out io.Writer, agents []server.Agent) {
	lines := make([]chan string, len(agents))
	for i, a := range agents {
		lines[i] = make(chan string, 1)
		go func() {
			found, err := a.Describe(ctx)
			if err != nil {
				found = err.Error()
			}
			lines[i] <- fmt.Sprintf("  %-11s %s\n", a.Name, text.Line(found, 300))
		}()
	}
	for _, next := range lines {
		if line := <-next; ctx.Err() == nil {
			fmt.Fprint(out, line)
		}
	}
}
