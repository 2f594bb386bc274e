package stdio

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/driver"
)

// OpenCode returns OpenCode as the mode "opencode". A nil command means the usual one.
// It asks before a command, an edit or a fetch, unless the user's OpenCode config decides otherwise.
func OpenCode(command, env []string) *CLI {
	c := newProduct(driver.Product{Name: "OpenCode", Program: "opencode", Package: "opencode-ai"}, command, env, "acp")
	c.login = "run `opencode auth login`"
	c.quirks = quirks{prepare: prepareOpenCode, fixCall: fixOpenCodeCall, labelAlways: labelOpenCodeAlways}
	return c
}

// openCodeRules replace OpenCode's default, which is to allow everything. Sub-agents
// are off, since it never passes on their requests, and the turn would wait for ever.
// The stars keep these keys from replacing those of the user.
var openCodeRules = map[string]string{"bash*": "ask", "edit*": "ask", "webfetch*": "ask", "websearch*": "ask", "task*": "deny"}

// notInToolName matches what OpenCode replaces in a server's name, with which it begins the names of its tools.
var notInToolName = regexp.MustCompile(`[^\w-]`)

// Where OpenCode finds a project's settings, and its plugins.
var (
	openCodeSettings = []string{"opencode.json", "opencode.jsonc", ".opencode"}
	openCodePlugins  = []string{
		".opencode/plugin", ".opencode/plugins", "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
	}
)

func prepareOpenCode(l *launch) error {
	if path := l.untrusted(openCodePlugins, "plugin", "plugins"); path != "" { // which it loads despite the switch below
		return l.refuse(path)
	}
	// It also serves its whole API on loopback, to anyone unless there is a password.
	const password = "OPENCODE_SERVER_PASSWORD"
	l.program = l.program.WithEnv(password + "=" + cmp.Or(l.program.Getenv(password), rand.Text()))

	// The last rule that matches wins, and OpenCode puts first those that "tools" names too.
	rules, first := maps.Clone(openCodeRules), map[string]bool{}
	for _, server := range l.spec.MCPServers {
		rules[notInToolName.ReplaceAllString(server.Name, "_")+"_*"] = "ask"
	}
	for key := range rules {
		first[key] = true
	}
	config := object{"permission": rules, "tools": first}
	if path := l.untrusted(openCodeSettings); path != "" {
		instructions, err := l.write("instructions.md", []byte(l.restrict(path, "the project's settings, commands and agents", "AGENTS.md")))
		if err != nil {
			return err
		}
		config["instructions"] = []string{instructions}
		l.program = l.program.WithEnv("OPENCODE_DISABLE_PROJECT_CONFIG=true")
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	if l.program.Getenv(variable) != "" {
		l.notify("%s is set, so Bridge cannot add its own settings. OpenCode asks for approval only where your config says so.", variable)
		return nil
	}
	content, err := json.Marshal(config)
	l.program = l.program.WithEnv(variable + "=" + string(content))
	return err
}

// fixOpenCodeCall fails a command that did not exit with 0, which OpenCode reports as
// completed, and keeps the diff of a new file from being replaced by a stock phrase.
func fixOpenCodeCall(c *acp.ToolCall) {
	if c.Status != acp.Completed {
		return
	}
	var result struct {
		Output   string
		Metadata struct{ Exit json.RawMessage } // null after a signal
	}
	decode(c.RawOutput, &result)
	if exit := string(result.Metadata.Exit); exit != "" && exit != "0" {
		c.Status = acp.Failed
	} else if exit == "" && strings.HasPrefix(result.Output, "Wrote file successfully.") {
		c.Content = nil
	}
}

// labelOpenCodeAlways says what "Always allow" covers, which OpenCode's own interface shows and its request does not.
func labelOpenCodeAlways(l *launch, kind acp.ToolKind, _ acp.PermissionOption) (label string, works bool) {
	switch kind {
	case acp.ToolEdit:
		return "Allow all edits " + driver.WhileRunning(l.name), true
	case acp.ToolExecute:
		return "Allow these commands, with any arguments, " + driver.WhileRunning(l.name), true
	default:
		return "Allow all requests like this " + driver.WhileRunning(l.name), true
	}
}
