package termhost

import (
	"context"
	"strings"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// maxOutput keeps a flood from taking up a connection in one frame. With the event that
// crosses it, a frame mostly fits the server's read buffer, and needs no memory of its own.
const maxOutput = 48 << 10

// view waits for the output from an event on. If the buffer no longer has that, it returns a fresh screen.
func (t *terminal) view(ctx context.Context, next int64) (wire.Output, error) {
	if waiting, _, _ := t.buffer.from(next); sizeOf(waiting) < maxOutput {
		time.Sleep(t.flood.pause(floodViewPause))
	}
	for ctx.Err() == nil {
		events, grown, kept := t.buffer.from(next)
		if !kept {
			return t.freshScreen(), nil
		}
		out, n := join(events)
		if next += int64(n); out != (api.Output{}) {
			return wire.Output{Output: out, Next: next}, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return wire.Output{}, ctx.Err()
}

func (t *terminal) freshScreen() wire.Output {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	k := t.keyframeLocked()
	return wire.Output{Output: api.Output{Cols: k.cols, Rows: k.rows, Data: k.restore, Fresh: true}, Next: t.buffer.next()}
}

func sizeOf(events []event) (size int) {
	for _, e := range events {
		size += len(e.data)
	}
	return size
}

// join makes one output of the first n events.
func join(events []event) (out api.Output, n int) {
	size := 0
	for ; n < len(events) && size < maxOutput && (events[n].cols == 0 || size == 0); n++ {
		size += len(events[n].data)
	}
	var data strings.Builder
	data.Grow(size)
	for _, e := range events[:n] {
		if e.cols != 0 {
			out.Cols, out.Rows = e.cols, e.rows
		}
		data.Write(e.data)
		out.ExitCode = e.exit
	}
	out.Data = data.String()
	return out, n
}
