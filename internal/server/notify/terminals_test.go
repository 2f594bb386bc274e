package notify

import (
	"testing"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/terminal"
)

func TestWhatIsNewsOfATerminal(t *testing.T) {
	earlier, now := time.Unix(1, 0), time.Unix(2, 0)
	codex := func(activity agents.Activity) terminal.Info {
		return terminal.Info{Since: now, Reading: agents.Reading{Agent: "codex", Activity: activity}}
	}
	afterUnknown := codex(agents.Idle)
	afterUnknown.Previous.Activity = agents.Unknown
	busy, resting := lastSeen{"codex", earlier, true}, lastSeen{"codex", earlier, false}
	for name, c := range map[string]struct {
		before lastSeen
		now    terminal.Info
		want   api.PushReason
	}{
		"an agent starts":             {lastSeen{}, codex(agents.Idle), ""},
		"it starts with a question":   {lastSeen{}, codex(agents.AwaitingConfirmation), api.PushWaiting},
		"the same question":           {lastSeen{"codex", now, false}, codex(agents.AwaitingConfirmation), ""},
		"it works":                    {resting, codex(agents.ToolUse), ""},
		"a turn too short to see":     {resting, codex(agents.Idle), api.PushFinished},
		"a screen that no rule knows": {busy, codex(agents.Unknown), ""},
		"work ends behind it":         {busy, afterUnknown, api.PushFinished},
		"it is only closed":           {resting, afterUnknown, ""},
		"it leaves for the shell":     {busy, terminal.Info{Since: now}, ""},
		"it is quit":                  {resting, terminal.Info{Since: now, Terminal: api.Terminal{ExitCode: new(130)}}, ""},
		"it dies at work":             {busy, terminal.Info{Since: now, Terminal: api.Terminal{ExitCode: new(1)}}, api.PushFailed},
		"a program that is no agent":  {lastSeen{}, terminal.Info{Since: now, Terminal: api.Terminal{ExitCode: new(1)}}, ""},
	} {
		if got, _ := classify(c.before, c.now); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
