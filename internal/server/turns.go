package server

import (
	"acpbridge/acp"
	"acpbridge/session"
)

type promptParams struct {
	target
	Prompt []acp.ContentBlock `json:"prompt"`
	Meta   ours[sending]      `json:"_meta"`
}

type sending struct {
	PromptID string `json:"promptId"`
	Echo     bool   `json:"echo"` // the sender wants its own words back, in their place in the log
}

// sender returns the cursor to keep a message from, or nil.
func (s sending) sender(a *attachment) *session.Cursor {
	if s.Echo {
		return nil
	}
	return a.cursor
}

type toolParams struct {
	target
	acp.ToolRun
	Meta ours[sending] `json:"_meta"`
}

func (c *conn) runTool(p toolParams) (any, error) {
	return c.submit(p.target, p.Meta.Bridge, session.Prompt{Tool: &p.ToolRun})
}

func (c *conn) prompt(p promptParams) (any, error) {
	return c.submit(p.target, p.Meta.Bridge, session.Prompt{Blocks: p.Prompt})
}

// submit starts or queues a turn, and answers once the client has all its updates.
func (c *conn) submit(t target, how sending, prompt session.Prompt) (any, error) {
	a, err := c.join(t)
	if err != nil {
		return nil, err
	}
	prompt.ID, prompt.From = how.PromptID, how.sender(a)
	ticket, err := a.session.Prompt(prompt)
	return slowly(func() (any, error) {
		turn, err := ticket.Wait(c.ctx)
		if err != nil {
			return nil, err
		}
		c.awaitSent(t.SessionID, turn.Seq)
		return outcome(turn.Turn)
	}), err
}

// outcome answers a prompt. Of the two endings that ACP has no stop reason for,
// a failure is an error, and an interruption is the nearest to a cancel.
func outcome(turn acp.Turn) (any, error) {
	meta, stop := acp.Meta{Additions: acp.Additions{Turn: &turn}}, turn.StopReason
	switch stop {
	case acp.Errored:
		return nil, &acp.Error{Code: acp.CodeInternal, Message: turn.Error, Data: meta}
	case acp.Interrupted:
		stop = acp.Cancelled
	}
	return object{"stopReason": stop, "_meta": meta}, nil
}

// cancel is a notification, but some clients send it as a request.
func (c *conn) cancel(p target) (any, error) { return nil, c.session(p).Cancel() }

func (c *conn) steer(p promptParams) (any, error) {
	a, err := c.join(p.target)
	return slowly(func() (any, error) { return nil, a.session.Steer(c.ctx, p.Prompt, p.Meta.Bridge.sender(a)) }), err
}

type queueParams struct {
	target
	TurnIDs []string `json:"turnIds"`
}

func (c *conn) releaseQueue(p queueParams) (any, error) {
	if _, err := c.join(p.target); err != nil {
		return nil, err
	}
	n, err := c.session(p.target).Release(p.TurnIDs...)
	return object{"count": n}, err
}

func (c *conn) dropQueue(p queueParams) (any, error) {
	n, err := c.session(p.target).Drop(p.TurnIDs...)
	return object{"count": n}, err
}

type modeParams struct {
	target
	ModeID string `json:"modeId"`
}

func (c *conn) setMode(p modeParams) (any, error) {
	_, err := c.setOption(optionParams{p.target, "mode", p.ModeID})
	return nil, err
}

type optionParams struct {
	target
	ConfigID string `json:"configId"`
	Value    string `json:"value"`
}

func (c *conn) setOption(p optionParams) (any, error) {
	a, err := c.join(p.target)
	if err != nil {
		return nil, err
	}
	options, err := a.session.SetOption(p.ConfigID, p.Value)
	return acp.OptionsChange{Options: options}, err
}
