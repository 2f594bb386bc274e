// Bridge lets phones, browsers and other ACP clients drive the coding agents on
// this computer. Run "bridge help" for its commands.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api/client"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
)

func main() { os.Exit(int(reportError(os.Stderr, run()))) }

func run() error {
	if role := hostproc.Role(); role != "" {
		return runHost(role)
	}
	return newRoot().ExecuteContext(context.Background())
}

func newRoot() *cobra.Command {
	var g globals
	root := &cobra.Command{
		Use:   "bridge",
		Short: "Drive this computer's coding agents from any ACP client",
		Long: `Bridge runs coding agents on this computer and serves them to ACP clients over
WebSocket. It keeps every session, so a client can leave and return at any time.

Start with "bridge serve". The other commands find that server through its data
directory, or another by --computer, or by BRIDGE_URL and BRIDGE_TOKEN. They carry
on through a restart: if the server goes away, they wait a minute for the next one,
or as long as BRIDGE_RECONNECT says. An ID may be any unique prefix.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&g.dataDir, "data-dir", "",
		"keep history and the token in `DIR` (default: $BRIDGE_DATA_DIR, or "+string(datadir.Default())+")")
	root.PersistentFlags().Var(&g.computer, "computer", "act on the saved computer `NAME` (default: $BRIDGE_COMPUTER, or this one)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("The server", g.onlyHere(serveCommand(&g)), restartCommand(&g), reloadCommand(&g), g.onlyHere(stopCommand(&g)),
		g.onlyHere(serviceCommand(&g)), g.onlyHere(doctorCommand(&g)), g.onlyHere(backupCommand(&g)))
	group("Clients", pairCommand(&g), devicesCommand(&g), g.onlyHere(computersCommand()), acpCommand(&g), mcpCommand(&g))
	group("Turns", askCommand(&g), tailCommand(&g), waitCommand(&g), approveCommand(&g), rejectCommand(&g), answerCommand(&g),
		steerCommand(&g), cancelCommand(&g))
	group("Sessions", sessionsCommand(&g), searchCommand(&g), exportCommand(&g), importCommand(&g), labelCommand(&g),
		archiveCommand(&g), deleteCommand(&g), turnsCommand(&g), rewindCommand(&g), forkCommand(&g), usageCommand(&g))
	group("Git", gitCommand(&g), filesCommand(&g), worktreeCommand(&g), compareCommand(&g))
	group("Terminals", runCommand(&g), attachCommand(&g), closeCommand(&g), statusCommand(&g), castCommand(&g), g.onlyHere(detectCommand()))
	root.AddCommand(g.onlyHere(versionCommand()))
	acceptIDs(root, &g)
	addCompletions(root)
	return root
}

// globals holds the flags that every command takes.
type globals struct {
	dataDir  string
	computer computerValue
}

func (g *globals) dir() datadir.Dir {
	return datadir.Dir(absolute(cmp.Or(g.dataDir, os.Getenv("BRIDGE_DATA_DIR"), string(datadir.Default()))))
}

// dialer reaches the running server, and the next one after a restart.
func (g *globals) dialer() client.Dialer {
	return client.Dialer{Find: g.find, Warn: func(warning string) { fmt.Fprintln(os.Stderr, "bridge:", text.Printable(warning)) }}
}

func (g *globals) connect(ctx context.Context, handle func(*acp.Request)) (*client.Client, error) {
	return g.dialer().Connect(ctx, handle)
}

// Call makes one request of the running server, so that g is an [api.Caller].
func (g *globals) Call(ctx context.Context, method string, params, result any) error {
	c, err := g.connect(ctx, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Call(ctx, method, params, result)
}

// absolute resolves a path from the command line, where the shell leaves the
// "~" of --flag=~/x as it is.
func absolute(path string) string {
	if abs, err := filepath.Abs(workspace.ExpandHome(path)); err == nil {
		return abs
	}
	return path // with no working directory, using it will fail and say so
}
