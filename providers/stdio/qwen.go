package stdio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/process"
)

// Qwen returns Qwen Code as the mode "qwen". A nil command means the usual one.
// It asks before a command or an edit, unless the user's Qwen settings decide otherwise.
func Qwen(command, env []string) *CLI {
	c := newProduct(driver.Product{Name: "Qwen Code", Program: "qwen", Package: "@qwen-code/qwen-code"}, command, env, "--acp")
	c.login = "run `qwen` and choose a provider"
	c.quirks = quirks{prepare: prepareQwen, isolate: isolateQwen, labelAlways: labelQwenAlways}
	return c
}

func isolateQwen(program process.Spec) (process.Spec, error) {
	return program.WithEnv("QWEN_RUNTIME_DIR=" + program.Dir), nil
}

func prepareQwen(l *launch) error {
	// Left alone, Qwen has a model judge what may run. Its questions come as
	// approvals, which cannot carry an answer, so it is to ask them in text.
	defaults := object{"tools": object{"approvalMode": "default"}, "permissions": object{"deny": []any{"ask_user_question"}}}
	err := addQwenSettings(l, "QWEN_CODE_SYSTEM_DEFAULTS_PATH", "system-defaults.json", defaults, nil)
	path := l.untrusted([]string{".qwen", ".mcp.json", ".lsp.json", ".env"})
	if err != nil || path == "" {
		return err
	}
	if instructions := l.restrict(path, "the project's settings, and without any MCP server", "QWEN.md", "AGENTS.md"); instructions != "" {
		l.program = l.program.With("--append-system-prompt", instructions)
	}
	folders, err := l.writeJSON("trustedFolders.json", object{l.spec.Dir: "DO_NOT_TRUST"})
	if err != nil {
		return err
	}
	l.program = l.program.WithEnv("QWEN_CODE_TRUSTED_FOLDERS_PATH=" + folders)
	checkTrust := object{"security": object{"folderTrust": object{"enabled": true}}}
	return addQwenSettings(l, "QWEN_CODE_SYSTEM_SETTINGS_PATH", "settings.json", nil, checkTrust)
}

// addQwenSettings points a variable to a copy of one of Qwen's system-wide files, with more
// settings: fallbacks, which yield to the file's own, and overrides, which replace them.
// Qwen's system defaults lie below the user's settings, and its system settings above them.
func addQwenSettings(l *launch, variable, name string, fallbacks, overrides object) error {
	dir := "/etc/qwen-code"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/QwenCode"
	}
	original, settings := cmp.Or(l.program.Getenv(variable), filepath.Join(dir, name)), object{}
	content, err := os.ReadFile(original)
	if err == nil {
		err = json.Unmarshal(content, &settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s did not start: Bridge must add to the settings in %s, and cannot read them as plain JSON: %w", l.name, original, err)
	}
	path, err := l.writeJSON(name, merge(overrides, merge(settings, fallbacks)))
	l.program = l.program.WithEnv(variable + "=" + path)
	return err
}

// merge joins two JSON values. Objects and lists are combined; otherwise the first wins, unless it is null.
func merge(first, second any) any {
	switch first := first.(type) {
	case nil:
		return second
	case object:
		if first == nil {
			return second
		}
		added, _ := second.(object)
		for key, value := range added {
			first[key] = merge(first[key], value)
		}
	case []any:
		added, _ := second.([]any)
		return append(first, added...)
	}
	return first
}

// labelQwenAlways tells a choice that Qwen saves from one that it keeps in memory.
// A rule that is saved in a project which is not trusted would never be read.
func labelQwenAlways(l *launch, _ acp.ToolKind, o acp.PermissionOption) (label string, works bool) {
	switch o.ID {
	case "proceed_always_user":
		return o.Name + " (saved in your Qwen settings)", true
	case "proceed_always_project":
		return o.Name + " (saved in .qwen/settings.json)", l.spec.Trusted
	default:
		return "", !l.restricted // it would change Qwen's approval mode, which takes trust
	}
}
