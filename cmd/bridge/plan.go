package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acpbridge/internal/cli/config"
	"acpbridge/internal/git/worktree"
	"acpbridge/internal/server"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// A plan is what a launch comes to, with its config and the defaults.
type plan struct {
	settings   config.Config
	agents     []agent
	keyMissing bool // whether api_key_env names a variable that is not set
	mode       string
	workspaces workspace.Roots
}

// plan refuses settings that cannot be served. With an error, it returns as much as it has found.
func (l launch) plan() (plan, error) {
	settings, err := config.Load(l.value("config"))
	if err != nil {
		return plan{settings: settings}, err
	}
	key, err := takeSecret(settings.Assistant.APIKeyEnv)
	if err != nil {
		return plan{settings: settings}, err
	}
	return l.planFor(settings, key)
}

// planFor is [launch.plan] for a config that has been read, and the chat model's key. It changes nothing.
func (l launch) planFor(settings config.Config, key string) (p plan, err error) {
	p.settings = settings
	p.keyMissing = key == "" && p.settings.Assistant.APIKeyEnv != ""
	if p.agents, err = installedAgents(p.settings, key); err != nil {
		return p, config.Locate(l.value("config"), err)
	}
	dirs := l.values("workspace")
	if len(dirs) == 0 {
		dirs = p.settings.Workspaces
	}
	if len(dirs) == 0 {
		dirs = []string{l.dir}
	}
	if p.workspaces, err = workspace.NewRoots(dirs...); err != nil {
		err = l.blame("workspaces", fmt.Errorf("workspace: %w", err))
	}
	modes := map[string]bool{}
	for _, a := range p.agents {
		for _, provider := range a.modes {
			modes[provider.Mode.ID] = true
		}
	}
	p.mode = cmp.Or(strings.ToLower(l.value("mode")), p.settings.Mode, p.agents[0].modes[0].Mode.ID)
	access := cmp.Or(p.settings.Access, string(session.Confined))
	return p, errors.Join(err, l.blame("mode", among("mode", p.mode, slices.Sorted(maps.Keys(modes)))),
		l.blame("access", among("access", access, accessLevels)))
}

// blame adds to an error in a setting the line that it is from, unless it is from a flag.
func (l launch) blame(key string, err error) error {
	if l.overrides(key) != "" {
		return err
	}
	return config.Locate(l.value("config"), config.In(key, err))
}

func among(what, value string, known []string) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q; choose one of %q", what, value, known)
}

// What may be wrong with a plan that can still be served.
const (
	homeExposed = "a workspace holds your home directory, so an agent that works there can read ~/.ssh and your logins"
	keyMissing  = "the variable that api_key_env names is not set, so the chat model gets no key"
)

func (p plan) publicAgents() (agents []server.Agent) {
	for _, a := range p.agents {
		agents = append(agents, a.public())
	}
	return agents
}

func (p plan) holdsHome() bool { return p.workspaces.Contain(workspace.Resolve(absolute("~"))) }

// worktrees returns how worktrees are made: by default beside the data directory, which agents cannot reach.
func (p plan) worktrees(data datadir.Dir) worktree.Maker {
	m := worktree.Maker{Dir: workspace.Resolve(cmp.Or(p.settings.WorktreeDir, string(data)+"-worktrees")), Recipes: map[string]worktree.Recipe{}}
	for _, r := range p.settings.Repositories {
		m.Recipes[r.Path] = worktree.Recipe{Copy: r.Copy, Setup: r.Setup}
	}
	return m
}

// terminalRoots returns the directories in which a terminal may start.
func (p plan) terminalRoots(data datadir.Dir) workspace.Roots {
	return append(slices.Clip(p.workspaces), p.worktrees(data).Dir)
}

// hubConfig returns the hub's part of the plan. Secrets are the paths, if not
// empty, that a confined agent must not read even inside a workspace.
func (p plan) hubConfig(secrets ...string) session.Config {
	c := session.Config{
		Workspaces: p.workspaces, Trusted: p.settings.TrustedWorkspaces, Readable: p.settings.ReadPaths,
		Hidden: append(slices.DeleteFunc(secrets, func(path string) bool { return path == "" }), config.DefaultDir()),
		Mode:   p.mode, Access: session.Access(p.settings.Access), Network: p.settings.Network,
	}
	for _, a := range p.agents {
		c.Providers = append(c.Providers, a.modes...)
	}
	return c
}
