package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

type problem struct{ Message string }

func statusOf(status string, over bool) acp.ToolStatus {
	switch {
	case !over:
		return acp.InProgress
	case status == "failed" || status == "declined" || status == "interrupted":
		return acp.Failed
	default:
		return acp.Completed
	}
}

// announce returns the update that brings clients up to date on a call.
func announce(call acp.ToolCall, known bool) acp.Update {
	if !known {
		return call
	}
	return acp.ToolCallUpdate{ID: call.ID, Title: call.Title, Status: call.Status, Content: call.Content, RawOutput: call.RawOutput}
}

func raw(v any) json.RawMessage {
	data, _ := json.Marshal(v) // only ever what JSON can hold
	return data
}

func commandCall(command, output string, exitCode *int) acp.ToolCall {
	// Show what the model wrote, without the shell that Codex wraps around it.
	if words, err := shellquote.Split(command); err == nil && len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") &&
		strings.HasSuffix(words[0], "sh") {
		command = words[2]
	}
	call := acp.ToolCall{
		Name: "exec_command", Kind: acp.ToolExecute, Title: text.CallTitle(command),
		RawInput: raw(object{"command": command}), Content: acp.TextOutput(output),
	}
	if exitCode != nil {
		call.RawOutput = raw(object{"exit_code": *exitCode})
	}
	return call
}

// inDirectory adds a command's directory to its call, and to the title if it is not the session's.
func inDirectory(call acp.ToolCall, dir, sessionDir string) acp.ToolCall {
	var input object
	if dir == "" || dir == sessionDir || json.Unmarshal(call.RawInput, &input) != nil {
		return call
	}
	input["cwd"] = dir
	call.Title, call.RawInput = fmt.Sprintf("%s (in %s)", call.Title, text.CallTitle(dir)), raw(input)
	return call
}

// inputCall returns the finished call for text that was sent to a running command.
func inputCall(id, command, input string) acp.ToolCall {
	return acp.ToolCall{
		ID: id, Name: "write_stdin", Kind: acp.ToolExecute, Status: acp.Completed,
		Title: text.CallTitle("Send input to " + command), Content: acp.TextOutput(input),
	}
}

func subagentCall(tool, prompt string) acp.ToolCall {
	return acp.ToolCall{Name: tool, Kind: acp.ToolThink, Title: "Sub-agent: " + tool, RawInput: raw(object{"prompt": prompt})}
}

// An mcpCall is the part of an item that describes a call to an MCP server.
type mcpCall struct {
	Server    string
	Tool      string
	Arguments json.RawMessage
	Result    struct{ Content []acp.ContentBlock }
	Error     problem
}

func (m mcpCall) call() acp.ToolCall {
	call := acp.ToolCall{
		Name: m.Server + "." + m.Tool, Kind: acp.ToolOther, Title: m.Server + ": " + m.Tool,
		RawInput: m.Arguments, Content: acp.TextOutput(m.Error.Message),
	}
	for _, block := range m.Result.Content {
		if block.Validate() == nil {
			call.Content = append(call.Content, acp.Output(block))
		}
	}
	return call
}

func searchCall(query string) acp.ToolCall {
	return acp.ToolCall{Name: "web_search", Kind: acp.ToolFetch, Title: text.CallTitle("Search the web: " + query), RawInput: raw(object{"query": query})}
}

func viewCall(path string) acp.ToolCall {
	return acp.ToolCall{Name: "view_image", Kind: acp.ToolRead, Title: "View " + path, Locations: []acp.Location{{Path: path}}}
}

func imageCall(output string) acp.ToolCall {
	return acp.ToolCall{Name: "image_generation", Kind: acp.ToolOther, Title: "Generate an image", Content: acp.TextOutput(output)}
}

var condensed = acp.Notice("Codex has condensed the conversation to make room in its context.")

type step struct{ Step, Status string }

func planFrom(steps []step) (plan acp.Plan) {
	statuses := map[string]string{"inProgress": "in_progress", "in_progress": "in_progress", "completed": "completed"}
	for _, s := range steps {
		plan.Entries = append(plan.Entries, acp.PlanEntry{Content: s.Step, Priority: "medium", Status: cmp.Or(statuses[s.Status], "pending")})
	}
	return plan
}
