// Package rpcproc talks JSON-RPC to an agent's process, a message to a line.
//
// When the process dies or stays silent, the error says so and gives the end of
// its standard error, which is usually where the reason is.
package rpcproc

import (
	"context"
	"errors"
	"fmt"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/driver/lines"
	"acpbridge/internal/process"
)

// StartLimit is how long an agent has to answer each step of its start. Qwen Code needs
// five seconds of a processor, and may have to share it with a build or with other agents.
var StartLimit = time.Minute

// A Conn is a running agent.
type Conn struct {
	*process.Process
	*acp.Peer

	name   string
	lines  *lines.Reader
	served chan struct{}
}

// Start runs the agent that people know by the given name. Its requests and
// notifications go to handle, one at a time; if that is nil they are refused.
func Start(name string, spec process.Spec, handle func(*acp.Request)) (*Conn, error) {
	p, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	if handle == nil {
		handle = (*acp.Request).Unknown
	}
	c := &Conn{Process: p, name: name, lines: lines.NewReader(name, p.Stdout()), served: make(chan struct{})}
	c.Peer = acp.NewPeer(c)
	go func() {
		defer close(c.served)
		_ = c.Serve(handle) // always the end of its output
	}()
	return c, nil
}

// Read returns the agent's next message. It is for the peer alone.
func (c *Conn) Read() ([]byte, error) { return c.lines.Read() }

// ReportLostLines has a notice sent to report for each message that cannot be read.
func (c *Conn) ReportLostLines(report func(acp.Update)) { c.lines.ReportTo(report) }

// Call sends a request and waits for its result.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	return c.Await(ctx, c.Start(method, params), result)
}

// Await waits for the result of a request.
func (c *Conn) Await(ctx context.Context, call *acp.Call, result any) error {
	err := call.Wait(ctx, result)
	if errors.Is(err, acp.ErrClosed) {
		return c.ExitError()
	}
	return err
}

// StartupCall is Call for a step of the start, which must not take longer than [StartLimit].
func (c *Conn) StartupCall(ctx context.Context, method string, params, result any) error {
	limited, cancel := context.WithTimeout(ctx, StartLimit)
	defer cancel()
	err := c.Call(limited, method, params, result)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return c.ErrorWithStderr(fmt.Sprintf("%s did not answer within %v of starting", c.name, StartLimit))
	}
	return err
}

// Done is closed when the agent's output has ended and all of it has been handled.
func (c *Conn) Done() <-chan struct{} { return c.served }

// ExitError explains the end of an agent that is [Conn.Done].
func (c *Conn) ExitError() error { return c.Explain(c.name) }

// Close stops the agent, and waits until handle has returned for the last time.
func (c *Conn) Close() {
	c.Process.Close()
	<-c.served
}
