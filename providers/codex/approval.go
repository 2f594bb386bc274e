package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// An approvalRequest holds the fields that Codex's requests add to those of a [notification].
type approvalRequest struct {
	Kind, ApprovalID, Reason string

	Command, Cwd           string
	CommandActions         []struct{ Path string }
	NetworkApprovalContext struct{ Host string }
	AvailableDecisions     []json.RawMessage
	GrantRoot              string

	Permissions, AdditionalPermissions json.RawMessage

	ServerName, Message, Mode, URL string
	RequestedSchema                json.RawMessage
	Meta                           struct {
		Arguments any `json:"tool_params"`
	} `json:"_meta"`

	Questions []question
	RequestID json.RawMessage // of one that Codex no longer waits for
}

// The options' ids are Codex's decisions. Those that would write a rule into the
// user's configuration are never offered. Codex keeps an "always" in memory, so it
// ends when the session stops the process.
var (
	accept           = acp.PermissionOption{ID: "accept", Name: "Allow", Kind: acp.AllowOnce}
	acceptForTurn    = acp.PermissionOption{ID: "accept", Name: "Allow for this turn", Kind: acp.AllowOnce}
	acceptForSession = acp.PermissionOption{ID: "acceptForSession", Name: "Allow " + driver.UntilCancel(name), Kind: acp.AllowAlways}
	decline          = acp.PermissionOption{ID: "decline", Name: "Reject", Kind: acp.RejectOnce}
)

// requestHandlers answer Codex's requests, at once or when the user has.
var requestHandlers = map[string]func(*liveAgent, message){
	"item/commandExecution/requestApproval": (*liveAgent).approveCommandLocked,
	"item/fileChange/requestApproval":       (*liveAgent).approvePatchLocked,
	"item/permissions/requestApproval":      (*liveAgent).approvePermissionsLocked,
	"mcpServer/elicitation/request":         (*liveAgent).elicitLocked,
	"item/tool/requestUserInput":            (*liveAgent).askQuestionsLocked,
	"currentTime/read":                      func(_ *liveAgent, m message) { m.Reply(object{"currentTimeAt": time.Now().Unix()}, nil) },
}

func (a *liveAgent) requestLocked(m message) {
	if handle := requestHandlers[m.Method]; handle != nil {
		handle(a, m)
		return
	}
	a.thread.unhandled(m.Method)
	m.Unknown()
}

func (a *liveAgent) approveCommandLocked(m message) {
	call, known := a.thread.open[a.thread.callID(m.ItemID)]
	dir, title := cmp.Or(m.Cwd, a.spec.Dir), call.Title
	if m.Command != "" { // it may be only a part of the call's
		call = inDirectory(commandCall(m.Command, "", nil), dir, a.spec.Dir)
	}
	call.ID = a.thread.callID(m.ItemID)
	answer := func(decision string) { m.Reply(object{"decision": decision}, nil) }
	if m.Kind == "writeStdin" { // the item is the command that has been running all along
		call.ID, call.Title = a.thread.callID(m.ApprovalID), text.CallTitle("Send input to "+cmp.Or(title, "a running command"))
		a.tail.omissions.reported[m.ApprovalID] = true
		answer = a.ending(call.ID, answer)
	} else if !known {
		a.thread.open[call.ID] = call // asking announces it
	}

	extra := parsePermissions(m.AdditionalPermissions)
	read := append([]string{dir}, extra.read...)
	for _, action := range m.CommandActions {
		read = append(read, action.Path)
	}
	if a.refuseLocked(call, dir, read, extra.written) {
		m.Reply(object{"decision": decline.ID}, nil)
		return
	}
	lines := []string{"Directory: " + withLinkTarget(dir)}
	switch host := m.NetworkApprovalContext.Host; {
	case host != "":
		lines = append(lines, "This would let the command connect to "+host+".")
	case extra.lines != nil:
		lines = slices.Concat(lines, []string{"This would run in Codex's sandbox, and could also:"}, extra.lines)
	case a.spec.Access != session.Full:
		lines = append(lines, "This would run outside Codex's sandbox, where it can do whatever you can.")
	}
	options := []acp.PermissionOption{accept, decline}
	if slices.ContainsFunc(m.AvailableDecisions, func(d json.RawMessage) bool { return string(d) == `"`+acceptForSession.ID+`"` }) {
		options = slices.Insert(options, 1, acceptForSession)
	}
	call.Content = explanation(lines, m.Reason)
	a.askLocked(call, options, answer)
}

