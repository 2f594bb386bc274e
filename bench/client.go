package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api/client"
	"acpbridge/internal/storage/datadir"
)

type object = map[string]any

// A burst is a flood of updates, named by the fake agent's command for it.
type burst string

const (
	chunks burst = "chunks"
	calls  burst = "calls"
)

// filler follows each update's number, for about 50 characters in all.
const filler = " is the place of these few words in the burst. "

func (b burst) prompt(session string) object {
	return prompt(session, fmt.Sprintf("%s %d %s", b, *size, filler))
}

func prompt(session, text string) object {
	return object{"sessionId": session, "prompt": []acp.ContentBlock{acp.Text(text)}}
}

func load(session string, additions object) object {
	return object{"sessionId": session, "cwd": "/", "mcpServers": []any{}, "_meta": object{"bridge": additions}}
}

// check returns an error unless the frames hold the burst's updates from one number to another, in order.
func (b burst) check(frames [][]byte, from, to int) error {
	kind, field := []byte(`"agent_message_chunk"`), []byte(`"text":"`)
	if b == calls {
		kind, field = []byte(`"tool_call"`), []byte(`"title":"`)
	}
	var got, want []byte
	for _, frame := range frames {
		_, text, _ := bytes.Cut(frame, field)
		if text, _, _ = bytes.Cut(text, []byte(`"`)); bytes.Contains(frame, kind) && string(text) != warmUpAnswer { // nothing in a burst is escaped
			got = append(got, text...)
		}
	}
	for i := from; i < to; i++ {
		want = append(strconv.AppendInt(want, int64(i), 10), filler...)
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("the text that arrived (%d bytes) is not what was sent (%d bytes)", len(got), len(want))
	}
	return nil
}

// A caller is a client that makes one request at a time. While the clock runs it only collects
// frames, so that it is not what is being measured.
type caller struct {
	server      *server
	socket      *client.Socket
	lastID      int
	initialized time.Time // when initialize was answered
}

// dial connects as soon as the server accepts, and initializes.
func dial(ctx context.Context, s *server) (*caller, error) {
	target := client.Target{Server: datadir.Server{URL: s.url}, Token: s.token, Remote: s.remote}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(dialInterval) {
		conn, err := target.Dial(ctx)
		if err == nil {
			c := &caller{server: s, socket: conn}
			if _, err = c.call("initialize", object{"protocolVersion": acp.Version}, nil); err == nil {
				c.initialized = time.Now()
				return c, nil
			}
			conn.Close()
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
}

// warmUpAnswer is the fake agent's answer to the prompt that warms it up.
const warmUpAnswer = "OK."

// create makes a session, and sets its options from pairs of id and value.
func (c *caller) create(dir string, options ...string) (session string, err error) {
	var created struct{ SessionID string }
	_, err = c.call("session/new", object{"cwd": dir, "mcpServers": []any{}}, &created)
	for ; len(options) > 0 && err == nil; options = options[2:] {
		_, err = c.call("session/set_config_option", object{"sessionId": created.SessionID, "configId": options[0], "value": options[1]}, nil)
	}
	return created.SessionID, err
}

// open creates a session whose agent is running.
func (c *caller) open(dir string) (session string, err error) {
	if session, err = c.create(dir); err == nil {
		_, err = c.call("session/prompt", prompt(session, "Hello."), nil)
	}
	return session, err
}

// receive times a request that brings a burst.
func (c *caller) receive(b burst, from, to int, method string, params object) (time.Duration, error) {
	began := time.Now()
	frames, err := c.call(method, params, nil)
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	return took, b.check(frames, from, to)
}

// send makes a request, and leaves the answer unread.
func (c *caller) send(method string, params object) error {
	c.lastID++
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	if err != nil {
		return err
	}
	return c.socket.Write(request)
}

// call returns the notifications that came before the answer.
func (c *caller) call(method string, params object, result any) (frames [][]byte, err error) {
	err = c.send(method, params)
	for err == nil {
		var frame []byte
		if frame, err = c.socket.Read(); err != nil {
			break
		}
		if bytes.Contains(frame, []byte(`"method":`)) { // inside a string, the quotes would be escaped
			frames = append(frames, frame)
			continue
		}
		answer := struct {
			Result any
			Error  *acp.Error
		}{Result: result}
		if err = json.Unmarshal(frame, &answer); err == nil && answer.Error == nil {
			return frames, nil
		} else if err == nil {
			err = answer.Error
		}
	}
	return nil, fmt.Errorf("%s: %w", method, err)
}
