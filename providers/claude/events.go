package claude

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/driver"
)

// A translator turns the lines of one process into updates. It does no I/O.
type translator struct {
	dir    string
	calls  map[string]*openCall
	tasks  map[string]string // the call of each task that has yet to end
	live   []string          // the tasks that run in the background
	timers timers
	goal   goal

	model       string
	streamed    string // the message whose text came in pieces, and comes again whole
	context     tokens // of the latest request
	problem     string // the kind of this turn's failure
	limitStatus string // of the user's plan, as last reported

	inTurn        bool            // between an init and its result
	held          []acp.Update    // for the turn that is about to start
	firing        string          // the kind of timer whose prompt is about to start
	retrying      bool            // whether this turn has said so
	hookNotices   map[string]bool // that this turn has given
	stopExplained bool            // whether a hook has said why it ends this turn
}

type openCall struct {
	acp.ToolCall
	launched bool // its result only said that it goes on in the background
}

// isPlan reports whether the call is shown as the session's plan instead.
func (c *openCall) isPlan() bool { return c.Name == "TodoWrite" && c.Meta.Parent == "" }

func newTranslator(dir string) *translator {
	return &translator{dir: dir, calls: map[string]*openCall{}, tasks: map[string]string{}, hookNotices: map[string]bool{}}
}

func (t *translator) translate(l *line) []acp.Update {
	if show := kinds[l.kind()].show; show != nil {
		return show(t, l)
	}
	return nil
}

// systemEntry translates a system entry of a transcript, where few mean what they do in the stream.
func (t *translator) systemEntry(subtype string) []acp.Update {
	if subtype != "compact_boundary" {
		return nil
	}
	return t.translate(&line{Type: "system", Subtype: subtype})
}

func (t *translator) turnStarted(l *line) (held []acp.Update) {
	t.model, t.inTurn = l.Model, true
	held, t.held = t.held, nil
	return held
}

// duringTurn holds back updates about a prompt until its turn has started.
func (t *translator) duringTurn(updates []acp.Update) []acp.Update {
	if t.inTurn {
		return updates
	}
	t.held = append(t.held, updates...)
	return nil
}

func (t *translator) result(l *line) []acp.Update {
	updates := slices.Concat(t.held, t.endedByHook(l), t.usage(l))
	t.inTurn, t.held, t.retrying, t.stopExplained = false, nil, false, false
	clear(t.hookNotices)
	return updates
}

func (t *translator) promptProgress(l *line) []acp.Update {
	if l.State == "started" {
		t.firing = l.WakeupSource
	}
	return nil
}

// callback takes from the call of one of Bridge's hooks what is to be shown.
func (t *translator) callback(l *line) []acp.Update {
	switch in := parseHookInput(l.Request.Input); {
	case in.Event == "UserPromptSubmit" && t.firing != "":
		wakeup := t.firing == "loop_wakeup"
		t.firing = ""
		return t.duringTurn(t.timers.fired(wakeup, in.Prompt))
	case in.Event == "Stop" && in.Jobs != nil:
		return t.timers.reconcile(in.Jobs)
	case strings.HasPrefix(in.Event, "PostToolUse"):
		return t.rewritten(in)
	}
	return nil
}

// permissionAsked announces the call, since the request may overtake a sub-agent's lines.
func (t *translator) permissionAsked(l *line) []acp.Update {
	r := l.Request
	if r.Tool == networkTool {
		return nil
	}
	return t.open(block{ID: r.CallID, Name: r.Tool, Input: r.Input}, "")
}

func (t *translator) piece(l *line) []acp.Update {
	if l.Parent != "" {
		return nil
	}
	switch e := l.Event; e.Type {
	case "message_start":
		t.streamed, t.context = e.Message.ID, e.Message.Usage
	case "message_delta":
		t.context.Output = e.Usage.Output
	case "content_block_delta":
		return messageUpdates(fmt.Sprintf("%s-%d", t.streamed, e.Index), e.Delta.Text, e.Delta.Thinking)
	}
	return nil
}

func messageUpdates(id, said, thought string) []acp.Update {
	switch {
	case said != "":
		return []acp.Update{acp.Agent.Says(id, said)}
	case thought != "":
		return []acp.Update{acp.Thought.Says(id+"-thought", thought)}
	}
	return nil
}

func (t *translator) whole(l *line) (updates []acp.Update) {
	if l.Parent == "" {
		t.problem = l.Error
	}
	if run := l.LocalCommand; run.Command == "goal" {
		t.goal.changing = true
		if len(l.Message.Content) > 0 && strings.HasPrefix(l.Message.Content[0].Text, "Goal set") {
			updates = t.goal.set(strings.TrimSpace(run.Args))
		}
	}
	for i, b := range l.Message.Content {
		switch {
		case strings.HasSuffix(b.Type, "tool_use"):
			t.goal.changing = t.goal.changing || b.Name == "ProposeGoal"
			updates = append(updates, t.open(b, l.Parent)...)
		case l.Parent != "": // a sub-agent's latest words are the progress of its call
			if t.calls[l.Parent] != nil && b.Text != "" {
				updates = append(updates, acp.ToolCallUpdate{ID: l.Parent, Content: acp.TextOutput(b.Text)})
			}
		case slices.Contains(l.Narration, i): // until its end, it could not be told from a thought
			updates = append(updates, messageUpdates(cmp.Or(l.UUID, l.Message.ID), b.Thinking, "")...)
		case l.Message.ID != t.streamed && l.Error == "": // the result repeats an error
			updates = append(updates, messageUpdates(l.Message.ID, b.Text, b.Thinking)...)
		}
	}
	return append(updates, t.results(l)...) // of the tools that run at the API
}

