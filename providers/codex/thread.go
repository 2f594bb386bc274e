package codex

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"acpbridge/acp"
)

// A notification is the parameters of any message from `codex app-server`.
type notification struct {
	ThreadID     string
	ItemID       string
	Item         liveItem
	Delta        string
	SummaryIndex int
	Turn         turnEnd
	Plan         []step
	WillRetry    bool
	Error        struct{ Message, AdditionalDetails string }
	TokenUsage   struct {
		Total, Last        struct{ TotalTokens uint64 }
		ModelContextWindow uint64
	}
	approvalRequest
}

type liveItem struct {
	mcpCall
	ID               string
	Type             string
	Status           string
	Text             string
	Summary          []string
	Command          string
	AggregatedOutput string
	ExitCode         *int
	Query            string
	Path             string
	Prompt           string
	Changes          []struct {
		Path, Diff string
		Kind       struct {
			Type     string
			MovePath string `json:"move_path"`
		}
	}
}

// A liveThread turns the notifications of `codex app-server` into updates. It does no I/O.
type liveThread struct {
	id     string
	prefix string // makes ids unique: they are the model's, and some models count from 0

	streamed  map[string]bool         // the messages of this turn whose text came in pieces
	open      map[string]acp.ToolCall // by the id that clients see
	subagents map[string]bool         // the other threads that are in a turn
	left      []string                // what was still going on when a turn ended
	retry     string
}

func newLiveThread() *liveThread {
	return &liveThread{prefix: rand.Text()[:10] + "-", streamed: map[string]bool{}, open: map[string]acp.ToolCall{}, subagents: map[string]bool{}}
}

func (t *liveThread) callID(item string) string { return t.prefix + item }

// translate returns the updates for a notification. Of a sub-agent's thread,
// only the tool calls are shown.
func (t *liveThread) translate(method string, n notification) []acp.Update {
	if over := method == "item/completed"; over || method == "item/started" {
		if call, ok := n.Item.toolCall(); ok {
			return []acp.Update{t.track(call, n.Item, over)}
		}
	}
	if n.ThreadID != t.id {
		switch method {
		case "turn/started":
			t.subagents[n.ThreadID] = true
		case "turn/completed":
			delete(t.subagents, n.ThreadID)
		}
		return nil
	}
	switch method {
	case "turn/started":
		clear(t.streamed)
		t.retry = ""
	case "item/agentMessage/delta":
		t.streamed[n.ItemID] = true
		return []acp.Update{acp.Agent.Says(n.ItemID, n.Delta)}
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		t.streamed[n.ItemID] = true
		return []acp.Update{acp.Thought.Says(n.ItemID, n.Delta)}
	case "item/reasoning/summaryPartAdded":
		return when(n.SummaryIndex > 0, acp.Thought.Says(n.ItemID, "\n\n"))
	case "item/completed":
		return t.finished(n.Item)
	case "turn/plan/updated":
		return []acp.Update{planFrom(n.Plan)}
	case "thread/tokenUsage/updated":
		usage := acp.Usage{Used: n.TokenUsage.Last.TotalTokens, Size: n.TokenUsage.ModelContextWindow}
		usage.Meta.Tokens = n.TokenUsage.Total.TotalTokens
		return when(usage.Size > 0, usage)
	case "error": // if it is final, the end of the turn repeats it
		if reason := cmp.Or(n.Error.AdditionalDetails, n.Error.Message); n.WillRetry && reason != t.retry {
			t.retry = reason
			return []acp.Update{retrying(reason)}
		}
	}
	return nil
}

// finished returns the text of an item that did not come in pieces.
func (t *liveThread) finished(item liveItem) []acp.Update {
	switch item.Type {
	case "agentMessage", "plan":
		return when(!t.streamed[item.ID], acp.Agent.Says(item.ID, item.Text))
	case "reasoning":
		return when(!t.streamed[item.ID], acp.Thought.Says(item.ID, strings.Join(item.Summary, "\n\n")))
	case "contextCompaction":
		return []acp.Update{condensed}
	}
	return nil
}

func (t *liveThread) track(call acp.ToolCall, item liveItem, over bool) acp.Update {
	call.ID, call.Status = t.callID(item.ID), statusOf(item.Status, over)
	_, known := t.open[call.ID]
	if t.open[call.ID] = call; over {
		delete(t.open, call.ID)
	}
	return announce(call, known)
}

// background names what has outlived a turn: commands, and sub-agents' threads.
func (t *liveThread) background(turnEnded bool) []string {
	if turnEnded {
		if len(t.subagents) == 0 { // any other call was cut short, and will never complete
			maps.DeleteFunc(t.open, func(_ string, call acp.ToolCall) bool { return call.Kind != acp.ToolExecute })
		}
		t.left = slices.Concat(slices.Sorted(maps.Keys(t.open)), slices.Sorted(maps.Keys(t.subagents)))
	}
	t.left = slices.DeleteFunc(slices.Clone(t.left), func(id string) bool { return t.open[id].ID == "" && !t.subagents[id] })
	return t.left
}

func (item liveItem) toolCall() (acp.ToolCall, bool) {
	switch item.Type {
	case "commandExecution":
		return commandCall(item.Command, item.AggregatedOutput, item.ExitCode), true
	case "fileChange":
		var changes []fileChange
		for _, c := range item.Changes {
			changes = append(changes, fileChange{path: c.Path, movedTo: c.Kind.MovePath, kind: c.Kind.Type, diff: diffs(c.Path, c.Kind.Type, c.Diff)})
		}
		return patchCall(changes), true
	case "mcpToolCall":
		return item.call(), true
	case "webSearch":
		return searchCall(item.Query), true
	case "imageView":
		return viewCall(item.Path), true
	case "collabAgentToolCall":
		return acp.ToolCall{Name: item.Tool, Kind: acp.ToolThink, Title: "Sub-agent: " + item.Tool, RawInput: raw(object{"prompt": item.Prompt})}, true
	}
	return acp.ToolCall{}, false
}

// diffs converts Codex's account of a change: the content of a file that is
// added or deleted, or else unified hunks, each of which becomes a diff.
func diffs(path, kind, change string) (all []acp.ToolContent) {
	switch kind {
	case "add":
		return []acp.ToolContent{acp.Diff(path, nil, change)}
	case "delete":
		return []acp.ToolContent{acp.Diff(path, &change, "")}
	}
	for _, hunk := range strings.Split("\n"+change, "\n@@")[1:] {
		var before, after strings.Builder
		for _, line := range strings.Split(hunk, "\n")[1:] {
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "-") {
				before.WriteString(line[1:] + "\n")
			}
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "+") {
				after.WriteString(line[1:] + "\n")
			}
		}
		all = append(all, acp.Diff(path, new(before.String()), after.String()))
	}
	return all
}
