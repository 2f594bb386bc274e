package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/computers"
)

// A computerValue is the flag that names a saved computer.
type computerValue string

func (v *computerValue) String() string { return string(*v) }
func (*computerValue) Type() string     { return "string" }

func (v *computerValue) Set(typed string) error {
	if strings.TrimSpace(typed) == "" { // a variable that is not set must not mean this computer
		return errors.New("it is empty")
	}
	*v = computerValue(typed)
	return nil
}

// savedComputer returns the name of the computer that the command is for, or "" if it is for no saved one.
func (g *globals) savedComputer() string {
	return strings.TrimSpace(cmp.Or(string(g.computer), os.Getenv("BRIDGE_COMPUTER")))
}

// find returns the server that the command is for.
func (g *globals) find() (client.Target, error) {
	name := g.savedComputer()
	if name == "" {
		return client.Find(g.dir())
	}
	if g.computer == "" && os.Getenv("BRIDGE_URL") != "" {
		return client.Target{}, errors.New("BRIDGE_COMPUTER and BRIDGE_URL are both set; unset one of them")
	}
	c, err := computers.Default().Get(name)
	if err != nil {
		return client.Target{}, err
	}
	return c.Target(), nil
}

// program returns how a command that is suggested to the user must begin to reach the same server.
func (g *globals) program() string {
	switch name := g.savedComputer(); {
	case name != "":
		return shellquote.Join("bridge", "--computer", name)
	case g.dataDir != "":
		return shellquote.Join("bridge", "--data-dir", string(g.dir()))
	default:
		return "bridge"
	}
}

// onlyHere makes a command that needs no server, or acts on this computer's files, refuse --computer.
func (g *globals) onlyHere(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error {
		if g.computer != "" {
			return fmt.Errorf("%s acts only on this computer, so it takes no --computer", cmd.Name())
		}
		return nil
	}
	return cmd
}

// workDir returns the directory that --cwd names, as the server takes it, or "" if it names none. On a saved
// computer this one's working and home directories mean nothing, so that server expands a "~" itself.
func (g *globals) workDir(typed string) (string, error) {
	switch {
	case typed == "":
		return "", nil
	case g.savedComputer() == "":
		return absolute(typed), nil
	case !strings.HasPrefix(typed, "/") && !strings.HasPrefix(typed, "~"):
		return "", fmt.Errorf("--cwd is a directory on %s, so it must begin with / or ~", g.savedComputer())
	default:
		return typed, nil
	}
}

// repositoryDir is [globals.workDir] for a worktree. A saved computer has no default, which could be another repository.
func (g *globals) repositoryDir(typed string) (string, error) {
	if typed == "" && g.savedComputer() != "" {
		return "", fmt.Errorf("name the repository on %s with --cwd", g.savedComputer())
	}
	return g.workDir(typed)
}
