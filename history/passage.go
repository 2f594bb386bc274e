package history

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

const (
	// maxPassage is about ten screens. Words that lie further apart than that
	// are not found together, and a hit costs little to show.
	maxPassage = 32 << 10
	// pieceBits leaves room in a passage's id to number those that begin in one
	// entry, which holds well under sixteen of them.
	pieceBits = 4
)

// A passage is a row of the search index.
type passage struct {
	id   int64
	kind Kind
	at   int64
	text string
}

// passages returns the first and last id that a passage of the log can have.
func (l Log) passages() (first, last int64) {
	return l.key(0) << pieceBits, (l.key(maxSeq)+1)<<pieceBits - 1
}

// A cutter makes passages of a log's entries. It joins a message's chunks, so
// that a word which was sent in pieces is found.
type cutter struct {
	log     Log
	seq     int64 // of the last entry taken
	message int64
	growing passage // the end of that message
	changed bool    // whether growing differs from what is stored
	ready   []passage
	bytes   int
}

func (c *cutter) add(e Entry) error {
	c.seq = e.Seq
	start := passage{id: c.log.key(e.First()) << pieceBits, kind: e.Kind, at: e.At}
	switch e.Kind {
	case UserText, AgentText, ThoughtText:
		if e.Message != c.message {
			c.flush()
			c.message, c.growing = e.Message, start
		}
		c.growing, c.changed = c.cut(c.growing, e.Body, start), true
	case Tool, Label:
		u, err := e.Update()
		if err != nil {
			return err
		}
		first := start
		if e.Kind == Label { // the latest replaces the others
			first.id, _ = c.log.passages()
		}
		if last := c.cut(first, wordsOf(u), start); last.text != "" || e.Kind == Label {
			c.emit(last)
		}
	}
	return nil
}

// cut adds text to p, emits as many full passages as that makes, and returns the rest.
func (c *cutter) cut(p passage, more string, start passage) passage {
	for p.text += spaced(more); len(p.text) > maxPassage; {
		full := p
		full.text = text.Head(p.text, maxPassage)
		if space := strings.LastIndexFunc(full.text, unicode.IsSpace); space > maxPassage/2 {
			full.text = full.text[:space]
		}
		c.emit(full)
		p = passage{id: max(p.id+1, start.id), kind: p.kind, at: start.at, text: p.text[len(full.text):]}
		if p.id == start.id+1<<pieceBits-1 { // the ids have run out
			p.text = text.Head(p.text, maxPassage)
		}
	}
	return p
}

func (c *cutter) emit(p passage) { c.ready, c.bytes = append(c.ready, p), c.bytes+len(p.text) }

func (c *cutter) flush() {
	if c.changed {
		c.emit(c.growing)
		c.changed = false
	}
}

// take returns the passages to store, the growing one as it stands among them.
func (c *cutter) take() []passage {
	c.flush()
	ready := c.ready
	c.ready, c.bytes = nil, 0
	// FTS5 writes a new segment whenever a rowid is lower than the one before.
	slices.SortStableFunc(ready, func(a, b passage) int { return int(a.id - b.id) })
	return ready
}

// wordsOf returns what a search should find an update by: a call's input when it
// is announced, and its output when it ends.
func wordsOf(u acp.Update) string {
	var words []string
	var call acp.ToolCall
	switch u := u.(type) {
	case acp.InfoChange:
		words = append([]string{u.Title}, u.Meta.Tags...)
	case acp.ToolCall:
		call, words = u, []string{u.Title}
	case acp.ToolCallUpdate:
		call = acp.ToolCall(u)
	}
	var input any
	if json.Unmarshal(call.RawInput, &input) == nil {
		words = appendStrings(words, input)
	}
	for _, part := range call.Content {
		if part.NewText != nil {
			words = append(words, part.Path, *part.NewText)
		} else if part.Content != nil && call.Status.Final() {
			words = append(words, part.Content.Text)
		}
	}
	return strings.Join(slices.Compact(words), "\n")
}

func appendStrings(all []string, v any) []string {
	switch v := v.(type) {
	case string:
		all = append(all, v)
	case []any:
		for _, item := range v {
			all = appendStrings(all, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = appendStrings(all, v[key])
		}
	}
	return all
}

// Characters that stand for no word in the index, and so are free to carry a meaning.
const (
	wordBreak  = "\u200b" // where a script without spaces is split
	matchStart = "\x01"
	matchEnd   = "\x02"
)

// spaced prepares text for the index, or a query for it. In scripts that are
// written without spaces each character becomes a word, and a word a phrase.
func spaced(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s {
		switch {
		case r < '\t': // NUL would end the text, and the others are taken
			out.WriteByte(' ')
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			out.WriteString(wordBreak + string(r) + wordBreak)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
