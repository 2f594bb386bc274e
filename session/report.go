package session

import (
	"slices"

	"acpbridge/acp"
)

// report adds an update to the timeline, and keeps the session's state in step
// with it. It comes from an agent, or from Bridge if that is nil.
func (o *owner) report(from *agent, u acp.Update) {
	if from != nil && from.prompted {
		if c, ok := u.(acp.Chunk); !ok || !c.Meta.Notice {
			o.takeOver(from)
		}
	}
	switch u := u.(type) {
	case acp.Chunk:
		if o.running != nil && u.Speaker != acp.User && u.Content != acp.Text("") {
			o.running.spoke = true
		}
		o.journal.add(u)
	case acp.ToolCall:
		if o.calls[u.ID] == nil {
			o.openCall(from, u)
		} else { // a request for permission came first, and announced it
			o.updateCall(acp.ToolCallUpdate(u))
		}
	case acp.ToolCallUpdate:
		if o.calls[u.ID] == nil && !u.Status.Final() {
			u.Status = "" // a late word must not reopen a call that nobody would close
		}
		o.updateCall(u)
	case acp.Plan:
		u.Entries = append([]acp.PlanEntry{}, u.Entries...) // never null
		o.edit().Plan = u.Entries
		o.journal.add(u)
	case acp.Commands:
		if thread := o.thread(from.provider); !slices.Equal(thread.Commands, u.Commands) {
			thread.Commands = u.Commands
			o.saveThread(from.provider, thread)
			o.announceCommands()
		}
	case acp.Usage:
		o.journal.add(u)
	default: // the mode, the options and the title are the session's to announce
	}
}
