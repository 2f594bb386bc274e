package claude

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"acpbridge/acp"
)

// baselineTimeout bounds the wait for a resumed thread's totals, with which Claude Code also asks its vendor for the limits.
const baselineTimeout = 10 * time.Second

// modelUsage is the running totals of a thread, by model.
type modelUsage map[string]struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens, ContextWindow uint64
}

func (u modelUsage) total(cost float64) acp.Spending {
	total := acp.Spending{CostUSD: cost}
	for _, m := range u {
		total.InputTokens += m.InputTokens + m.CacheCreationInputTokens
		total.CachedTokens += m.CacheReadInputTokens
		total.OutputTokens += m.OutputTokens
	}
	return total
}

// A meter turns Claude Code's running totals into what each turn has added. The
// totals include turns taken elsewhere, fall back if it was killed, and start again at /clear.
type meter struct {
	counted acp.Spending
	unknown bool // where the totals stood when the thread was resumed
}

// resume learns where the totals stand before the first prompt.
func (m *meter) resume(ctx context.Context, conn *conn) {
	ctx, cancel := context.WithTimeout(ctx, baselineTimeout)
	defer cancel()
	var answer struct {
		Session struct {
			Cost   float64    `json:"total_cost_usd"`
			Models modelUsage `json:"model_usage"`
		}
	}
	m.unknown = conn.startupCall(ctx, object{"subtype": "get_usage", "skip_behaviors": true}, &answer) != nil
	m.counted = answer.Session.Models.total(answer.Session.Cost)
}

// add returns what has been used since the result before this one.
func (m *meter) add(result *line) acp.Spending {
	before, now, unknown := m.counted, result.ModelUsage.total(result.Cost), m.unknown
	m.counted, m.unknown = now, false
	switch {
	case unknown: // the turn's own count, which has no cost and leaves out sub-agents
		return acp.Spending{InputTokens: result.Usage.Input + result.Usage.Caching, CachedTokens: result.Usage.Cached, OutputTokens: result.Usage.Output}
	case now.InputTokens < before.InputTokens || now.CachedTokens < before.CachedTokens || now.OutputTokens < before.OutputTokens:
		return now
	}
	return acp.Spending{
		InputTokens: now.InputTokens - before.InputTokens, CachedTokens: now.CachedTokens - before.CachedTokens,
		OutputTokens: now.OutputTokens - before.OutputTokens, CostUSD: now.CostUSD - before.CostUSD,
	}
}

// account reports what a line says about usage.
func (a *agent) account(l *line) {
	switch l.Type {
	case "result":
		a.host.Spend(a.meter.add(l))
	case "conversation_reset":
		a.meter = meter{}
	case "rate_limit_event":
		a.host.SetLimits(l.RateLimit.list())
	}
}

// rateLimit is how the user's plan stands. Claude Code reports it only with a subscription.
type rateLimit struct {
	limitWindow           // the one that matters most now
	RateLimitType  string // and its kind
	UnifiedWindows map[string]limitWindow
}

type limitWindow struct {
	Status      string
	Utilization *float64 // 1 is all
	ResetsAt    int64    // Unix seconds
}

var limitNames = map[string]string{
	"five_hour": "5-hour", "seven_day": "Weekly", "seven_day_opus": "Weekly (Opus)", "seven_day_sonnet": "Weekly (Sonnet)",
	"seven_day_overage_included": "Weekly (one model)", "overage": "Extra usage",
}

func (r rateLimit) list() (limits []acp.Limit) {
	windows := map[string]limitWindow{}
	maps.Copy(windows, r.UnifiedWindows)
	if r.Status == "rejected" {
		r.Utilization = new(1.0)
	}
	if r.Utilization != nil {
		r.ResetsAt = cmp.Or(r.ResetsAt, windows[r.RateLimitType].ResetsAt)
		windows[r.RateLimitType] = r.limitWindow
	}
	for _, kind := range slices.Sorted(maps.Keys(windows)) {
		if w := windows[kind]; w.Utilization != nil {
			limits = append(limits, acp.Limit{Name: cmp.Or(limitNames[kind], kind, "Plan"), UsedPercent: 100 * *w.Utilization, ResetsAt: w.ResetsAt * 1000})
		}
	}
	return limits
}