func (a *liveAgent) approvePatchLocked(m message) {
	id := a.thread.callID(m.ItemID)
	changes := a.thread.patches[id]
	call := patchCall(changes)
	call.ID = id
	a.thread.open[id] = call
	written := []string{m.GrantRoot}
	for _, location := range call.Locations {
		written = append(written, location.Path)
	}
	answer := func(decision string) { m.Reply(object{"decision": decision}, nil) }
	if a.refuseLocked(call, a.spec.Dir, nil, written) {
		answer(decline.ID)
		return
	}
	lines, content := previewPatch(changes)
	if m.GrantRoot != "" {
		lines = append(lines, "Codex also asks to write anywhere in "+m.GrantRoot+" "+driver.WhileRunning(name)+".")
	}
	if a.spec.Access != session.Full {
		lines = append(lines, "Codex's sandbox does not allow this change.")
	}
	call.Content = append(explanation(lines, m.Reason), content...)
	a.thread.settled[id] = true // the item would hide again what is overwritten
	a.askLocked(call, []acp.PermissionOption{accept, decline}, answer)
}

// approvePermissionsLocked takes a request to widen the sandbox for later commands.
func (a *liveAgent) approvePermissionsLocked(m message) {
	asked := parsePermissions(m.Permissions)
	call := acp.ToolCall{
		ID: a.thread.callID(m.ItemID), Name: "request_permissions", Kind: acp.ToolOther, RawInput: m.Permissions,
		Title: text.CallTitle("Widen the sandbox: " + strings.Join(asked.lines, ", ")),
	}
	a.tail.omissions.reported[m.ItemID] = true
	answer := func(decision string) {
		if scope, ok := map[string]string{acceptForTurn.ID: "turn", acceptForSession.ID: "session"}[decision]; ok {
			m.Reply(object{"permissions": m.Permissions, "scope": scope}, nil)
		} else {
			m.Reply(object{"permissions": object{}}, nil)
		}
	}
	if a.refuseLocked(call, cmp.Or(m.Cwd, a.spec.Dir), asked.read, asked.written) {
		answer(decline.ID)
		return
	}
	call.Content = explanation(append([]string{"Codex's commands and patches could also:"}, asked.lines...), m.Reason)
	a.askLocked(call, []acp.PermissionOption{acceptForTurn, acceptForSession, decline}, a.ending(call.ID, answer))
}

func explanation(lines []string, reason string) []acp.ToolContent {
	if reason != "" {
		lines = append(lines, "Reason given: "+reason)
	}
	return acp.TextOutput(strings.Join(lines, "\n"))
}

// refuseLocked fails a call that names a path which the session's access rules
// out, or any call in plan mode, and reports whether it did.
func (a *liveAgent) refuseLocked(call acp.ToolCall, dir string, read, written []string) bool {
	path, action := a.forbidden(dir, read, written)
	reason := fmt.Sprintf("Refused Codex's request for %s, which %s access does not reach. /access widens that.", path, a.spec.Access)
	switch {
	case a.spec.Plan:
		reason = refusedWhilePlanning
	case path == "":
		return false
	default:
		a.host.Refused(call.ID, action, path)
	}
	call.Status, call.Content = acp.Failed, acp.TextOutput(reason)
	a.thread.settled[call.ID] = true
	a.host.Update(call)
	a.host.Update(acp.Notice(reason))
	return true
}

// forbidden returns the first of the paths that the session's access rules out, or "".
func (a *liveAgent) forbidden(dir string, read, written []string) (string, acp.DeniedAction) {
	for i, path := range slices.Concat(read, written) {
		resolved, write := workspace.Resolve(workspace.Absolute(dir, path)), i >= len(read)
		switch {
		case path == "" || !a.spec.Forbids(resolved, write):
		case write:
			return resolved, acp.DeniedWrite
		case !a.grant.MayRead(resolved):
			return resolved, acp.DeniedRead
		}
	}
	return "", ""
}

func (a *liveAgent) askLocked(call acp.ToolCall, options []acp.PermissionOption, reply func(decision string)) {
	turn := a.turn
	a.host.Exempt(call.ID)
	a.host.Ask(call, options, func(choice string) {
		if choice == "" && turn != nil && turn.ctx.Err() != nil {
			choice = "cancel" // after a mere "decline" Codex would go on
		}
		reply(cmp.Or(choice, decline.ID))
	})
}

// ending wraps the answer to an approval whose call has no item to end it.
func (a *liveAgent) ending(id string, answer func(decision string)) func(string) {
	return func(decision string) {
		status := acp.Failed
		if decision == accept.ID || decision == acceptForSession.ID {
			status = acp.Completed
		}
		go func() { // an answer must not block, and an update may
			a.host.Update(acp.ToolCallUpdate{ID: id, Status: status})
			answer(decision)
		}()
	}
}
