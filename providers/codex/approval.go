package codex

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// An approvalRequest is what Codex's requests have beside the fields of its notifications.
type approvalRequest struct {
	Reason             string
	Command            string
	Cwd                string
	CommandActions     []struct{ Path string }
	GrantRoot          string
	AvailableDecisions []json.RawMessage
	ServerName         string
	Message            string
	Mode               string
	RequestedSchema    struct{ Required []string }
}

// The options' ids are Codex's decisions. Those that would write a rule into the
// user's configuration are never offered.
var (
	accept           = acp.PermissionOption{ID: "accept", Name: "Allow", Kind: acp.AllowOnce}
	acceptForSession = acp.PermissionOption{ID: "acceptForSession", Name: "Allow while Codex stays running", Kind: acp.AllowAlways}
	decline          = acp.PermissionOption{ID: "decline", Name: "Reject", Kind: acp.RejectOnce}
)

func (a *liveAgent) requestLocked(r *acp.Request, n notification) {
	call, known := a.thread.open[a.thread.callID(n.ItemID)]
	options := []acp.PermissionOption{accept, decline}
	var read, written []string
	switch r.Method {
	case "item/commandExecution/requestApproval":
		if n.Command != "" { // it may be only a part of the call's
			call = commandCall(n.Command, "", nil)
		}
		if slices.ContainsFunc(n.AvailableDecisions, func(d json.RawMessage) bool { return string(d) == `"`+acceptForSession.ID+`"` }) {
			options = slices.Insert(options, 1, acceptForSession)
		}
		read = append(read, n.Cwd)
		for _, action := range n.CommandActions {
			read = append(read, action.Path)
		}
	case "item/fileChange/requestApproval":
		written = append(written, n.GrantRoot)
		for _, location := range call.Locations {
			written = append(written, location.Path)
		}
	case "mcpServer/elicitation/request":
		a.elicitLocked(r, n)
		return
	default:
		r.Unknown()
		return
	}
	if call.ID = a.thread.callID(n.ItemID); !known {
		a.thread.open[call.ID] = call // asking announces it
	}
	if path := a.forbidden(cmp.Or(n.Cwd, a.spec.Dir), read, written); path != "" {
		a.host.Update(acp.Notice(fmt.Sprintf("Refused Codex's request for %s, which %s access does not reach. /access widens that.", path, a.spec.Access)))
		r.Reply(object{"decision": decline.ID}, nil)
		return
	}
	warning := "This would run outside Codex's sandbox, where it can do whatever you can."
	if written != nil {
		warning = "Codex's sandbox does not allow this change."
	}
	if a.spec.Access == session.Full {
		warning = ""
	}
	call.Content = append(acp.TextOutput(strings.TrimSpace(warning+" "+n.Reason)), call.Content...)
	a.askLocked(call, options, func(decision string) { r.Reply(object{"decision": decision}, nil) })
}

// forbidden returns the first of the paths that the session's access rules out, or "".
func (a *liveAgent) forbidden(dir string, read, written []string) string {
	for i, path := range slices.Concat(read, written) {
		if resolved := workspace.Resolve(workspace.Absolute(dir, path)); path != "" && a.spec.Forbids(resolved, i >= len(read)) {
			return resolved
		}
	}
	return ""
}

// elicitLocked takes an MCP server's question, which is also how Codex asks
// before using one of the user's MCP tools. Only yes or no can be answered.
func (a *liveAgent) elicitLocked(r *acp.Request, n notification) {
	if n.Mode != "form" || len(n.RequestedSchema.Required) > 0 {
		a.host.Update(acp.Notice(fmt.Sprintf("Declined a form from the MCP server %s, which cannot be shown here: %s", n.ServerName, n.Message)))
		r.Reply(object{"action": decline.ID}, nil)
		return
	}
	var calls []acp.ToolCall
	for _, open := range a.thread.open {
		if strings.HasPrefix(open.Name, n.ServerName+".") {
			calls = append(calls, open)
		}
	}
	call := acp.ToolCall{ID: rand.Text(), Title: "A question from " + n.ServerName, Kind: acp.ToolOther}
	if len(calls) == 1 { // the request does not say which call it is about
		call = calls[0]
	}
	call.Content = acp.TextOutput(n.Message + " (MCP servers run outside the sandbox.)")
	a.askLocked(call, []acp.PermissionOption{accept, decline}, func(action string) {
		r.Reply(object{"action": action, "content": object{}}, nil)
	})
}

func (a *liveAgent) askLocked(call acp.ToolCall, options []acp.PermissionOption, reply func(decision string)) {
	turn := a.turn
	a.host.Ask(call, options, func(choice string) {
		if choice == "" && turn != nil && turn.ctx.Err() != nil {
			choice = "cancel" // after a mere "decline" Codex would go on
		}
		reply(cmp.Or(choice, decline.ID))
	})
}
