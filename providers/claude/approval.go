package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/access"
)

// approvals answers Claude Code's requests, each on a goroutine of its own. Its
// methods are called by the one goroutine that reads the lines.
type approvals struct {
	conn *conn
	box  *sandbox
	host *access.Host
	open sync.Map // by request id, a function that withdraws it and waits

	diffs sync.Map // by call id, what an edit was allowed to do
	plans sync.Map // the ids of the open calls whose plan was proposed

	// shellDirs has the directory in which the next command runs, by sub-agent.
	shellDirs map[string]string

	// always holds the grants that a person has made. Bridge remembers
	// them, not Claude Code, so that no answer can reach a settings file.
	always sync.Map
}

func newApprovals(conn *conn, box *sandbox, host *access.Host) *approvals {
	return &approvals{conn: conn, box: box, host: host, shellDirs: map[string]string{}}
}

// A grant is what one "always" allows, until the process ends.
type grant struct {
	scope
	dir string // of a command
}

func (a *approvals) setShellDir(agent, dir string) { a.shellDirs[agent] = dir }

func (a *approvals) consider(id string, r request) {
	dir := cmp.Or(a.shellDirs[r.Agent], a.box.Dir)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	a.open.Store(id, func() {
		cancel()
		<-done
	})
	go func() {
		defer close(done)
		defer a.open.Delete(id)
		defer cancel()
		var answer any
		if r.Subtype == "elicitation" {
			answer = a.elicit(ctx, r)
		} else {
			answer = a.decide(ctx, r, dir)
		}
		if ctx.Err() == nil {
			a.conn.respond(id, "success", "response", answer)
		}
	}()
}

func (a *approvals) withdraw(id string) {
	if stop, ok := a.open.Load(id); ok {
		stop.(func())()
	}
}

func (a *approvals) close() {
	for id := range a.open.Range {
		a.withdraw(id.(string))
	}
}

func allow(input any) object { return object{"behavior": "allow", "updatedInput": input} }
func deny(why string) object { return object{"behavior": "deny", "message": why} }

// An option's id is its kind.
func option(kind, label string) acp.PermissionOption {
	return acp.PermissionOption{ID: kind, Kind: kind, Name: label}
}

// decide returns the answer to a request. A command would run in dir.
func (a *approvals) decide(ctx context.Context, r request, dir string) object {
	call := describe(a.box.Dir, block{ID: r.CallID, Name: r.Tool, Input: r.Input})
	switch r.Tool {
	case "AskUserQuestion":
		return a.askQuestions(ctx, call)
	case exitPlanTool:
		return a.askAboutPlan(ctx, call)
	}

	decision := a.box.checkPolicy(r, call.Kind)
	if decision.refusal != "" {
		if call.Kind == acp.ToolExecute && decision.path != "" {
			a.host.Refused(call.ID, acp.DeniedRead, decision.path)
		}
		return deny(decision.refusal)
	}
	if decision.warning != "" {
		a.host.Exempt(call.ID)
	}
	always := grant{scope: decision.scope}
	if call.Kind == acp.ToolExecute {
		always.dir = dir
	}
	_, granted := a.always.Load(always)
	unasked := decision.allowed || granted && !r.fromHook()
	notes, options := explain(r, decision)
	if call.Kind == acp.ToolExecute {
		call = withCommandDetails(call, dir, a.box.Dir)
	}
	if url := parseInput(r.Input).URL; r.Tool == "WebFetch" && !strings.HasSuffix(call.Title, url) {
		call.Content = acp.TextOutput(url) // the title cuts off its end, which may carry data out
	}
	confirm := func(content []acp.ToolContent) bool {
		if unasked {
			return true
		}
		shown := call
		shown.Content = slices.Concat(notes, content)
		choice := a.ask(ctx, shown, options...)
		if choice == acp.AllowAlways {
			a.always.Store(always, true)
		}
		return choice == acp.AllowAlways || choice == acp.AllowOnce
	}
	switch {
	case call.Kind == acp.ToolEdit:
		return a.decideEdit(call, unasked, confirm)
	case confirm(call.Content):
		return allow(r.Input)
	}
	return deny(rejected)
}

const rejected = "The user did not allow this."

// decideEdit has the real diff confirmed, and again if the file has changed meanwhile.
func (a *approvals) decideEdit(call acp.ToolCall, unasked bool, confirm func([]acp.ToolContent) bool) object {
	var confirmed preview
	for {
		now, err := a.box.previewEdit(call)
		switch {
		case err != nil:
			return deny("Bridge cannot show this edit: " + err.Error() + ".")
		case unasked || reflect.DeepEqual(now, confirmed):
			a.diffs.Store(call.ID, now.content)
			return allow(now.input)
		case !confirm(now.content):
			return deny(rejected)
		}
		confirmed = now
	}
}

// withDiff gives the end of an edit the diff that was allowed, which says more than its result.
func (a *approvals) withDiff(u acp.Update) acp.Update {
	end, ok := u.(acp.ToolCallUpdate)
	if !ok || !end.Status.Final() {
		return u
	}
	if diff, ok := a.diffs.LoadAndDelete(end.ID); ok && end.Status == acp.Completed {
		end.Content = diff.([]acp.ToolContent)
	}
	return end
}

// explain returns why a person is asked, and the answers that they can give.
func explain(r request, d decision) (notes []acp.ToolContent, options []acp.PermissionOption) {
	where := ""
	if d.warning != "" {
		notes, where = acp.TextOutput(d.warning), " outside the sandbox"
	}
	options = append(options, option(acp.AllowOnce, "Allow"+where))
	if r.fromHook() { // which decides anew each time
		notes = append(notes, acp.TextOutput(withReason("A hook asks for your approval", r.Reason))...)
	} else {
		options = append(options, option(acp.AllowAlways, "Allow "+d.scope.label+where+" "+driver.UntilCancel(name)))
	}
	return notes, append(options, option(acp.RejectOnce, "Reject"))
}

// withCommandDetails adds what the title leaves out of a command that would run in dir.
func withCommandDetails(call acp.ToolCall, dir, sessionDir string) acp.ToolCall {
	if dir != sessionDir {
		call.Content = acp.TextOutput("It runs in " + dir)
	}
	if command := parseInput(call.RawInput).Command; command != call.Title {
		call.Content = append(call.Content, acp.TextOutput(command)...)
	}
	var input object
	if json.Unmarshal(call.RawInput, &input) == nil && input != nil {
		input["cwd"] = dir // where the page looks for it
		call.RawInput = encode(input)
	}
	return call
}

// ask returns the id of the option that a person chose, or "".
func (a *approvals) ask(ctx context.Context, call acp.ToolCall, options ...acp.PermissionOption) string {
	answer := make(chan string, 1)
	withdraw := a.host.Ask(call, options, func(id string) { answer <- id })
	select {
	case id := <-answer:
		return id
	case <-ctx.Done():
		withdraw()
		return ""
	}
}
