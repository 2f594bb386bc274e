// Package testenv finds the programs that `make test` installs, and makes the
// bare environment in which tests and the demo run them: no variable, login or
// setting of the machine's own reaches an agent.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
