package settle

import (
	"testing"
	"time"

	"acpbridge/agents"
)

func TestTheFirstChangeIsSentAtOnceAndTheLatestWhenTheWindowEnds(t *testing.T) {
	var d Debouncer
	start := time.Now()
	for _, step := range []struct {
		ms       int
		activity agents.Activity
		send     bool
		retry    int
	}{{0, agents.Idle, true, 0}, {10, agents.Idle, false, 0}, {20, agents.Processing, false, 100}, {60, agents.ToolUse, false, 100}, {100, agents.ToolUse, true, 0}, {500, agents.Idle, true, 0}} {
		at := func(ms int) time.Time { return start.Add(time.Duration(ms) * time.Millisecond) }
		send, retry := d.Offer(at(step.ms), agents.Reading{Agent: "codex", Activity: step.activity})
		if send != step.send || retry.IsZero() != (step.retry == 0) || step.retry != 0 && !retry.Equal(at(step.retry)) {
			t.Errorf("%+v: %v, %v", step, send, retry.Sub(start))
		}
	}
}

func TestAReadingThatRestsOnMotionIsAskedForAgain(t *testing.T) {
	var d Debouncer
	for _, now := range []time.Time{time.Unix(1, 0), time.Unix(2, 0)} {
		if _, retry := d.Offer(now, agents.Reading{Agent: "codex", Activity: agents.Generating, Moving: true}); !retry.After(now) {
			t.Errorf("at %v, retry = %v", now, retry)
		}
	}
}
