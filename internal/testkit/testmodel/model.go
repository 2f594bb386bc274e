// Package testmodel is a scripted model on loopback, for driving the real agents
// in tests and in the demo. One script serves any of the APIs that it speaks.
package testmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Reply is the model's answer to one request.
type Reply []Step

// A Step is one part of a reply. Exactly one field is set; use the functions of
// the same meaning to make one.
type Step struct {
	text, thought string
	note          bool
	command       string
	escalate      bool
	file          *file
	call          *call
	wait          <-chan struct{}
	status        int
	limit         *limit
}

type file struct{ path, content string }

type call struct {
	server, name string
	arguments    string
	namespace    string
}

// Say streams text, a word at a time.
func Say(text string) Step { return Step{text: text} }

// Think streams reasoning.
func Think(thought string) Step { return Step{thought: thought} }

// Note is Think for a progress note to the user, which Anthropic's API sends as a thinking block.
func Note(note string) Step { return Step{thought: note, note: true} }

// Run has the agent run a shell command.
func Run(command string) Step { return Step{command: command} }

// RunOutside is Run for a command that asks to leave the agent's sandbox.
func RunOutside(command string) Step { return Step{command: command, escalate: true} }

// Write has the agent create a file with its editing tool.
func Write(path, content string) Step { return Step{file: &file{path, content}} }

// Call calls one of the agent's tools by name, with arguments in JSON.
func Call(name, arguments string) Step { return Step{call: &call{name: name, arguments: arguments}} }

// CallMCP calls a tool of an MCP server.
func CallMCP(server, name, arguments string) Step {
	return Step{call: &call{server: server, name: name, arguments: arguments}}
}

// CallIn calls a tool in one of Codex's own namespaces.
func CallIn(namespace, name, arguments string) Step {
	return Step{call: &call{namespace: namespace, name: name, arguments: arguments}}
}

// Wait pauses the stream until c is closed, or the agent hangs up.
func Wait(c <-chan struct{}) Step { return Step{wait: c} }

// Hang pauses the stream until the agent hangs up.
func Hang() Step { return Wait(make(chan struct{})) }

// Fail answers with an HTTP error. It must be a reply's only step.
func Fail(status int) Step { return Step{status: status} }

// A Model is a running server.
type Model struct {
	URL string

	server *httptest.Server
	lastID atomic.Int64
	pause  atomic.Int64 // after each event, as a time.Duration

	mu       sync.Mutex // guards the fields below
	script   []Reply
	fallback func(request string) Reply
	requests []string
}

// Start runs a model that says "OK." to whatever it has no script for.
func Start() *Model {
	m := &Model{fallback: func(string) Reply { return Reply{Say("OK.")} }}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/responses", m.serve(newResponses))
	mux.Handle("POST /v1/chat/completions", m.serve(newChat))
	m.routeAnthropic(mux)
	m.routeGemini(mux)
	m.routeVendors(mux)
	m.server = httptest.NewServer(mux)
	m.URL = m.server.URL
	return m
}

// Close stops the server, so that the model is unreachable.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Script sets the answers to the next requests, one each.
func (m *Model) Script(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = replies
}

// Otherwise sets how a request is answered when the script has run out.
func (m *Model) Otherwise(fallback func(request string) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fallback = fallback
}

// Pace sets the pause after each event of a stream, such as a word, from now on.
func (m *Model) Pace(pause time.Duration) { m.pause.Store(int64(pause)) }

// Requests returns the body of every request so far.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the body of the latest request, or "".
func (m *Model) Last() string {
	requests := append([]string{""}, m.Requests()...)
	return requests[len(requests)-1]
}

// Saw reports whether any request held the text.
func (m *Model) Saw(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(request string) bool { return Holds(request, text) })
}

// Holds reports whether any string in a request's body contains the text.
func Holds(request, text string) bool {
	decoder := json.NewDecoder(strings.NewReader(request))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if s, ok := token.(string); ok && strings.Contains(s, text) {
			return true
		}
	}
	return false
}

func (m *Model) next(request string) Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if len(m.script) == 0 {
		return m.fallback(request)
	}
	reply := m.script[0]
	m.script = m.script[1:]
	return reply
}

// A dialect writes a reply in the form of one API.
type dialect interface {
	play(Step)
	finish()
}

func (m *Model) serve(begin func(*stream) dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // a test that looks at it will notice
		reply := m.next(string(request))
		if len(reply) > 0 && reply[0].limit != nil {
			if reply[0].limit.write(w) {
				return
			}
			reply = reply[1:]
		}
		if len(reply) == 1 && reply[0].status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(reply[0].status)
			fmt.Fprintf(w, `{"type":"error","error":{"type":"scripted","message":"scripted failure %d"}}`, reply[0].status)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		d := begin(&stream{model: m, w: w, request: request})
		for _, step := range reply {
			if step.wait == nil {
				d.play(step)
				continue
			}
			select {
			case <-step.wait:
			case <-r.Context().Done():
				return
			}
		}
		d.finish()
	}
}

type object = map[string]any

// A stream is a response of server-sent events.
type stream struct {
	model   *Model
	w       http.ResponseWriter
	request []byte
}

// event sends data. If it has a name, that is its "type" member too.
func (s *stream) event(name string, data object) {
	if name != "" {
		data["type"] = name
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", encode(data))
	s.w.(http.Flusher).Flush()
	time.Sleep(time.Duration(s.model.pause.Load()))
}

func (s *stream) newID(prefix string) string {
	return fmt.Sprintf("%s_%d", prefix, s.model.lastID.Add(1))
}

func encode(v any) string {
	data, _ := json.Marshal(v) // only maps, strings and numbers
	return string(data)
}

func words(text string) []string { return strings.SplitAfter(text, " ") }
