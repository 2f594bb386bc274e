package api

import "acpbridge/acp"

var (
	// Prompt starts or queues a turn, and answers when it has ended.
	Prompt = method[PromptParams, PromptResult]("session/prompt")
	// Warm starts the session's agent for a prompt that a person has begun to write, and answers once
	// it is ready. It is a hint: it changes nothing in the session, and an agent's failure is no error.
	Warm = method[SessionRef, WarmResult]("_bridge/session/warm")
	// RunTool is session/prompt for one of Bridge's own tools.
	RunTool = method[RunToolParams, PromptResult]("_bridge/tool/run")
	// Cancel ends the running turn, those queued behind it, and background work. It may be sent as a notification.
	Cancel = method[SessionRef, Empty]("session/cancel")
	// Steer adds a message to the running turn, and answers once the turn has taken it.
	Steer = method[PromptParams, Empty]("_bridge/session/steer")
	// ReleaseQueue lets held turns run.
	ReleaseQueue = method[QueueParams, QueueResult]("_bridge/queue/release")
	// DropQueue discards held or queued turns.
	DropQueue = method[QueueParams, QueueResult]("_bridge/queue/drop")
	// EditQueue replaces the text of a waiting prompt.
	EditQueue = method[EditQueueParams, Empty]("_bridge/queue/edit")
	// MoveQueue changes the place of a waiting turn.
	MoveQueue = method[MoveQueueParams, Empty]("_bridge/queue/move")
	// RequestPermission asks every attached client about an approval. The first answer counts.
	RequestPermission = clientMethod[acp.PermissionRequest, acp.PermissionResult]("session/request_permission")
)

// PromptParams is a message from the user.
type PromptParams struct {
	SessionRef
	Prompt []acp.ContentBlock  `json:"prompt"`
	Meta   Meta[PromptOptions] `json:"_meta,omitzero"`
}

// PromptOptions is what Bridge adds to a prompt.
type PromptOptions struct {
	// PromptID makes sending again safe: the same id joins the first turn and starts no other.
	PromptID string `json:"promptId,omitempty"`
	// Echo gives the sender its own words too, in their place in the log.
	Echo bool `json:"echo,omitempty"`
}

// WarmResult says what came of a warm start.
type WarmResult struct {
	Started bool `json:"started"` // this request started an agent, which is ready
}

// RunToolParams names a tool and its arguments.
type RunToolParams struct {
	SessionRef
	acp.ToolRun
	Meta Meta[PromptOptions] `json:"_meta,omitzero"`
}

// PromptResult says how a turn ended.
type PromptResult struct {
	StopReason acp.StopReason `json:"stopReason"`
	Meta       acp.Meta       `json:"_meta"` // has the ended turn
}

// QueueParams selects waiting turns.
type QueueParams struct {
	SessionRef
	TurnIDs []string `json:"turnIds,omitempty"` // all held turns by default
}

// EditQueueParams has the new text of a waiting prompt.
type EditQueueParams struct {
	SessionRef
	TurnID string `json:"turnId"`
	Text   string `json:"text"` // may be empty if the prompt has attachments, which stay
}

// MoveQueueParams says where a waiting turn goes.
type MoveQueueParams struct {
	SessionRef
	TurnID string `json:"turnId"`
	Before string `json:"before,omitempty"` // another waiting turn; the end by default
}

// QueueResult counts the turns that were released or dropped.
type QueueResult struct {
	Count int `json:"count"`
}
