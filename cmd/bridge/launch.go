package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/spf13/pflag"

	"acpbridge/internal/config"
	"acpbridge/internal/doctor"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// A launch is a run of serve that is being planned or examined. It has serve's
// own flags, so that a new one needs no mention here.
type launch struct {
	*pflag.FlagSet
	dir string // the working directory of that run
}

func newLaunch() launch { return launch{serveCommand(&globals{}).Flags(), absolute(".")} }

// launchOf reads the flags of a running server.
func launchOf(pid int) (launch, error) {
	server, l := &ps.Process{Pid: int32(pid)}, newLaunch()
	argv, err := server.CmdlineSlice()
	if err != nil {
		return l, err
	}
	if l.dir, err = server.Cwd(); err != nil {
		return l, err
	}
	l.ParseErrorsAllowlist.UnknownFlags = true // --data-dir, and a newer Bridge's
	return l, l.Parse(argv)
}

// values returns what a flag is set to, with a path made absolute.
func (l launch) values(name string) []string {
	flag := l.Lookup(name)
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	if kind, _ := pflag.UnquoteUsage(flag); kind == "FILE" || kind == "DIR" {
		for i, path := range values {
			if path != "" {
				values[i] = absolute(workspace.Absolute(l.dir, workspace.ExpandHome(path)))
			}
		}
	}
	return values
}

func (l launch) value(name string) string { return l.values(name)[0] }

// arguments returns the flags that were given, in a form that means the same in any directory.
func (l launch) arguments() (args []string) {
	l.VisitAll(func(flag *pflag.Flag) {
		for _, value := range l.values(flag.Name) {
			if flag.Changed {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	return args
}

func (l launch) front() doctor.Front {
	return doctor.Front{Listen: l.value("listen"), CertFile: l.value("tls-cert"), KeyFile: l.value("tls-key"), PublicURL: l.value("public-url")}
}

// A plan is what a launch would come to.
type plan struct {
	settings   config.Config
	agents     []agent
	keyMissing bool // whether api_key_env names a variable that is not set
	mode       string
	workspaces workspace.Roots
}

// plan refuses the settings that serve would. With an error, it returns as much as it has learnt.
func (l launch) plan() (p plan, err error) {
	if p.settings, err = config.Load(l.value("config")); err != nil {
		return p, err
	}
	key := p.settings.Assistant.APIKeyEnv
	p.keyMissing = key != "" && strings.TrimSpace(os.Getenv(key)) == ""
	if p.agents, err = installedAgents(p.settings); err != nil {
		return p, err
	}
	dirs := l.values("workspace")
	if len(dirs) == 0 {
		dirs = p.settings.Workspaces
	}
	if len(dirs) == 0 {
		dirs = []string{l.dir}
	}
	if p.workspaces, err = workspace.NewRoots(dirs...); err != nil {
		err = fmt.Errorf("workspace: %w", err)
	}
	modes := map[string]bool{}
	for _, a := range p.agents {
		for _, provider := range a.modes {
			modes[provider.Mode.ID] = true
		}
	}
	p.mode = cmp.Or(strings.ToLower(l.value("mode")), p.settings.Mode, p.agents[0].modes[0].Mode.ID)
	access := cmp.Or(session.Access(p.settings.Access), session.Confined)
	return p, errors.Join(err, among("mode", p.mode, slices.Sorted(maps.Keys(modes))...),
		among("access", access, session.ReadOnly, session.Confined, session.Workspace, session.Full))
}

func among[T ~string](what string, value T, known ...T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("the %s %q is none of %v", what, value, known)
}

// homeExposed is what is wrong if [plan.holdsHome].
const homeExposed = "a workspace holds your home directory, so an agent that works there can read ~/.ssh and your logins"

func (p plan) holdsHome() bool { return p.workspaces.Contain(workspace.Resolve(absolute("~"))) }

// ownPath returns this program's absolute path. If it was run by a link, that is
// the link's, which an upgrade may point elsewhere.
func ownPath() (string, error) {
	self, err := os.Executable()
	if typed, missing := exec.LookPath(os.Args[0]); err == nil && missing == nil && workspace.Resolve(absolute(typed)) == workspace.Resolve(self) {
		return absolute(typed), nil
	}
	return self, err
}
