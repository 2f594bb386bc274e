package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/session"
)

// A rolloutLine is one record of a thread's file. Codex keeps both what it sent
// to the model ("response_item") and what it showed ("event_msg"). The latter
// is whole items in today's files, and a kind of event for each in older ones,
// where commands have none.
type rolloutLine struct {
	Timestamp time.Time
	Type      string
	Payload   struct {
		Type string
		modelItem

		Cwd    string                             // session_meta
		Source struct{ Subagent json.RawMessage } // or a string, for a person's thread

		Item          rolloutItem // item_completed
		Message, Text string      // user_message, agent_message and agent_reasoning
		Role          string      // transcript_segment, with Text
		Error         problem     // task_complete
		Status        string      // patch_apply_end
		Changes       changeSet
		TurnID        string `json:"turn_id"` // task_started
	}
}

type rolloutItem struct {
	mcpCall
	ID, Type, Status  string
	Text, Query, Path string
	Content           []part
	Summary           []string `json:"summary_text"`
	Command           []string
	Output            string `json:"aggregated_output"`
	ExitCode          *int   `json:"exit_code"`
	Changes           changeSet
}

// A changeSet holds a patch's changes by path.
type changeSet map[string]struct {
	Type, Content string
	Diff          string `json:"unified_diff"`
	MovePath      string `json:"move_path"`
}

func (set changeSet) call() acp.ToolCall {
	var changes []fileChange
	for _, path := range slices.Sorted(maps.Keys(set)) {
		c := set[path]
		changes = append(changes, fileChange{path: path, movedTo: c.MovePath, kind: c.Type, diff: diffs(path, c.Type, cmp.Or(c.Diff, c.Content))})
	}
	return patchCall(changes)
}

// bookkeeping names the records that hold nothing to show, or only what others
// repeat. With those in decode, they are all that Codex 0.169 writes.
var bookkeeping = strings.Fields(`
	turn_context world_state token_usage_record compacted retained_context dynamic_tools_updated security_risk_score
	inter_agent_communication inter_agent_communication_metadata
	realtime_item/realtime_session_started realtime_item/realtime_session_closed realtime_item/bem_item_promoted
	event_msg/token_count event_msg/thread_settings_applied event_msg/agent_reasoning_raw_content
	event_msg/exec_command_end event_msg/mcp_tool_call_end event_msg/web_search_end event_msg/view_image_tool_call
	event_msg/entered_review_mode event_msg/exited_review_mode event_msg/image_generation_end event_msg/sub_agent_activity
	event_msg/thread_goal_updated event_msg/thread_queue_changed event_msg/thread_name_updated event_msg/undo_completed
	response_item/reasoning response_item/ghost_snapshot response_item/additional_tools response_item/agent_message
	response_item/compaction response_item/compaction_trigger response_item/context_compaction
	response_item/configuration_update response_item/tool_search_call response_item/tool_search_output`)

// requestMarker ends the context that Codex's editor extension and app put before a prompt.
const requestMarker = "## My request for Codex:"

// A rollout turns the lines of a thread's file into records. It reads no file.
type rollout struct {
	prefix string                  // makes ids unique, and the same in every reading
	turn   string                  // the id of the latest turn, which begins before its prompt
	images []acp.ContentBlock      // of the prompt that comes next
	asked  map[string]acp.ToolCall // the model's calls in this turn that no item has shown
	shown  map[string]bool
}

func newRolloutDecoder() func([]byte) (session.Record, bool) {
	return (&rollout{asked: map[string]acp.ToolCall{}, shown: map[string]bool{}}).decode
}

