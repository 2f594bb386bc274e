package api

import (
	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

var (
	// NewSession creates a session and attaches the connection to it.
	NewSession = method[NewSessionParams, OpenedSession]("session/new")
	// LoadSession replays a session's log, answers, and goes on live. It starts no agent.
	LoadSession = method[LoadSessionParams, OpenedSession]("session/load")
	// ResumeSession is session/load without the replay.
	ResumeSession = method[ResumeSessionParams, OpenedSession]("session/resume")
	// CloseSession only detaches the connection: the session and its turn go on.
	CloseSession = method[SessionRef, Empty]("session/close")
	// ListSessions returns a page of sessions, the most recently active first.
	ListSessions = method[ListSessionsParams, ListSessionsResult]("session/list")
	// GetSession returns one session as a list shows it, archived or not.
	GetSession = method[SessionRef, ListedSession]("_bridge/session/info")
	// ArchiveSession takes an idle session out of the usual list, or brings it back. So does its next turn.
	ArchiveSession = method[ArchiveSessionParams, Empty]("_bridge/session/archive")
	// DeleteSession stops all that a session runs, and removes it.
	DeleteSession = method[SessionRef, Empty]("session/delete")
	// SetMode chooses the session's agent.
	SetMode = method[SetModeParams, Empty]("session/set_mode")
	// SetOption changes one setting, and returns them all.
	SetOption = method[SetOptionParams, acp.OptionsChange]("session/set_config_option")
	// LabelSession sets a session's title, its tags, or whether it has been seen.
	LabelSession = method[LabelSessionParams, Empty]("_bridge/session/label")
	// StopAgents ends the session's idle agents, which frees their threads for other programs.
	StopAgents = method[SessionRef, Empty]("_bridge/session/stop")
	// WatchSessions asks for _bridge/session/changed from now on.
	WatchSessions = method[Empty, Empty]("_bridge/session/watch")
	// SessionChanged reports a change to any session. A slow client gets only the latest of each.
	SessionChanged = notification[ListedSession]("_bridge/session/changed")
)

// A SessionRef names the session that a request is about.
type SessionRef struct {
	SessionID string `json:"sessionId"`
}

// Session returns the session's id.
func (r SessionRef) Session() string { return r.SessionID }

// Validate requires the id. Parameters that have a Validate of their own must call it.
func (r SessionRef) Validate() error {
	if r.SessionID == "" {
		return reqerr.Invalidf("sessionId is required")
	}
	return nil
}

// Environment is where a session works, and with which tool servers.
type Environment struct {
	Cwd        string          `json:"cwd"` // in a workspace; "" or "/" for the first
	MCPServers []acp.MCPServer `json:"mcpServers"`
}

// Dir returns the directory, or "" if none was chosen.
func (e Environment) Dir() string { return chosenDir(e.Cwd) }

// chosenDir allows for phones, which send "/" when the user has chosen no directory,
// and for people, who type "~" for their home.
func chosenDir(cwd string) string {
	if cwd == "/" {
		return ""
	}
	return workspace.ExpandHome(cwd)
}

// NewSessionParams describes a session to create.
type NewSessionParams struct {
	Environment
	Meta Meta[NewSessionOptions] `json:"_meta,omitzero"`
}

// NewSessionOptions is what Bridge adds to session/new.
type NewSessionOptions struct {
	// CreationID makes sending again safe: the same id returns the first session and makes no other.
	CreationID string `json:"creationId,omitempty"`
	// Mode is the mode to start in, in place of the server's default.
	Mode string `json:"mode,omitempty"`
	// Worktree makes the session work in a new worktree and branch of the repository that holds cwd.
	Worktree *WorktreeOptions `json:"worktree,omitempty"`
}

// ResumeSessionParams names a session to return to. It keeps its own directory,
// and its MCP servers unless some are given.
type ResumeSessionParams struct {
	SessionRef
	Environment
}

// LoadSessionParams names a session to replay.
type LoadSessionParams struct {
	SessionRef
	Environment
	Meta Meta[ReplayRange] `json:"_meta,omitzero"`
}

// A ReplayRange limits what session/load replays.
type ReplayRange struct {
	AfterSeq int64  `json:"afterSeq,omitempty"` // only what follows this seq
	Tail     *int64 `json:"tail,omitempty"`     // only the last so many stored updates
}

// Validate refuses a negative range.
func (p LoadSessionParams) Validate() error {
	if err := p.SessionRef.Validate(); err != nil {
		return err
	}
	if r := p.Meta.Bridge; r.AfterSeq < 0 || r.Tail != nil && *r.Tail < 0 {
		return reqerr.Invalidf("afterSeq and tail cannot be negative")
	}
	return nil
}

// An OpenedSession is the result of session/new, session/load and session/resume.
type OpenedSession struct {
	SessionID string                 `json:"sessionId,omitempty"` // only from session/new
	Modes     acp.Modes              `json:"modes"`
	Options   []acp.ConfigOption     `json:"configOptions"`
	Meta      Meta[session.Snapshot] `json:"_meta"`
}

// NewOpenedSession returns a snapshot as a result. The id is "" unless the session is new.
func NewOpenedSession(id string, now session.Snapshot) OpenedSession {
	return OpenedSession{SessionID: id, Modes: now.Modes, Options: now.Options, Meta: Meta[session.Snapshot]{now}}
}

// ListSessionsParams selects a page of sessions.
type ListSessionsParams struct {
	Cwd    string            `json:"cwd,omitempty"`    // only the sessions in this directory
	Cursor string            `json:"cursor,omitempty"` // the nextCursor of the page before
	Meta   Meta[ListOptions] `json:"_meta,omitzero"`
}

// ListOptions is what Bridge adds to session/list.
type ListOptions struct {
	Filter history.Filter `json:"filter,omitempty"` // by default, all but the archived sessions
}

// Validate refuses an unknown filter.
func (p ListSessionsParams) Validate() error {
	switch filter := p.Meta.Bridge.Filter; filter {
	case "", history.FilterAll, history.FilterArchived, history.FilterAttention:
		return nil
	default:
		return reqerr.Invalidf("filter is %q; it must be all, archived or attention", filter)
	}
}

// Dir returns the directory, or "" for all.
func (p ListSessionsParams) Dir() string { return chosenDir(p.Cwd) }

// ListSessionsResult is one page of sessions.
type ListSessionsResult struct {
	Sessions   []ListedSession `json:"sessions"`
	NextCursor string          `json:"nextCursor,omitempty"`
}

// A ListedSession is a session as a list shows it.
type ListedSession struct {
	SessionID string               `json:"sessionId"`
	Cwd       string               `json:"cwd"`
	Title     string               `json:"title,omitempty"`
	UpdatedAt Timestamp            `json:"updatedAt"`
	Meta      Meta[SessionDetails] `json:"_meta"`
}

// SessionDetails is what Bridge adds to a listed session.
type SessionDetails struct {
	State         session.State     `json:"state"`
	Mode          string            `json:"mode,omitempty"`
	ModeName      string            `json:"modeName,omitempty"`
	Tags          []string          `json:"tags,omitempty"`
	ResumeCommand string            `json:"resumeCommand,omitempty"` // continues it in the agent's own interface
	KeptBy        []string          `json:"keptBy,omitempty"`        // the agents whose own copy a delete leaves
	Worktree      *history.Worktree `json:"worktree,omitempty"`
	Archived      bool              `json:"archived,omitempty"`
	Progress
}

// NewListedSession returns a session as a list shows it.
func NewListedSession(info session.Info) ListedSession {
	return ListedSession{
		SessionID: info.ID, Cwd: info.Dir, Title: info.Title, UpdatedAt: newTimestamp(info.UpdatedAt),
		Meta: Meta[SessionDetails]{SessionDetails{
			State: info.State, Mode: info.Mode, ModeName: info.ModeName, Tags: info.Tags, ResumeCommand: info.Resume, KeptBy: info.KeptBy,
			Worktree: info.Worktree, Archived: info.Archived, Progress: NewProgress(info),
		}},
	}
}

// ArchiveSessionParams names a session to archive.
type ArchiveSessionParams struct {
	SessionRef
	Undo bool `json:"undo,omitempty"` // bring it back instead
}

// SetModeParams names a mode.
type SetModeParams struct {
	SessionRef
	ModeID string `json:"modeId"`
}

// SetOptionParams gives a setting a value.
type SetOptionParams struct {
	SessionRef
	ConfigID string `json:"configId"` // mode, model, effort, access, network or plan
	Value    string `json:"value"`
}

// LabelSessionParams holds the labels to change.
type LabelSessionParams struct {
	SessionRef
	Title *string  `json:"title,omitempty"`
	Tags  []string `json:"tags,omitzero"`  // replaces them all
	Seen  *bool    `json:"seen,omitempty"` // whether a person has seen how the last turn ended
}

// Validate requires something to change.
func (p LabelSessionParams) Validate() error {
	if err := p.SessionRef.Validate(); err != nil {
		return err
	}
	if p.Title == nil && p.Tags == nil && p.Seen == nil {
		return reqerr.Invalidf("give a title, tags or seen")
	}
	return nil
}
