package history

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json/jsontext"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

const (
	// maxPassage is about ten screens. Words that lie further apart than that
	// are not found together, and a hit costs little to show.
	maxPassage = 32 << 10
	// pieceBits leaves room in a passage's id to number those that begin in one entry.
	pieceBits = 4
	// maxEntryText is how much of one entry is searched. Every passage but the last
	// is over half full, so the pieces of that much text never run out of numbers.
	maxEntryText = (1<<pieceBits - 3) * maxPassage / 2
)

// A passage is what a search finds: a message or a tool call, or a piece of a long one.
type passage struct {
	// id is the key of the entry in which it begins, followed by the number of
	// the piece. A session's title and tags have the Seq 0.
	id   int64
	kind Kind
	at   int64
	text string
}

func (p passage) log() Log { return Log(p.id >> (32 + pieceBits)) }

// passages returns the first and last id that a passage of the log can have.
func (l Log) passages() (first, last int64) {
	return l.key(0) << pieceBits, (l.key(maxSeq)+1)<<pieceBits - 1
}

// A splitter makes passages of a log's entries. It joins a message's chunks, so
// that a word which was sent in pieces is found.
type splitter struct {
	log     Log
	message int64
	open    passage // the end of that message, which may still grow
	ready   []passage
}

// add takes the next entry. It fails if that cannot be decoded, and can go on after that.
func (s *splitter) add(e Entry) error {
	start := passage{id: s.log.key(e.First()) << pieceBits, kind: e.Kind, at: e.At}
	switch e.Kind {
	case UserText, AgentText, ThoughtText:
		if e.Message != s.message || s.open.id == 0 {
			s.closeMessage()
			s.message, s.open = e.Message, start
		}
		s.open = s.split(s.open, e.Body, start)
	case Tool, Label:
		u, err := e.Update()
		if err != nil {
			return err
		}
		if e.Kind == Label { // the latest replaces the others
			start.id, _ = s.log.passages()
			start.text = text.Head(searchableText(u), maxPassage)
			s.ready = append(slices.DeleteFunc(s.ready, func(p passage) bool { return p.kind == Label }), start)
		} else if last := s.split(start, searchableText(u), start); last.text != "" {
			s.ready = append(s.ready, last)
		}
	}
	return nil
}

// split adds text to p, makes as many full passages as that gives, and returns the rest.
func (s *splitter) split(p passage, more string, start passage) passage {
	for p.text += text.Head(more, maxEntryText); len(p.text) > maxPassage; {
		full := p
		full.text = text.Head(p.text, maxPassage)
		for _, isBreak := range []func(rune) bool{unicode.IsSpace, unicode.IsPunct, unicode.IsSymbol} {
			if at := strings.LastIndexFunc(full.text, isBreak); at > maxPassage/2 {
				full.text = full.text[:at]
				break
			}
		}
		s.ready = append(s.ready, full)
		p = passage{id: max(p.id+1, start.id), kind: p.kind, at: start.at, text: p.text[len(full.text):]}
	}
	return p
}

func (s *splitter) closeMessage() {
	if s.open.id != 0 {
		s.ready, s.open = append(s.ready, s.open), passage{}
	}
}

// take returns the passages that are complete, in the order of their ids.
func (s *splitter) take() []passage {
	ready := s.ready
	s.ready = nil
	slices.SortFunc(ready, comparePassages)
	return ready
}

func comparePassages(a, b passage) int { return cmp.Compare(a.id, b.id) }

// searchableText returns what a search finds an update by, a part on each line.
// It stops soon after maxEntryText.
func searchableText(u acp.Update) string {
	var all strings.Builder
	var previous string
	for part := range textParts(u) {
		if part == previous || strings.TrimSpace(part) == "" {
			continue
		}
		if all.Len() > 0 {
			all.WriteByte('\n')
		}
		previous, part = part, text.Head(part, maxEntryText)
		if strings.Contains(part, "\x1b[") { // a colour's code would become part of the next word
			part = ansi.Strip(part)
		}
		if all.WriteString(part); all.Len() >= maxEntryText {
			break
		}
	}
	return all.String()
}

// textParts yields a label's title and tags, or a call's input when it is
// announced and its output when it ends.
func textParts(u acp.Update) iter.Seq[string] {
	var names []string
	var call acp.ToolCall
	switch u := u.(type) {
	case acp.InfoChange:
		names = append([]string{u.Title}, u.Meta.Tags...)
	case acp.ToolCall:
		call, names = u, []string{u.Title}
	case acp.ToolCallUpdate:
		call = acp.ToolCall(u)
	}
	return func(yield func(string) bool) {
		more := true
		emit := func(part string) { more = more && yield(part) }
		for _, name := range names {
			emit(name)
		}
		for value := range stringValues(call.RawInput) {
			if emit(value); !more {
				return
			}
		}
		for _, part := range call.Content {
			if part.NewText != nil {
				emit(part.Path)
				emit(*part.NewText)
			} else if part.Content != nil && call.Status.Final() {
				emit(part.Content.Text)
			}
		}
	}
}

// stringValues yields the strings in a JSON value, except the names of members.
// It builds no tree, so the value's shape costs no memory.
func stringValues(value []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for token, err := d.ReadToken(); err == nil; token, err = d.ReadToken() {
			parent, read := d.StackIndex(d.StackDepth())
			if isName := parent == '{' && read%2 == 1; token.Kind() == '"' && !isName && !yield(token.String()) {
				return
			}
		}
	}
}
