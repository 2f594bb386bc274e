package agents

import (
	"strings"
	"testing"
	"time"
)

// A step is a screen at some milliseconds, and what it must be read as.
type step struct {
	ms             int
	text           string
	typed, resized bool
	want           Activity
}

func TestMotion(t *testing.T) {
	const (
		one, two, three, four = "• One line", "\n  and a second", "\n  and a third", "\n  and the last"
		footer                = "\n  85% context left"
	)
	for name, steps := range map[string][]step{
		"an answer that follows the status line": {
			{ms: 0, text: "• Working (1s • esc to interrupt)" + codexPrompt, want: Processing},
			{ms: 500, text: one + codexPrompt, want: Generating},
			{ms: 1500, text: one + two + codexPrompt, want: Generating},
			{ms: 2500, text: one + two + three + "\n› a draft" + footer, typed: true, want: Generating},
			{ms: 3600, text: one + two + three + codexPrompt, want: Generating},
			{ms: 3700, text: one + two + three + codexPrompt, want: Idle},
		},
		"an answer with no status line": {
			{ms: 0, text: one + codexPrompt, want: Idle},
			{ms: 100, text: one + two + codexPrompt, want: Idle},
			{ms: 200, text: one + two + three + codexPrompt, want: Idle},
			{ms: 300, text: one + two + three + four + codexPrompt, want: Generating},
		},
		"a status line that only goes away": {
			{ms: 0, text: one + "\n• Working (1s • esc to interrupt)" + codexPrompt, want: Processing},
			{ms: 100, text: one + codexPrompt, want: Idle},
		},
		"a turn that says it is over": {
			{ms: 0, text: "• Working (1s • esc to interrupt)" + codexPrompt, want: Processing},
			{ms: 100, text: "■ Conversation interrupted" + codexPrompt, want: Idle},
		},
		"a draft that pushes the top out of view": {
			{ms: 0, text: one + two + three + four + "\n› a" + footer, want: Idle},
			{ms: 100, text: two + three + four + "\n› a\n  b" + footer, want: Idle},
			{ms: 200, text: three + four + "\n› a\n  b\n  c" + footer, want: Idle},
			{ms: 300, text: four + "\n› a\n  b\n  c\n  d" + footer, want: Idle},
		},
		"scrolling, and a resize that cuts lines": {
			{ms: 0, text: one + codexPrompt, want: Idle},
			{ms: 100, text: one + two + codexPrompt, typed: true, want: Idle},
			{ms: 200, text: one + two + three + codexPrompt, want: Idle},
			{ms: 300, text: one + two + three + four + codexPrompt, want: Idle},
			{ms: 1000, text: "• One lin…" + codexPrompt, resized: true, want: Idle},
			{ms: 1100, text: "• One li…" + codexPrompt, want: Idle},
			{ms: 1200, text: "• One l…" + codexPrompt, want: Idle},
		},
		"a cursor and a clock": {
			{ms: 0, text: one + " 10:01█" + codexPrompt, want: Idle},
			{ms: 500, text: one + " 10:02" + codexPrompt, want: Idle},
			{ms: 1000, text: one + " 10:03█" + codexPrompt, want: Idle},
			{ms: 1500, text: one + " 10:04" + codexPrompt, want: Idle},
		},
		"a tip that changes now and then": {
			{ms: 0, text: one + codexPrompt, want: Idle},
			{ms: 2000, text: two + codexPrompt, want: Idle},
			{ms: 4000, text: three + codexPrompt, want: Idle},
			{ms: 6000, text: four + codexPrompt, want: Idle},
		},
	} {
		r, s := NewRegistry(), Screen{}
		for _, step := range steps {
			if s.Lines, s.At = strings.Split(step.text, "\n"), time.UnixMilli(int64(step.ms)); step.typed {
				s.Typed = s.At
			} else if step.resized {
				s.Resized = s.At
			}
			if got := r.Read(s); got.Activity != step.want || got.Moving != (step.want == Generating) {
				t.Errorf("%s, at %d ms: %s by %s, want %s", name, step.ms, got.Activity, got.Rule, step.want)
			}
		}
	}
}
