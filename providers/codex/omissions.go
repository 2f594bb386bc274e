package codex

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// An omissions finds, in the records of a thread's file, what Codex leaves out of
// its events. In both modes that is a call that Codex or its sandbox refused at
// once. `codex exec` also leaves out diffs, viewed images, input to a running
// command, and all that sub-agents do. It does no I/O.
type omissions struct {
	prefix string // of the ids that clients see
	dir    string
	exec   bool
	since  time.Time // older records are of an earlier run

	asked     map[string]modelItem // the model's calls that have no item or output yet, by id
	reported  map[string]bool      // the ids, or in `codex exec` the commands, of calls that events have announced
	patches   map[string][]string  // the rows that `codex exec` has shown without a diff, by their paths
	subagents []string             // threads whose files should be read too
	refused   bool                 // an item has shown a refusal since the last script began
	turn      string               // the id of the main thread's latest turn, which `codex exec` never prints

	// lead is by how many items the events are ahead of the file. Reading no
	// further than they have come keeps the rows in order.
	lead int
}

func newOmissions(prefix, dir string, exec bool) *omissions {
	return &omissions{
		prefix: prefix, dir: dir, exec: exec, since: time.Now().Truncate(time.Millisecond),
		asked: map[string]modelItem{}, reported: map[string]bool{}, patches: map[string][]string{},
	}
}

// A threadRecord is the part of a line of a thread's file that omissions and meter read.
type threadRecord struct {
	Timestamp time.Time
	Type      string
	Payload   struct {
		Type string
		modelItem
		Item   recordedItem
		TurnID string `json:"turn_id"`

		ThreadID   string `json:"thread_id"`
		Usage      responseTokens
		RateLimits recordedLimits `json:"rate_limits"`
	}
}

type recordedItem struct {
	rolloutItem
	Stderr    string
	Receivers []string `json:"receiver_thread_ids"`
	Subagent  string   `json:"agent_thread_id"`
}

// setsOrder reports whether an item is of a kind that both the events and the
// file have. Each of the three spells the types in its own way.
func setsOrder(itemType, status string) bool {
	switch strings.ToLower(strings.ReplaceAll(itemType, "_", "")) {
	case "agentmessage", "commandexecution", "filechange", "mcptoolcall":
		return status != "declined"
	}
	return false
}

// completed notes that an event has ended an item of the main thread.
func (o *omissions) completed(itemType, status string) {
	if setsOrder(itemType, status) {
		o.lead++
	}
}

// patchShown notes the row of a patch that `codex exec` has reported.
func (o *omissions) patchShown(id string, paths []string) {
	key := pathsKey(slices.Values(paths))
	o.patches[key] = append(o.patches[key], id)
}

func pathsKey(paths iter.Seq[string]) string { return strings.Join(slices.Sorted(paths), "\x00") }

// early reports whether a record of the main thread is of an item that no event has ended yet.
func (o *omissions) early(r *threadRecord) bool {
	return o.lead <= 0 && r.Payload.Type == "item_completed" && setsOrder(r.Payload.Item.Type, r.Payload.Item.Status)
}

// translate returns the updates for a record of the main thread, or of a sub-agent's.
func (o *omissions) translate(r *threadRecord, main bool) []acp.Update {
	if r.Timestamp.Before(o.since) {
		return nil
	}
	switch p := r.Payload; p.Type {
	case "task_started":
		if main {
			o.turn = p.TurnID
		}
	case "function_call", "custom_tool_call":
		o.asked[p.CallID] = p.modelItem
		o.refused = o.refused && p.Name != scriptTool
	case "function_call_output", "custom_tool_call_output":
		asked, ok := o.asked[p.CallID]
		delete(o.asked, p.CallID)
		if ok {
			return o.output(asked, p.modelItem)
		}
	case "item_completed":
		if main && setsOrder(p.Item.Type, p.Item.Status) {
			o.lead--
		}
		return o.item(p.Item, main)
	}
	return nil
}

func (o *omissions) item(item recordedItem, main bool) []acp.Update {
	delete(o.asked, item.ID)
	delete(o.reported, item.ID)
	o.subagents = append(o.subagents, item.Receivers...)
	unseen := o.exec && !main
	call, isCall := item.toolCall()
	switch item.Type {
	case "SubAgentActivity":
		o.subagents = append(o.subagents, item.Subagent)
	case "CommandExecution":
		delete(o.reported, string(call.RawInput))
		o.refused = o.refused || sandboxRefusal.MatchString(item.Output)
	case "FileChange":
		call.Content = append(acp.TextOutput(item.Stderr), call.Content...)
		if !unseen {
			return o.completePatch(item, call)
		}
	case "ImageView":
		unseen = o.exec
	}
	call.ID, call.Status = o.prefix+item.ID, statusOf(item.Status, true)
	return when(isCall && unseen, call)
}

// completePatch adds to a patch's row what its events lacked: the reason for a
// failure, and in `codex exec` the diffs.
func (o *omissions) completePatch(item recordedItem, call acp.ToolCall) []acp.Update {
	if !o.exec {
		return when(item.Status == "failed" && item.Stderr != "", acp.ToolCallUpdate{ID: o.prefix + item.ID, Status: acp.Failed, Content: call.Content})
	}
	key := pathsKey(maps.Keys(item.Changes))
	rows := o.patches[key]
	if len(rows) == 0 {
		return nil
	}
	call.ID, call.Status, o.patches[key] = rows[0], statusOf(item.Status, true), rows[1:]
	return []acp.Update{acp.ToolCallUpdate(call)}
}

// sandboxRefusal matches the words by which Codex takes a failed command to have been refused.
var sandboxRefusal = regexp.MustCompile(`(?i)operation not permitted|permission denied|read-only file system`)

// plainWhenRefused lists the tools whose output is JSON or has a header, unless Codex refused the call.
var plainWhenRefused = strings.Fields(`exec_command write_stdin apply_patch view_image request_user_input request_permissions
	create_goal update_goal spawn_agent`)

// output returns a row for a call that has ended without an item, if it needs one.
func (o *omissions) output(asked, result modelItem) []acp.Update {
	call := asked.call()
	if o.reported[asked.CallID] || o.reported[string(call.RawInput)] {
		delete(o.reported, asked.CallID)
		return nil
	}
	if asked.Name == "apply_patch" {
		call = patchCall(filesOfPatch(o.dir, asked.Input))
	}
	call, status := result.finishCall(call)
	call.ID, call.Status = o.prefix+asked.CallID, acp.Failed
	output := result.outputText()
	header, _, framed := strings.Cut(output, "\nOutput:\n")
	switch {
	case output == "" || strings.HasSuffix(output, "aborted by user"):
		return nil
	case framed && strings.HasPrefix(header, "Script "): // which does not say what it called
		script := cmp.Or(asked.Input, asked.Arguments)
		call.Kind, call.Title, call.RawInput = acp.ToolExecute, text.CallTitle("Script: "+script), raw(object{"command": script})
		return when(strings.HasPrefix(header, "Script failed") || !o.refused && sandboxRefusal.MatchString(output), call)
	case framed && asked.Name == "write_stdin":
		var typed struct{ Chars string }
		_ = json.Unmarshal([]byte(asked.Arguments), &typed) // Codex has accepted them
		return when(o.exec && typed.Chars != "", inputCall(call.ID, "a running command", typed.Chars))
	case framed:
		return when(status == "failed", call)
	default:
		return when(strings.HasPrefix(output, "unsupported ") || slices.Contains(plainWhenRefused, asked.Name) && !json.Valid([]byte(output)), call)
	}
}
