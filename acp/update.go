package acp

import (
	"fmt"
	"slices"

	quickjson "github.com/go-json-experiment/json/v1"
)

// An Update is the payload of a session/update notification: a [Chunk],
// [ToolCall], [ToolCallUpdate], [Plan], [Usage], [Commands], [ModeChange],
// [OptionsChange] or [InfoChange].
type Update interface {
	sessionUpdate() string
}

// A Speaker says whose words a [Chunk] holds.
type Speaker string

// The speakers, by their names on the wire.
const (
	User    Speaker = "user_message_chunk"
	Agent   Speaker = "agent_message_chunk"
	Thought Speaker = "agent_thought_chunk"
)

// A Chunk is a piece of a message. A new MessageID starts a new message.
type Chunk struct {
	Speaker   Speaker      `json:"-"`
	Content   ContentBlock `json:"content"`
	MessageID string       `json:"messageId,omitempty"`
	Meta      Meta         `json:"_meta,omitzero"`
}

// Says returns a chunk of text.
func (s Speaker) Says(messageID, text string) Chunk {
	return Chunk{Speaker: s, MessageID: messageID, Content: Text(text)}
}

// Notice returns a message from Bridge itself. Stock clients show it as the agent's.
func Notice(text string) Chunk {
	c := Agent.Says("", text)
	c.Meta.Notice = true
	return c
}

// A Plan is the agent's whole list of steps, and replaces the one before.
type Plan struct {
	Entries []PlanEntry `json:"entries"`
}

// A PlanEntry is one step of a [Plan].
type PlanEntry struct {
	Content  string `json:"content"`
	Priority string `json:"priority"` // "high", "medium" or "low"
	Status   string `json:"status"`   // "pending", "in_progress" or "completed"
}

// Usage says how full the model's context window is, in tokens.
type Usage struct {
	Used uint64 `json:"used"`
	Size uint64 `json:"size"`
	Cost *Cost  `json:"cost,omitempty"`
	Meta Meta   `json:"_meta,omitzero"`
}

// Cost is what a session has cost so far.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

// Commands lists every slash command that the session takes.
type Commands struct {
	Commands []Command `json:"availableCommands"`
}

// A Command is a slash command; its name has no slash.
type Command struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Input       CommandInput `json:"input,omitzero"`
}

// CommandInput describes what may follow a command's name.
type CommandInput struct {
	Hint string `json:"hint"`
}

// A ModeChange names the session's new mode.
type ModeChange struct {
	ModeID string `json:"currentModeId"`
}

// An OptionsChange holds all of a session's options after one changed.
type OptionsChange struct {
	Options []ConfigOption `json:"configOptions"`
	Meta    Meta           `json:"_meta,omitzero"`
}

// An InfoChange carries a new title, or one of Bridge's records in Meta.
type InfoChange struct {
	Title string `json:"title,omitempty"`
	Meta  Meta   `json:"_meta,omitzero"`
}

func (c Chunk) sessionUpdate() string        { return string(c.Speaker) }
func (ToolCall) sessionUpdate() string       { return "tool_call" }
func (ToolCallUpdate) sessionUpdate() string { return "tool_call_update" }
func (Plan) sessionUpdate() string           { return "plan" }
func (Usage) sessionUpdate() string          { return "usage_update" }
func (Commands) sessionUpdate() string       { return "available_commands_update" }
func (ModeChange) sessionUpdate() string     { return "current_mode_update" }
func (OptionsChange) sessionUpdate() string  { return "config_option_update" }
func (InfoChange) sessionUpdate() string     { return "session_info_update" }

// MarshalUpdate encodes u with its sessionUpdate tag.
func MarshalUpdate(u Update) ([]byte, error) {
	fields, err := encode(u)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", u.sessionUpdate(), err)
	}
	tag := append(append(append(make([]byte, 0, 64), `"sessionUpdate":"`...), u.sessionUpdate()...), '"')
	if len(fields) > len("{}") {
		tag = append(tag, ',')
	}
	return slices.Insert(fields, len("{"), tag...), nil // a large update has room for it in its last page
}

// UnmarshalUpdate decodes an update. One of an unknown kind is an error.
func UnmarshalUpdate(data []byte) (Update, error) {
	var tag struct {
		Kind string `json:"sessionUpdate"`
	}
	if err := quickjson.Unmarshal(data, &tag); err != nil {
		return nil, fmt.Errorf("decode update: %w", err)
	}
	switch tag.Kind {
	case string(User), string(Agent), string(Thought):
		return decodeInto(data, Chunk{Speaker: Speaker(tag.Kind)})
	case "tool_call":
		return decodeInto(data, ToolCall{})
	case "tool_call_update":
		return decodeInto(data, ToolCallUpdate{})
	case "plan":
		return decodeInto(data, Plan{})
	case "usage_update":
		return decodeInto(data, Usage{})
	case "available_commands_update":
		return decodeInto(data, Commands{})
	case "current_mode_update":
		return decodeInto(data, ModeChange{})
	case "config_option_update":
		return decodeInto(data, OptionsChange{})
	case "session_info_update":
		return decodeInto(data, InfoChange{})
	}
	return nil, fmt.Errorf("unknown update kind %q", tag.Kind)
}

func decodeInto[U Update](data []byte, u U) (Update, error) {
	if err := quickjson.Unmarshal(data, &u); err != nil {
		return nil, fmt.Errorf("decode %s: %w", u.sessionUpdate(), err)
	}
	return u, nil
}
