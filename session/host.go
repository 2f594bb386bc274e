package session

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"acpbridge/acp"
	"acpbridge/internal/agenthost/link"
)

// A Host is an agent's way into its session, for as long as the agent lives and
// whether or not a turn is running. Calls take effect in the order in which they
// are made. They block only while the store is behind or away, and are ignored
// once the agent has been closed.
type Host struct {
	*hostState // a pointer, so that a Host is comparable
}

type hostState struct {
	provider *Provider
	setup    agentSetup
	hold     *hold
	emit     func(link.Event) // through the hold
	requests requests
	limits   atomic.Pointer[[]acp.Limit] // as last reported

	delegating   sync.Mutex  // held while a tool runs
	planAccepted atomic.Bool // during the running prompt

	mu     sync.Mutex // guards finish
	finish func(context.Context) (acp.StopReason, error)
}

func newHost(p *Provider, setup agentSetup, hold *hold) *Host {
	return &Host{&hostState{provider: p, setup: setup, hold: hold, emit: hold.emit, requests: requests{emit: hold.emit}}}
}

// AwaitTurn returns once a turn needs the agent, which is at once unless [Session.Warm] started it.
// [Provider.Start] calls it before any step that would leave a trace, such as a stored, empty thread.
func (h *Host) AwaitTurn(ctx context.Context) error {
	if !h.hold.await(ctx, nil) {
		return context.Cause(ctx)
	}
	return nil
}

// Update adds to the timeline. Tool call ids must be unique in the session.
// An [acp.Commands] lists the agent's own commands, to which Bridge's are added.
func (h *Host) Update(u acp.Update) { h.emit(link.Update{Update: u}) }

// SetThread stores the agent's own id for the conversation, to resume it by.
func (h *Host) SetThread(id string) { h.emit(link.Thread{ID: id}) }

// SetPosition stores the agent's own name for the end of its thread, for
// [Provider.CopyThread]. Call it in every turn, after [Host.SetThread].
func (h *Host) SetPosition(position string) { h.emit(link.ThreadPosition{Position: position}) }

// ModelsChanged tells clients that the provider's list of models is new.
func (h *Host) ModelsChanged() {
	if h.provider.Models != nil {
		h.emit(link.Models{Choices: h.provider.Models()})
	}
}

// Ask puts a request for permission before every client, for as long as it
// takes, announcing the call first if it is not open. Unless the agent is closed
// already, answer is called exactly once, and must not block: with the chosen
// option's id, or with "" if nobody chose. Calling withdraw, or ending the
// call, takes the request back.
func (h *Host) Ask(call acp.ToolCall, options []acp.PermissionOption, answer func(optionID string)) (withdraw func()) {
	request, open := h.requests.add(func(c link.Command) {
		reply, _ := c.(link.Reply)
		answer(reply.Text)
	})
	if !open {
		return func() {}
	}
	h.emit(link.Ask{Request: request, Call: call, Options: options})
	return func() { h.emit(link.Withdraw{Request: request}) }
}

// AcceptPlan reports that a person has approved the plan of an agent whose [Spec]
// has Plan set. Its Prompt should then return. The session leaves plan mode, starts
// the agent anew with the session's own access, and has it carry out the plan in the same turn.
func (h *Host) AcceptPlan() { h.planAccepted.Store(true) }

// SetBackground names all the tool calls that go on in the background. They
// stay open past the end of a turn, and keep the agent from being stopped.
func (h *Host) SetBackground(callIDs []string) { h.emit(link.Background{CallIDs: callIDs}) }

// Unprompted reports that the agent has begun to work of its own accord. The
// session gives that a turn in which it calls finish: ahead of the queue, unless
// the last turn was such a one too. finish must return when the work has ended, and
// treat ctx as [Agent.Prompt] does. If the agent is prompted first, that prompt has
// to take the work in, and finish may never be called.
func (h *Host) Unprompted(finish func(ctx context.Context) (acp.StopReason, error)) {
	h.mu.Lock()
	h.finish = finish
	h.mu.Unlock()
	h.emit(link.Unprompted{})
}

// finishUnprompted waits for the work that the agent began by itself.
func (h *Host) finishUnprompted(ctx context.Context) (acp.StopReason, error) {
	h.mu.Lock()
	finish := h.finish
	h.finish = nil
	h.mu.Unlock()
	if finish == nil { // an earlier turn took this work in too
		return acp.EndTurn, nil
	}
	return finish(ctx)
}

// A Tool hands work to an agent.
type Tool struct {
	Name   string          // such as "codex.run"
	Agent  string          // such as "Codex"
	Schema json.RawMessage // of its arguments
}

// Tools returns the tools that [Host.Delegate] runs.
func (h *Host) Tools() (tools []Tool) { return slices.Clone(h.setup.Tools) }

// Modes returns the modes that a session can be in.
func (h *Host) Modes() (modes []acp.Mode) { return slices.Clone(h.setup.Modes) }

// Delegate runs a tool to its end, and returns what to tell the model that asked
// for it, whether it worked or not. Call it only within [Agent.Prompt]; it ends when that turn does.
func (h *Host) Delegate(_ context.Context, tool acp.ToolRun) string {
	h.delegating.Lock()
	defer h.delegating.Unlock()
	reply, answered := h.requests.call(func(request uint64) link.Event {
		return link.Delegate{Request: request, Tool: tool.Name, Arguments: string(tool.Arguments)}
	}).(link.Reply)
	if !answered {
		return "Stopped before it finished."
	}
	return reply.Text
}

// Transcript returns the end of the conversation before the running turn, as
// whole messages and finished calls. A delegation stands for all that happened
// in it. Call it only within [Agent.Prompt].
func (h *Host) Transcript(context.Context) ([]acp.Update, error) {
	reply, answered := h.requests.call(func(request uint64) link.Event { return link.ReadTranscript{Request: request} }).(link.Transcript)
	switch {
	case !answered:
		return nil, ErrClosed
	case reply.Error != "":
		return nil, errors.New(reply.Error)
	}
	return reply.Updates, nil
}
