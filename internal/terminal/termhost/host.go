// Package termhost is the process that holds one terminal: its program, its recent
// output, its screen and its detectors. All of that goes on while no server runs.
//
// Output is drawn on the screen as it is read, so nothing that looks at the screen
// waits for a backlog. It then goes into a buffer, for viewers. One that falls behind
// the buffer gets a fresh screen, and never blocks the program. An idle terminal does no work.
package termhost

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// Role is the kind of host whose whole program is [Main].
const Role = wire.Role

// threads keeps a host small: one is for the emulator, and one for keys and viewers.
const threads = 2

// Main holds one terminal until it is closed, or no server has come for it.
func Main() error {
	runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0)))
	var setup wire.Setup
	self, err := hostproc.Join(wire.Version, &setup)
	if err != nil {
		return err
	}
	t, err := start(setup)
	if err != nil {
		refuse(self, err)
		return nil
	}
	t.status.edit(func(info *wire.Info) { info.Number = setup.Number })
	var closed atomic.Bool
	handlers := t.handlers()
	wire.Close.Handle(handlers, func(context.Context, api.Empty) (wire.Final, error) {
		closed.Store(true)
		return t.end(""), nil
	})
	final := t.end(self.Serve(func(conn *hostproc.Conn) bool {
		handlers.Serve(conn)
		return closed.Load()
	}))
	if closed.Load() { // the screen need not go to disk, but the server may have died before it stored the states
		final = wire.Final{Version: final.Version, Closed: true, Report: final.Report}
	}
	if command := final.Report.Info.Command; len(command) > 1 { // an argument may be a secret
		final.Report.Info.Command = command[:1]
	}
	return self.Leave(func(w io.Writer) error { return json.NewEncoder(w).Encode(final) })
}

// refuse tells the server why the program did not start.
func refuse(self *hostproc.Self, why error) {
	handlers := wire.Handlers{}
	wire.Watch.Handle(handlers, func(context.Context, wire.Seen) (wire.Report, error) { return wire.Report{}, why })
	self.Serve(func(conn *hostproc.Conn) bool {
		handlers.Serve(conn)
		return true
	})
}

func (t *terminal) handlers() wire.Handlers {
	h := wire.Handlers{}
	wire.Watch.Handle(h, t.status.watch)
	wire.View.Handle(h, t.view)
	wire.Input.Handle(h, func(_ context.Context, keys wire.Text) (api.Empty, error) {
		return api.Empty{}, t.typeByHand([]byte(keys.Data))
	})
	wire.Answer.Handle(h, t.answer)
	wire.Resize.Handle(h, func(_ context.Context, size wire.Size) (int64, error) { return t.resize(size.Cols, size.Rows) })
	wire.Tag.Handle(h, func(_ context.Context, tags []string) (int64, error) {
		return t.status.edit(func(info *wire.Info) { info.Tags = tags }), nil
	})
	wire.Rename.Handle(h, func(_ context.Context, name string) (int64, error) {
		return t.status.edit(func(info *wire.Info) { info.Name = name }), nil
	})
	wire.Assume.Handle(h, func(_ context.Context, agent string) (api.Empty, error) { return api.Empty{}, t.assume(agent) })
	wire.MarkNotified.Handle(h, func(_ context.Context, since time.Time) (api.Empty, error) {
		t.status.markNotified(since)
		return api.Empty{}, nil
	})
	wire.Lines.Handle(h, func(context.Context, api.Empty) (wire.Text, error) {
		return wire.Text{Data: strings.Join(append(t.lines(), ""), "\n")}, nil
	})
	wire.Cast.Handle(h, func(context.Context, api.Empty) (wire.Text, error) {
		var cast strings.Builder
		err := t.writeCast(&cast)
		return wire.Text{Data: cast.String()}, err
	})
	return h
}
