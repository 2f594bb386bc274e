package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// An input holds the arguments of Claude Code's own tools.
type input struct {
	Command, Description string
	Unsandboxed          bool `json:"dangerouslyDisableSandbox"`

	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string
	Offset       uint32
	Content      string
	OldString    string `json:"old_string"`
	NewString    string `json:"new_string"`
	ReplaceAll   bool   `json:"replace_all"`

	CellID    string `json:"cell_id"`
	CellType  string `json:"cell_type"`
	EditMode  string `json:"edit_mode"`
	NewSource string `json:"new_source"`

	Pattern, URL, Query, Skill, Plan, Prompt string
	WS                                       struct{ URL string }

	Todos     []struct{ Content, Status string }
	Questions []question
}

func parseInput(data json.RawMessage) (in input) {
	_ = json.Unmarshal(data, &in) // Claude Code fails a call whose input is wrong
	return in
}

func (in input) file() string { return cmp.Or(in.FilePath, in.NotebookPath, in.Path) }

// describe returns the announcement of a call made in dir.
func describe(dir string, use block) acp.ToolCall {
	in := parseInput(use.Input)
	call := acp.ToolCall{ID: use.ID, Name: use.Name, Kind: acp.ToolOther, Status: acp.InProgress, RawInput: use.Input}
	path := in.file()
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	here := []acp.Location{{Path: path, Line: in.Offset}}
	short := strings.TrimPrefix(path, dir+"/")

	switch use.Name {
	case "Bash", "Monitor":
		call.Kind, call.Title = acp.ToolExecute, in.Command
		if use.Name == "Monitor" && in.WS.URL != "" { // Claude Code connects by itself, outside the sandbox
			call.Kind, call.Title = acp.ToolFetch, "Watch "+in.WS.URL
		}
	case "Read":
		call.Kind, call.Title, call.Locations = acp.ToolRead, "Read "+short, here
	case "Write":
		call.Kind, call.Title, call.Locations = acp.ToolEdit, "Write "+short, here
		call.Content = []acp.ToolContent{acp.Diff(path, nil, in.Content)}
	case "Edit":
		call.Kind, call.Title, call.Locations = acp.ToolEdit, "Edit "+short, here
		call.Content = []acp.ToolContent{acp.Diff(path, &in.OldString, in.NewString)}
	case "NotebookEdit":
		call.Kind, call.Title, call.Locations = acp.ToolEdit, "Edit "+short, here
		if in.EditMode == "delete" {
			in.NewSource = ""
		}
		call.Content = []acp.ToolContent{acp.Diff(path, new(""), in.NewSource)}
	case "Glob", "Grep":
		call.Kind, call.Title, call.Locations = acp.ToolSearch, "Search for "+in.Pattern, here
	case "WebFetch":
		call.Kind, call.Title = acp.ToolFetch, "Fetch "+in.URL
	case "WebSearch":
		call.Kind, call.Title = acp.ToolFetch, "Search the web: "+in.Query
	case "Agent", "Task":
		call.Kind, call.Title = acp.ToolThink, in.Description
	case "Skill":
		call.Title = "Use the skill " + in.Skill
	case "EnterPlanMode":
		call.Kind, call.Title = acp.ToolSwitchMode, "Make a plan first"
	case exitPlanTool:
		call.Kind, call.Title, call.Content = acp.ToolSwitchMode, "Carry out the plan", acp.TextOutput(in.Plan)
	case "AskUserQuestion":
		if len(in.Questions) > 0 {
			call.Title = in.Questions[0].Question
		}
	default:
		if tool, ok := strings.CutPrefix(use.Name, "mcp__"); ok {
			call.Title = strings.Replace(tool, "__", ": ", 1)
		}
	}
	call.Title = text.CallTitle(cmp.Or(call.Title, use.Name))
	return call
}

// finishCall returns the end of a call, given its result and the details that come with that.
func finishCall(call acp.ToolCall, result block, details json.RawMessage) acp.ToolCallUpdate {
	end := acp.ToolCallUpdate{ID: call.ID, Status: acp.Completed, Content: result.Content.output()}
	switch {
	case result.IsError:
		end.Status = acp.Failed
	case call.Kind == acp.ToolEdit:
		if end.Content = editOutcome(call, details); end.Content == nil {
			end.Content = call.Content
		}
	case call.Content != nil: // a plan says more than the tool's confirmation
		end.Content = call.Content
	}
	return end
}

func planOf(in input) (plan acp.Plan) {
	for _, todo := range in.Todos {
		plan.Entries = append(plan.Entries, acp.PlanEntry{Content: todo.Content, Status: todo.Status, Priority: "medium"})
	}
	return plan
}