func (r *rollout) decode(data []byte) (record session.Record, known bool) {
	var l rolloutLine
	if err := json.Unmarshal(data, &l); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) { // kinds of record share names
		return record, false
	}
	p, kind := &l.Payload, strings.TrimSuffix(l.Type+"/"+l.Payload.Type, "/")
	record.At, record.Position = l.Timestamp, r.turn
	switch kind {
	case "session_meta":
		if p.Source.Subagent == nil {
			record.Dir = p.Cwd
		}
	case "event_msg/task_started":
		r.turn, record.Position = p.TurnID, p.TurnID
	case "event_msg/item_completed":
		if p.Item.Type != "UserMessage" {
			record.Updates, known = r.item(p.Item)
			return record, known
		}
		record.Prompt = r.begin(l.Timestamp, textOf(p.Item.Content))
	case "realtime_item/transcript_segment": // of a spoken conversation
		if p.Role == "user" {
			record.Updates = when(p.Text != "", acp.User.Says("", p.Text))
		} else {
			record.Updates = when(p.Text != "", acp.Agent.Says("", p.Text))
		}
	case "event_msg/user_message":
		record.Prompt = r.begin(l.Timestamp, p.Message)
	case "event_msg/agent_message":
		record.Updates = when(p.Message != "", acp.Agent.Says("", p.Message))
	case "event_msg/agent_reasoning":
		record.Updates = when(p.Text != "", acp.Thought.Says("", p.Text))
	case "event_msg/patch_apply_end":
		record.Updates = r.show(p.CallID, p.Changes.call(), p.Status)
	case "event_msg/context_compacted":
		record.Updates = []acp.Update{condensed}
	case "event_msg/thread_rolled_back":
		record.Updates = []acp.Update{acp.Notice("The conversation went back to an earlier point here.")}
	case "event_msg/turn_aborted":
		record.Updates = []acp.Update{acp.Notice("Cancelled.")}
	case "event_msg/task_complete":
		record.Updates = when(p.Error.Message != "", acp.Notice("Codex failed: "+plain(p.Error.Message)))
	case "response_item/message":
		r.images = imagesOf(p.Content)
	case "response_item/web_search_call":
		record.Updates = r.show(cmp.Or(p.ID, "search"+l.Timestamp.Format("150405.000")), searchCall(p.Action.Query), "")
	case "response_item/image_generation_call":
		record.Updates = r.show(p.ID, imageCall(""), p.Status)
	case "response_item/local_shell_call":
		r.asked[p.CallID] = commandCall(shellquote.Join(p.Action.Command...), "", nil)
	case "response_item/function_call", "response_item/custom_tool_call":
		if plan, ok := p.plan(); ok {
			record.Updates = []acp.Update{plan}
		} else {
			r.asked[p.CallID] = p.call()
		}
	case "response_item/function_call_output", "response_item/custom_tool_call_output":
		if call, ok := r.asked[p.CallID]; ok {
			call, status := p.finishCall(call)
			record.Updates = r.show(p.CallID, call, status)
		}
	default:
		if known = slices.Contains(bookkeeping, kind) || slices.Contains(bookkeeping, l.Type); !known {
			driver.LogUnknown(name, "record "+kind)
		}
		return record, known
	}
	return record, true
}

// begin starts a turn, and returns its prompt.
func (r *rollout) begin(at time.Time, text string) []acp.ContentBlock {
	if _, request, found := strings.Cut(text, requestMarker); found && strings.TrimSpace(request) != "" {
		text = strings.TrimSpace(request)
	}
	prompt := slices.Concat(r.images, []acp.ContentBlock{acp.Text(text)})
	r.prefix, r.images = fmt.Sprintf("%x-", at.UnixMilli()), nil
	clear(r.asked)
	clear(r.shown)
	return prompt
}

func (r *rollout) item(item rolloutItem) (_ []acp.Update, known bool) {
	switch item.Type {
	case "AgentMessage", "Plan":
		said := cmp.Or(textOf(item.Content), item.Text)
		return when(said != "", acp.Agent.Says("", said)), true
	case "Reasoning":
		return when(len(item.Summary) > 0, acp.Thought.Says("", strings.Join(item.Summary, "\n\n"))), true
	case "ContextCompaction":
		return []acp.Update{condensed}, true
	case "CollabAgentToolCall", "SubAgentActivity", "DynamicToolCall", "Extension", "ImageGeneration", "FunctionCallOutput":
		return nil, true // the model's own call says more
	case "EnteredReviewMode", "ExitedReviewMode", "HookPrompt": // messages tell of a review, and a hook's words are for the model
		return nil, true
	}
	call, ok := item.toolCall()
	if !ok {
		driver.LogUnknown(name, "record item "+item.Type)
		return nil, false
	}
	// Newer models call tools from a script, which says nothing that its items do not.
	maps.DeleteFunc(r.asked, func(_ string, call acp.ToolCall) bool { return call.Name == scriptTool })
	return r.show(item.ID, call, item.Status), true
}

// toolCall returns the call that an item records, if it is of such a type.
func (item rolloutItem) toolCall() (_ acp.ToolCall, ok bool) {
	switch item.Type {
	case "CommandExecution":
		return commandCall(shellquote.Join(item.Command...), item.Output, item.ExitCode), true
	case "FileChange":
		return item.Changes.call(), true
	case "McpToolCall":
		return item.call(), true
	case "WebSearch":
		return searchCall(item.Query), true
	case "ImageView":
		return viewCall(strings.TrimPrefix(item.Path, "file://")), true
	}
	return acp.ToolCall{}, false
}

// show returns a call that is over. A call may end twice: when a command goes on
// in the background, and when it ends.
func (r *rollout) show(id string, call acp.ToolCall, status string) []acp.Update {
	call.ID, call.Status = r.prefix+id, statusOf(status, true)
	known := r.shown[id]
	r.shown[id] = true
	delete(r.asked, id)
	return []acp.Update{announce(call, known)}
}
