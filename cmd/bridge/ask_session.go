package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/console"
)

// sessionFlags choose the session that a prompt goes to, and its settings.
type sessionFlags struct {
	id, dir, mode         string
	model, effort, access string
	plan, network         switchValue
	inWorktree            bool
	worktree              api.WorktreeOptions
}

func (f *sessionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.id, "session", "", "continue the session `ID` (default: a new one)")
	flags.StringVar(&f.dir, "cwd", "", "work in `DIR`, which must be in a workspace")
	flags.StringVar(&f.mode, "mode", "", "switch the session to `MODE` first")
	flags.StringVar(&f.model, "model", "", "use the agent's model `NAME`")
	flags.StringVar(&f.effort, "effort", "", "reason at this `LEVEL`, such as low or high")
	flags.StringVar(&f.access, "access", "", "run at this `LEVEL`: "+strings.Join(accessLevels, ", "))
	flags.VarPF(&f.plan, "plan", "", "plan first, and change nothing until the plan is approved").NoOptDefVal = "true"
	flags.VarPF(&f.network, "network", "", "let the agent's commands use the network").NoOptDefVal = "true"
	flags.BoolVar(&f.inWorktree, "worktree", false, "work in a new worktree and branch")
	flags.StringVar(&f.worktree.Base, "base", "", "start the worktree from `BRANCH` (default: the one that is checked out)")
	flags.StringVar(&f.worktree.Branch, "branch", "", "call its branch `NAME` (default: named after the prompt)")
	cmd.MarkFlagsMutuallyExclusive("session", "worktree")
	cmd.MarkFlagsMutuallyExclusive("session", "cwd")
}

func (f *sessionFlags) check(cmd *cobra.Command) error {
	if !f.inWorktree && f.worktree != (api.WorktreeOptions{}) {
		return errors.New("--base and --branch need --worktree")
	}
	for _, name := range []string{"cwd", "access"} { // a variable that is not set must not mean another directory, or more access
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// locate settles the directory of a new session.
func (f *sessionFlags) locate(ctx context.Context, g *globals, c api.Caller, screen *console.Console) (err error) {
	switch {
	case f.id != "":
	case f.inWorktree:
		f.dir, err = g.repositoryDir(f.dir)
	case f.dir != "" || g.savedComputer() == "":
		f.dir, err = g.workDir(f.dir)
	default:
		first, err := api.ListDirectories.Call(ctx, c, api.ListDirectoriesParams{})
		if err != nil {
			return err
		}
		f.dir = first.Path
		screen.Aside(fmt.Sprintf("Working in %s on %s. To name a directory there, use --cwd.", f.dir, g.savedComputer()))
	}
	return err
}

// open returns the id of a session that has the settings. If one is refused, a new session does not stay.
func (f *sessionFlags) open(ctx context.Context, c *client.Client, screen *console.Console, prompt string) (string, error) {
	mode, err := f.chooseMode(ctx, c, prompt)
	if err != nil {
		return "", err
	}
	id := f.id
	if id != "" {
		err = c.SetMode(ctx, id, mode)
	} else {
		id, err = f.create(ctx, c, screen, mode, prompt)
	}
	if err != nil {
		return "", err
	}
	if err = f.configure(ctx, c, id); err == nil || f.id != "" {
		return id, err
	}
	return "", errors.Join(err, f.discard(ctx, c, id))
}

// discard deletes a session that open has made, and that got no prompt.
func (f *sessionFlags) discard(ctx context.Context, c *client.Client, id string) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer stop()
	if f.inWorktree {
		return dropSession(ctx, c, id, true)
	}
	_, err := api.DeleteSession.Call(ctx, c, api.SessionRef{SessionID: id})
	return err
}

// chooseMode returns the mode to switch to, or "" for none. It refuses one in which the prompt would go unanswered.
func (f *sessionFlags) chooseMode(ctx context.Context, c api.Caller, prompt string) (string, error) {
	wanted := strings.ToLower(f.mode)
	choice := api.ModeChoice{Mode: wanted}
	isCommand := strings.HasPrefix(strings.TrimSpace(prompt), "/") // those work in every mode
	if f.id != "" && wanted == "" {
		now, err := api.ResumeSession.Call(ctx, c, api.ResumeSessionParams{
			SessionRef: api.SessionRef{SessionID: f.id}, Environment: api.Environment{MCPServers: []acp.MCPServer{}},
		})
		if err != nil {
			return "", err
		}
		choice.Mode = now.Modes.Current
	}
	choice, err := api.ChooseMode.Call(ctx, c, choice)
	if isUnknownMethod(err) || err != nil && isCommand || err == nil && f.id != "" {
		return wanted, nil
	}
	return choice.Mode, err
}

func (f *sessionFlags) create(ctx context.Context, c *client.Client, screen *console.Console, mode, prompt string) (string, error) {
	if f.worktree.Task = prompt; f.inWorktree {
		opened, err := newWorktreeSession(ctx, c, f.dir, f.worktree, mode)
		return opened.SessionID, err
	}
	id, _, err := c.NewSession(ctx, sessionDir(f.dir), mode)
	if isRefusal(err) && f.dir == "" {
		var dir string
		if id, dir, err = c.NewSession(ctx, "", mode); err == nil {
			screen.Aside("This directory is not in a workspace; working in " + dir + ". To name one, use --cwd.")
		}
	}
	return id, err
}

// sessionDir returns a directory from [globals.workDir], or else the current directory, as session/new takes it.
func sessionDir(dir string) string {
	if dir = cmp.Or(dir, absolute(".")); dir == "/" {
		return "/." // the server reads a bare "/" as the first workspace
	}
	return dir
}

// configure sets the model before the effort, whose levels depend on it.
func (f *sessionFlags) configure(ctx context.Context, c api.Caller, id string) error {
	settings := [][2]string{
		{"model", f.model}, {"effort", strings.ToLower(f.effort)}, {"access", strings.ToLower(f.access)},
		{"network", string(f.network)}, {"plan", string(f.plan)},
	}
	for _, s := range slices.DeleteFunc(settings, func(s [2]string) bool { return s[1] == "" }) {
		if _, err := api.SetOption.Call(ctx, c, api.SetOptionParams{SessionRef: api.SessionRef{SessionID: id}, ConfigID: s[0], Value: s[1]}); err != nil {
			return fmt.Errorf("--%s: %w", s[0], err)
		}
	}
	return nil
}

// isRefusal reports whether the server has refused a request as invalid, and so done nothing.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*acp.Error](err)
	return ok && failure.Code == acp.CodeInvalidParams
}

func isUnknownMethod(err error) bool {
	failure, ok := errors.AsType[*acp.Error](err)
	return ok && failure.Code == acp.CodeUnknownMethod
}
