package tty

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/text"
)

const (
	// retryPause is the time between attempts to type into a program that is not reading.
	retryPause = 50 * time.Millisecond
	// pipeAhead is how many reads of piped input may wait to be sent. The pipe then waits too.
	pipeAhead = 1024
	// typeAhead is how many bytes from a keyboard may wait, which is more than anyone pastes.
	// A keyboard is never made to wait, since the next key may be the one that detaches.
	typeAhead = 16 << 20
	// flushTimeout is how long a detach waits for the keys that were typed before it.
	flushTimeout = time.Second
)

// A remote is Bridge's terminal. What is done to it waits in a queue, so that the
// user can still detach while Bridge is away. Most of its methods report no errors:
// the program's exit, or the end of the connection, is noticed by whoever shows its output.
type remote struct {
	session *Session
	client  *client.Client
	ref     api.TerminalRef

	ctx     context.Context
	stop    context.CancelFunc
	queue   *queue
	working sync.WaitGroup
	unsent  atomic.Int64 // bytes of keys in the queue

	dropping bool // whether the last keys did not fit; belongs to the goroutine that sends
	tookSize bool // belongs to the goroutine that works through the queue
}

func newRemote(ctx context.Context, s *Session, c *client.Client, id string) *remote {
	r := &remote{session: s, client: c, ref: api.TerminalRef{TerminalID: id}, queue: newQueue()}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.working.Go(func() { r.queue.run(r.ctx) })
	return r
}

// flush waits a moment for the queue to empty, and says so if keys are left in it.
func (r *remote) flush() {
	emptied := make(chan struct{})
	r.queue.add(func() { close(emptied) })
	select {
	case <-emptied:
	case <-time.After(flushTimeout):
		if n := r.unsent.Load(); n > 0 {
			r.session.say("the last " + text.Count(int(n), "byte") + " of input did not reach the program")
		}
	}
}

// close drops what is left in the queue.
func (r *remote) close() {
	r.stop()
	r.working.Wait()
}

func (r *remote) attach(fromStart bool) error {
	window := r.session.window()
	_, err := api.AttachTerminal.Call(r.ctx, r.client, api.AttachTerminalParams{TerminalRef: r.ref, FromStart: fromStart, Cols: window.cols, Rows: window.rows})
	return err
}

// reportWindow tells Bridge the window's size, which the terminal takes only if it fitted this window before.
func (r *remote) reportWindow() {
	window := r.session.window()
	if window == (size{}) {
		return
	}
	now, err := api.ResizeTerminal.Call(r.ctx, r.client, api.ResizeTerminalParams{TerminalRef: r.ref, Cols: window.cols, Rows: window.rows, Passive: true})
	if err == nil && window != (size{now.Cols, now.Rows}) {
		r.session.sizeRefused()
	}
}

// takeSize gives the terminal this window's size. The first time it does so even if
// the terminal has it, which may be because another viewer's window is alike.
func (r *remote) takeSize() {
	if window := r.session.window(); window != (size{}) && (!r.tookSize || !r.session.fits()) {
		_, _ = api.ResizeTerminal.Call(r.ctx, r.client, api.ResizeTerminalParams{TerminalRef: r.ref, Cols: window.cols, Rows: window.rows})
		r.tookSize = true
	}
}

// send queues keys to type. Past [typeAhead] it drops them, and says so.
func (r *remote) send(keys []byte) {
	if len(keys) == 0 {
		return
	}
	if r.unsent.Load() >= typeAhead {
		if !r.dropping {
			r.session.say(fmt.Sprintf("%d MiB of input are waiting for the program, so more is dropped; %s detaches", typeAhead>>20, DetachKey))
		}
		r.dropping = true
		return
	}
	r.dropping = false
	r.unsent.Add(int64(len(keys)))
	r.queue.add(func() {
		r.input(keys)
		r.unsent.Add(-int64(len(keys)))
	})
}

// sendOrDetach sends the keys before any that detaches, and reports whether there is one.
func (r *remote) sendOrDetach(keys []byte) bool {
	var at []int
	if bytes.ContainsAny(keys, "\x1b\x1d") { // the pattern is slow for a large paste
		at = detach.FindIndex(keys)
	}
	if at == nil {
		r.send(keys)
		return false
	}
	r.send(keys[:at[0]])
	r.flush()
	return true
}

// input types keys. Whoever types takes the size.
func (r *remote) input(keys []byte) {
	if isTyping(keys) {
		r.takeSize()
	}
	for r.ctx.Err() == nil {
		_, err := api.TerminalInput.Call(r.ctx, r.client, api.TerminalInputParams{TerminalRef: r.ref, Base64: keys})
		if client.IsLost(err) { // typing them twice could run a command twice
			r.session.say("the connection was lost for a moment, so " + text.Count(len(keys), "byte") + " of input may not have reached the program")
		}
		if rejected, ok := errors.AsType[*acp.Error](err); !ok || !strings.Contains(rejected.Message, "limit") {
			return
		}
		time.Sleep(retryPause) // input that is piped in must wait for the program, not be lost
	}
}
