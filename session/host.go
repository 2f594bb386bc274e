package session

import (
	"context"

	"acpbridge/acp"
)

// A Host is an agent's way into its session, for as long as the agent lives and
// whether or not a turn is running. Calls take effect in the order in which they
// are made. They block only while the store is behind, and are ignored once the
// agent has been closed.
type Host struct {
	owner *owner
	agent *agent
}

func (h *Host) post(change func()) {
	h.owner.post(func() {
		if h.owner.agents[h.agent.provider.Agent] == h.agent {
			change()
		}
	})
}

// Update adds to the timeline. Tool call ids must be unique in the session.
// An [acp.Commands] lists the agent's own commands, to which Bridge's are added.
func (h *Host) Update(u acp.Update) {
	h.post(func() { h.owner.report(h.agent, u) })
}

// SetThread stores the agent's own id for the conversation, to resume it by.
func (h *Host) SetThread(id string) {
	h.post(func() { h.owner.setThread(h.agent, id) })
}

// ModelsChanged tells clients that the provider's list of models is new.
func (h *Host) ModelsChanged() { h.post(h.owner.announceOptions) }

// Ask puts a request for permission before every client, for as long as it
// takes, announcing the call first if it is not open. Unless the agent is closed
// already, answer is called exactly once, and must not block: with the chosen
// option's id, or with "" if nobody chose. Calling withdraw, or ending the
// call, takes the request back.
func (h *Host) Ask(call acp.ToolCall, options []acp.PermissionOption, answer func(optionID string)) (withdraw func()) {
	a := &approval{agent: h.agent, answer: answer}
	h.post(func() { h.owner.ask(a, call, options) })
	return func() { h.post(func() { h.owner.resolve(a, acp.ApprovalWithdrawn, nil) }) }
}

// SetBackground names all the tool calls that go on in the background. They
// stay open past the end of a turn, and keep the agent from being stopped.
func (h *Host) SetBackground(callIDs []string) {
	h.post(func() { h.agent.background = callIDs })
}

// Unprompted reports that the agent has begun to work of its own accord. The
// session gives that a turn, ahead of the queue, in which it calls finish.
// That must return when the work has ended, and treat ctx as [Agent.Prompt] does.
func (h *Host) Unprompted(finish func(ctx context.Context) (acp.StopReason, error)) {
	h.post(func() {
		h.agent.unprompted = finish
		h.owner.advance()
	})
}
