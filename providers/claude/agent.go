package claude

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"acpbridge/acp"
	"acpbridge/internal/driver/access"
)

// An agent is one session's Claude Code.
type agent struct {
	conn      *conn
	box       *sandbox
	host      *access.Host
	project   *untrusted // nil if it is trusted
	approvals *approvals
	commands  atomic.Pointer[commandList]
	closing   chan struct{}
	onReader  chan func() // functions to run on the goroutine that reads the lines
	done      chan struct{}

	// The fields below belong to the goroutine that reads the lines.
	events                       *translator
	position                     position
	meter                        meter
	background                   []string
	queries                      map[string]func(json.RawMessage) // by request id
	servers                      []mcpStatus                      // at the start of the latest turn
	failedServers, failedPlugins []string                         // those that were reported
	resumed                      bool                             // the model has yet to learn that its earlier work has ended
	ownPrompt                    string                           // the id of a prompt that Bridge sent for itself
	inOwnPrompt                  bool
	working                      bool            // between an init and its result
	recorded                     <-chan struct{} // closed once the session has finished the last turn

	mu   sync.Mutex // guards turn, and its waiting and ctx
	turn *turn      // nil between turns
}

// A turn lasts until Claude Code has answered all that was sent during it. That
// may take several of its own turns, or one may answer several prompts.
type turn struct {
	waiting []string        // the prompts that it has not begun on
	ctx     context.Context // of the session's turn
	claimed chan struct{}   // closed once there is such a turn

	ended chan struct{} // closed once the fields below are set
	stop  acp.StopReason
	err   error
}

func newTurn() *turn { return &turn{claimed: make(chan struct{}), ended: make(chan struct{})} }

// claimLocked makes t the session's turn that has ctx, unless it is another's.
func (t *turn) claimLocked(ctx context.Context) bool {
	if t.ctx != nil {
		return false
	}
	t.ctx = ctx
	close(t.claimed)
	return true
}

func newAgent(conn *conn, box *sandbox, project *untrusted, host *access.Host) *agent {
	return &agent{
		conn: conn, box: box, project: project, host: host, approvals: newApprovals(conn, box, host),
		onReader: make(chan func()), closing: make(chan struct{}), done: make(chan struct{}),
		events: newTranslator(box.Dir), queries: map[string]func(json.RawMessage){},
	}
}

// read handles Claude Code's lines until there are no more.
func (a *agent) read() {
	defer close(a.done)
	defer a.approvals.close()
	for _, l := range a.conn.early {
		a.handle(l)
	}
	for {
		select {
		case l, ok := <-a.conn.lines:
			if !ok {
				return
			}
			a.handle(l)
		case run := <-a.onReader:
			run()
		}
	}
}

func (a *agent) Done() <-chan struct{} { return a.done }

func (a *agent) Close() {
	close(a.closing)
	a.conn.close()
	<-a.done
	a.position.reportClosed(a.host.SetPosition)
	a.project.close()
	a.box.close()
}

func (a *agent) Prompt(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	defer a.box.grant.WatchTurn(a.host.Update)()
	id := uuid.NewString()
	a.mu.Lock()
	if a.turn == nil { // or else it has just begun one by itself, which this joins
		a.turn = newTurn()
	}
	t := a.turn
	t.claimLocked(ctx)
	t.waiting = append(t.waiting, id)
	a.mu.Unlock()
	a.submit(id, blocks)
	return a.await(ctx, t)
}

// Steer adds to the turn: after the running tool call, or else after the answer.
func (a *agent) Steer(_ context.Context, blocks []acp.ContentBlock) error {
	id := uuid.NewString()
	a.mu.Lock()
	t := a.turn
	if t != nil {
		t.waiting = append(t.waiting, id)
	}
	a.mu.Unlock()
	if t == nil {
		return errors.New("Claude is not in a turn")
	}
	a.submit(id, blocks)
	return nil
}

func (a *agent) submit(id string, blocks []acp.ContentBlock) {
	if a.conn.send(userLine(id, blocks, *a.commands.Load())) != nil {
		a.conn.Kill() // or the turn would wait forever
	}
}

