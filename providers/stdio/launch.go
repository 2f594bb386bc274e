package stdio

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpbridge/internal/driver/project"
	"acpbridge/internal/process"
	"acpbridge/internal/scratch"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

const (
	// maxInstructions is the most of a project's instructions that Bridge passes on, in bytes. They may become an argument.
	maxInstructions = 32 << 10
	// maxSettings is the largest settings file that is searched for a key, in bytes.
	maxSettings = 1 << 20
)

// A launch is what one process of an agent is started with. The agent's quirks adapt it.
type launch struct {
	name    string // of the agent
	program process.Spec
	spec    session.Spec

	restricted bool         // whether the agent was told not to trust the project
	notices    []string     // for the user, once the agent is to be used
	found      []string     // all that the quirks have learned from the project's files
	files      *scratch.Dir // nil until one is written
}

// newLaunch returns a launch that the agent's quirks have adapted. It must be closed.
func (c *CLI) newLaunch(program process.Spec, spec session.Spec) (*launch, error) {
	l := &launch{name: c.mode.Name, program: program, spec: spec}
	if c.quirks.prepare != nil {
		if err := c.quirks.prepare(l); err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

// isCurrent reports whether a new launch would find the project as l did.
func (c *CLI) isCurrent(l *launch, program process.Spec, spec session.Spec) bool {
	now, err := c.newLaunch(program, spec)
	if err != nil {
		return false
	}
	defer now.close()
	return slices.Equal(now.found, l.found)
}

func (l *launch) notify(format string, args ...any) {
	l.notices = append(l.notices, fmt.Sprintf(format, args...))
}

// writeJSON returns the path of a new file, which lasts until [launch.close].
func (l *launch) writeJSON(name string, value any) (string, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return l.write(name, content)
}

func (l *launch) write(name string, content []byte) (path string, err error) {
	if l.files == nil {
		if l.files, err = scratch.New(os.TempDir()); err != nil {
			return "", err
		}
	}
	path = filepath.Join(l.files.Path, name)
	return path, os.WriteFile(path, content, 0o600)
}

func (l *launch) close() {
	if l.files != nil {
		l.files.Remove()
	}
}

// untrusted returns a file of one of these names that the agent must not obey, or "".
// With keys, only a directory or a JSON file that may have one of them counts.
func (l *launch) untrusted(names []string, keys ...string) string {
	if l.spec.Trusted {
		return ""
	}
	return l.find(l.program.Getenv("HOME"), names, keys...)
}

// find is [findSettings] for the session's directory, and records the result.
func (l *launch) find(home string, names []string, keys ...string) string {
	path := findSettings(l.spec.Dir, home, names, keys...)
	l.found = append(l.found, path)
	return path
}

// findSettings searches dir and the directories above it, except home, whose files are the user's.
func findSettings(dir, home string, names []string, keys ...string) string {
	home, _ = filepath.EvalSymlinks(home) // without one, every directory counts
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, err := os.Lstat(path); dir != home && !errors.Is(err, fs.ErrNotExist) && mayHaveKey(path, keys) {
				return path
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// mayHaveKey searches the text, since agents accept more than JSON. In doubt it reports true.
func mayHaveKey(path string, keys []string) bool {
	if info, err := os.Stat(path); len(keys) == 0 || err != nil || !info.Mode().IsRegular() || info.Size() > maxSettings {
		return true
	}
	content, err := os.ReadFile(path)
	found := err != nil || strings.Contains(string(content), `\u`) // which can spell any key
	for _, key := range keys {
		found = found || strings.Contains(string(content), `"`+key+`"`)
	}
	return found
}

// refuse returns the error for an agent that cannot be kept from running what an untrusted file names.
func (l *launch) refuse(path string) error {
	return fmt.Errorf("%s would run the programs in %s unasked, and this project is not trusted; "+
		"add %q to trusted_workspaces in Bridge's config.toml, or choose another mode", l.name, path, l.spec.Dir)
}

// restrict records that the agent will ignore the project because of an untrusted file, and
// tells the user what it goes without. It returns the project's instructions, from files of the given names.
func (l *launch) restrict(path, without string, names ...string) string {
	l.restricted = true
	var files *project.Project
	files = project.New(l.spec, func(resolved string) bool { return workspace.Within(files.Dirs[0], resolved) })
	files.NeedsTrust(path, "")
	var all strings.Builder
	for _, dir := range files.Dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			body, room := text.Printable(files.Read(path)), max(maxInstructions-all.Len(), 0)
			if len(body) > room {
				files.Skip(path, fmt.Sprintf("all past %d KiB of instructions", maxInstructions>>10))
			}
			if body = text.Head(body, room); body != "" {
				fmt.Fprintf(&all, "The project's instructions, from %s:\n\n%s\n\n", files.Name(path), body)
			}
		}
	}
	l.notify("%s Until then it works without %s.", files.Notice(l.name), without)
	l.found = append(l.found, all.String())
	return all.String()
}
