package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"acpbridge/internal/process"
)

const (
	logLines           = 60_000
	logCols, logRows   = 200, 50
	plainLine          = "ok %6d  example.com/shop/internal/upload: the retry keeps the first part of a large file (0.02s)\n"
	colouredLine       = "\x1b[1;32mok\x1b[0m \x1b[33m%6d\x1b[0m  \x1b[38;5;75mexample.com/shop/internal/upload\x1b[0m: the retry keeps the first part of a large file \x1b[2m(0.02s)\x1b[0m\n"
	lastLine           = "the-last-line"
	printLogAfterEnter = `PATH=/usr/bin:/bin; echo ready; read -r key; cat "$0"; exec cat`
)

// besideTmux times a test runner's log, plain and coloured, through Bridge and through tmux.
func besideTmux(ctx context.Context, l lab) (s sample, err error) {
	var bridge, work, tmux [2]time.Duration
	for i, line := range []string{plainLine, colouredLine} {
		var log []byte
		for n := range logLines - 1 {
			log = fmt.Appendf(log, line, n)
		}
		file := filepath.Join(l.dir, "log")
		if err := os.WriteFile(file, append(log, lastLine+"\n"...), 0o600); err != nil {
			return s, err
		}
		printer := []string{"/bin/sh", "-c", printLogAfterEnter, file}
		s, err = l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
			bridge[i], work[i], err = c.printLog(printer)
			return bridge[i], err
		})
		if err == nil {
			tmux[i], err = printLogInTmux(ctx, fmt.Sprint(file, i), printer)
		}
		if err != nil {
			return s, err
		}
	}
	s.figures = []figure{
		ratio("tmux", bridge[1], tmux[1]), duration("plain", bridge[0]), ratio("tmux", bridge[0], tmux[0]),
		ratio("the processor time of plain", work[1], work[0]),
	}
	return s, nil
}

// printLog returns the time until the last line has reached the client and a read has found it,
// and the processor time of the server and the host.
func (c *caller) printLog(printer []string) (took, work time.Duration, err error) {
	id, err := c.sizedTerminal(printer, logCols, logRows, "ready")
	if err != nil {
		return 0, 0, err
	}
	all, err := family(&ps.Process{Pid: int32(c.server.cmd.Process.Pid)})
	if err != nil {
		return 0, 0, err
	}
	before, unread := processorTime(all)
	began := time.Now()
	if err := errors.Join(unread, c.send("_bridge/terminal/input", object{"terminalId": id, "data": "\r"}), c.await(lastLine)); err != nil {
		return 0, 0, err
	}
	var found struct{ Lines []any }
	if _, err = c.call("_bridge/terminal/read", object{"terminalId": id, "query": lastLine}, &found); err != nil || len(found.Lines) != 1 {
		return 0, 0, errors.Join(err, errors.New("a read does not find the last line"))
	}
	took = time.Since(began)
	after, err := processorTime(all)
	return took, after - before, err
}

// printLogInTmux returns the time until the last line has reached an attached client and capture-pane has found it.
func printLogInTmux(ctx context.Context, socket string, printer []string) (time.Duration, error) {
	tmux := func(args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", socket, "-f", os.DevNull}, args...)...)
	}
	session := process.Spec{Command: tmux("new-session").Args, Env: []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LC_ALL=C.UTF-8"}}
	client, err := process.StartTerminal(session.With(printer...), logCols, logRows+1) // one is for its status line
	if err != nil {
		return 0, err
	}
	defer client.Close()
	defer client.Kill() // and so its server
	if err := readUntil(client, "ready"); err != nil {
		return 0, err
	}
	began := time.Now()
	if _, err = client.WriteString("\r"); err == nil {
		err = readUntil(client, lastLine)
	}
	if pane, unread := tmux("capture-pane", "-p").Output(); err != nil || !bytes.Contains(pane, []byte(lastLine)) {
		return 0, errors.Join(err, unread, errors.New("tmux does not have the last line"))
	}
	return time.Since(began), nil
}

func readUntil(pty *process.Terminal, text string) error {
	buffer := make([]byte, 64<<10)
	for kept := 0; ; {
		n, err := pty.Read(buffer[kept:])
		read := buffer[:kept+n]
		if err != nil || bytes.Contains(read, []byte(text)) {
			return err
		}
		kept = copy(buffer, read[max(0, len(read)-len(text)):])
	}
}
