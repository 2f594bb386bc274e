package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/form"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
	"acpbridge/session"
)

// maxFormAttempts is how often a client is shown a form that it fills in wrongly.
// After that it is asked field by field, so one that answers by itself cannot loop.
const maxFormAttempts = 3

// questions holds the approvals of one session that a client has been asked about.
type questions struct {
	modes    api.ElicitationModes          // that the client supports
	withdraw map[string]context.CancelFunc // by approval
}

// sync asks the client about each open approval once, and withdraws the
// questions that have been settled elsewhere. They are all withdrawn when the attachment ends.
func (q *questions) sync(a *attachment) {
	w, s, open := a.set.wire, a.session, a.cursor.Approvals()
	for id, withdraw := range q.withdraw {
		if !slices.ContainsFunc(open, func(approval session.Approval) bool { return approval.ID == id }) {
			withdraw()
			delete(q.withdraw, id)
		}
	}
	for _, approval := range open {
		if q.withdraw[approval.ID] != nil {
			continue
		}
		if q.withdraw == nil {
			q.withdraw = map[string]context.CancelFunc{}
		}
		ctx, withdraw := context.WithCancel(a.ctx)
		q.withdraw[approval.ID] = withdraw
		approval.Request.ToolCall = a.references.Call(approval.Request.ToolCall, a.cursor.Seq())
		passAnswer := question{w.peer, s, approval}.ask(q.modes)
		w.tasks.Go(func() {
			if err := passAnswer(ctx); err != nil {
				w.log.Debug("an approval got no answer from this client", "session", s.ID(), "err", err)
			}
		})
	}
}

// A question is one approval, as one client is asked about it.
type question struct {
	peer    *acp.Peer
	session session.Session
	session.Approval
}

// ask sends the request, and returns a function that gives the client's answer to the
// session. An error, a malformed result or a lost connection is no answer, and leaves the approval open.
func (q question) ask(modes api.ElicitationModes) (passAnswer func(context.Context) error) {
	if q.fits(modes) {
		call := q.elicit("")
		return func(ctx context.Context) error { return q.passForm(ctx, call) }
	}
	call := api.RequestPermission.Start(q.peer, q.Request)
	return func(ctx context.Context) error { return q.passChoice(ctx, call) }
}

func (q question) form() *acp.Form { return q.Request.ToolCall.Meta.Approval.Form }

// fits reports whether elicitation/create can ask this. A plan is a matter of
// permission, and the protocol keeps secrets out of its forms.
func (q question) fits(modes api.ElicitationModes) bool {
	switch f := q.form(); {
	case f == nil || f.Kind == acp.FormPlan:
		return false
	case f.URL != "":
		return modes.URL != nil
	default:
		return modes.Form != nil && !slices.ContainsFunc(f.Fields, func(field acp.FormField) bool { return field.Secret })
	}
}

// elicit sends the form, after what was wrong with the last answer to it.
func (q question) elicit(complaint string) *acp.Call {
	f, call := q.form(), q.Request.ToolCall
	p := api.ElicitParams{SessionID: q.Request.SessionID, ToolCallID: call.ID, Message: complaint + cmp.Or(f.Message, "The agent needs your answer.")}
	p.Meta.Approval = &acp.Approval{ID: q.ID, State: acp.ApprovalOpen}
	if f.URL != "" {
		p.Mode, p.URL, p.ElicitationID = "url", f.URL, q.ID
	} else {
		p.Mode, p.RequestedSchema = "form", form.Schema(f.Fields)
	}
	return api.Elicit.Start(q.peer, p)
}

// wait reads the client's answer, or withdraws the request once ctx ends.
func (q question) wait(ctx context.Context, call *acp.Call, result any) error {
	err := call.Wait(ctx, result)
	if err != nil && ctx.Err() != nil {
		return cmp.Or(api.CancelRequest.Send(q.peer, api.CancelRequestParams{RequestID: call.ID}), err)
	}
	return err
}

func (q question) passChoice(ctx context.Context, call *acp.Call) error {
	var result acp.PermissionResult
	err := q.wait(ctx, call, &result)
	switch outcome := result.Outcome; {
	case err != nil:
		return err
	case outcome.Outcome == "selected" && outcome.OptionID != "":
		return q.session.Answer(q.ID, outcome.OptionID)
	case outcome.Outcome == "cancelled":
		return q.session.Answer(q.ID, "")
	default:
		return nil
	}
}

// passForm falls back on a request for permission if the client cannot fill in the form.
func (q question) passForm(ctx context.Context, call *acp.Call) error {
	for attempt := 1; ; attempt++ {
		var result acp.FormResult
		err := q.wait(ctx, call, &result)
		switch {
		case err != nil && ctx.Err() != nil:
			return err
		case err != nil:
		case result.Action == acp.FormDeclined:
			return q.session.Answer(q.ID, acp.RejectOnce)
		case result.Action == acp.FormCancelled:
			return q.session.Answer(q.ID, "")
		case result.Action == acp.FormAccepted:
			if _, err = q.session.AnswerForm(q.ID, form.FromSchema(q.form().Fields, result.Content)); !errors.Is(err, reqerr.ErrInvalid) {
				return err
			}
			if attempt < maxFormAttempts {
				call = q.elicit(text.Sentence(err.Error()) + "\n\n")
				continue
			}
		}
		return q.passChoice(ctx, api.RequestPermission.Start(q.peer, q.Request))
	}
}
