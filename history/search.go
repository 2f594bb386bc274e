package history

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"acpbridge/internal/text"
)

// A Search asks for passages that have all of some words, whatever their case and accents.
type Search struct {
	Words string // plain text; nothing in it is syntax
	Log   Log    // the session to look in, or 0 for all
	Limit int
}

// A Hit is a passage that a search found.
type Hit struct {
	SessionID string `json:"sessionId"`
	Title     string `json:"title,omitempty"`
	Seq       int64  `json:"seq"` // of the update in which the passage begins; 0 for a label
	At        int64  `json:"at"`
	Kind      string `json:"kind"` // "user", "agent", "thought", "tool" or "label"
	Snippet   string `json:"snippet"`
	Match     string `json:"match"` // the first match, as it stands in Snippet
}

var kindNames = map[Kind]string{UserText: "user", AgentText: "agent", ThoughtText: "thought", Tool: "tool", Label: "label"}

// Search brings the index up to date and returns hits, from the newest session
// to the oldest and from the end of each. Ranking them would mean reading all
// there are, however few are wanted.
func (s *Store) Search(ctx context.Context, q Search) ([]Hit, error) {
	if err := s.catchUp(ctx, 0); err != nil {
		return nil, err
	}
	var phrases []string
	for word := range strings.FieldsSeq(spaced(q.Words)) {
		phrases = append(phrases, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
	}
	if len(phrases) == 0 {
		return nil, nil
	}
	first, last := int64(0), int64(math.MaxInt64)
	if q.Log != 0 {
		first, last = q.Log.passages()
	}
	var hits []Hit
	err := s.db.Each(ctx, func(rows *sql.Rows) (bool, error) {
		hit, err := scanHit(rows)
		hits = append(hits, hit)
		return true, err
	}, `SELECT id, title, passages.rowid, kind, at, highlight(passages, 0, ?, ?)
		FROM passages CROSS JOIN sessions ON num = passages.rowid >> ?
		WHERE passages MATCH ? AND passages.rowid BETWEEN ? AND ? ORDER BY passages.rowid DESC LIMIT ?`,
		matchStart, matchEnd, 32+pieceBits, strings.Join(phrases, " "), first, last, q.Limit)
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	return hits, nil
}

// How much of a passage a snippet shows around its first match, in bytes.
const snippetBefore, snippetAfter = 60, 140

func scanHit(rows *sql.Rows) (h Hit, err error) {
	var kind Kind
	var marked string
	if err := rows.Scan(&h.SessionID, &h.Title, &h.Seq, &kind, &h.At, &marked); err != nil {
		return h, err
	}
	h.Seq, h.Kind = h.Seq>>pieceBits&maxSeq, kindNames[kind]
	before, rest, _ := strings.Cut(strings.ReplaceAll(marked, wordBreak, ""), matchStart)
	match, after, _ := strings.Cut(rest, matchEnd)
	if len(before) > snippetBefore {
		before = "…" + text.Tail(before, snippetBefore)
	}
	if len(after) > snippetAfter {
		after = text.Head(after, snippetAfter) + "…"
	}
	unmarked := strings.NewReplacer(matchStart, "", matchEnd, "").Replace(before + match + after)
	h.Snippet, h.Match = text.Line(unmarked, math.MaxInt32), text.Line(match, math.MaxInt32)
	return h, nil
}
