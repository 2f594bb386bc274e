package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"acpbridge/internal/process"
	"acpbridge/internal/terminal/screen"
)

// A terminal runs a program, and keeps all that happens as an asciicast.
type terminal struct {
	pty     *process.Terminal
	started time.Time
	reading sync.WaitGroup

	mu      sync.Mutex // guards the fields below
	screen  *screen.Screen
	printed time.Time // last
	events  []any     // the header first
}

func startTerminal(spec process.Spec, cols, rows int) (*terminal, error) {
	pty, err := process.StartTerminal(spec, cols, rows)
	if err != nil {
		return nil, err
	}
	t := &terminal{pty: pty, started: time.Now(), events: []any{map[string]int{"version": 2, "width": cols, "height": rows}}}
	t.screen = screen.New(cols, rows, func(answer []byte) { _, _ = pty.Write(answer) }) // fails only once the program is gone
	t.reading.Go(t.read)
	return t, nil
}

func (t *terminal) read() {
	var pending []byte
	for chunk := make([]byte, 64<<10); ; {
		n, err := t.pty.Read(chunk)
		if err != nil {
			return
		}
		pending = append(pending, chunk[:n]...)
		if last, _ := utf8.DecodeLastRune(pending); last == utf8.RuneError { // JSON cannot hold half a character
			continue
		}
		t.log("o", string(pending), func() {
			t.screen.Write(pending)
			t.printed = time.Now()
		})
		pending = nil
	}
}

// now returns the time in the recording, in seconds.
func (t *terminal) now() float64 { return t.secondsAgo(0) }

func (t *terminal) secondsAgo(ago time.Duration) float64 {
	return float64((time.Since(t.started) - ago).Milliseconds()) / 1000
}

// log records an event, and applies it in the same order.
func (t *terminal) log(kind, data string, apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, []any{t.now(), kind, data})
	apply()
}

// press types keys. If the program is gone, the next wait fails and shows why.
func (t *terminal) press(keys string) { t.log("i", keys, func() { _, _ = t.pty.WriteString(keys) }) }

func (t *terminal) resize(cols, rows int) {
	t.log("r", fmt.Sprintf("%dx%d", cols, rows), func() {
		t.screen.Resize(cols, rows)
		_ = t.pty.Resize(cols, rows) // as in press
	})
}

// silence returns how long the program has printed nothing.
func (t *terminal) silence() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.printed)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimRight(strings.Join(t.screen.View().Lines, "\n"), "\n")
}

var unwrapped = strings.NewReplacer(" ", "", "\n", "", "│", "", "┃", "")

// shows reports whether the screen has a text, however it is wrapped.
func (t *terminal) shows(text string) bool {
	return strings.Contains(unwrapped.Replace(t.text()), unwrapped.Replace(text))
}

func (t *terminal) close() {
	t.pty.Stop(syscall.SIGHUP)
	_ = t.pty.Close() // the program has exited, so an error does not matter
	t.reading.Wait()
}

// save writes the recording so far, compressed.
func (t *terminal) save(path string) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	for _, event := range t.events {
		err = errors.Join(err, json.NewEncoder(packed).Encode(event))
	}
	return errors.Join(err, packed.Close(), os.WriteFile(path, file.Bytes(), 0o600))
}
