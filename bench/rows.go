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
	figures    []figure // what else was found
}

// A figure is a number, and the format that explains it.
type figure struct {
	value  float64
	format string
}

func ratio(of string, a, b time.Duration) figure {
	return figure{a.Seconds() / b.Seconds(), "%.2f× " + of}
}

func duration(what string, d time.Duration) figure {
	return figure{d.Seconds() * 1000, what + " %.3g ms"}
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
	{"Replay ten times the tool calls", tenfold},
	{"Store a 20 MB tool output and 60 images", large},
	{"Delay at 500 chunks a second", delay},
	{"Open the last 200 of the longer session", archived(tail)},
	{"List the first page of 10,000 sessions", archived(firstPage)},
	{"Ready to serve with a 1 GB database", archived(ready)},
	{"Attach to 5,000 idle sessions", archived(attachMany)},
	{"Delay in a crowd, p99", crowd},
	{"Compressed: delay in a crowd, p99", compressed(crowd)},
	{"Compressed: replay tool calls after a restart", compressed(replay(calls))},
	{"Compressed: an answer streamed by the token", wireShare},
	{"Delay while 200 MB are deleted, p99", delayDuringDelete},
	{"Gap across a restart, 32 agents streaming", restartGap},
	{"Hosts: processor time of 16, idle for 10 s", hostCost},
	{"Prompt to Codex's first request", codexShare},
	{"Warm start: codex-live", warmStart("codex-live", "codex", plainCodex...)},
	{"Warm start: codex", warmStart("codex", "codex", plainCodex...)},
	{"Warm start: claude", warmStart("claude", "claude", "-p")},
	{"Checkpoint of 50,000 files", checkpointCost},
	{"Terminal: added to a keystroke's echo", echo},
	{"Terminal: 60,000 coloured lines", besideTmux},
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
			return c.receive(b, 0, *size, "session/prompt", b.prompt(session))
		})
	}
}

// store has a server store a burst, and returns the session.
func (l lab) store(ctx context.Context, b burst) (session string, err error) {
	_, err = l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
		if session, err = c.open(l.dir); err == nil {
			_, err = c.receive(b, 0, *size, "session/prompt", b.prompt(session))
		}
		if err == nil { // a search waits until the index is written, as it soon is in real use
			_, err = c.call("_bridge/search", object{"query": "burst"}, nil)
		}
		return 0, err
	})
	return session, err
}

// replay times the load of a stored burst, by a server that has just started.
func replay(b burst) func(context.Context, lab) (sample, error) {
	return func(ctx context.Context, l lab) (sample, error) {
		session, err := l.store(ctx, b)
		if err != nil {
			return sample{}, err
		}
		return l.visit(ctx, lab.startBridge, func(c *caller) (time.Duration, error) {
			return c.receive(b, 0, *size, "session/load", load(session, nil))
		})
	}
}
