// Package computers keeps the other computers that the command line has paired with.
//
// Each is a file that only its owner can read. A token is stored with the address and
// the key of the Bridge that issued it, and is sent only while that address has that key.
package computers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/config"
	"acpbridge/internal/storage/datadir"
)

const extension = ".json"

// validName is safe as a file's name, and needs no quotes in a shell.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

// A Computer is one that has issued a token.
type Computer struct {
	Name     string `json:"-"`
	URL      string `json:"url"` // of its page, ending in a slash
	DeviceID string `json:"deviceId"`
	Token    string `json:"token"`
	HostName string `json:"hostName"`
	// Key is the public key of its notifications, which is the same at each of its addresses.
	Key string `json:"key"`
	// KeyHidden says that it was too old, when it was paired, to show its key before it has a token.
	KeyHidden bool `json:"keyHidden,omitempty"`
}

// Target returns how to connect to it.
func (c Computer) Target() client.Target {
	server := datadir.Server{URL: "ws" + strings.TrimPrefix(c.URL, "http") + "acp"}
	return client.Target{Server: server, Token: c.Token, Remote: true, Saved: c.Name, Verify: c.verify}
}

// A Dir is the path of a directory of computers.
type Dir string

// Default returns the directory beside the config, which every server hides from
// its agents, whatever its data directory is.
func Default() Dir { return Dir(filepath.Join(config.DefaultDir(), "computers")) }

func (d Dir) file(name string) string { return filepath.Join(string(d), name+extension) }

// cleanName returns a name as it is stored.
func cleanName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !validName.MatchString(name) {
		return "", fmt.Errorf("%q cannot be a computer's name; use up to 63 letters, digits, dots, hyphens and underscores", typed)
	}
	return name, nil
}

// Get returns the computer with a name.
func (d Dir) Get(name string) (c Computer, err error) {
	if c.Name, err = cleanName(name); err != nil {
		return c, err
	}
	content, err := os.ReadFile(d.file(c.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return c, fmt.Errorf(`no computer is saved as %q; "bridge computers" lists them`, c.Name)
	} else if err != nil {
		return c, err
	}
	if err := json.Unmarshal(content, &c); err != nil {
		return c, fmt.Errorf("%s is damaged; delete it and pair again: %w", d.file(c.Name), err)
	}
	return c, nil
}

// List returns the computers in the order of their names.
func (d Dir) List() ([]Computer, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Computer
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok && validName.MatchString(name) {
			c, err := d.Get(name)
			if err != nil {
				return nil, err
			}
			all = append(all, c)
		}
	}
	return all, nil
}

// save replaces a computer's file in one step.
func (d Dir) save(c Computer) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	temp := d.file(c.Name) + ".new"
	if err := os.WriteFile(temp, content, 0o600); err != nil {
		return err
	}
	return os.Rename(temp, d.file(c.Name))
}

// freeName returns a name as it is stored, if no computer has it.
func (d Dir) freeName(typed string) (string, error) {
	name, err := cleanName(typed)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(d.file(name)); err == nil {
		return "", errNameTaken(name)
	}
	return name, nil
}

func errNameTaken(name string) error {
	return fmt.Errorf("another computer is saved as %q; choose another name, or first run: bridge computers remove %[1]s", name)
}

// Rename gives a computer a name that no other has.
func (d Dir) Rename(c Computer, name string) (_ Computer, err error) {
	old := d.file(c.Name)
	if c.Name, err = d.freeName(name); err != nil {
		return c, err
	}
	return c, os.Rename(old, d.file(c.Name))
}

// Remove forgets a computer. Its token works until [Computer.Revoke].
func (d Dir) Remove(c Computer) error { return os.Remove(d.file(c.Name)) }
