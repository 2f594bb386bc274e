package acp

// Spending is what some work has used, as far as its agent reports that.
type Spending struct {
	InputTokens  uint64  `json:"inputTokens"` // excluding those read from a cache
	CachedTokens uint64  `json:"cachedTokens"`
	OutputTokens uint64  `json:"outputTokens"`
	CostUSD      float64 `json:"costUsd,omitempty"` // the agent's own estimate
}

// A Limit is how much an account may use in a period, and how much of that is gone.
type Limit struct {
	Name        string  `json:"name"` // such as "5-hour" or "Weekly"
	UsedPercent float64 `json:"usedPercent"`
	ResetsAt    int64   `json:"resetsAt,omitempty"` // Unix milliseconds
}

// A LimitStop says that a turn was stopped by a [Limit], and what will happen at the reset.
// The zero value says that this no longer applies.
type LimitStop struct {
	ResetsAt  int64 `json:"resetsAt,omitempty"`  // Unix milliseconds
	Continues bool  `json:"continues,omitempty"` // the session will then go on by itself
}
