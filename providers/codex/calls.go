package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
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
	case status == "failed" || status == "declined":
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
	data, _ := json.Marshal(v) // only ever strings and numbers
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

type fileChange struct {
	path    string
	movedTo string
	kind    string            // "add", "update" or "delete"
	diff    []acp.ToolContent // if Codex gave one
}

func patchCall(changes []fileChange) acp.ToolCall {
	call := acp.ToolCall{Name: "apply_patch", Kind: acp.ToolEdit}
	var names []string
	var input []object
	for _, c := range changes {
		names = append(names, filepath.Base(c.path))
		input = append(input, object{"path": c.path, "kind": c.kind})
		call.Locations = append(call.Locations, acp.Location{Path: c.path})
		if c.movedTo != "" {
			call.Locations = append(call.Locations, acp.Location{Path: c.movedTo})
			c.diff = append(c.diff, acp.TextOutput("move to "+c.movedTo)...)
		}
		if c.diff == nil {
			c.diff = acp.TextOutput(fmt.Sprintf("%s %s", c.kind, c.path))
		}
		call.Content = append(call.Content, c.diff...)
	}
	call.Title, call.RawInput = text.CallTitle("Edit "+strings.Join(names, ", ")), raw(object{"changes": input})
	return call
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

var condensed = acp.Notice("Codex has condensed the conversation to make room in its context.")

type step struct{ Step, Status string }

func planFrom(steps []step) (plan acp.Plan) {
	statuses := map[string]string{"inProgress": "in_progress", "in_progress": "in_progress", "completed": "completed"}
	for _, s := range steps {
		plan.Entries = append(plan.Entries, acp.PlanEntry{Content: s.Step, Priority: "medium", Status: cmp.Or(statuses[s.Status], "pending")})
	}
	return plan
}
