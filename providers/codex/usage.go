package codex

import (
	"cmp"
	"fmt"
	"strings"

	"acpbridge/acp"
	"acpbridge/session"
)

// limitsUpdated is how `codex app-server` reports the limits, after each response.
const limitsUpdated = "account/rateLimits/updated"

// responseTokens is what one response of the model used, as a thread's file records it.
// Events have only running totals, which a fork inherits and `codex exec` omits after a failure.
type responseTokens struct {
	Input  uint64 `json:"input_tokens"` // with the cached ones
	Cached uint64 `json:"cached_input_tokens"`
	Output uint64 `json:"output_tokens"`
}

func (t responseTokens) spending() acp.Spending {
	return acp.Spending{InputTokens: t.Input - min(t.Cached, t.Input), CachedTokens: t.Cached, OutputTokens: t.Output}
}

// rateLimits is how the account stands, as `codex app-server` spells it.
type rateLimits struct {
	LimitID, LimitName string
	Primary, Secondary *limitWindow
}

type limitWindow struct {
	UsedPercent                  float64
	WindowDurationMins, ResetsAt int64
}

// recordedLimits is rateLimits as a thread's file spells it.
type recordedLimits struct {
	ID                 string `json:"limit_id"`
	Name               string `json:"limit_name"`
	Primary, Secondary *struct {
		UsedPercent        float64 `json:"used_percent"`
		WindowDurationMins int64   `json:"window_minutes"`
		ResetsAt           int64   `json:"resets_at"`
	}
}

func (r recordedLimits) list() []acp.Limit {
	return rateLimits{r.ID, r.Name, (*limitWindow)(r.Primary), (*limitWindow)(r.Secondary)}.list()
}

func (r rateLimits) list() (limits []acp.Limit) {
	for i, w := range []*limitWindow{r.Primary, r.Secondary} {
		if w == nil {
			continue
		}
		name := cmp.Or(periodName(w.WindowDurationMins), []string{"Primary", "Secondary"}[i])
		if r.LimitID != "" && r.LimitID != "codex" { // that of one model
			name += " (" + cmp.Or(r.LimitName, r.LimitID) + ")"
		}
		limits = append(limits, acp.Limit{Name: name, UsedPercent: w.UsedPercent, ResetsAt: w.ResetsAt * 1000})
	}
	return limits
}

func periodName(minutes int64) string {
	const hour, day = 60, 24 * 60
	switch {
	case minutes <= 0:
		return ""
	case minutes == 7*day:
		return "Weekly"
	case minutes%day == 0:
		return fmt.Sprintf("%d-day", minutes/day)
	case minutes%hour == 0:
		return fmt.Sprintf("%d-hour", minutes/hour)
	}
	return fmt.Sprintf("%d-minute", minutes)
}

// A meter reports the usage that it finds in the records of threads' files.
type meter struct {
	host   *session.Host
	limits bool // whether those too, since no event has them
}

// read takes a record that this run has written to the file of the given thread.
func (m meter) read(r *threadRecord, thread string) {
	switch {
	case m.host == nil:
	case r.Type == "token_usage_record" && r.Payload.ThreadID == thread: // a sub-agent's file may repeat its parent's
		m.host.Spend(r.Payload.Usage.spending())
	case r.Payload.Type == "token_count" && m.limits:
		m.host.SetLimits(r.Payload.RateLimits.list())
	}
}

// isLimit goes by the words of a failure, which are all that `codex exec` gives.
func isLimit(message string) bool { return strings.Contains(message, "hit your usage limit") }
