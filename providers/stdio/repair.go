package stdio

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// A repair turns what one agent process sends into a valid timeline. It does no I/O.
type repair struct {
	quirks
	prefix string          // sets its ids apart from those of other processes
	turn   string          // sets a turn's message ids apart
	calls  map[string]call // by [callKey]
	count  int             // of ids given out

	failure string // what the latest chunk says went wrong, if no call has come since
}

// A call is what is remembered of a tool call until the turn after its end.
type call struct {
	number int
	over   bool
}

func newRepair(prefix string, q quirks) *repair {
	return &repair{quirks: q, prefix: prefix + "-", calls: map[string]call{}}
}

func (r *repair) id(number int) string { return r.prefix + strconv.Itoa(number) }

// beginTurn frees the ids of earlier turns, since an agent may use them again.
func (r *repair) beginTurn() {
	r.count++
	r.turn, r.failure = r.id(r.count)+"-", ""
	maps.DeleteFunc(r.calls, func(_ string, c call) bool { return c.over })
}

// endTurn records that the session fails every call that a turn leaves open.
func (r *repair) endTurn() {
	for id, c := range r.calls {
		r.calls[id] = call{c.number, true}
	}
}

// peek reads the params of a session/update for its kind. Most are chunks, and
// for those this one reading is all that is needed.
func peek(params []byte) (kind string, chunk acp.Chunk) {
	u := updateIn[struct {
		SessionUpdate, MessageID string
		Content                  acp.ContentBlock
	}](params)
	return u.SessionUpdate, acp.Chunk{Speaker: acp.Speaker(u.SessionUpdate), MessageID: u.MessageID, Content: u.Content}
}

// update returns what to store for a session/update, given what [peek] found in
// it, or nil. [decisions] says why some kinds are left out.
func (r *repair) update(kind string, chunk acp.Chunk, params []byte) acp.Update {
	switch kind {
	case string(acp.Agent), string(acp.Thought):
		return r.chunk(chunk)
	case "tool_call":
		return r.call(updateIn[acp.ToolCall](params), true)
	case "tool_call_update":
		return r.call(updateIn[acp.ToolCall](params), false)
	case "plan":
		return cleanPlan(updateIn[acp.Plan](params))
	case "available_commands_update":
		return cleanCommands(updateIn[acp.Commands](params))
	case "usage_update":
		return cleanUsage(updateIn[acp.Usage](params))
	case "notice":
		n := updateIn[struct{ Title, Description string }](params)
		return agentNotice("The agent reports", n.Title+"\n"+n.Description)
	case "current_mode_update":
		return agentNotice("The agent has switched to its own mode", updateIn[struct{ CurrentModeID string }](params).CurrentModeID)
	}
	return nil
}

// agentNotice quotes an agent's words, so that they cannot pass for Bridge's. Without any it returns nil.
func agentNotice(lead, words string) acp.Update {
	if words = text.Line(words, maxNotice); words == "" {
		return nil
	}
	return acp.Notice(fmt.Sprintf("%s %q.", lead, words))
}

func (r *repair) chunk(c acp.Chunk) acp.Update {
	var ok bool
	if c.Content, ok = cleanBlock(c.Content); !ok || r.isNoise != nil && r.isNoise(c.Content.Text) {
		return nil
	}
	if r.failureIn != nil {
		r.failure = r.failureIn(c.Content.Text)
	}
	if r.noticeIn != nil {
		if notice := agentNotice("The agent reports", r.noticeIn(c.Content.Text)); notice != nil {
			return notice
		}
	}
	if c.MessageID != "" {
		c.MessageID = r.turn + c.MessageID
	}
	return c
}

// call announces a call the first time that it appears, and updates it from then on.
func (r *repair) call(c acp.ToolCall, announced bool) acp.Update {
	if c.ID == "" {
		return nil
	}
	c, fresh := r.track(c, announced)
	if fresh {
		return c
	}
	return acp.ToolCallUpdate(c)
}

// asked returns the call to which a request for permission applies, after its
// announcement if there has been none. It is open afterwards.
func (r *repair) asked(u acp.ToolCallUpdate) (announcement acp.Update, about acp.ToolCall) {
	u.Status = acp.Pending
	if u.ID == "" { // it has nothing to do with the last such request
		delete(r.calls, "")
	}
	c, fresh := r.track(acp.ToolCall(u), true)
	if fresh {
		return c, acp.ToolCall{ID: c.ID}
	}
	return nil, c
}

// refused fails a call that was asked about, unless it is over.
func (r *repair) refused(theirs, ours string) acp.Update {
	c, known := r.calls[theirs]
	if !known || c.over || r.id(c.number) != ours {
		return nil
	}
	r.calls[theirs] = call{c.number, true}
	return acp.ToolCallUpdate{ID: ours, Status: acp.Failed}
}

// track cleans c and gives it Bridge's id. A call that is over stays as it
// ended: its id stands for a new one if c begins one.
func (r *repair) track(c acp.ToolCall, begins bool) (_ acp.ToolCall, fresh bool) {
	c = cleanCall(c)
	if r.fixCall != nil {
		r.fixCall(&c)
	}
	key := callKey(c.ID)
	state, known := r.calls[key]
	if fresh = !known || state.over && begins; fresh {
		r.count++
		r.failure = ""
		r.forgetOld()
		state = call{number: r.count}
		c.Title = cmp.Or(c.Title, c.Name)
	}
	if state.over {
		c.Status = ""
	}
	r.calls[key] = call{state.number, state.over || c.Status.Final()}
	c.ID = r.id(state.number)
	return c, fresh
}

// remembered is how many later calls a finished one is known for, at least. No
// agent comes back to one after so long, and a turn may have any number of them.
const remembered = 10_000

func (r *repair) forgetOld() {
	if r.count%remembered == 0 {
		maps.DeleteFunc(r.calls, func(_ string, c call) bool { return c.over && c.number < r.count-remembered })
	}
}
