package catchup

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"acpbridge/internal/api"
)

// repeatable holds the methods that do no harm if they take effect twice. A
// method that is not listed is never sent again.
var repeatable = []string{
	api.Initialize.Name, api.Ping.Name, api.Setup.Name, api.ChooseMode.Name, api.ListDirectories.Name, api.CancelOwnRequest.Name,

	api.NewSession.Name, api.ForkSession.Name, api.Prompt.Name, api.RunTool.Name, // by the ids that newRequest gives them
	api.LoadSession.Name, api.ResumeSession.Name, api.CloseSession.Name, api.DeleteSession.Name, api.Cancel.Name,
	api.SetMode.Name, api.SetOption.Name, api.LabelSession.Name, api.StopAgents.Name, api.ListSessions.Name, api.WatchSessions.Name,
	api.GetSession.Name, api.ArchiveSession.Name, api.Warm.Name,
	api.Answer.Name, api.ListTurns.Name, api.PreviewRewind.Name, api.Usage.Name, api.ContinueAtReset.Name, api.ListTasks.Name,
	api.History.Name, api.WholeEntry.Name, api.Thumbnails.Name, api.Search.Name, api.GitStatus.Name, api.GitDiff.Name, api.ListImports.Name,
	api.GitDiffs.Name, api.GitContent.Name, api.ListFiles.Name, api.FindFiles.Name, api.ReadFile.Name,

	api.GitBranches.Name, api.GitDescribe.Name, api.RemoveWorktree.Name,

	api.ListTerminals.Name, api.AttachTerminal.Name, api.DetachTerminal.Name, api.ResizeTerminal.Name,
	api.ReadTerminal.Name, api.TagTerminal.Name, api.CastTerminal.Name, api.TerminalStates.Name,
	api.ListPanes.Name, api.SummarizePane.Name, api.ReadPane.Name, api.WaitForPane.Name, api.WatchPanes.Name,

	api.ListDevices.Name, api.DeviceLog.Name, api.PushStatus.Name, api.SubscribePush.Name, api.UnsubscribePush.Name,
}

// A request is a message to the server that has not been answered.
type request struct {
	id     json.RawMessage // nil if no answer will come
	key    string          // the idKey of id
	method string
	params params
	data   []byte
	size   int // what it counts for in the backlog

	// silent marks a request whose answer the client does not expect.
	silent bool
	// handle takes the answer to a request of the tracker's own.
	handle func(answer message)
	// firstSent is zero until it may have reached a server.
	firstSent time.Time
	cancelled bool
	// lost marks one that has failed because its connection was lost.
	lost bool
	// checked is whether its session has been attached for it, or could not be.
	checked bool
}

// params holds the parameters that the tracker reads, of any method.
type params struct {
	api.SessionRef
	api.AttachTerminalParams
	RequestID json.RawMessage `json:"requestId"`
	Meta      api.Meta[struct {
		api.NewSessionOptions
		api.PromptOptions
		api.ReplayRange
	}] `json:"_meta"`
}

// newRequest returns a message of the client's, with the id that makes it safe to repeat if it needs one.
func newRequest(m message, data []byte) *request {
	r := &request{id: m.ID, key: idKey(m.ID), method: m.Method, params: decode[params](m.Params), data: data}
	switch options := &r.params.Meta.Bridge; {
	case r.isPrompt() && options.PromptID == "":
		options.PromptID = uuid.NewString()
		r.setOption("promptId", options.PromptID)
	case (r.method == api.NewSession.Name || r.method == api.ForkSession.Name) && options.CreationID == "":
		r.setOption("creationId", uuid.NewString())
	}
	return r
}

func (r *request) isPrompt() bool { return r.method == api.Prompt.Name || r.method == api.RunTool.Name }

func (r *request) isRepeatable() bool { return slices.Contains(repeatable, r.method) }

func (r *request) wasSent() bool { return !r.firstSent.IsZero() }

// isBarrier reports whether the client's later requests must wait for this one's
// answer. A cancel that was repeated after a later prompt would end that prompt's turn,
// and what a request needs before it depends on whether its session was closed.
func (r *request) isBarrier() bool {
	return r.handle != nil || r.method == api.Cancel.Name || r.method == api.CloseSession.Name
}

func (r *request) setOption(name string, value any) {
	r.data = set(r.data, value, "params", "_meta", "bridge", name)
}

// shortenWait takes the time that has passed off a wait, before it is sent again.
func (r *request) shortenWait() {
	left := decode[api.WaitForPaneParams](parse(r.data).Params).Timeout() - time.Since(r.firstSent)
	r.data, r.firstSent = set(r.data, max(left, 0).Seconds(), "params", "timeout_secs"), time.Now()
}
