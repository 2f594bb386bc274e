package server

import (
	"context"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/reference"
	"acpbridge/session"
)

// turnHandlers start, steer and cancel a session's turns.
type turnHandlers struct{ hub *session.Hub }

func (h turnHandlers) register(t methodTable) {
	handle(t, api.Prompt, dispatch.Changes, h.prompt)
	handle(t, api.Warm, dispatch.Reads, h.warm)
	handle(t, api.RunTool, dispatch.Changes, h.runTool)
	handle(t, api.Cancel, dispatch.Interrupts, h.cancel)
	handle(t, api.Steer, dispatch.Changes|dispatch.Slow, h.steer)
	handle(t, api.Answer, dispatch.Changes, h.answer)
	handle(t, api.ReleaseQueue, dispatch.Changes, h.releaseQueue)
	handle(t, api.DropQueue, dispatch.Changes, h.dropQueue)
	handle(t, api.EditQueue, dispatch.Changes, h.editQueue)
	handle(t, api.MoveQueue, dispatch.Changes, h.moveQueue)
}

// senderOf returns the cursor that must not get a message back, or nil.
func senderOf(a *attachment, options api.PromptOptions) *session.Cursor {
	if options.Echo {
		return nil
	}
	return a.cursor
}

func (h turnHandlers) prompt(r *request, p api.PromptParams) (api.PromptResult, error) {
	blocks, err := reference.Resolve(context.WithoutCancel(r.ctx), h.hub, p.Prompt) // a client that leaves cancels nothing
	if err != nil {
		return api.PromptResult{}, err
	}
	return h.submit(r, p.SessionID, p.Meta.Bridge, session.Prompt{Blocks: blocks})
}

func (h turnHandlers) warm(r *request, p api.SessionRef) (api.WarmResult, error) {
	r.Release() // nothing waits for it, least of all the prompt
	started, err := h.hub.Session(p.SessionID).Warm(r.ctx)
	return api.WarmResult{Started: started}, err
}

func (h turnHandlers) runTool(r *request, p api.RunToolParams) (api.PromptResult, error) {
	return h.submit(r, p.SessionID, p.Meta.Bridge, session.Prompt{Tool: &p.ToolRun})
}

// submit starts or queues a turn, and answers once the client has all its updates.
func (h turnHandlers) submit(r *request, sessionID string, options api.PromptOptions, prompt session.Prompt) (none api.PromptResult, _ error) {
	a, err := r.attachments.join(h.hub.Session(sessionID))
	if err != nil {
		return none, err
	}
	prompt.ID, prompt.From = options.PromptID, senderOf(a, options)
	ticket, err := promptUnlessCancelled(r, a.session, prompt)
	if err != nil {
		return none, err
	}
	r.Release()
	turn, err := ticket.Wait(r.ctx)
	if err != nil && wasCancelled(r.ctx) {
		if err = a.session.CancelTurn(ticket); err == nil {
			turn, err = ticket.Wait(r.conn.ctx)
		}
	}
	if err != nil {
		return none, err
	}
	r.attachments.awaitSent(sessionID, turn.Seq)
	ended := turn.Turn
	ended.Prompt = a.references.Prompt(ended.Prompt, turn.Seq)
	return promptResult(ended)
}

// promptUnlessCancelled sends a prompt, which is stored as cancelled if either
// kind of cancel overtakes it. A client that merely leaves cancels nothing.
func promptUnlessCancelled(r *request, s session.Session, prompt session.Prompt) (*session.Ticket, error) {
	ctx, cancel := context.WithCancel(r.Interrupted)
	defer cancel()
	check := func() {
		if wasCancelled(r.ctx) {
			cancel()
		}
	}
	defer context.AfterFunc(r.ctx, check)()
	check()
	return s.PromptContext(ctx, prompt, r.Background)
}

// promptResult answers a prompt. Of the two endings that ACP has no stop reason
// for, a failure is an error, and an interruption is the nearest to a cancel.
func promptResult(turn acp.Turn) (api.PromptResult, error) {
	result := api.PromptResult{StopReason: turn.StopReason, Meta: acp.Meta{Additions: acp.Additions{Turn: &turn}}}
	switch turn.StopReason {
	case acp.Errored:
		return result, &acp.Error{Code: acp.CodeInternal, Message: turn.Error, Data: result.Meta}
	case acp.Interrupted:
		result.StopReason = acp.Cancelled
	}
	return result, nil
}

func (h turnHandlers) cancel(r *request, p api.SessionRef) (api.Empty, error) {
	return api.Empty{}, h.hub.Session(p.SessionID).By(r.device).Cancel()
}

func (h turnHandlers) steer(r *request, p api.PromptParams) (api.Empty, error) {
	a, err := r.attachments.join(h.hub.Session(p.SessionID))
	if err != nil {
		return api.Empty{}, err
	}
	if r.Interrupted.Err() != nil {
		return api.Empty{}, reqerr.Invalidf("the turn was cancelled; send this as a prompt")
	}
	blocks, err := reference.Resolve(r.ctx, h.hub, p.Prompt)
	if err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, a.session.Steer(r.ctx, blocks, senderOf(a, p.Meta.Bridge))
}

func (h turnHandlers) answer(r *request, p api.AnswerParams) (api.AnswerResult, error) {
	taken, err := h.hub.Session(p.SessionID).By(r.device).AnswerForm(p.ApprovalID, p.Content)
	return api.AnswerResult{Taken: taken}, err
}

func (h turnHandlers) releaseQueue(r *request, p api.QueueParams) (result api.QueueResult, _ error) {
	a, err := r.attachments.join(h.hub.Session(p.SessionID))
	if err != nil {
		return result, err
	}
	if result.Count, err = a.session.Release(p.TurnIDs...); result.Count > 0 && r.Interrupted.Err() != nil {
		err = a.session.Cancel() // the cancel was sent later, and covers these too
	}
	return result, err
}

func (h turnHandlers) dropQueue(r *request, p api.QueueParams) (api.QueueResult, error) {
	n, err := h.hub.Session(p.SessionID).By(r.device).Drop(p.TurnIDs...)
	return api.QueueResult{Count: n}, err
}

func (h turnHandlers) editQueue(r *request, p api.EditQueueParams) (api.Empty, error) {
	return api.Empty{}, h.hub.Session(p.SessionID).By(r.device).EditQueued(p.TurnID, p.Text)
}

func (h turnHandlers) moveQueue(_ *request, p api.MoveQueueParams) (api.Empty, error) {
	return api.Empty{}, h.hub.Session(p.SessionID).MoveQueued(p.TurnID, p.Before)
}
