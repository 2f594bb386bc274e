package codex

import (
	"fmt"
	"strings"
	"time"

	"acpbridge/acp"
)

type liveItem struct {
	mcpCall
	ID                       string
	Type                     string
	Status                   string
	Text                     string
	Summary                  []string
	Command                  string
	AggregatedOutput         string
	ExitCode                 *int
	Query                    string
	Path                     string
	Prompt                   string
	Cwd                      string
	DurationMs               int64
	RevisedPrompt, SavedPath string
	Fragments                []struct{ Text string }
	Changes                  []struct {
		Path, Diff string
		Kind       struct {
			Type     string
			MovePath string `json:"move_path"`
		}
	}
}

func (item liveItem) changes() (changes []fileChange) {
	for _, c := range item.Changes {
		changes = append(changes, fileChange{path: c.Path, movedTo: c.Kind.MovePath, kind: c.Kind.Type, diff: diffs(c.Path, c.Kind.Type, c.Diff)})
	}
	return changes
}

func (item liveItem) toolCall() (acp.ToolCall, bool) {
	switch item.Type {
	case "commandExecution":
		return commandCall(item.Command, item.AggregatedOutput, item.ExitCode), true
	case "fileChange":
		return patchCall(item.changes()), true
	case "mcpToolCall":
		return item.call(), true
	case "webSearch":
		return searchCall(item.Query), true
	case "imageView":
		return viewCall(item.Path), true
	case "imageGeneration":
		return imageCall(strings.TrimSpace(item.RevisedPrompt + "\n" + item.SavedPath)), true
	case "sleep":
		return acp.ToolCall{Name: "sleep", Kind: acp.ToolOther, Title: fmt.Sprint("Wait ", time.Duration(item.DurationMs)*time.Millisecond)}, true
	case "collabAgentToolCall":
		return subagentCall(item.Tool, item.Prompt), true
	}
	return acp.ToolCall{}, false
}
