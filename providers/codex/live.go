package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/access"
	"acpbridge/internal/driver/rpcproc"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// openingParams returns what every request that opens a thread has. A thread gets the profile
// of its turns: at a change of profile, Codex looks for the project's instructions all over again.
func (s *sandbox) openingParams() object {
	params := object{"cwd": s.spec.Dir, "approvalPolicy": "on-request", "approvalsReviewer": "user"}
	if s.spec.Access == session.Full {
		params["sandbox"] = "read-only" // each turn widens it
	} else {
		params["permissions"] = profile
	}
	return params
}

// A liveAgent is one session's `codex app-server`.
type liveAgent struct {
	*sandbox
	host   *access.Host
	server *rpcproc.Conn
	forms  driver.Waiting
	mode   object        // see collaborationMode; set at the start
	skills []acp.Command // likewise

	mu           sync.Mutex // orders what goes to the host, and guards the fields below
	thread       *liveThread
	tail         *threadTail
	outputs      map[string]*output
	turn         *liveTurn // nil between turns
	held         []message // waiting for the session to have a turn for them
	askedForTurn bool      // for the first of those
}

// A message is a notification or a request from Codex.
type message struct {
	*acp.Request
	notification
}

func (c *CLI) startLive(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
	box, err := c.newSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	a := &liveAgent{sandbox: box, host: box.grant.Explaining(host, access.Quirks{}), thread: newLiveThread(), outputs: map[string]*output{}}
	a.thread.dir = spec.Dir
	a.tail = &threadTail{cli: c, omissions: newOmissions(a.thread.prefix, spec.Dir, false), report: a.host.Update, meter: meter{host: host}}
	found := box.startFiles()
	args, err := appendSettings(nil, found.settings)
	if err == nil {
		a.server, err = connect(ctx, box.program(), a.handle, args...)
	}
	if err != nil {
		box.close()
		return nil, err
	}
	a.server.ReportLostLines(host.Update)
	if err = a.openThread(ctx); err == nil {
		err = box.finishStart(ctx, host, a.Done(), found)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *liveAgent) openThread(ctx context.Context) error {
	if err := checkLogin(ctx, a.server); errors.Is(err, errLoggedOut) {
		return err
	}
	config := readConfig(ctx, a.server, a.spec.Dir)
	method, params := "thread/start", a.openingParams()
	if a.spec.Thread == "" {
		// If a new thread names a directory that it may write, Codex marks the project as
		// trusted in the user's configuration. Without one, it uses that of its process.
		delete(params, "cwd")
	} else {
		if err := a.dropStoredGoal(ctx); err != nil {
			return err
		}
		method, params["threadId"], params["excludeTurns"] = "thread/resume", a.spec.Thread, true
		if model := cmp.Or(config.Model, a.install.defaultModel); model != "" { // or it stays with the one that the thread last had
			params["model"] = model
		}
	}
	var opened struct {
		Model, Cwd              string
		Thread                  struct{ ID string }
		ActivePermissionProfile struct{ ID string }
	}
	switch err := a.server.StartupCall(ctx, method, params, &opened); {
	case err != nil && a.spec.Thread != "":
		return resumeError(err)
	case err != nil:
		return err
	case a.spec.Access != session.Full && opened.ActivePermissionProfile.ID != profile:
		return fmt.Errorf("Codex did not apply %s access; upgrade it, or send /access full to run it with no sandbox", a.spec.Access)
	case a.spec.Thread == "" && workspace.Resolve(opened.Cwd) != a.spec.Dir: // its sandbox would open the wrong directory
		return fmt.Errorf("Codex started in %s, not in %s; the command under [codex] in Bridge's config.toml must not change directory", opened.Cwd, a.spec.Dir)
	}
	a.mode = collaborationMode(a.spec.Plan, opened.Model, config)
	a.skills = a.listSkills(ctx)
	a.host.Update(acp.Commands{Commands: a.skills})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.thread.id = opened.Thread.ID
	a.tail.follow(a.thread.id, a.spec.Thread != "")
	return nil
}

func (a *liveAgent) Done() <-chan struct{} { return a.server.Done() }

func (a *liveAgent) Close() {
	a.dropGoal()
	a.server.Close()
	a.mu.Lock()
	for _, m := range a.held { // work that never got its turn
		if m.IsNotification() {
			a.reportLocked(m.Method, m.notification)
		}
	}
	a.held, a.askedForTurn = nil, false
	a.tail.close()
	for id := range a.outputs {
		a.dropOutputLocked(id)
	}
	a.mu.Unlock()
	a.forms.Close()
	a.close()
}

// handle takes a notification or a request from Codex.
func (a *liveAgent) handle(r *acp.Request) {
	m := message{Request: r}
	_ = r.Decode(&m.notification) // a field of an unexpected type does not spoil the others
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = append(a.held, m)
	a.drainLocked()
}

// drainLocked acts on the messages that need wait no longer.
func (a *liveAgent) drainLocked() {
	for len(a.held) > 0 && !a.mustWaitLocked(a.held[0]) {
		m := a.held[0]
		a.held[0] = message{}
		a.held = a.held[1:]
		if m.IsNotification() {
			a.notifyLocked(m.Method, m.notification)
		} else {
			a.tail.catchUp()
			a.requestLocked(m)
		}
	}
}

func (a *liveAgent) notifyLocked(method string, n notification) {
	if output := outputOf(method, n); output != "" {
		a.addOutputLocked(a.thread.callID(n.ItemID), output)
		return
	}
	main := n.ThreadID == a.thread.id
	switch method {
	case requestResolved:
		a.forms.Cancel(n.RequestID)
		return
	case limitsUpdated:
		a.host.SetLimits(n.RateLimits.list())
		return
	case "configWarning":
		if !a.spec.Trusted && isTrustWarning(n.Summary) {
			return
		}
	case "item/started":
		if _, isCall := n.Item.toolCall(); isCall {
			a.tail.omissions.reported[n.Item.ID] = true
		}
		a.tail.catchUp()
	case "item/completed":
		a.dropOutputLocked(a.thread.callID(n.Item.ID))
		if main {
			a.tail.omissions.completed(n.Item.Type, n.Item.Status)
		}
	case "turn/completed":
		a.tail.flush()
	}
	a.reportLocked(method, n)
	// Once a turn has ended, whatever is still running is in the background.
	ended := main && method == "turn/completed"
	if ended || method == "item/completed" || strings.HasPrefix(method, "thread/goal/") || !main && strings.HasPrefix(method, "turn/") {
		a.setBackgroundLocked(ended)
	}
	if t := a.turn; ended && t != nil && t.id == n.Turn.ID && !t.over {
		t.over = true
		t.ended <- n.Turn
	}
}

func (a *liveAgent) reportLocked(method string, n notification) {
	for _, u := range a.thread.translate(method, n) {
		a.host.Update(u)
	}
}

// setBackgroundLocked tells the session what goes on between turns, and the user what is new among that.
func (a *liveAgent) setBackgroundLocked(turnEnded bool) {
	before := a.thread.left
	isNew := func(id string) bool { return id != a.thread.goalID && !slices.Contains(before, id) }
	ids := a.thread.background(turnEnded)
	if turnEnded && a.turn != nil && a.turn.ctx.Err() != nil {
		ids = slices.DeleteFunc(slices.Clone(ids), isNew) // the cancelled turn's own work
	}
	a.host.SetBackground(ids)
	var titles []string
	for _, id := range ids {
		if isNew(id) {
			titles = append(titles, a.thread.open[id].Title)
		}
	}
	if titles != nil {
		a.host.Update(acp.Notice(fmt.Sprintf("Still running: %s. A cancel, also of a later turn, stops that.", strings.Join(titles, "; "))))
	}
}
