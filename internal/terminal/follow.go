package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/terminal/wire"
)

// newTerminal returns a terminal that knows only what its host's note says.
func newTerminal(s *Set, host hostproc.Host) *Terminal {
	t := &Terminal{set: s, id: host.ID, host: host, reached: make(chan struct{}), done: make(chan struct{}), revised: make(chan struct{})}
	_ = json.Unmarshal(host.Detail, &t.info.Terminal) // without it, a dead host's terminal is only listed with less
	t.info.ID, t.info.Command, t.info.Tags, t.info.Since = host.ID, []string{host.Title}, []string{}, host.Started
	return t
}

// startTerminal starts a host, and returns once its program runs.
func startTerminal(s *Set, setup wire.Setup) (*Terminal, error) {
	noted := setup.Terminal
	noted.Command = nil // an argument may be a secret
	detail, err := json.Marshal(noted)
	if err != nil {
		return nil, err
	}
	host, conn, err := s.hosts.Start(noted.ID, hostproc.Note{Kind: wire.Role, Title: filepath.Base(setup.Terminal.Command[0]), Detail: detail}, setup)
	if err != nil {
		return nil, err
	}
	client := wire.NewClient(conn)
	first, err := wire.Watch.Call(context.Background(), client, wire.Seen{})
	if err != nil {
		_ = client.Close() // err says more
		host.Kill()
		host.Remove()
		return nil, err
	}
	t := newTerminal(s, host)
	go t.follow(t.reach(client, first))
	return t, nil
}

// takeOver connects to a host that an earlier server started, and follows it.
func (t *Terminal) takeOver() {
	defer func() {
		if !t.Reached() {
			close(t.reached)
			t.set.watchers.Publish(t.id)
		}
	}()
	conn, err := t.host.Connect()
	if err != nil {
		t.end(t.salvage(err))
		return
	}
	if conn.Link != wire.Version {
		conn.Close()
		reason := fmt.Sprintf("another build of Bridge started it, whose link version is %d and not %d", conn.Link, wire.Version)
		t.host.Stop(reason)
		t.end(t.lost(reason))
		return
	}
	client := wire.NewClient(conn)
	if first, err := wire.Watch.Call(context.Background(), client, wire.Seen{}); err != nil {
		t.end(t.salvage(client.Close()))
	} else {
		t.follow(t.reach(client, first))
	}
}

// reach applies a host's first report, and opens the terminal for calls.
func (t *Terminal) reach(client *wire.Client, first wire.Report) wire.Seen {
	t.client = client
	seen := t.apply(first)
	close(t.reached)
	t.set.watchers.Publish(t.id)
	return seen
}

// follow applies the host's reports until it is gone or released.
func (t *Terminal) follow(seen wire.Seen) {
	var retiring sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	retire := sync.OnceFunc(func() { retiring.Go(func() { t.retire(ctx) }) })
	for {
		info := t.Info()
		if info.ExitCode != nil {
			retire()
		}
		t.client.SetBusy(info.Reading.Activity.Busy())
		report, err := wire.Watch.Call(context.Background(), t.client, seen)
		if err != nil {
			break
		}
		seen = t.apply(report)
	}
	cancel()
	failure := t.client.Close()
	retiring.Wait()
	t.closing.Lock()
	closed := t.closed
	t.closing.Unlock()
	switch {
	case closed != nil:
		t.host.AwaitExit()
		t.end(*closed)
	case t.released.Load():
		close(t.done)
	default:
		t.end(t.salvage(failure))
	}
}

// apply stores a report's states, then shows it, and then notifies the watchers.
func (t *Terminal) apply(report wire.Report) wire.Seen {
	seen := wire.Seen{Revision: report.Revision}
	if len(report.States) > 0 {
		if err := t.set.saveStates(t.id, report.States); err != nil { // the next report has them again
			slog.Error("cannot store a terminal's state", "terminal", t.id, "err", err)
		} else {
			seen.Stored = report.States[len(report.States)-1].At
		}
	}
	report.Info.Title = cleanTitle(report.Info.Title)
	t.mu.Lock()
	before, now := t.info, report.Info
	t.info, t.revision = now, report.Revision
	close(t.revised)
	t.revised = make(chan struct{})
	t.mu.Unlock()
	if isNews(before, now) {
		t.set.watchers.Publish(t.id)
	}
	return seen
}

// isNews reports whether a change shows in a list of panes.
func isNews(before, now Info) bool {
	return !now.Since.Equal(before.Since) || now.Reading.Description != before.Reading.Description || now.ExitCode != nil ||
		!slices.Equal(now.Tags, before.Tags) || now.Dir != before.Dir || Name(now) != Name(before) || questionID(now) != questionID(before)
}

// killedCode is the exit code of a program that SIGKILL ended.
const killedCode = 128 + 9

// salvage makes sure that nothing runs under a host whose connection failed, and returns what it left.
func (t *Terminal) salvage(failure error) wire.Final {
	if errors.Is(failure, hostproc.ErrHung) {
		t.host.Kill()
		return t.lost("its host process hung")
	}
	t.host.AwaitExit()
	t.host.Kill()
	remains, _, err := t.host.Remains()
	if err != nil {
		return t.lost("its host process died, or the computer restarted")
	}
	defer remains.Close()
	var final wire.Final
	if json.NewDecoder(remains).Decode(&final) != nil || final.Version != wire.Version {
		return t.lost("its host process ended, and what it saved cannot be read")
	}
	return final
}

// lost returns what is known of a terminal whose host left nothing.
func (t *Terminal) lost(reason string) wire.Final {
	info := t.Info()
	if info.ExitCode == nil {
		info.Previous, info.Reading, info.Agent, info.Foreground = info.Reading, agents.Reading{}, nil, ""
		info.Since, info.ExitCode, info.Reason = after(info.Since), new(killedCode), reason
	}
	return wire.Final{Report: wire.Report{Info: info}}
}

// after returns the present, or a millisecond after the given time if that is later.
func after(since time.Time) time.Time {
	return time.UnixMilli(max(time.Now().UnixMilli(), since.UnixMilli()+1))
}
