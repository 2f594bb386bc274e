// Package testenv finds the programs that `make test` installs, and makes the
// bare environment in which tests and the demo run them: no variable, login or
// setting of the machine's own reaches an agent.
package testenv

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Key is the dummy credential that every agent is given for the scripted model.
const Key = "dummy-key-for-the-scripted-model"

// Root returns the path of a file in the repository.
func Root(path ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, path...)...)
}

// Module returns the path of a file among the pinned npm packages.
func Module(path ...string) string { return Root(append([]string{"e2e", "node_modules"}, path...)...) }

// Program returns the path of a pinned npm program.
func Program(name string) string { return Module(".bin", name) }

// platform returns npm's name for this system, which ends the name of a package that holds a native
// program. npm runs no install scripts here, so nothing links such a program into .bin.
func platform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

// Home fills dir as a home directory whose agents use the scripted model at
// modelURL, and returns the whole environment to go with it. With that HOME, Bridge
// searches none of the machine's directories but those on the PATH.
func Home(dir, modelURL string) ([]string, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, fmt.Errorf("the agents need Node.js: %w", err)
	}
	env := []string{"HOME=" + dir, "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin", "LANG=C.UTF-8"}
	for _, a := range agents(modelURL) {
		env = append(env, a.env...)
		for name, content := range a.files {
			path := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return nil, err
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				return nil, err
			}
		}
	}
	return env, nil
}

// An agent says how to run one pinned agent offline, with telemetry and update checks off.
type agent struct {
	table   string // its table in Bridge's config
	command []string
	files   map[string]string // in the home directory
	env     []string
}

func agents(modelURL string) []agent {
	return []agent{codex(modelURL), claude(modelURL), gemini(modelURL), opencode(modelURL), qwen(modelURL), copilot(modelURL)}
}

// Agents returns the tables of a config.toml that name the pinned agents, so
// that no other copy on the machine can be run.
func Agents() map[string]string {
	tables := map[string]string{}
	for _, a := range agents("") {
		tables[a.table] = Command(a.command...)
	}
	return tables
}

// Command returns the line of a config.toml that names a command.
func Command(words ...string) string {
	list, _ := json.Marshal(words) // strings always encode, and TOML reads them the same way
	return fmt.Sprintf("command = %s", list)
}

// Config joins the bodies of tables into a config.toml. The top level has the name "".
func Config(tables map[string]string) string {
	var file strings.Builder
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if name != "" {
			fmt.Fprintf(&file, "[%s]\n", name)
		}
		fmt.Fprintln(&file, tables[name])
	}
	return file.String()
}

// Executable returns the path of the pinned agent that has the given table in Bridge's config.
func Executable(table string) string {
	all := agents("")
	return all[slices.IndexFunc(all, func(a agent) bool { return a.table == table })].command[0]
}