func (a *agent) await(ctx context.Context, t *turn) (acp.StopReason, error) {
	defer context.AfterFunc(ctx, a.conn.interrupt)()
	select {
	case <-t.ended:
	case <-a.done:
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	select {
	case <-t.ended:
		return t.stop, t.err
	default:
		return "", a.conn.Explain(product)
	}
}

func (a *agent) handle(l *line) {
	a.account(l) // also of a turn that is cut short by Close
	select {
	case <-a.closing:
		return
	default:
	}
	if logUnknown(l); a.answersOwnPrompt(l) {
		return
	}
	if l.kind() == "system/init" {
		a.begin()
		a.host.SetThread(l.SessionID) // /clear changes it
		a.checkExtensions(l)
	}
	a.position.note(l)
	a.publish(a.events.translate(l))
	switch l.Type {
	case "system":
		if l.Subtype == "commands_changed" {
			a.setCommands(l.Commands)
		}
	case "control_request":
		a.answer(l.RequestID, l.Request)
	case "control_response":
		if use := a.queries[l.Response.RequestID]; use != nil {
			delete(a.queries, l.Response.RequestID)
			use(l.Response.Response)
		}
	case "control_cancel_request":
		a.approvals.withdraw(l.RequestID)
	case "command_lifecycle":
		a.progress(l.PromptID, l.State)
	case "result":
		a.working = false
		a.position.report(a.host.SetPosition)
		a.checkGoal()
		a.checkServers(mcpStatus.connecting)
		a.end(a.events.stopReason(l))
	}
}

// publish sends updates to the session, and what now goes on in the background.
func (a *agent) publish(updates []acp.Update) {
	for _, u := range updates {
		a.host.Update(a.approvals.withPlan(a.approvals.withDiff(u)))
	}
	if now := a.events.background(); !slices.Equal(now, a.background) {
		a.background = now
		a.host.SetBackground(now)
	}
}

// answer makes sure that a request gets its answer, without which Claude Code would wait forever.
func (a *agent) answer(id string, r request) {
	switch r.Subtype {
	case "can_use_tool", "elicitation":
		a.approvals.consider(id, r)
	case "hook_callback":
		a.conn.respond(id, "success", "response", a.answerCallback(parseHookInput(r.Input)))
	default:
		a.conn.respond(id, "error", "error", "Bridge does not support "+r.Subtype)
	}
}

// query sends a request from the goroutine that reads the lines, which later
// passes the answer to use. If the request fails, use gets the zero value.
func query[T any](a *agent, request object, use func(T)) {
	id, _ := a.conn.control(request) // a Claude Code that is gone ends the lines
	a.queries[id] = func(data json.RawMessage) {
		var answer T
		decode(data, &answer)
		use(answer)
	}
}

// begin notes that Claude Code is at work. If it was not prompted, its lines are
// held back until the session has a turn for them.
func (a *agent) begin() {
	a.working = true
	if a.recorded != nil {
		a.pause(a.recorded)
	}
	a.mu.Lock()
	if a.turn != nil {
		a.mu.Unlock()
		return
	}
	t := newTurn()
	a.turn = t
	a.mu.Unlock()
	a.host.Unprompted(func(ctx context.Context) (acp.StopReason, error) {
		a.mu.Lock()
		ours := t.claimLocked(ctx)
		a.mu.Unlock()
		if !ours { // a prompt came first, and its turn took in this work
			return acp.EndTurn, nil
		}
		defer a.box.grant.WatchTurn(a.host.Update)()
		return a.await(ctx, t)
	})
	a.pause(t.claimed)
}

func (a *agent) pause(until <-chan struct{}) {
	select {
	case <-until:
	case <-a.closing:
	}
}

// progress notes a step in the life of a prompt.
func (a *agent) progress(id, state string) {
	a.mu.Lock()
	t := a.turn
	left := t != nil && state != "queued" && slices.Contains(t.waiting, id)
	if left {
		t.waiting = slices.DeleteFunc(t.waiting, func(other string) bool { return other == id })
	}
	a.mu.Unlock()
	switch {
	case left && state == "started":
		a.working = true
	case left && !a.working: // no result will follow
		a.end("", errors.New("Claude dropped the prompt without starting on it"))
	}
}

// end finishes the turn, unless a prompt of it still waits.
func (a *agent) end(stop acp.StopReason, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t := a.turn; t != nil && t.ctx != nil && len(t.waiting) == 0 {
		a.turn, a.recorded = nil, t.ctx.Done()
		t.stop, t.err = stop, err
		close(t.ended)
	}
}
