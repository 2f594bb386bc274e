package api

import (
	"strings"

	"acpbridge/acp"
)

var (
	// Initialize must be a connection's first request.
	Initialize = method[InitializeParams, InitializeResult]("initialize")
	// Ping does nothing. It is for a browser, which cannot see WebSocket pings.
	Ping = method[Empty, Empty]("_bridge/ping")
	// Transfer tells a browser, which sees only whole messages, that a silent socket is at work.
	Transfer = notification[TransferParams]("_bridge/transfer")
	// CancelOwnRequest stops an unanswered request of the client's. For a prompt, that cancels its turn and no other.
	CancelOwnRequest = method[CancelOwnRequestParams, Empty]("$/cancel_request")
	// CancelRequest withdraws a request that the server sent, such as an approval that another client has answered.
	CancelRequest = notification[CancelRequestParams]("$/cancel_request")
)

// InitializeParams requires nothing, so that a client of a later version of the
// protocol is told which one to use.
type InitializeParams struct {
	ProtocolVersion    uint16             `json:"protocolVersion"`
	ClientInfo         ClientInfo         `json:"clientInfo,omitzero"`
	ClientCapabilities ClientCapabilities `json:"clientCapabilities,omitzero"`
}

// ClientInfo is what a client calls itself.
type ClientInfo struct {
	Name    string `json:"name"`
	Version any    `json:"version,omitempty"` // a string; Bridge does not read it, so it refuses no other type
}

// ClientCapabilities is the part of a client's capabilities that Bridge reads.
type ClientCapabilities struct {
	Elicitation ElicitationModes     `json:"elicitation,omitzero"`
	Meta        Meta[ClientFeatures] `json:"_meta,omitzero"`
}

// ClientFeatures lists the additions that a client supports.
type ClientFeatures struct {
	Presence    bool           `json:"presence,omitempty"`    // it answers _bridge/presence
	Transfers   bool           `json:"transfers,omitempty"`   // it wants _bridge/transfer
	Attachments AttachmentForm `json:"attachments,omitempty"` // by default, it gets their bytes
}

// An AttachmentForm says how a client gets images and files.
type AttachmentForm string

// ByReference puts an [acp.Reference] in place of their bytes.
const ByReference AttachmentForm = "reference"

// InitializeResult says what the server is and what it can do.
type InitializeResult struct {
	ProtocolVersion   int                `json:"protocolVersion"`
	AgentInfo         ServerInfo         `json:"agentInfo"`
	AuthMethods       []Empty            `json:"authMethods"` // none: the token is checked before the socket opens
	AgentCapabilities ServerCapabilities `json:"agentCapabilities"`
}

// ServerInfo names the server.
type ServerInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

// ServerCapabilities lists the optional parts of ACP that Bridge supports.
type ServerCapabilities struct {
	LoadSession bool                 `json:"loadSession"`
	Prompt      PromptCapabilities   `json:"promptCapabilities"`
	MCP         MCPCapabilities      `json:"mcpCapabilities"`
	Session     SessionCapabilities  `json:"sessionCapabilities"`
	Meta        Meta[ServerFeatures] `json:"_meta"`
}

// PromptCapabilities says what a prompt may hold beside text and links.
type PromptCapabilities struct {
	Image           bool `json:"image"`
	EmbeddedContext bool `json:"embeddedContext"`
}

// MCPCapabilities says which MCP servers a session may have beside commands.
type MCPCapabilities struct {
	HTTP bool `json:"http"`
}

// SessionCapabilities lists the optional session methods. It leaves out close:
// that would promise to cancel, and some clients send it whenever they leave.
type SessionCapabilities struct {
	List   Empty `json:"list"`
	Resume Empty `json:"resume"`
	Delete Empty `json:"delete"`
	Fork   Empty `json:"fork"`
}

// ServerFeatures lists Bridge's additions to ACP.
type ServerFeatures struct {
	Device      acp.Actor      `json:"device"`             // as which the log names this client
	HostName    string         `json:"hostName,omitempty"` // of the computer
	Methods     []string       `json:"methods"`
	AfterSeq    bool           `json:"afterSeq"`
	Tail        bool           `json:"tail"`
	PromptID    bool           `json:"promptId"`
	Echo        bool           `json:"echo"`
	Presence    bool           `json:"presence"`
	Transfers   bool           `json:"transfers"`
	Attachments AttachmentForm `json:"attachments"`
	CreationID  bool           `json:"creationId"`
}

// NewInitializeResult returns the answer of the given version of Bridge.
func NewInitializeResult(version string) InitializeResult {
	features := ServerFeatures{AfterSeq: true, Tail: true, PromptID: true, Echo: true, Presence: true, Transfers: true, Attachments: ByReference, CreationID: true}
	for _, m := range Methods() {
		if strings.HasPrefix(m.Name, "_") {
			features.Methods = append(features.Methods, m.Name)
		}
	}
	return InitializeResult{
		ProtocolVersion: acp.Version,
		AgentInfo:       ServerInfo{Name: "bridge", Title: "Bridge", Version: version},
		AuthMethods:     []Empty{},
		AgentCapabilities: ServerCapabilities{
			LoadSession: true,
			Prompt:      PromptCapabilities{Image: true, EmbeddedContext: true},
			MCP:         MCPCapabilities{HTTP: true},
			Meta:        Meta[ServerFeatures]{features},
		},
	}
}

// TransferParams is empty while a message of the client's is still arriving.
type TransferParams struct {
	NextBytes int `json:"nextBytes,omitempty"` // the size on the wire of the message that follows this one
}

// RequestLost is in the data of an error from "bridge acp", for a request that it cannot safely send again.
type RequestLost struct {
	Lost bool `json:"lost"` // the request may or may not have taken effect
}

// CancelRequestParams names the request that is withdrawn.
type CancelRequestParams struct {
	RequestID int64 `json:"requestId"`
}

// CancelOwnRequestParams names a request by the id that the client gave it.
type CancelOwnRequestParams struct {
	RequestID any `json:"requestId"` // a string or a number
}
