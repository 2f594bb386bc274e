// Package cast replays a terminal's recording through the emulator and the detectors.
package cast

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/terminal/settle"
)

// maxLine is ample for one read of a terminal, escaped.
const maxLine = 16 << 20

// A Change is a new reading, and when it was made.
type Change struct {
	At time.Duration
	agents.Reading
}

// Replay reads an asciicast v2 file as a live terminal would be read, and calls
// changed with the first reading and each change.
func Replay(r io.Reader, registry *agents.Registry, changed func(Change)) error {
	var p *player
	err := eachLine(r, func(line []byte) (err error) {
		if p != nil {
			return p.event(line)
		}
		p, err = newPlayer(line, registry, changed)
		return err
	})
	if err == nil {
		p.detectUntil(math.MaxInt64)
	}
	return err
}

// ReadText reads the text of one screen, which may have colours.
func ReadText(r io.Reader, registry *agents.Registry) (agents.Reading, error) {
	var rows []string
	err := eachLine(r, func(line []byte) error {
		rows = append(rows[max(0, len(rows)+1-screen.MaxRows):], string(line))
		return nil
	})
	if err != nil {
		return agents.Reading{}, err
	}
	s := screen.New(screen.MaxCols, len(rows), nil)
	s.Write([]byte(strings.Join(rows, "\r\n")))
	return registry.Read(s.View()), nil
}

// eachLine calls take with the lines that are not blank. It fails if there are none.
func eachLine(r io.Reader, take func(line []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	n, empty := 1, true
	for ; lines.Scan(); n++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		if bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d: this is not UTF-8 text; if it is compressed, unpack it first", n)
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := take(line); err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
		empty = false
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", n, err)
	} else if empty {
		return errors.New("it is empty")
	}
	return nil
}

// start stands for the time at which a recording begins.
var start = time.Unix(0, 0)

type player struct {
	screen         *screen.Screen
	registry       *agents.Registry
	debouncer      settle.Debouncer
	changed        func(Change)
	told           bool
	typed, resized time.Time
	due            *time.Duration // when to read the screen next, or nil
}

func newPlayer(header []byte, registry *agents.Registry, changed func(Change)) (*player, error) {
	var h struct{ Version, Width, Height int }
	switch err := json.Unmarshal(header, &h); {
	case err != nil:
		return nil, errors.New(`an asciicast must begin like {"version": 2, "width": 80, "height": 24}`)
	case h.Version != 2:
		return nil, fmt.Errorf("this is asciicast version %d; only version 2 can be read", h.Version)
	}
	if err := checkSize(h.Width, h.Height); err != nil {
		return nil, err
	}
	return &player{screen: screen.New(h.Width, h.Height, nil), registry: registry, changed: changed, due: new(time.Duration(0))}, nil
}

func checkSize(cols, rows int) error {
	if cols < 1 || cols > screen.MaxCols || rows < 1 || rows > screen.MaxRows {
		return fmt.Errorf("the size %dx%d is not within %dx%d", cols, rows, screen.MaxCols, screen.MaxRows)
	}
	return nil
}

// maxSeconds is a year, and keeps a time from overflowing.
const maxSeconds = 365 * 24 * 3600

func (p *player) event(line []byte) error {
	var seconds float64
	var kind, data string
	event := []any{&seconds, &kind, &data}
	if err := json.Unmarshal(line, &event); err != nil || len(event) != 3 || seconds < 0 || seconds > maxSeconds {
		return errors.New(`an event must look like [1.5, "o", "text"]`)
	}
	at := time.Duration(seconds * float64(time.Second))
	p.detectUntil(at)
	switch kind {
	case "o":
		p.screen.Write([]byte(data))
	case "i":
		p.typed = start.Add(at)
	case "r":
		var cols, rows int
		if _, err := fmt.Sscanf(data, "%dx%d", &cols, &rows); err != nil {
			return fmt.Errorf("%.40q is not a size such as 80x24", data)
		}
		if err := checkSize(cols, rows); err != nil {
			return err
		}
		p.screen.Resize(cols, rows)
		p.resized = start.Add(at)
	}
	if p.due == nil || *p.due > at+settle.Delay {
		p.due = new(at + settle.Delay)
	}
	return nil
}

// detectUntil makes the screen readings that are due before a time.
func (p *player) detectUntil(now time.Duration) {
	for p.due != nil && *p.due < now {
		at, view := *p.due, p.screen.View()
		view.Background, view.At, view.Typed, view.Resized = p.screen.Background, start.Add(at), p.typed, p.resized
		reading := p.registry.Read(view)
		send, retry := p.debouncer.Offer(start.Add(at), reading)
		if send || !p.told {
			p.changed(Change{at, reading})
		}
		if p.told, p.due = true, nil; !retry.IsZero() {
			p.due = new(retry.Sub(start))
		}
	}
}
