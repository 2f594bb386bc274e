package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acpbridge/internal/agenthost"
	"acpbridge/internal/cli/config"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/process"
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
	installation
	modes  []session.Provider // the preferred one last
	config agentConfig
}

// An agentConfig is the part of the config that one agent depends on, and all that its hosts get.
type agentConfig struct {
	Settings config.Config
	ChatKey  string
}

// An installation is what an agent needs of this computer.
type installation interface {
	// Describe says what is installed, or why nothing is.
	Describe(context.Context) (string, error)
	// Examine tries it out. There is at least one finding.
	Examine(context.Context) []checkup.Finding
}

// name returns what people call the agent. A known ACP agent's stored name is that of its table.
func (a agent) name() string {
	first := a.modes[0]
	if knownACPAgents[first.Mode.ID] != nil {
		return first.Mode.Name
	}
	return first.Agent
}

func (a agent) serves(mode string) bool {
	return slices.ContainsFunc(a.modes, func(p session.Provider) bool { return p.Mode.ID == mode })
}

// knownACPAgents need no table in the config. One of the same name replaces the command.
var knownACPAgents = map[string]func(command, env []string) *stdio.CLI{
	"gemini":   stdio.Gemini,
	"opencode": stdio.OpenCode,
	"qwen":     stdio.Qwen,
	"copilot":  stdio.Copilot,
}

// acpModes lists the ACP agents in the order in which one is picked for a person who names none.
func acpModes(settings config.Config) (ids []string) {
	for _, id := range slices.Concat([]string{"gemini"}, slices.Sorted(maps.Keys(settings.Agents)), slices.Sorted(maps.Keys(knownACPAgents))) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// installedAgents returns every agent that the config allows for. This file alone knows the providers by name.
func installedAgents(settings config.Config, chatKey string) ([]agent, error) {
	chat := assistant.Config{
		BaseURL: settings.Assistant.BaseURL, Model: settings.Assistant.Model, APIKey: chatKey,
		Stall: time.Duration(settings.Assistant.StallSeconds) * time.Second,
	}
	codexCLI := codex.New(settings.Codex.Command, nil)
	table := func(id string) agentConfig {
		return agentConfig{Settings: config.Config{Agents: map[string]config.Agent{id: settings.Agents[id]}}}
	}
	agents := []agent{
		single(chat, agentConfig{config.Config{Assistant: settings.Assistant}, chatKey}),
		{codexCLI, []session.Provider{codexCLI.Exec(), codexCLI.Live()}, agentConfig{Settings: config.Config{Codex: settings.Codex}}},
		single(claude.New(settings.Claude.Command, nil), agentConfig{Settings: config.Config{Claude: settings.Claude}}),
	}
	for _, id := range acpModes(settings) {
		cli := stdio.New(id, settings.Agents[id].Command, nil)
		if known := knownACPAgents[id]; known != nil {
			cli = known(settings.Agents[id].Command, nil)
		}
		agents = append(agents, single(cli, table(id)))
	}
	taken := map[string]bool{}
	for _, a := range agents {
		for _, p := range a.modes {
			if taken[p.Mode.ID] {
				return nil, config.In("agents."+p.Mode.ID, fmt.Errorf("[agents.%s] in the config has the name of one of Bridge's own modes; choose another", p.Mode.ID))
			}
			taken[p.Mode.ID] = true
		}
	}
	return agents, nil
}

// single returns an agent that has one mode.
func single(cli interface {
	installation
	Provider() session.Provider
}, c agentConfig) agent {
	return agent{cli, []session.Provider{cli.Provider()}, c}
}

// hostedModes returns the agents' modes as hosts are told of them.
func hostedModes(agents []agent) (modes []agenthost.Mode) {
	for _, a := range agents {
		encoded, _ := json.Marshal(a.config) // it holds only text and numbers
		for _, p := range a.modes {
			modes = append(modes, agenthost.Mode{Provider: p, Config: encoded})
		}
	}
	return modes
}

// hostedProvider makes a host's own copy of one of the [hostedModes].
func hostedProvider(mode string, encoded json.RawMessage) (session.Provider, error) {
	var c agentConfig
	if err := json.Unmarshal(encoded, &c); err != nil {
		return session.Provider{}, fmt.Errorf("read the agent's config: %w", err)
	}
	agents, err := installedAgents(c.Settings, c.ChatKey)
	for _, m := range hostedModes(agents) {
		if m.Mode.ID == mode {
			return m.Provider, nil
		}
	}
	return session.Provider{}, cmp.Or(err, fmt.Errorf("this build of Bridge has no mode %q", mode))
}

// public returns the agent as clients are told of it. Once it has been found it
// is not looked for again, since that may start a process.
func (a agent) public() server.Agent {
	var found atomic.Pointer[string]
	shown := server.Agent{Name: a.name(), Describe: func(ctx context.Context) (string, error) {
		if known := found.Load(); known != nil {
			return *known, nil
		}
		description, err := a.Describe(ctx)
		if err == nil {
			found.Store(&description)
		}
		return description, driver.Brief(err)
	}}
	for _, p := range a.modes {
		shown.Modes, shown.Preferred = append(shown.Modes, p.Mode), p.Mode.ID
	}
	_, shown.Optional = a.installation.(assistant.Config)
	return shown
}

// describeAgents prints a line for each agent, asking them all at once, and then
// where it looked for those that are missing.
func describeAgents(ctx context.Context, out io.Writer, agents []server.Agent) {
	lines, looked := make([]string, len(agents)), make([]string, len(agents))
	var asking sync.WaitGroup
	for i, a := range agents {
		asking.Go(func() {
			found, err := a.Describe(ctx)
			if err != nil {
				found, looked[i] = err.Error(), strings.Join(process.Looked(err), ", ")
			}
			lines[i] = fmt.Sprintf("  %-11s %s\n", a.Name, text.Line(found, 300))
		})
	}
	if asking.Wait(); ctx.Err() != nil {
		return
	}
	if places := cmp.Or(looked...); places != "" {
		lines = append(lines, fmt.Sprintf("  %-11s %s\n", "Looked in", places))
	}
	fmt.Fprint(out, strings.Join(lines, ""))
}
