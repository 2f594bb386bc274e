package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// recentTools is how many calls a reading names.
const recentTools = 10

// A Registry follows one terminal. It remembers what has scrolled away, until the
// agent exits or another starts. It is not safe for concurrent use.
type Registry struct {
	detectors []Detector
	told      string
	last      Reading
	calls     []call
}

// NewRegistry returns a registry of the given detectors, or of all there are.
func NewRegistry(detectors ...Detector) *Registry {
	if len(detectors) == 0 {
		detectors = []Detector{Claude, Gemini, Codex}
	}
	return &Registry{detectors: detectors}
}

// SetActive says which agent the terminal runs, or with "" leaves that to be found out.
func (r *Registry) SetActive(agent string) error {
	var names []string
	for _, d := range r.detectors {
		names = append(names, d.name)
	}
	if agent != "" && !slices.Contains(names, agent) {
		return fmt.Errorf("there is no detector for %q; choose one of: %s", agent, strings.Join(names, ", "))
	}
	r.told = agent
	return nil
}

// What speaks for an agent, from the least to the most.
const (
	nothing = iota
	onceSeen
	seen
	stillThere
	running
	told
)

// Read returns what the terminal shows now. It takes it for an agent only on a
// strong sign, the foreground process, or being told.
func (r *Registry) Read(s Screen) Reading {
	var best Reading
	var calls []call
	evidence, ended := nothing, isPrompt(s.Foreground)
	for _, d := range r.detectors {
		v := d.layout.view(s)
		reading, current := d.read(&v), d.name == r.last.Agent
		exited := slices.ContainsFunc(d.exits, func(t test) bool { return v.match(t) != nil })
		inPlace := v.text[composer] != "" || !v.stale && !strings.HasSuffix(reading.Rule, defaultRule) || reading.Activity == AwaitingConfirmation && reading.Confidence > 0
		e := nothing
		switch {
		case d.name == r.told:
			e = told
		case d.runs(s.Foreground) && (current || inPlace || reading.Confidence > 0): // until it paints, it takes no prompt
			e = running
		case exited || isPrompt(s.Foreground):
		case reading.Confidence == strong && inPlace:
			e = stillThere
		case reading.Confidence == strong:
			e = seen
		case current && inPlace:
			e = onceSeen
		}
		if e > evidence || e == evidence && e != nothing && current {
			evidence, best, calls = e, reading, d.calls(&v)
		}
		ended = ended || current && (exited || v.stale)
	}
	if evidence == nothing {
		if ended { // otherwise it may only be between two frames
			r.last, r.calls = Reading{}, nil
		}
		return Reading{}
	}
	best.Confidence = strong
	return r.remember(best, calls)
}

func (r *Registry) remember(now Reading, visible []call) Reading {
	if now.Agent != r.last.Agent {
		r.last, r.calls = Reading{}, nil
	}
	then := r.last
	now.Model, now.Version, now.SessionID = cmp.Or(now.Model, then.Model), cmp.Or(now.Version, then.Version), cmp.Or(now.SessionID, then.SessionID)
	now.ContextPercent, now.Tokens = cmp.Or(now.ContextPercent, then.ContextPercent), cmp.Or(now.Tokens, then.Tokens)

	// The calls that are new follow the last one on the screen that is known.
	fresh := len(visible)
	for fresh > 0 && !slices.Contains(r.calls, visible[fresh-1]) {
		fresh--
	}
	r.calls = append(r.calls, visible[fresh:]...)
	r.calls = r.calls[max(0, len(r.calls)-recentTools):]
	for _, c := range r.calls {
		now.Tools = append(now.Tools, c.name)
	}
	r.last = now
	return now
}
