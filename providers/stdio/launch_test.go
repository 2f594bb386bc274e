package stdio

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/session"
)

func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	writeFiles(t, dir, files)
	return dir
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// prepared returns an agent's launch in a new project that holds some files, and what the user was told.
func prepared(t *testing.T, cli *CLI, trusted bool, files map[string]string) (l *launch, told string) {
	t.Helper()
	l = &launch{name: cli.mode.Name, program: cli.program, spec: session.Spec{Dir: newProject(t, files), Trusted: trusted}}
	t.Cleanup(l.close)
	if err := cli.quirks.prepare(l); err != nil {
		told = err.Error()
	}
	return l, strings.Join(l.notices, "") + told
}

func TestAProjectsProgramsNeedTrust(t *testing.T) {
	env := []string{"HOME=" + t.TempDir()}
	opencode, qwen, copilot := OpenCode(nil, env), Qwen(nil, env), Copilot(nil, env)
	const refused, restricted = "would run the programs in", "Left out:"
	for _, c := range []struct {
		cli                 *CLI
		file, content, want string
	}{
		{opencode, "AGENTS.md", "Be kind.", ""},
		{opencode, "opencode.json", `{"permission": "allow"}`, restricted},
		{opencode, ".opencode/commands/go.md", "Go.", restricted},
		{opencode, ".opencode/plugins/own.js", "", refused},
		{opencode, "opencode.jsonc", `{/* mine */ "plugin": ["own"]}`, refused},
		{opencode, "opencode.json", `{"plu\u0067in": ["own"]}`, refused},
		{qwen, "QWEN.md", "Be kind.", ""},
		{qwen, ".env", "OPENAI_MODEL=own", restricted},
		{copilot, ".github/workflows/ci.yml", "", ""},
		{copilot, ".github/hooks/own.json", "{}", refused},
	} {
		files := map[string]string{c.file: c.content}
		l, told := prepared(t, c.cli, false, files)
		if !strings.Contains(told, c.want) || strings.Contains(told, "trusted_workspaces") != (c.want != "") || l.restricted != (c.want == restricted) {
			t.Errorf("%s with %s said %q, want %q", l.name, c.file, told, c.want)
		}
		if _, told = prepared(t, c.cli, true, files); told != "" {
			t.Errorf("%s with %s and trust said %q", l.name, c.file, told)
		}
	}
}

func TestOpenCodesInlineConfigIsLeftAloneWithANotice(t *testing.T) {
	l, told := prepared(t, OpenCode(nil, []string{"OPENCODE_CONFIG_CONTENT={}"}), true, nil)
	if l.program.Getenv("OPENCODE_CONFIG_CONTENT") != "{}" || !strings.Contains(told, "only where your config says so") {
		t.Errorf("it runs with %q, and said %q", l.program.Env, told)
	}
}

func TestOpenCodesPortGetsANewPassword(t *testing.T) {
	password := func() string {
		l, _ := prepared(t, OpenCode(nil, []string{}), true, nil)
		return l.program.Getenv("OPENCODE_SERVER_PASSWORD")
	}
	if first := password(); len(first) < 20 || first == password() {
		t.Errorf("the password is %q", first)
	}
}

