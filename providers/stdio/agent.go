package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/rpcproc"
	"acpbridge/internal/process"
	"acpbridge/session"
)

// An agent is one process, which holds one session.
type agent struct {
	cli      *CLI
	launch   *launch
	host     *session.Host
	closed   chan struct{}
	asking   sync.WaitGroup // one for each request for permission that is not yet answered
	forms    driver.Waiting
	replayed atomic.Int64 // how many updates were dropped as a replay

	// The start sets these.
	conn    *rpcproc.Conn
	can     capabilities
	version string // as the agent states it
	id      string // the agent's own, for the session

	resident atomic.Pointer[process.Set] // the agent and its MCP servers, as opposed to its tools
	ready    sync.Once                   // renews resident; see quirks.readyAt

	// mu guards the fields below. It is held while their updates are reported,
	// to keep those in order.
	mu        sync.Mutex
	repair    *repair
	approvals map[string]*approval // by [driver.RequestKey]
	replaying bool                 // from a resume until the first prompt
	relay     func()               // tells the agent, once, if the running turn was cancelled; nil between turns
}

func (a *agent) Prompt(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	blocks, err := a.can.fit(blocks)
	if err != nil {
		return "", fmt.Errorf("%s %w", a.cli.mode.Name, err)
	}
	cancel := sync.OnceFunc(func() {
		_ = a.conn.Notify("session/cancel", object{"sessionId": a.id}) // an agent that does not stop is closed
	})
	relay := func() {
		if ctx.Err() != nil {
			cancel()
		}
	}
	a.beginTurn(relay)
	defer a.endTurn()

	call := a.conn.Start("session/prompt", object{"sessionId": a.id, "prompt": blocks})
	defer context.AfterFunc(ctx, relay)()
	var raw json.RawMessage
	// Even a cancelled turn is over only when the agent says so.
	if err := a.conn.Await(context.WithoutCancel(ctx), call, &raw); err != nil {
		return "", a.cli.explain("failed", err)
	}
	if why := a.failure(); why != "" && ctx.Err() == nil {
		return "", a.cli.explain("failed", acp.Errorf(acp.CodeInternal, "%s", why))
	}
	var result struct {
		StopReason acp.StopReason
		Meta       geminiQuota `json:"_meta"`
	}
	decode(raw, &result)
	if used := result.Meta.spending(); used != (acp.Spending{}) {
		a.host.Spend(used)
	}
	return oneOf(result.StopReason, acp.EndTurn, acp.MaxTokens, acp.MaxTurnRequests, acp.Refusal, acp.Cancelled), nil
}

func (a *agent) beginTurn(relay func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.relay, a.replaying = relay, false
	a.repair.beginTurn()
}

// failure returns why the turn failed, for an agent that says so only in text.
func (a *agent) failure() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.repair.failure
}

func (a *agent) endTurn() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.relay = nil
	a.repair.endTurn()
}

func (a *agent) handle(r *acp.Request) {
	if !a.handles(r.Method) {
		r.Unknown()
		return
	}
	switch r.Method {
	case "session/update":
		a.update(r.Params)
		r.Reply(nil, nil)
	case "session/request_permission":
		a.ask(r)
	case "elicitation/create":
		a.elicit(r)
	case "$/cancel_request":
		a.cancelRequest(r.Params)
		r.Reply(nil, nil)
	default: // a kind of update
		r.Unknown()
	}
}

func (a *agent) update(params []byte) {
	kind, chunk := peek(params)
	if kind != "" && kind == a.cli.quirks.readyAt && a.resident.Load() != nil {
		a.ready.Do(a.noteResident)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case kind == "config_option_update":
		a.learnModels(updateIn[settings](params))
	case a.replaying && kind != "available_commands_update":
		a.replayed.Add(1)
	case a.handles(kind):
		a.report(a.repair.update(kind, chunk, params))
	}
}

func (a *agent) report(u acp.Update) {
	if u != nil {
		a.host.Update(u)
	}
}

func (a *agent) noteResident() { a.resident.Store(new(a.conn.Members())) }

// Prune kills whatever the agent has started since it became ready.
func (a *agent) Prune() { a.conn.Prune(*a.resident.Load()) }

func (a *agent) Done() <-chan struct{} { return a.conn.Done() }

func (a *agent) Close() {
	a.conn.Close()
	close(a.closed)
	a.asking.Wait()
	a.forms.Close()
	a.launch.close()
}
