package server

import (
	"context"
	"slices"

	"acpbridge/acp"
	"acpbridge/session"
)

// syncApprovals asks the client about each open approval once, and withdraws
// the questions that have been settled elsewhere.
func (a *attachment) syncApprovals() {
	open := a.cursor.Approvals()
	for id, withdraw := range a.asked {
		if !slices.ContainsFunc(open, func(approval session.Approval) bool { return approval.ID == id }) {
			withdraw()
			delete(a.asked, id)
		}
	}
	for _, approval := range open {
		if a.asked[approval.ID] == nil {
			ctx, withdraw := context.WithCancel(a.ctx)
			a.asked[approval.ID] = withdraw
			call := a.conn.peer.Start("session/request_permission", approval.Request)
			a.conn.tasks.Go(func() { a.awaitAnswer(ctx, approval.ID, call) })
		}
	}
}

// awaitAnswer passes the client's answer on. An error, a malformed result or a
// lost connection is no answer, and leaves the approval open.
func (a *attachment) awaitAnswer(ctx context.Context, approvalID string, call *acp.Call) {
	var result acp.PermissionResult
	err := call.Wait(ctx, &result)
	switch outcome := result.Outcome; {
	case err != nil && ctx.Err() != nil:
		err = a.conn.peer.Notify("$/cancel_request", object{"requestId": call.ID})
	case err != nil:
	case outcome.Outcome == "selected" && outcome.OptionID != "":
		err = a.session.Answer(approvalID, outcome.OptionID)
	case outcome.Outcome == "cancelled":
		err = a.session.Answer(approvalID, "")
	}
	if err != nil {
		a.conn.log.Debug("an approval got no answer from this client", "session", a.session.ID(), "err", err)
	}
}
