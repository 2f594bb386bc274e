// Package agents tells which coding agent a terminal shows and what it is doing.
package agents

import "time"

// Screen is what a terminal shows at one moment.
type Screen struct {
	Lines      []string
	Title      string
	Report     string
	Foreground []string
}

// Activity is what an agent is doing.
type Activity string

// The activities.
const (
	Idle                 Activity = "idle"
	Processing           Activity = "processing"
	Generating           Activity = "generating"
	ToolUse              Activity = "tool_use"
	AwaitingConfirmation Activity = "awaiting_confirmation"
)

// Reading is what a screen says.
type Reading struct {
	Agent                     string
	Confidence                int
	Activity                  Activity
	Description, Rule         string
	Model, Version, SessionID string
	ContextPercent, Tokens    *int
	Tools                     []string
}

// Detector reads one agent's screens.
type Detector struct{}

// Registry follows one terminal.
type Registry struct{}

// NewRegistry returns a registry.
func NewRegistry(detectors ...Detector) *Registry { return &Registry{} }

// Read reads a screen.
func (*Registry) Read(Screen) Reading { return Reading{} }

// SetActive names the agent.
func (*Registry) SetActive(agent string) error { return nil }

// Debouncer spaces out changes.
type Debouncer struct{}

// Offer offers a reading.
func (*Debouncer) Offer(now time.Time, r Reading) (send bool, retry time.Time) {
	return true, time.Time{}
}
