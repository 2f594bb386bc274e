package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/tty"
	"acpbridge/internal/text"
)

func runCommand(g *globals) *cobra.Command {
	var tags []string
	var name, dir string
	var detached bool
	cmd := &cobra.Command{
		Use:   "run [flags] [--] [COMMAND [ARGUMENT]...]",
		Short: "Run a program in a terminal that other clients can join",
		Long: `Run a program, or your shell, in one of Bridge's terminals, with this directory and
environment. It is as if you had run it here, but it can be watched and answered
from any client, and goes on if you leave. On a saved computer it gets that server's
environment and first workspace instead.

` + tty.DetachKey + ` detaches, and "bridge attach" returns. The exit status is the program's.
Its last screen is kept until "bridge close".`,
		Example: "  bridge run -- codex",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := g.workDir(dir)
			if err != nil {
				return err
			}
			spec := api.CreateTerminalParams{Command: args, Dir: dir, Tags: tags, Name: name}
			if g.savedComputer() == "" { // this computer's paths are of no use on another, and its secrets stay here
				spec.Dir, spec.Env = cmp.Or(dir, absolute(".")), os.Environ()
			}
			create := func(c *client.Client) (string, error) {
				created, err := api.CreateTerminal.Call(cmd.Context(), c, spec)
				return created.ID, err
			}
			if wantsJSON(cmd) && !detached {
				return errors.New("--json applies only with --detach")
			} else if detached {
				return runDetached(cmd, g, create)
			}
			return g.join(cmd.Context(), true, func(c *client.Client, here *tty.Session) (string, error) {
				spec.Cols, spec.Rows = here.Size()
				spec.CursorRow = here.CursorRow()
				return create(c)
			})
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringSliceVar(&tags, "tags", nil, "give the terminal `TAGS`, separated by commas")
	cmd.Flags().StringVar(&dir, "cwd", "", "run it in `DIR`, which must be in a workspace")
	cmd.Flags().StringVar(&name, "title", "", "call the terminal `TITLE`, whatever runs in it")
	cmd.Flags().BoolVarP(&detached, "detach", "d", false, "only start it, and print its id")
	return withJSON(cmd)
}

func runDetached(cmd *cobra.Command, g *globals, create func(*client.Client) (string, error)) error {
	c, err := g.connect(cmd.Context(), nil)
	if err != nil {
		return err
	}
	defer c.Close()
	id, err := create(c)
	if err != nil {
		return err
	}
	return printResult(cmd, api.TerminalRef{TerminalID: id}, id)
}

// join connects this terminal to the one that choose returns, until its program
// exits or the user detaches.
func (g *globals) join(ctx context.Context, fromStart bool, choose func(*client.Client, *tty.Session) (string, error)) error {
	here := tty.New(os.Stdin, os.Stdout, os.Stderr)
	dialer := g.dialer()
	dialer.Warn = here.Warn
	c, err := dialer.Connect(ctx, here.Handle)
	if err != nil {
		return err
	}
	defer c.Close()
	id, exit, err := here.Join(ctx, c, fromStart, func() (string, error) { return choose(c, here) })
	switch {
	case err != nil:
		return err
	case exit == nil:
		fmt.Fprintln(os.Stderr, "Detached. To return:", g.program(), "attach", id)
		return nil
	case exit.Reason != "":
		fmt.Fprintln(os.Stderr, "bridge: the terminal was ended:", text.Printable(exit.Reason))
	}
	if !fromStart && isTerminal(os.Stderr) {
		fmt.Fprintf(os.Stderr, "Exited with code %d. To dismiss it: %s close %s\n", exit.Code, g.program(), id)
	}
	return exitCode(exit.Code)
}