func (t *translator) user(l *line) []acp.Update { return append(t.results(l), t.stopFeedback(l)...) }

func (t *translator) open(use block, parent string) []acp.Update {
	if t.calls[use.ID] != nil {
		return nil
	}
	call := &openCall{ToolCall: describe(t.dir, use)}
	call.Meta.Parent = parent
	if t.calls[use.ID] = call; call.isPlan() {
		return nil
	}
	return []acp.Update{call.ToolCall}
}

func (t *translator) results(l *line) (updates []acp.Update) {
	for _, result := range l.Message.Content {
		call := t.calls[result.CallID]
		switch {
		case call == nil:
			continue
		case !result.IsError && slices.Contains(t.background(), call.ID):
			call.launched = true
			continue
		case !call.isPlan():
			updates = append(updates, t.finish(call, result, l)...)
		case !result.IsError:
			updates = append(updates, planOf(parseInput(call.RawInput)))
		}
		delete(t.calls, call.ID)
	}
	return updates
}

// finish returns what the result of a call ends.
func (t *translator) finish(call *openCall, result block, l *line) (updates []acp.Update) {
	if !result.IsError && l.Type == "user" { // a transcript's results have no type, and set no timer
		var staysOpen bool
		if updates, staysOpen = t.timers.callSucceeded(call.ToolCall, l.Outcome); staysOpen {
			return updates
		}
	}
	return append(updates, finishCall(call.ToolCall, result, l.Outcome))
}

func (t *translator) tasksChanged(l *line) []acp.Update {
	t.live = nil
	for _, task := range l.Tasks {
		t.live = append(t.live, task.ID)
	}
	return nil
}

func (t *translator) taskStarted(l *line) []acp.Update {
	t.tasks[l.TaskID] = l.CallID
	return nil
}

func (t *translator) taskEnded(l *line) []acp.Update {
	id, started := t.tasks[l.TaskID]
	delete(t.tasks, l.TaskID)
	call := t.calls[id]
	switch {
	case started && id == "" && l.Summary != "":
		return notice("A background task of Claude's has ended (%s): %s", l.Status, l.Summary)
	case call == nil || !call.launched:
		return nil
	}
	delete(t.calls, id)
	end := acp.ToolCallUpdate{ID: id, Status: acp.Failed, Content: acp.TextOutput(l.Summary)}
	if l.Status == "completed" {
		end.Status = acp.Completed
	}
	return []acp.Update{end}
}

// background returns the calls that go on between turns. A task with no call
// goes by its own id, so that it too keeps the agent alive.
func (t *translator) background() []string {
	ids := t.timers.calls()
	for _, task := range t.live {
		ids = append(ids, cmp.Or(t.tasks[task], task))
	}
	if t.goal.call != "" {
		ids = append(ids, t.goal.call)
	}
	return ids
}

func (t *translator) usage(result *line) []acp.Update {
	usage := acp.Usage{
		Used: t.context.sum(), Size: result.ModelUsage[t.model].ContextWindow,
		Cost: &acp.Cost{Amount: result.Cost, Currency: "USD"},
	}
	for _, model := range slices.Sorted(maps.Keys(result.ModelUsage)) {
		m := result.ModelUsage[model]
		usage.Meta.Tokens += m.InputTokens + m.OutputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens
		usage.Size = cmp.Or(usage.Size, m.ContextWindow) // after a fallback to another model
	}
	if usage.Used == 0 || usage.Size == 0 {
		return nil
	}
	return []acp.Update{usage}
}

// stopReason returns the stop reason for this result.
func (t *translator) stopReason(result *line) (acp.StopReason, error) {
	reason := cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Subtype)
	switch {
	case result.StopReason == "refusal":
		return acp.Refusal, nil
	case result.StopReason == "max_tokens" || t.problem == "max_output_tokens":
		return acp.MaxTokens, nil
	case result.Subtype == "error_max_turns":
		return acp.MaxTurnRequests, nil
	case !result.IsError:
		return acp.EndTurn, nil
	case t.problem == "rate_limit" && t.limitStatus == "rejected":
		return "", driver.UsageLimit(errors.New("Claude failed: " + reason))
	case t.problem == "authentication_failed":
		return "", fmt.Errorf("%s could not sign in (%s); run `claude auth login` on the computer that runs Bridge, or check its API key", product, reason)
	}
	return "", errors.New("Claude failed: " + reason)
}