func TestQwensSystemDefaultsAreKept(t *testing.T) {
	const variable = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	path := filepath.Join(t.TempDir(), "defaults.json")
	if err := os.WriteFile(path, []byte(`{"tools": {"approvalMode": "plan"}, "permissions": {"deny": ["Edit"]}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	l, _ := prepared(t, Qwen(nil, []string{variable + "=" + path}), true, nil)
	const want = `{"permissions":{"deny":["Edit","ask_user_question"]},"tools":{"approvalMode":"plan"}}`
	if got, _ := os.ReadFile(l.program.Getenv(variable)); string(got) != want {
		t.Errorf("the defaults are %s", got)
	}
}

func TestQwenIgnoresAnUntrustedProjectWhateverItsSystemSettingsSay(t *testing.T) {
	const variable = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
	for theirs, want := range map[string]string{
		`{"security": {"folderTrust": {"enabled": false}}, "ui": {}}`: `{"security":{"folderTrust":{"enabled":true}},"ui":{}}`,
		`null`: `{"security":{"folderTrust":{"enabled":true}}}`,
	} {
		path := filepath.Join(t.TempDir(), "settings.json")
		if err := os.WriteFile(path, []byte(theirs), 0o600); err != nil {
			t.Fatal(err)
		}
		l, _ := prepared(t, Qwen(nil, []string{variable + "=" + path}), false, map[string]string{".mcp.json": "{}"})
		if got, _ := os.ReadFile(l.program.Getenv(variable)); string(got) != want {
			t.Errorf("from %s, the settings are %s", theirs, got)
		}
	}
}

func TestQwenOffersOnlyAnAlwaysThatWillHold(t *testing.T) {
	for _, c := range []struct {
		launch launch
		want   []string
	}{
		{launch{spec: session.Spec{Trusted: true}}, []string{"proceed_always", "proceed_always_project", "proceed_always_user"}},
		{launch{}, []string{"proceed_always", "proceed_always_user"}},
		{launch{restricted: true}, []string{"proceed_always_user"}},
	} {
		var got []string
		for _, id := range []string{"proceed_always", "proceed_always_project", "proceed_always_user"} {
			for _, o := range Qwen(nil, nil).labelOptions(&c.launch, acp.ToolExecute, []acp.PermissionOption{{ID: id, Kind: acp.AllowAlways}}) {
				got = append(got, o.ID)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("with %+v it offers %q", c.launch, got)
		}
	}
}

func TestOnlyCopilotsLastWordsCanBeAFailure(t *testing.T) {
	r := newRepair("p", Copilot(nil, nil).quirks)
	say := func(text string) string {
		update, _ := json.Marshal(r.chunk(acp.Chunk{Speaker: acp.Agent, Content: acp.Text(text)}))
		return string(update)
	}
	if say("Error: 400 no such model"); r.failure != "400 no such model" {
		t.Errorf("the failure is %q", r.failure)
	}
	if say(" is what the log says."); r.failure != "" {
		t.Errorf("after more text, the failure is %q", r.failure)
	}
	if got := say("Info: Retrying..."); !strings.Contains(got, "The agent reports") {
		t.Errorf("a remark became %s", got)
	}
}

// Threads are stored under this name, so it must be the one that a table in the config always gave.
func TestAKnownAgentKeepsTheThreadsOfItsTable(t *testing.T) {
	for _, cli := range []*CLI{OpenCode(nil, nil), Qwen(nil, nil), Copilot(nil, nil)} {
		if got, want := cli.Provider().Agent, New(cli.mode.ID, nil, nil).Provider().Agent; got != want {
			t.Errorf("threads are under %q, and were under %q", got, want)
		}
	}
}

func TestALaunchIsOutdatedByWhatTheAgentMustNotObey(t *testing.T) {
	env := []string{"HOME=" + t.TempDir()}
	for _, c := range []struct {
		cli           *CLI
		before, later string
		current       bool
	}{
		{OpenCode(nil, env), "AGENTS.md", "main.go", true},
		{OpenCode(nil, env), "AGENTS.md", "opencode.json", false},
		{OpenCode(nil, env), "opencode.json", "AGENTS.md", false}, // which Bridge then passes on
		{OpenCode(nil, env), "opencode.json", ".opencode/plugins/own.js", false},
		{Qwen(nil, env), ".env", "main.go", true},
		{Qwen(nil, env), "QWEN.md", ".mcp.json", false},
		{Copilot(nil, env), "AGENTS.md", ".github/hooks/own.json", false},
		{Gemini(nil, env), "GEMINI.md", ".gemini/settings.json", false},
	} {
		dir := newProject(t, map[string]string{c.before: "{}"})
		spec := session.Spec{Dir: dir, MCPServers: []acp.MCPServer{{Name: "tools", Command: "serve"}}}
		l, err := c.cli.newLaunch(c.cli.program, spec)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(l.close)
		writeFiles(t, dir, map[string]string{c.later: "{}"})
		if got := c.cli.isCurrent(l, c.cli.program, spec); got != c.current {
			t.Errorf("%s with %s, and later %s: current is %v", l.name, c.before, c.later, got)
		}
	}
}
