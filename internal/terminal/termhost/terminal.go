package termhost

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/process"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/terminal/wire"
)

const (
	// inputBacklog is how many messages may wait for a program that is not reading.
	inputBacklog = 4096
	// readSize is what a kernel's terminal buffer holds at most.
	readSize = 64 << 10
	// shortRead is less than any system gives at once, so it leaves nothing waiting.
	shortRead = 1000
	// drainTimeout is how long output is awaited once the program is gone, in case
	// a process that could not be killed holds the terminal open.
	drainTimeout = 2 * time.Second
)

// A terminal is one program and its screen. Its methods are safe for concurrent use.
type terminal struct {
	pty      *process.Terminal
	status   *status
	buffer   *eventBuffer
	flood    floodGauge
	input    chan []byte
	waiting  atomic.Int64 // bytes in input
	tasks    sync.WaitGroup
	recorded chan struct{} // closed once all the output is in the buffer

	drawing        sync.Mutex // guards the fields below, and keeps the buffer in step with the screen; taken before the status's lock
	screen         *screen.Screen
	registry       *agents.Registry
	offer          offer
	typed, resized time.Time // when a person last did that
}

func start(setup wire.Setup) (*terminal, error) {
	cols, rows := setup.Terminal.Cols, setup.Terminal.Rows
	pty, err := process.StartTerminal(setup.Program.WithEnv("TERM=xterm-256color", "PWD="+setup.Program.Dir, process.Mark()), cols, rows)
	if errors.Is(err, process.ErrMissing) {
		return nil, reqerr.Invalidf("%v", err)
	} else if err != nil {
		return nil, err
	}
	t := &terminal{pty: pty, status: newStatus(setup.Terminal), input: make(chan []byte, inputBacklog), recorded: make(chan struct{}), registry: agents.NewRegistry()}
	t.screen = screen.New(cols, rows, func(answer []byte) { _ = t.typeKeys(answer) }) // a program that reads nothing needs none
	t.screen.Write(fmt.Appendf(nil, "\x1b[%dH", min(max(setup.CursorRow, 1), rows)))
	t.buffer = newEventBuffer(t.keyframeLocked())
	t.tasks.Go(t.record)
	t.tasks.Go(t.watchScreen)
	t.tasks.Go(t.writeInput)
	return t, nil
}

// record draws the program's output and puts it in the buffer, and finally its exit code.
func (t *terminal) record() {
	for chunk := make([]byte, readSize); ; {
		if t.exited() {
			_ = t.pty.SetReadDeadline(time.Now().Add(drainTimeout)) // if this fails, so does the read
		}
		n, err := t.pty.Read(chunk)
		if err != nil {
			break
		}
		t.flood.add(n)
		if t.draw(chunk[:n]); n < shortRead {
			time.Sleep(t.flood.pause(floodReadPause))
		}
	}
	t.buffer.add(event{exit: new(t.pty.Wait())})
	_ = t.pty.Close() // the program has exited, so an error does not matter
	close(t.recorded)
}

func (t *terminal) draw(output []byte) {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	t.buffer.add(event{data: t.screen.Write(output)})
	if t.buffer.needsKeyframe() {
		t.buffer.addKeyframe(t.keyframeLocked())
	}
}

func (t *terminal) keyframeLocked() keyframe {
	k := keyframe{at: time.Now(), restore: t.screen.Restore()}
	k.cols, k.rows = t.screen.Size()
	return k
}

// writeInput writes the input to the program, until the program is gone.
func (t *terminal) writeInput() {
	for {
		select {
		case keys := <-t.input:
			_, _ = t.pty.Write(keys) // fails only once the program is gone
			t.waiting.Add(-int64(len(keys)))
		case <-t.pty.Done():
			_ = t.pty.SetReadDeadline(time.Now().Add(drainTimeout)) // for a read in progress
			return
		}
	}
}

func (t *terminal) exited() bool {
	select {
	case <-t.pty.Done():
		return true
	default:
		return false
	}
}

// typeKeys queues keys, without waiting for the program to read them.
func (t *terminal) typeKeys(keys []byte) error {
	if report, _ := t.status.current(); report.Info.ExitCode != nil {
		return wire.ErrExited
	}
	if t.waiting.Add(int64(len(keys))) <= wire.MaxInput {
		select {
		case t.input <- keys:
			return nil
		default:
		}
	}
	t.waiting.Add(-int64(len(keys)))
	return reqerr.Invalidf("more than the limit of %d MiB, or %d messages, would be waiting for the program to read", wire.MaxInput>>20, inputBacklog)
}

// resize changes the size for the program and for every viewer.
func (t *terminal) resize(cols, rows int) (revision int64, err error) {
	if t.exited() { // its viewers leave one by one, and nothing would paint its last screen again
		return 0, wire.ErrExited
	}
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if oldCols, oldRows := t.screen.Size(); cols != oldCols || rows != oldRows {
		if t.pty.Resize(cols, rows) != nil {
			return 0, wire.ErrExited
		}
		t.screen.Resize(cols, rows)
		t.resized = time.Now()
		t.buffer.add(event{cols: cols, rows: rows})
	}
	return t.status.edit(func(info *wire.Info) { info.Cols, info.Rows = cols, rows }), nil
}

// assume tells the detectors which agent is running, or with "" lets them detect it.
func (t *terminal) assume(agent string) error {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if err := t.registry.SetActive(agent); err != nil {
		return reqerr.Invalidf("%v", err)
	}
	t.buffer.add(event{}) // so that they look again
	return nil
}

// lines returns the scrollback and then the screen, as text.
func (t *terminal) lines() []string {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	return t.screen.Lines()
}

// end sends SIGHUP, and kills any remaining processes. The reason counts if the program still ran.
func (t *terminal) end(reason string) wire.Final {
	if t.exited() {
		reason = ""
	}
	t.pty.Stop(syscall.SIGHUP)
	t.tasks.Wait()
	report, _ := t.status.current()
	report.Info.Reason = reason
	return wire.Final{Version: wire.Version, Report: report, Screen: t.freshScreen(), Lines: t.lines()}
}
