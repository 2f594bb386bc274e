package catchup

import "acpbridge/internal/api"

// exitLost is the exit code of a terminal that did not come back, as ssh has for a lost connection.
const exitLost = 255

// terminals follows the terminals that the client is attached to.
type terminals struct {
	out      *outbox
	requests *requests
	attached map[string]*terminal
}

// A terminal whose client has had all its output is replayed from the start, less
// what was shown, so that output which goes to a file is neither doubled nor
// painted over. The others, and those whose start is no longer kept, are painted afresh.
type terminal struct {
	cols, rows int // of the client's window
	fromStart  bool
	shown      int // bytes of output
	skip       int // how many of them the replay has yet to pass
}

func (ts *terminals) answered(r *request) {
	switch r.method {
	case api.AttachTerminal.Name:
		ts.attached[r.params.TerminalID] = &terminal{cols: r.params.Cols, rows: r.params.Rows, fromStart: r.params.FromStart}
	case api.ResizeTerminal.Name:
		if t := ts.attached[r.params.TerminalID]; t != nil {
			t.cols, t.rows = r.params.Cols, r.params.Rows
		}
	case api.DetachTerminal.Name:
		delete(ts.attached, r.params.TerminalID)
	}
}

func (ts *terminals) output(out api.TerminalOutputParams, data []byte) {
	t := ts.attached[out.TerminalID]
	if out.ExitCode != nil {
		delete(ts.attached, out.TerminalID)
	}
	switch {
	case t == nil:
		ts.out.add(data)
	case out.Fresh:
		*t = terminal{cols: t.cols, rows: t.rows}
		ts.out.add(data)
	case t.skip == 0:
		t.shown += len(out.Data)
		ts.out.add(data)
	default:
		n := min(t.skip, len(out.Data))
		out.Output = api.Output{Data: out.Data[n:], ExitCode: out.ExitCode, Reason: out.Reason}
		t.skip, t.shown = t.skip-n, t.shown+len(out.Data)
		if out.Output != (api.Output{}) {
			ts.out.notify(api.TerminalOutput.Name, out)
		}
	}
}

func (ts *terminals) restore() {
	for id, t := range ts.attached {
		t.skip = t.shown
		ref := api.TerminalRef{TerminalID: id}
		ts.requests.restore(api.AttachTerminal.Name, api.AttachTerminalParams{TerminalRef: ref, FromStart: t.fromStart, Cols: t.cols, Rows: t.rows}, func(answer message) {
			if answer.Error != nil {
				delete(ts.attached, id)
				ts.out.warn("the terminal was lost while Bridge was away, and its exit code is not known: %v", answer.Error)
				ts.out.notify(api.TerminalOutput.Name, api.TerminalOutputParams{TerminalRef: ref, Output: api.Output{ExitCode: new(exitLost)}})
			}
		})
	}
}
