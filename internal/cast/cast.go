// Package cast replays a terminal's recording through the emulator and the detectors.
package cast

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/screen"
)

const (
	// maxLine is ample for one read of a terminal, escaped.
	maxLine = 16 << 20
	// Settle is the time between output and the detectors' look at it. It lets a
	// program finish its frame, and bounds how often they run.
	Settle = 50 * time.Millisecond
)

// A Change is a new reading, and when it was made.
type Change struct {
	At time.Duration
	agents.Reading
}

// Replay reads an asciicast v2 file as a live terminal would be read, and calls
// changed with the first reading and each change. Input that does not start
// like JSON is taken for the text of one screen.
func Replay(r io.Reader, registry *agents.Registry, changed func(Change)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	var p *player
	var text []string
	n := 1
	for ; lines.Scan(); n++ {
		var err error
		switch line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")); {
		case len(bytes.TrimSpace(line)) == 0:
		case p != nil:
			err = p.event(line)
		case text == nil && line[0] == '{':
			p, err = newPlayer(line, registry, changed)
		default:
			text = append(text[max(0, len(text)-screen.MaxRows):], string(line))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	switch {
	case lines.Err() != nil:
		return fmt.Errorf("line %d: %w", n, lines.Err())
	case p != nil:
		p.lookUntil(time.Duration(1<<63 - 1))
	default:
		s := screen.New(screen.MaxCols, len(text), nil) // for any colours in it
		s.Write([]byte(strings.Join(text, "\r\n")))
		changed(Change{Reading: registry.Read(s.View())})
	}
	return nil
}

type player struct {
	screen    *screen.Screen
	registry  *agents.Registry
	debouncer agents.Debouncer
	changed   func(Change)
	told      bool
	due       *time.Duration // when to look next, if at all
}

func newPlayer(header []byte, registry *agents.Registry, changed func(Change)) (*player, error) {
	var h struct{ Version, Width, Height int }
	switch err := json.Unmarshal(header, &h); {
	case err != nil:
		return nil, fmt.Errorf("the header is not that of an asciicast: %w", err)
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
	p.lookUntil(at)
	switch kind {
	case "o":
		p.screen.Write([]byte(data))
	case "r":
		var cols, rows int
		if _, err := fmt.Sscanf(data, "%dx%d", &cols, &rows); err != nil {
			return fmt.Errorf("%.40q is not a size such as 80x24", data)
		}
		if err := checkSize(cols, rows); err != nil {
			return err
		}
		p.screen.Resize(cols, rows)
	}
	if p.due == nil {
		p.due = new(at + Settle)
	}
	return nil
}

// lookUntil takes the looks that are due before a time.
func (p *player) lookUntil(now time.Duration) {
	for start := time.Unix(0, 0); p.due != nil && *p.due < now; {
		at, reading := *p.due, p.registry.Read(p.screen.View())
		send, retry := p.debouncer.Offer(start.Add(at), reading)
		if send || !p.told {
			p.changed(Change{at, reading})
		}
		if p.told, p.due = true, nil; !retry.IsZero() {
			p.due = new(retry.Sub(start))
		}
	}
}
