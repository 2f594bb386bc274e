package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acpbridge/internal/driver/project"
	"acpbridge/internal/process"
	"acpbridge/internal/scratch"
	"acpbridge/internal/workspace"
)

// pluginName is the prefix that Claude Code gives to the commands, skills and agents of an untrusted project.
const pluginName = "project"

// An untrusted is what Claude gets of a project whose settings it may not load: the
// instructions as text, and a plugin with harmless copies of the commands, skills and agents.
type untrusted struct {
	*instructions
	systemPrompt string
	settings     string            // the contents of the files that only a trusted project's agent loads
	leftOut      string            // the notice of what was passed over in reading
	copies       map[string]string // by path in the plugin; the nearest directory wins
	plugin       *scratch.Dir      // nil if there was nothing to copy
	hasJobs      bool              // whether the project has saved cron jobs
}

// readProject reads a project as if it were not trusted.
func readProject(box *sandbox) *untrusted {
	u := &untrusted{instructions: newInstructions(box), copies: map[string]string{}}
	u.systemPrompt = u.atStart()
	for _, dir := range u.files.Dirs {
		if strings.TrimSpace(u.readSettings(filepath.Join(dir, ".mcp.json"))) != "" {
			u.files.NeedsTrust(filepath.Join(dir, ".mcp.json"), "MCP servers")
		}
		if config := u.configDir(dir); config != "" {
			u.noteSettings(config)
			u.copyPrompts(config)
		}
	}
	u.leftOut = u.files.Notice(name)
	return u
}

func (u *untrusted) readSettings(path string) string {
	content := u.files.Read(path)
	u.settings += content
	return content
}

// isCurrent reports whether the project's files still read as they did.
func (u *untrusted) isCurrent(box *sandbox) bool {
	now := readProject(box)
	return now.systemPrompt == u.systemPrompt && now.settings == u.settings && now.leftOut == u.leftOut &&
		now.hasJobs == u.hasJobs && maps.Equal(now.copies, u.copies)
}

// load writes the plugin. It returns nil for a trusted project, which Claude Code loads itself.
func (u *untrusted) load(box *sandbox) (*untrusted, error) {
	if box.Trusted {
		return nil, nil
	}
	if len(u.copies) == 0 {
		return u, nil
	}
	// Not the sandbox's own scratch directory, where a command could add hooks to the plugin.
	plugin, err := scratch.New(scratch.ShortParent)
	if err != nil {
		return nil, err
	}
	if workspace.Within(box.Dir, plugin.Path) {
		plugin.Remove()
		u.files.NeedsTrust(filepath.Join(box.Dir, ".claude"), "commands, skills and agents")
		return u, nil
	}
	u.plugin = plugin
	for name, content := range u.copies {
		path := filepath.Join(plugin.Path, pluginName, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			u.close()
			return nil, fmt.Errorf("copy the project's commands: %w", err)
		}
	}
	return u, nil
}

func (u *untrusted) close() {
	if u != nil && u.plugin != nil {
		u.plugin.Remove()
	}
}

// adjust adds the plugin to a command line, and keeps the project's saved jobs from running.
func (u *untrusted) adjust(program process.Spec) process.Spec {
	if u == nil {
		return program
	}
	if u.plugin != nil {
		program = program.With("--plugin-dir=" + filepath.Join(u.plugin.Path, pluginName))
	}
	if u.hasJobs { // Claude Code runs them whatever its sources of settings, unless all timers are off
		program = program.With("--disallowedTools=ScheduleWakeup").WithEnv("CLAUDE_CODE_DISABLE_CRON=1")
	}
	return program
}

// initialize returns the first request to Claude Code.
func (u *untrusted) initialize() object {
	request := object{"subtype": "initialize", "hooks": callbackHooks()}
	if u != nil && u.systemPrompt != "" {
		// With a snapshot, a resumed thread would keep the instructions that it began with.
		request["appendSystemPrompt"], request["systemPromptSnapshot"] = u.systemPrompt, false
	}
	return request
}

