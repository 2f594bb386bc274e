package process

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	const nvm = "home/.nvm/versions/node/"
	for name, c := range map[string]struct {
		files         []string // below a root that has the PATH "/usr", a home, and the shared directory "/brew"
		command       string
		program, path string
	}{
		"the PATH comes first": {[]string{"usr/agent", "usr/node", "home/.local/bin/agent"}, "agent", "/usr/agent", "/usr"},
		"its own node wins":    {[]string{"usr/node", nvm + "v22.1.0/bin/agent", nvm + "v22.1.0/bin/node"}, "agent", "/" + nvm + "v22.1.0/bin/agent", "/" + nvm + "v22.1.0/bin:/usr"},
		"the newest that has it": {
			[]string{nvm + "v9.0.0/bin/agent", nvm + "v20.10.0/bin/agent", nvm + "v20.9.0/bin/agent", nvm + "v24.0.0/bin/other"},
			"agent", "/" + nvm + "v20.10.0/bin/agent", "/" + nvm + "v20.10.0/bin:/usr",
		},
		"node from elsewhere": {[]string{"home/.bun/bin/agent", "brew/node"}, "agent", "/home/.bun/bin/agent", "/home/.bun/bin:/usr:/brew"},
		"volta":               {[]string{"home/.volta/bin/agent", "home/.volta/bin/node"}, "agent", "/home/.volta/bin/agent", "/home/.volta/bin:/usr"},
		"homebrew":            {[]string{"brew/agent", "brew/node"}, "agent", "/brew/agent", "/brew:/usr"},
		"a path, with node":   {[]string{"opt/agent", "opt/node", "usr/node"}, "/opt/agent", "/opt/agent", "/opt:/usr"},
		"a path, alone":       {[]string{"opt/agent", "usr/node"}, "/opt/agent", "/opt/agent", "/usr"},
		"not a directory":     {[]string{"home/.local/bin/agent/file", "home/bin/agent"}, "agent", "/home/bin/agent", "/home/bin:/usr"},
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "odd [*] name")
			for _, file := range c.files {
				file = filepath.Join(root, file)
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700)); err != nil {
					t.Fatal(err)
				}
			}
			if filepath.IsAbs(c.command) {
				c.command = root + c.command
			}
			spec := Spec{Command: []string{c.command, "--flag"}, Env: []string{"PATH=" + root + "/usr"}}
			found, err := spec.locate(places{root + "/home", []string{root + "/brew"}})
			if path := strings.ReplaceAll(found.Getenv("PATH"), root, ""); err != nil || path != c.path || !slices.Equal(found.Command, []string{root + c.program, "--flag"}) {
				t.Errorf("got %q on the PATH %s: %v", found.Command, path, err)
			}
			if spec.Command[0] != c.command {
				t.Error("the caller's command was changed")
			}
		})
	}
}

func TestAFailedSearchListsEachPlaceOnce(t *testing.T) {
	root := t.TempDir()
	spec := Spec{Command: []string{"agent"}, Env: []string{"PATH=.:" + root + "/bin:" + root + "/bin/"}}
	_, err := spec.locate(places{root, []string{root + "/brew"}})
	if !errors.Is(err, ErrMissing) {
		t.Fatalf("got %v", err)
	}
	if l := Looked(err); l[0] != root+"/bin" || l[1] != "~/.local/bin" || l[len(l)-1] != root+"/brew" ||
		!slices.Contains(l, "~/.nvm/versions/node/*/bin") || slices.Contains(l, "~/bin") {
		t.Errorf("looked in %q", l)
	}
}

// This is what keeps every test from the agents that are installed on its machine.
func TestOnlyTheAccountsOwnHomeOpensTheSharedPlaces(t *testing.T) {
	for _, home := range []string{t.TempDir(), "", "."} {
		if dirs := placesOf(home).dirs(); len(dirs) > 0 {
			t.Errorf("with the HOME %q, it would search %q", home, dirs)
		}
	}
	if account, err := user.Current(); err == nil && sameDir(account.HomeDir, account.HomeDir) {
		if own := placesOf(account.HomeDir); !slices.Contains(own.shared, "/usr/local/bin") {
			t.Errorf("the shared places are %q", own.shared)
		}
	}
}
