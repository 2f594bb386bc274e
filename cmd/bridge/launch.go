package main

import (
	"os"
	"os/exec"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acpbridge/internal/cli/config"
	"acpbridge/internal/cli/doctor"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/workspace"
)

// A launch is a run of serve, as its flags describe it. Serve carries one out,
// doctor examines one, and a service repeats one.
type launch struct {
	*pflag.FlagSet
	dir string // the working directory of that run
}

// newLaunch declares the flags. One that takes a `FILE` or a `DIR` is read as a path.
func newLaunch() launch {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.String("listen", "127.0.0.1:9099", "listen on `ADDRESS`")
	flags.StringArray("workspace", nil, "let sessions work under `DIR`; may be repeated (default: the config's, or the current directory)")
	flags.String("config", config.DefaultPath(), "read settings from `FILE`")
	flags.String("mode", "", "start new sessions in `MODE` (default: the config's, or \"default\")")
	flags.String("tls-cert", "", "serve TLS with the PEM certificate in `FILE`")
	flags.String("tls-key", "", "serve TLS with the PEM private key in `FILE`")
	flags.String("public-url", "", "put `URL` in pairing links: the address of a proxy or tunnel to this server")
	flags.Bool("allow-control", false, "give the main token the MCP tools that act, at /mcp")
	flags.BoolP("verbose", "v", false, "log connections too")
	return launch{flags, absolute(".")}
}

func (l launch) addTo(cmd *cobra.Command) {
	cmd.Flags().AddFlagSet(l.FlagSet)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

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

func (l launch) on(name string) bool { return l.value(name) == "true" }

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

// command returns the run of serve that repeats this launch.
func (l launch) command(program string, dir datadir.Dir) []string {
	return append([]string{program, "serve", dataDirFlag(dir)}, l.arguments()...)
}

func dataDirFlag(dir datadir.Dir) string { return "--data-dir=" + string(dir) }

// overrides returns the flag that was given in place of a key of the config, or "".
func (l launch) overrides(key string) string {
	if flag := map[string]string{"workspaces": "workspace", "mode": "mode"}[key]; l.Changed(flag) {
		return flag
	}
	return ""
}

func (l launch) front() doctor.Front {
	return doctor.Front{Listen: l.value("listen"), CertFile: l.value("tls-cert"), KeyFile: l.value("tls-key"), PublicURL: l.value("public-url")}
}

// ownPath returns this program's absolute path. If it was run by a link, that is
// the link's, which an upgrade may point elsewhere.
func ownPath() (string, error) {
	self, err := os.Executable()
	if typed, missing := exec.LookPath(os.Args[0]); err == nil && missing == nil && workspace.Resolve(absolute(typed)) == workspace.Resolve(self) {
		return absolute(typed), nil
	}
	return self, err
}
