package server

import (
	"maps"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/session"
)

// methods is every method that a client can call.
var methods map[string]method

func init() { // not an initializer, because initialize reads the table
	methods = map[string]method{
		"initialize":                takes((*conn).initialize),
		"session/new":               takes((*conn).newSession),
		"session/load":              takes((*conn).load),
		"session/resume":            takes((*conn).resume),
		"session/close":             takes((*conn).closeSession),
		"session/list":              takes((*conn).list),
		"session/delete":            takes((*conn).deleteSession),
		"session/prompt":            takes((*conn).prompt),
		"session/cancel":            takes((*conn).cancel),
		"session/set_mode":          takes((*conn).setMode),
		"session/set_config_option": takes((*conn).setOption),

		"_bridge/tool/run":      takes((*conn).runTool),
		"_bridge/search":        takes((*conn).search),
		"_bridge/export":        takes((*conn).export),
		"_bridge/session/label": takes((*conn).label),
		"_bridge/history":       takes((*conn).history),
		"_bridge/history/whole": takes((*conn).whole),
		"_bridge/queue/release": takes((*conn).releaseQueue),
		"_bridge/queue/drop":    takes((*conn).dropQueue),
		"_bridge/session/steer": takes((*conn).steer),
		"_bridge/session/stop":  takes((*conn).stopAgents),
		"_bridge/session/watch": takes((*conn).watch),

		"_bridge/git/status": takes((*conn).gitStatus),
		"_bridge/git/diff":   takes((*conn).gitDiff),

		"_bridge/import/list": takes((*conn).listImports),
		"_bridge/import/run":  takes((*conn).runImport),

		"_bridge/terminal/create": takes((*conn).createTerminal),
		"_bridge/terminal/list":   takes((*conn).listTerminals),
		"_bridge/terminal/attach": onTerminal((*conn).attachTerminal),
		"_bridge/terminal/detach": takes((*conn).detachTerminal),
		"_bridge/terminal/input":  onTerminal((*conn).typeInto),
		"_bridge/terminal/resize": onTerminal((*conn).resizeTerminal),
		"_bridge/terminal/read":   onTerminal((*conn).readTerminal),
		"_bridge/terminal/tag":    onTerminal((*conn).tagTerminal),
		"_bridge/terminal/cast":   onTerminal((*conn).castTerminal),
		"_bridge/terminal/close":  onTerminal((*conn).closeTerminal),
		"_bridge/terminal/states": takes((*conn).terminalStates),

		"_bridge/summary":      takes((*conn).summary),
		"_bridge/status":       takes((*conn).listPanes),
		"_bridge/status/read":  takes((*conn).readPane),
		"_bridge/status/watch": takes((*conn).watchPanes),
		"_bridge/status/wait":  takes((*conn).waitForState),

		"_bridge/ping":          func(*conn, *acp.Request) (any, error) { return nil, nil },
		"_bridge/setup":         takes((*conn).setup),
		"_bridge/directories":   takes((*conn).directories),
		"_bridge/device/invite": takes((*conn).invite),
		"_bridge/device/add":    takes((*conn).addDevice),
		"_bridge/device/list":   takes((*conn).listDevices),
		"_bridge/device/revoke": takes((*conn).revokeDevice),

		"_bridge/push/status":      takes((*conn).pushStatus),
		"_bridge/push/subscribe":   takes((*conn).subscribe),
		"_bridge/push/unsubscribe": takes((*conn).unsubscribe),
		"_bridge/push/test":        takes((*conn).testPush),
	}
}

// An object is a JSON object that is written once and never read.
type object = map[string]any

// ours is a _meta that holds Bridge's additions.
type ours[T any] struct {
	Bridge T `json:"bridge"`
}

// A target names the session that a request is about.
type target struct {
	SessionID string `json:"sessionId"`
}

func (t target) check() error {
	if t.SessionID == "" {
		return acp.Errorf(acp.CodeInvalidParams, "sessionId is required")
	}
	return nil
}

func (c *conn) session(t target) session.Session { return c.hub.Session(t.SessionID) }

// initializeParams requires nothing, so that a client of a later version of the
// protocol is told which one to use.
type initializeParams struct {
	ProtocolVersion uint16 `json:"protocolVersion"`
	ClientInfo      struct {
		Name string `json:"name"`
	} `json:"clientInfo"`
	ClientCapabilities struct {
		Meta ours[struct {
			Presence bool `json:"presence"`
		}] `json:"_meta"`
	} `json:"clientCapabilities"`
}

func (c *conn) initialize(p initializeParams) (any, error) {
	c.initialized, c.client = true, p.ClientInfo.Name
	if p.ClientCapabilities.Meta.Bridge.Presence {
		c.attend()
	}
	additions := slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), func(name string) bool { return !strings.HasPrefix(name, "_") })
	return object{
		"protocolVersion": acp.Version,
		"agentInfo":       object{"name": "bridge", "title": "Bridge", "version": c.server.config.Version},
		"authMethods":     []any{},
		"agentCapabilities": object{
			"loadSession":        true,
			"promptCapabilities": object{"image": true, "embeddedContext": true},
			"mcpCapabilities":    object{"http": true},
			// Not close: that would promise to cancel, and some clients send it whenever they leave.
			"sessionCapabilities": object{"list": object{}, "resume": object{}, "delete": object{}},
			"_meta":               ours[object]{object{"methods": additions, "afterSeq": true, "tail": true, "promptId": true, "echo": true, "presence": true}},
		},
	}, nil
}
