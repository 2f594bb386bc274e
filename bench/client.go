package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/client"
	"acpbridge/internal/datadir"
)

type object = map[string]any

// A burst is a flood of updates, by the fake agent's word for it.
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

// check returns an error unless the frames hold the whole burst, in order.
func (b burst) check(frames [][]byte) error {
	var got, want strings.Builder
	for _, frame := range frames {
		var m struct {
			Params struct{ Update json.RawMessage }
		}
		if err := json.Unmarshal(frame, &m); err != nil {
			return err
		}
		switch u, _ := acp.UnmarshalUpdate(m.Params.Update); u := u.(type) { // what is not an update is not part of the burst
		case acp.Chunk:
			if b == chunks && u.Speaker == acp.Agent && u.Content.Text != greeted {
				got.WriteString(u.Content.Text)
			}
		case acp.ToolCall:
			got.WriteString(u.Title)
		}
	}
	for i := range *size {
		fmt.Fprint(&want, i, filler)
	}
	if got.String() != want.String() {
		return fmt.Errorf("the text that arrived (%d bytes) is not what was sent (%d bytes)", got.Len(), want.Len())
	}
	return nil
}

// A caller is a client that makes one request at a time. While the clock runs it only collects
// frames, so that it is not what is being measured.
type caller struct {
	server *server
	socket *client.Socket
	lastID int
}

// dial connects as soon as the server lets it, and initializes.
func dial(ctx context.Context, s *server) (*caller, error) {
	target := client.Target{Server: datadir.Server{URL: s.url}, Token: s.token}
	for deadline := time.Now().Add(startLimit); ; time.Sleep(dialPause) {
		conn, err := target.Dial(ctx)
		if err == nil {
			c := &caller{server: s, socket: conn}
			if _, err = c.call("initialize", object{"protocolVersion": acp.Version}, nil); err == nil {
				return c, nil
			}
			conn.Close()
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
}

// greeted is the fake agent's answer to the prompt that warms it up.
const greeted = "OK."

// open creates a session whose agent is running.
func (c *caller) open(dir string) (session string, err error) {
	var created struct{ SessionID string }
	if _, err = c.call("session/new", object{"cwd": dir, "mcpServers": []any{}}, &created); err == nil {
		_, err = c.call("session/prompt", prompt(created.SessionID, "Hello."), nil)
	}
	return created.SessionID, err
}

// receive times a request that brings a burst.
func (c *caller) receive(b burst, method string, params object) (time.Duration, error) {
	began := time.Now()
	frames, err := c.call(method, params, nil)
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	return took, b.check(frames)
}

// call returns the notifications that came before the answer.
func (c *caller) call(method string, params object, result any) (frames [][]byte, err error) {
	c.lastID++
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	if err == nil {
		err = c.socket.Write(request)
	}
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