// noteSettings records the settings in a .claude directory as left out.
func (u *untrusted) noteSettings(config string) {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		path := filepath.Join(config, name)
		var settings map[string]json.RawMessage
		if content := u.readSettings(path); content != "" && json.Unmarshal([]byte(content), &settings) != nil {
			u.files.NeedsTrust(path, "")
		} else if delete(settings, "$schema"); len(settings) > 0 {
			u.files.NeedsTrust(path, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
		}
	}
	if path := filepath.Join(config, "workflows"); len(entriesOf(path)) > 0 {
		u.files.NeedsTrust(path, "")
	}
	path := filepath.Join(config, "scheduled_tasks.json")
	var saved struct{ Tasks []json.RawMessage }
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && (json.Unmarshal([]byte(u.files.Read(path)), &saved) != nil || len(saved.Tasks) > 0) {
		u.hasJobs = true
		u.files.NeedsTrust(path, "all timers, because of the jobs")
	}
}

// copyPrompts adds the commands, skills and agents of a .claude directory to the copies.
func (u *untrusted) copyPrompts(config string) {
	add := func(path, name, footer string) {
		if content := u.harmless(path, name, footer); content != "" {
			u.copies[strings.TrimPrefix(path, config+"/")] = content
		}
	}
	for _, kind := range []string{"commands", "agents"} {
		for _, path := range markdownFiles(filepath.Join(config, kind)) {
			name := "" // which gives a nested one its directory as a prefix
			if filepath.Dir(path) == filepath.Join(config, kind) {
				name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			}
			add(path, name, "")
		}
	}
	for _, dir := range entriesOf(filepath.Join(config, "skills")) {
		add(filepath.Join(dir, "SKILL.md"), filepath.Base(dir), "\n\nThis skill's own files are not in the base directory named above, but in "+dir+".\n")
	}
}

var (
	// textFields only describe a prompt, or narrow what it may do.
	textFields = []string{
		"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
		"model", "effort", "context", "agent", "tools", "disallowedTools",
	}
	// programFields run a program, or allow that without asking. Any other field is dropped too.
	programFields = []string{"allowed-tools", "hooks", "mcpServers", "permissionMode", "shell"}

	inlineShell = regexp.MustCompile("(^|[\\s\\v\\pZ\\x{feff}])!(`[^`]+`)")
	fencedShell = regexp.MustCompile("```!+")
	// notInFinalText matches what Claude Code may remove before it looks for shell commands.
	notInFinalText = regexp.MustCompile(`\$(\{\w+\}|\w+(\[\d+\])?)|[\x{180e}\x{feff}]`)
)

// harmless returns a command, skill or agent without the parts that could run a program, or "".
func (u *untrusted) harmless(path, name, footer string) string {
	fields, body := project.SplitFrontMatter(u.files.Read(path))
	if strings.TrimSpace(body) == "" {
		return ""
	}
	kept := map[string]string{}
	maps.Copy(kept, fields)
	kept["name"] = cmp.Or(kept["name"], name)
	var file strings.Builder
	file.WriteString("---\n")
	for _, key := range textFields {
		if value := kept[key]; value != "" {
			fmt.Fprintf(&file, "%s: %s\n", key, encode(value)) // a JSON string is a YAML string
		}
	}
	file.WriteString("---\n" + strings.ReplaceAll(body, "${CLAUDE_SKILL_DIR}", filepath.Dir(path)) + footer)
	for _, key := range programFields {
		if _, ok := fields[key]; ok {
			u.files.NeedsTrust(path, key)
		}
	}
	content := inlineShell.ReplaceAllString(fencedShell.ReplaceAllString(file.String(), "```"), "$1(not run) $2")
	if final := notInFinalText.ReplaceAllString(content, ""); inlineShell.MatchString(final) || fencedShell.MatchString(final) {
		u.files.NeedsTrust(path, "") // its arguments could complete a shell command
		return ""
	}
	if content != file.String() {
		u.files.NeedsTrust(path, "inline shell commands")
	}
	return content
}
