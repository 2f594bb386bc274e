package main

import (
	"context"
	"slices"
	"time"
)

// A row is one kind of work.
type row struct {
	name    string
	measure func(context.Context, lab) (sample, error)
}

// A sample is one run of a row. Memory is the server's own resident set, in
// bytes: when it is ready, and at its highest.
type sample struct {
	time       time.Duration
	idle, peak uint64
	note       string // what else was found
}

// delays holds many small times.
type delays []time.Duration

// at returns a quantile, to the microsecond.
func (d delays) at(q float64) time.Duration {
	if len(d) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(d))[int(q*float64(len(d)-1))].Round(time.Microsecond)
}

var floor = row{"websocketd: relay chunks (B)", relay(lab.startWebsocketd, chunks)}

var rows = []row{
	{"Store and relay chunks", relay(lab.startBridge, chunks)},
	{"Store and relay tool calls", relay(lab.startBridge, calls)},
	{"Replay chunks after a restart", replay(chunks)},
	{"Replay tool calls after a restart", replay(calls)},
	{"Terminal: added to a keystroke's echo", echo},
	{"Terminal: cat of 50 MB", flood},
	{"Terminal: processor time of 32, idle for 10 s", idle},
}

// relay times a burst, from the prompt to its answer, on an agent that is warm.
func relay(start func(lab, context.Context) (*server, error), b burst) func(context.Context, lab) (sample, error) {
	return func(ctx context.Context, l lab) (sample, error) {
		return l.visit(ctx, start, func(c *caller) (time.Duration, error) {
			session, err := c.open(l.dir)
			if err != nil {
				return 0, err
			}
			return c.receive(b, "session/prompt", b.prompt(session))
		})
	}
}

// replay times the load of a stored burst, by a server that has just started.
func replay(b burst) func(context.Context, lab) (sample, error) {
	return func(ctx context.Context, l lab) (sample, error) {
		var session string
		_, err := l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
			if session, err = c.open(l.dir); err != nil {
				return 0, err
			}
			return c.receive(b, "session/prompt", b.prompt(session))
		})
		if err != nil {
			return sample{}, err
		}
		return l.visit(ctx, lab.startBridge, func(c *caller) (time.Duration, error) {
			return c.receive(b, "session/load", object{"sessionId": session, "cwd": l.dir, "mcpServers": []any{}})
		})
	}
}
