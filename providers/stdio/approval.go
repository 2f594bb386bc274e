package stdio

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/form"
)

// An approval is a request for permission that the agent has no answer to yet.
type approval struct {
	withdraw  func()
	cancelled atomic.Bool // by the agent
}

// ask sends a request to the clients, and makes sure that the agent gets one answer.
func (a *agent) ask(r *acp.Request) {
	var request acp.PermissionRequest
	decode(r.Params, &request)
	if err := checkOptions(request.Options); err != nil {
		r.Reply(nil, err)
		return
	}
	options, key := a.cli.labelOptions(a.launch, request.ToolCall.Kind, cleanOptions(request.Options)), callKey(request.ToolCall.ID)
	a.mu.Lock()
	defer a.mu.Unlock()
	announcement, call := a.repair.asked(request.ToolCall)
	a.report(announcement)
	answer, id := make(chan string, 1), driver.RequestKey(r.ID())
	open := &approval{withdraw: a.host.Ask(call, options, func(optionID string) { answer <- optionID })}
	a.approvals[id] = open
	a.asking.Go(func() {
		select {
		case optionID := <-answer:
			allowed := slices.ContainsFunc(options, func(o acp.PermissionOption) bool {
				return o.ID == optionID && (o.Kind == acp.AllowOnce || o.Kind == acp.AllowAlways)
			})
			a.forget(id)
			switch {
			case optionID == "" && open.cancelled.Load(): // what becomes of the call is for the agent to say
				r.Reply(nil, acp.Errorf(acp.CodeCancelled, "the request was cancelled"))
				return
			case !allowed:
				a.refuse(key, call.ID)
			}
			r.Reply(acp.Choose(optionID), nil)
		case <-a.closed:
		}
	})
}

// elicit sends a request for input to the clients.
func (a *agent) elicit(r *acp.Request) {
	var e form.Elicitation
	decode(r.Params, &e)
	a.forms.Go(r.ID(), func(ctx context.Context) {
		result := driver.Elicit(ctx, a.host, a.cli.mode.Name, e)
		if ctx.Err() != nil {
			r.Reply(nil, acp.Errorf(acp.CodeCancelled, "the request was cancelled"))
			return
		}
		a.mu.Lock()
		if a.relay != nil { // as in refuse
			a.relay()
		}
		a.mu.Unlock()
		r.Reply(result, nil)
	})
}

func (a *agent) forget(request string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.approvals, request)
}

// cancelRequest takes back the approval or form that a $/cancel_request names, if it is still open.
func (a *agent) cancelRequest(params []byte) {
	var p struct{ RequestID json.RawMessage }
	decode(params, &p)
	a.forms.Cancel(p.RequestID)
	a.mu.Lock()
	defer a.mu.Unlock()
	if open := a.approvals[driver.RequestKey(p.RequestID)]; open != nil {
		open.cancelled.Store(true)
		open.withdraw()
	}
}

// refuse ends a call that was not allowed, which not every agent does. If a
// cancel caused it, the agent is told of the cancel first, so that it does not carry on.
func (a *agent) refuse(theirs, ours string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.relay != nil {
		a.relay()
	}
	a.report(a.repair.refused(theirs, ours))
}

// labelOptions makes each "always" option say how long it holds, and leaves out
// one that cannot work. The agent keeps the choice, often only in memory, and one
// session may restart it many times.
func (c *CLI) labelOptions(l *launch, kind acp.ToolKind, options []acp.PermissionOption) (labelled []acp.PermissionOption) {
	for _, o := range options {
		if o.Kind == acp.AllowAlways || o.Kind == acp.RejectAlways {
			label, works := "", true
			if c.quirks.labelAlways != nil {
				label, works = c.quirks.labelAlways(l, kind, o)
			}
			if !works {
				continue
			}
			o.Name = cmp.Or(label, fmt.Sprintf("%s (may hold only %s)", o.Name, driver.WhileRunning(c.mode.Name)))
		}
		labelled = append(labelled, o)
	}
	return labelled
}
