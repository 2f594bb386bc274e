package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"acpbridge/internal/process"
)

const (
	keystrokes    = 500
	floodSize     = 50 << 20
	idleTerminals = 32
	idleTime      = 10 * time.Second
)

// echoer returns each key as it is typed.
var echoer = []string{"/bin/sh", "-c", "PATH=/usr/bin:/bin; stty raw -echo; echo ready; exec cat"}

// terminal starts a program, attaches to it, and waits until it has printed until.
func (c *caller) terminal(command []string, until string) (string, error) {
	return c.sizedTerminal(command, 120, 40, until)
}

func (c *caller) sizedTerminal(command []string, cols, rows int, until string) (string, error) {
	var created struct{ TerminalID string }
	_, err := c.call("_bridge/terminal/create", object{"command": command, "cols": cols, "rows": rows}, &created)
	if err == nil {
		_, err = c.call("_bridge/terminal/attach", object{"terminalId": created.TerminalID}, nil)
	}
	if err == nil {
		err = c.await(until)
	}
	return created.TerminalID, err
}

// await reads until a frame has the text.
func (c *caller) await(text string) error {
	for {
		if frame, err := c.socket.Read(); err != nil || bytes.Contains(frame, []byte(text)) {
			return err
		}
	}
}

// typeKeys times each echo, at a fast typist's pace, while more returns true.
func typeKeys(more func(typed int) bool, echo func() error) (times delays, err error) {
	for ; err == nil && more(len(times)); time.Sleep(2 * time.Millisecond) {
		began := time.Now()
		err = echo()
		times = append(times, time.Since(began))
	}
	return times, err
}

func someKeys(typed int) bool { return typed < keystrokes }

func (c *caller) echoes(more func(int) bool) (delays, error) {
	id, err := c.terminal(echoer, "ready")
	if err != nil {
		return nil, err
	}
	key := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"_bridge/terminal/input","params":{"terminalId":%q,"data":"~"}}`, id)
	return typeKeys(more, func() error {
		if err := c.socket.Write(key); err != nil {
			return err
		}
		return c.await("~")
	})
}

func directEchoes() (delays, error) {
	pty, err := process.StartTerminal(process.Spec{Command: echoer}, 120, 40)
	if err != nil {
		return nil, err
	}
	defer pty.Close()
	defer pty.Kill()
	buffer := make([]byte, 64)
	if _, err := pty.Read(buffer); err != nil {
		return nil, err
	}
	return typeKeys(someKeys, func() error {
		_, err := pty.WriteString("~")
		if err == nil {
			_, err = pty.Read(buffer)
		}
		return err
	})
}

// echo compares a keystroke's echo through Bridge with one on a bare terminal.
func echo(ctx context.Context, l lab) (sample, error) {
	direct, err := directEchoes()
	if err != nil {
		return sample{}, err
	}
	var through delays
	s, err := l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
		through, err = c.echoes(someKeys)
		return through.at(0.5) - direct.at(0.5), err
	})
	s.figures = []figure{duration("on a bare terminal", direct.at(0.5))}
	return s, err
}

// flood times `cat` of a large file, while someone types in another terminal.
func flood(ctx context.Context, l lab) (sample, error) {
	file, line := filepath.Join(l.dir, "large"), strings.Repeat("words of a long log ", 4)+"\n"
	if err := os.WriteFile(file, bytes.Repeat([]byte(line), floodSize/len(line)), 0o600); err != nil {
		return sample{}, err
	}
	var beside delays
	s, err := l.visit(ctx, lab.startBridge, func(c *caller) (took time.Duration, err error) {
		typist, err := dial(ctx, c.server)
		if err != nil {
			return 0, err
		}
		defer typist.socket.Close()
		done := make(chan error, 1)
		go func() {
			began := time.Now()
			_, err := c.terminal([]string{"/bin/cat", file}, `"exitCode":0`)
			took = time.Since(began)
			done <- err
		}()
		beside, err = typist.echoes(func(int) bool { return len(done) == 0 })
		err = errors.Join(err, <-done)
		return took, err
	})
	s.figures = []figure{duration("echo in another terminal: median", beside.at(0.5)), duration("p99", beside.at(0.99))}
	return s, err
}

// idle measures the processor time of Bridge, its hosts and their keepers while
// terminals are idle, and then the memory of a host that has had a flood.
func idle(ctx context.Context, l lab) (sample, error) {
	var private []float64
	s, err := l.visit(ctx, lab.startBridge, func(c *caller) (time.Duration, error) {
		for range idleTerminals - 1 {
			if _, err := c.terminal(echoer, "ready"); err != nil {
				return 0, err
			}
		}
		if _, err := c.terminal(colourer, "ready"); err != nil {
			return 0, err
		}
		time.Sleep(settleTime)
		all, err := family(&ps.Process{Pid: int32(c.server.cmd.Process.Pid)})
		if err != nil {
			return 0, err
		}
		before, err := processorTime(all)
		time.Sleep(idleTime)
		after, unread := processorTime(all)
		hosts, unlisted := all[0].Children()
		for _, host := range hosts {
			size, unread := privateMemory(host)
			private, err = append(private, float64(size)/1e6), errors.Join(err, unread)
		}
		return after - before, errors.Join(err, unread, unlisted)
	})
	if err != nil {
		return s, err
	}
	slices.Sort(private)
	s.figures = []figure{
		{100 * s.time.Seconds() / idleTime.Seconds(), "%.2f%% of a core"},
		{private[len(private)/2], "private memory of a host: median %.1f MB"}, {slices.Max(private), "after a flood %.1f MB"},
	}
	return s, nil
}

// colourer fills the scrollback and the recording with coloured lines.
var colourer = []string{"/bin/sh", "-c", `PATH=/usr/bin:/bin; seq -f "$(printf '\033[32mok\033[m') %g words of a long log, and words of a long log" 30000; echo ready; exec cat`}

// family returns a process and all its descendants.
func family(p *ps.Process) ([]*ps.Process, error) {
	children, err := p.Children()
	all := []*ps.Process{p}
	for _, child := range children {
		below, unread := family(child)
		all, err = append(all, below...), errors.Join(err, unread)
	}
	return all, err
}
