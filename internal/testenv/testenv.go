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
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, path...)...)
}

// Module returns the path of a file among the pinned npm packages.
func Module(path ...string) string { return Root(append([]string{"e2e", "node_modules"}, path...)...) }

// Program returns the path of a pinned npm program.
func Program(name string) string { return Module(".bin", name) }

// Home fills dir as a home directory whose agents use the scripted model at
// modelURL, and returns the whole environment to go with it.
func Home(dir, modelURL string) ([]string, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, fmt.Errorf("the agents need Node.js: %w", err)
	}
	for name, content := range map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, modelURL)} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return []string{
		"HOME=" + dir, "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin", "LANG=C.UTF-8",
		"SCRIPTED_API_KEY=" + Key,
	}, nil
}

const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
request_max_retries = 0
stream_max_retries = 1
env_key = "SCRIPTED_API_KEY"
`

// Agents returns the tables of a config.toml that name the pinned agents, by
// which no other copy on the machine can be run.
func Agents() map[string]string {
	return map[string]string{"codex": Command(Program("codex"))}
}

// Command returns the line of a config.toml that names a command.
func Command(words ...string) string {
	list, _ := json.Marshal(words) // strings always encode, and TOML reads them alike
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
