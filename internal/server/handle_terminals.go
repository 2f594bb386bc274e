package server

import (
	"context"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/status"
	"acpbridge/internal/terminal"
)

// terminalHandlers run programs on terminals, and let clients see and use them.
type terminalHandlers struct {
	terminals *terminal.Set
	board     status.Board
	closing   context.Context // ends when the server closes
}

func (h terminalHandlers) register(t methodTable) {
	handle(t, api.CreateTerminal, dispatch.ChangesList, h.create)
	handle(t, api.ListTerminals, dispatch.Lists, h.list)
	handle(t, api.AttachTerminal, dispatch.Changes|dispatch.Slow, withTerminal(h, h.attach))
	handle(t, api.DetachTerminal, dispatch.Changes|dispatch.Slow, h.detach)
	handle(t, api.TerminalInput, dispatch.Changes, withTerminal(h, h.input))
	handle(t, api.AnswerTerminal, dispatch.ChangesList, withTerminal(h, h.answer))
	handle(t, api.ResizeTerminal, dispatch.ChangesList, withTerminal(h, h.resize))
	handle(t, api.TagTerminal, dispatch.ChangesList, withTerminal(h, h.tag))
	handle(t, api.CloseTerminal, dispatch.Removes|dispatch.Slow, withTerminal(h, h.close))
	handle(t, api.ReadTerminal, dispatch.Reads|dispatch.Slow, withTerminal(h, h.read))
	handle(t, api.CastTerminal, dispatch.Reads|dispatch.Slow, withTerminal(h, h.cast))
	handle(t, api.TerminalStates, dispatch.Reads, h.states)
}

// withTerminal makes a handler of a function that needs the terminal which its parameters name.
func withTerminal[P interface{ Terminal() string }, R any](h terminalHandlers, f func(*request, *terminal.Terminal, P) (R, error)) func(*request, P) (R, error) {
	return func(r *request, p P) (none R, _ error) {
		t, err := h.terminals.Get(p.Terminal())
		if err != nil {
			return none, err
		}
		return f(r, t, p)
	}
}

func (h terminalHandlers) create(_ *request, p api.CreateTerminalParams) (api.Terminal, error) {
	t, err := h.terminals.Create(p)
	if err != nil {
		return api.Terminal{}, err
	}
	return t.Info().Terminal, nil
}

func (h terminalHandlers) list(*request, api.Empty) (api.ListTerminalsResult, error) {
	all := []api.Terminal{}
	for _, t := range h.terminals.List() {
		all = append(all, t.Info().Terminal)
	}
	return api.ListTerminalsResult{Terminals: all}, nil
}

// outputStream returns the key of the stream that sends a terminal's output.
func outputStream(t api.TerminalRef) string { return api.TerminalOutput.Name + " " + t.TerminalID }

func (h terminalHandlers) attach(r *request, t *terminal.Terminal, p api.AttachTerminalParams) (api.Terminal, error) {
	leave, err := t.Join(r.conn, terminal.Size{Cols: p.Cols, Rows: p.Rows}) // first, so that a client that only wants a repaint never leaves
	if err != nil {
		return api.Terminal{}, err
	}
	r.streams.stop(outputStream(p.TerminalRef))
	r.streamAfterReply(outputStream(p.TerminalRef), func(ctx context.Context) {
		_ = t.View(ctx, p.FromStart, func(out api.Output) error { // it fails only as the connection or the server ends
			return api.TerminalOutput.Send(r.peer, api.TerminalOutputParams{TerminalRef: p.TerminalRef, Output: out})
		})
		if h.closing.Err() == nil { // a restart drops every viewer, and must not pass the size from one to the next
			leave()
		}
	})
	return t.Info().Terminal, nil
}

func (terminalHandlers) detach(r *request, p api.TerminalRef) (api.Empty, error) {
	r.streams.stop(outputStream(p))
	return api.Empty{}, nil
}

// hostPatience is how long a terminal's host may hold up the connection's other
// requests. It normally answers in microseconds, but it may be hung.
const hostPatience = 250 * time.Millisecond

// askHost runs change, and moves the request to the background if that takes long.
func askHost(r *request, change func() error) (api.Empty, error) {
	done := make(chan error, 1)
	go func() { done <- change() }()
	select {
	case err := <-done:
		return api.Empty{}, err
	case <-time.After(hostPatience):
		r.Background()
		return api.Empty{}, <-done
	}
}

func (terminalHandlers) input(r *request, t *terminal.Terminal, p api.TerminalInputParams) (api.Empty, error) {
	return askHost(r, func() error { return t.Input(p.Keys()) })
}

func (terminalHandlers) answer(r *request, t *terminal.Terminal, p api.AnswerTerminalParams) (api.Empty, error) {
	return askHost(r, func() error { return t.Answer(p) })
}

func (terminalHandlers) resize(r *request, t *terminal.Terminal, p api.ResizeTerminalParams) (api.ResizeTerminalResult, error) {
	resize := t.Resize
	if p.Passive {
		resize = t.SetWindow
	}
	_, err := askHost(r, func() error { return resize(r.conn, terminal.Size{Cols: p.Cols, Rows: p.Rows}) })
	return api.ResizeTerminalResult(t.Info().Size()), err
}

func (terminalHandlers) tag(r *request, t *terminal.Terminal, p api.TagTerminalParams) (api.Empty, error) {
	return askHost(r, func() (err error) {
		if p.Agent != nil {
			err = t.Assume(*p.Agent)
		}
		if p.Tags != nil && err == nil {
			err = t.Tag(p.Tags)
		}
		if p.Name != nil && err == nil {
			err = t.Rename(*p.Name)
		}
		return err
	})
}

func (terminalHandlers) close(_ *request, t *terminal.Terminal, _ api.TerminalRef) (api.Empty, error) {
	t.Close()
	return api.Empty{}, nil
}

func (h terminalHandlers) read(r *request, _ *terminal.Terminal, p api.ReadTerminalParams) (api.Excerpt, error) {
	return h.board.Read(r.ctx, api.ReadPaneParams{PaneRef: api.PaneRef{PaneID: p.TerminalID}, LineRange: p.LineRange})
}

func (terminalHandlers) cast(r *request, t *terminal.Terminal, _ api.TerminalRef) (api.CastTerminalResult, error) {
	cast, err := t.Cast(r.ctx)
	return api.CastTerminalResult{Cast: cast}, err
}

func (h terminalHandlers) states(r *request, p api.TerminalRef) (api.TerminalStatesResult, error) {
	states, err := h.terminals.States(r.ctx, p.TerminalID)
	return api.TerminalStatesResult{States: states}, err
}
