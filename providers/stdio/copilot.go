package stdio

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/driver"
)

// Copilot returns GitHub's Copilot CLI as the mode "copilot". A nil command means the usual one.
func Copilot(command, env []string) *CLI {
	c := newProduct(driver.Product{Name: "Copilot", Program: "copilot", Package: "@github/copilot"}, command, env, "--acp")
	c.login = "run `copilot login`"
	c.quirks = quirks{
		prepare: prepareCopilot, readyAt: "usage_update", fixCall: fixCopilotCall, labelAlways: labelCopilotAlways,
		isNoise: copilotNoise.MatchString, noticeIn: after("Info: "), failureIn: after("Error: "),
	}
	return c
}

// copilotNoise matches what Copilot says of a file that it has changed and of a refusal. The call shows both.
var copilotNoise = regexp.MustCompile(`^Info: (?:/.*|Operation cancelled by user)$`)

// after returns a function that gives the rest of a text that has the prefix, or "".
func after(prefix string) func(string) string {
	return func(text string) string {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest
		}
		return ""
	}
}

// prepareCopilot hands over a client's MCP programs in a file, since Copilot ignores them in the protocol.
func prepareCopilot(l *launch) error {
	if path := l.untrusted([]string{".github/hooks"}); path != "" { // which it runs even in a folder that it does not trust
		return l.refuse(path)
	}
	programs := object{}
	l.spec.MCPServers = slices.DeleteFunc(slices.Clone(l.spec.MCPServers), func(s acp.MCPServer) bool {
		if s.Command == "" {
			return false
		}
		programs[s.Name] = object{
			"type": "local", "command": s.Command, "args": append([]string{}, s.Args...), "env": driver.ByName(s.Env), "tools": []string{"*"},
		}
		return true
	})
	if len(programs) == 0 {
		return nil
	}
	path, err := l.writeJSON("mcp.json", object{"mcpServers": programs})
	l.program = l.program.With("--additional-mcp-config", "@"+path)
	return err
}

// fixCopilotCall titles a command with itself, in place of the model's account
// of it, and fails one that did not exit with 0, which Copilot reports as completed.
func fixCopilotCall(c *acp.ToolCall) {
	if c.Kind == acp.ToolExecute {
		var input struct{ Command string }
		decode(c.RawInput, &input)
		c.Title = cmp.Or(input.Command, c.Title)
	}
	if c.Status == acp.Completed {
		var result struct{ Contents [1]struct{ ExitCode int } }
		if decode(c.RawOutput, &result); result.Contents[0].ExitCode != 0 {
			c.Status = acp.Failed
		}
	}
}

// labelCopilotAlways says what "Always allow" covers.
func labelCopilotAlways(l *launch, kind acp.ToolKind, _ acp.PermissionOption) (label string, works bool) {
	if kind == acp.ToolEdit {
		return "Allow all edits " + driver.WhileRunning(l.name), true
	}
	return "", true
}
