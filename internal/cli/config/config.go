// Package config reads config.toml.
//
// Every key is optional. A key that is not known is an error, since a misspelt
// restriction would otherwise be silently dropped.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acpbridge/internal/workspace"
)

// Config is the file's content, with defaults filled in and paths made absolute.
type Config struct {
	Workspaces        []string     `toml:"workspaces"`
	TrustedWorkspaces []string     `toml:"trusted_workspaces"`
	ReadPaths         []string     `toml:"read_paths"`
	Mode              string       `toml:"mode"`
	Access            string       `toml:"access"`
	Network           bool         `toml:"network"`
	HostWaitSeconds   int          `toml:"host_wait_seconds"`
	Codex             Agent        `toml:"codex"`
	Claude            Agent        `toml:"claude"`
	Assistant         Assistant    `toml:"assistant"`
	Notify            Notify       `toml:"notify"`
	WorktreeDir       string       `toml:"worktree_dir"`
	Repositories      []Repository `toml:"repositories"`
	// Agents holds the other ACP agents, by the ids of their modes.
	Agents map[string]Agent `toml:"agents"`
}

// The seconds for which agents and terminals go on without a server: by default, and at most (30 days).
const defaultHostWait, maxHostWait = 600, 30 * 24 * 3600

// HostWait returns how long agents and terminals go on without a server.
func (c Config) HostWait() time.Duration { return time.Duration(c.HostWaitSeconds) * time.Second }

// Agent says how to run an agent.
type Agent struct {
	Command []string `toml:"command"`
}

// DefaultPath returns the usual place of the file for this user and system.
func DefaultPath() string { return filepath.Join(DefaultDir(), "config.toml") }

// DefaultDir returns the directory of [DefaultPath]. Every server hides it from its agents, so it may hold secrets.
func DefaultDir() string { return filepath.Join(xdg.ConfigHome, "bridge") }

// Load reads the file at an absolute path. The one at [DefaultPath] need not exist.
func Load(path string) (Config, error) {
	c := Config{HostWaitSeconds: defaultHostWait, Codex: Agent{Command: []string{"codex"}}, Claude: Agent{Command: []string{"claude"}}}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && path == DefaultPath() {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("read the config: %w", err)
	}
	if err = c.decode(content); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, Locate(path, c.normalize(filepath.Dir(path)))
}

func asUTF8(content []byte) ([]byte, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content, err
}

func (c *Config) decode(content []byte) error {
	content, err := asUTF8(content)
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(c)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var keys []string
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			keys = append(keys, fmt.Sprintf("line %d: unknown key %q", line, strings.Join(e.Key(), ".")))
		}
		return errors.New(strings.Join(keys, "; "))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		return syntaxError(content, bad)
	}
	return err
}

// normalize ignores letter case and stray spaces in names, and resolves paths
// from the file's directory.
func (c *Config) normalize(dir string) error {
	c.Mode, c.Access = name(c.Mode), name(c.Access)
	if c.HostWaitSeconds < 0 || c.HostWaitSeconds > maxHostWait {
		return In("host_wait_seconds", fmt.Errorf("host_wait_seconds is %d, but must be from 0 to %d", c.HostWaitSeconds, maxHostWait))
	}
	for key, paths := range map[string][]string{"workspaces": c.Workspaces, "trusted_workspaces": c.TrustedWorkspaces, "read_paths": c.ReadPaths} {
		for i, path := range paths {
			if strings.TrimSpace(path) == "" {
				return In(key, fmt.Errorf("%s has an empty path", key))
			}
			paths[i] = absolute(dir, path)
		}
	}
	if c.WorktreeDir = strings.TrimSpace(c.WorktreeDir); c.WorktreeDir != "" {
		c.WorktreeDir = absolute(dir, c.WorktreeDir)
	}
	errs := []error{
		In("repositories", normalizeRepositories(c.Repositories, dir)),
		In("codex", c.Codex.normalize("codex", dir)), In("claude", c.Claude.normalize("claude", dir)),
		In("assistant", c.Assistant.normalize()), In("notify.webhook", c.Notify.normalize()),
	}
	written := c.Agents
	c.Agents = map[string]Agent{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		id := name(key)
		if _, twice := c.Agents[id]; twice {
			return In("agents."+id, fmt.Errorf("two tables under [agents] are named %q, apart from letter case", id))
		}
		if !modeID.MatchString(id) {
			return In("agents."+id, fmt.Errorf("the name in [agents.%q] may have only letters, digits, '-', '_' and '.'", key))
		}
		c.Agents[id] = written[key]
		errs = append(errs, In("agents."+id, written[key].normalize("agents."+key, dir)))
	}
	return errors.Join(errs...)
}

// modeID is what can be typed after /mode.
var modeID = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func (a Agent) normalize(table, dir string) error {
	if len(a.Command) == 0 || strings.TrimSpace(a.Command[0]) == "" {
		return fmt.Errorf(`[%s] needs a command, such as command = ["program", "--flag"]`, table)
	}
	for i, word := range a.Command {
		a.Command[i] = workspace.ExpandHome(word)
	}
	if strings.Contains(a.Command[0], "/") {
		a.Command[0] = absolute(dir, a.Command[0])
	}
	return nil
}

func name(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func absolute(dir, path string) string {
	return filepath.Clean(workspace.Absolute(dir, workspace.ExpandHome(strings.TrimSpace(path))))
}
