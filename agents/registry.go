package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Registry follows one terminal. It remembers what has scrolled away, until the
// agent exits or another starts. It is not safe for concurrent use.
type Registry struct {
	detectors []*Detector
	told      string
	last      Reading
	calls     callLog
	motion    motion
	// The title and report that an agent did not clear when it exited.
	leftTitle, leftReport string
}

// NewRegistry returns a registry of the given detectors, or by default of all of them.
func NewRegistry(detectors ...*Detector) *Registry {
	if len(detectors) == 0 {
		detectors = []*Detector{Claude(), Qwen(), Gemini(), Codex(), OpenCode(), Copilot()} // Qwen before Gemini, whose prompt it has
	}
	return &Registry{detectors: slices.Clone(detectors)}
}

// SetActive says which agent the terminal runs. With "", the agent is detected.
func (r *Registry) SetActive(agent string) error {
	agent = strings.ToLower(agent)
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

// Evidence that an agent is present, from weakest to strongest.
const (
	nothing    = iota
	seen       // a strong sign, which may be only quoted
	onceSeen   // it was there, and the screen is still laid out as its own
	stillThere // a strong sign, on a screen laid out as its own
	running
	told
)

// Read returns what the terminal shows now, or the zero Reading if it shows no agent.
// An agent is recognised only by a strong sign, its foreground process, or SetActive.
func (r *Registry) Read(shown Screen) Reading {
	s := shown
	s.Title, r.leftTitle = hideLeftover(s.Title, r.leftTitle)
	s.Report, r.leftReport = hideLeftover(s.Report, r.leftReport)
	best, ended := r.choose(s)
	if best.evidence != nothing {
		return r.follow(s, best)
	}
	if ended && r.last.Agent != "" { // otherwise it may only be between two frames
		r.last, r.leftTitle, r.leftReport = Reading{}, shown.Title, shown.Report
	}
	return Reading{}
}

// A candidate is what one detector makes of a screen.
type candidate struct {
	detector *Detector
	view     view
	reading  Reading
	priority int // of the rule that decided
	evidence int
}

// choose returns the candidate with the best evidence, and whether the last agent has ended.
func (r *Registry) choose(s Screen) (best candidate, ended bool) {
	shown, ended := sinceShell(s.Lines), isNoAgent(s.Foreground)
	current := slices.IndexFunc(r.detectors, func(d *Detector) bool { return d.name == r.last.Agent })
	if current >= 0 { // first, so that it wins a tie
		best = r.weigh(r.detectors[current], s, shown)
		ended = ended || best.view.stale || best.view.matchesAny(best.detector.exits)
	}
	for i, d := range r.detectors {
		if mayWin := best.evidence < stillThere || d.name == r.told || d.runs(s.Foreground); i != current && mayWin {
			if c := r.weigh(d, s, shown); c.evidence > best.evidence {
				best = c
			}
		}
	}
	return best, ended
}

func (r *Registry) weigh(d *Detector, s Screen, shown output) candidate {
	c := candidate{detector: d, view: d.view(s, shown)}
	v, current, runs := &c.view, d.name == r.last.Agent, d.runs(s.Foreground)
	v.text[lastRule] = r.last.Rule
	presence := d.presence(v)
	if presence < strong && !current && !runs && d.name != r.told {
		return c
	}
	c.reading, c.priority = d.decide(v)
	// Under a shell's prompt any program may ask a question, but few show a menu.
	asks := c.reading.Activity == AwaitingConfirmation && presence > 0 && (current || v.starting || d.menus.find(v.lines) != nil)
	inPlace := v.text[composer] != "" || !v.stale && c.reading.Activity != Unknown || asks
	switch {
	case d.name == r.told:
		c.evidence = told
	case runs && (current || inPlace || presence > 0): // not before it has drawn its screen
		c.evidence = running
	case v.matchesAny(d.exits) || isNoAgent(s.Foreground):
	case inPlace && presence == strong:
		c.evidence = stillThere
	case inPlace && current:
		c.evidence = onceSeen
	case presence == strong && (current || !v.stale):
		c.evidence = seen
	}
	return c
}

// follow completes a candidate's reading with what the screens before it showed.
func (r *Registry) follow(s Screen, c candidate) Reading {
	d, v, now := c.detector, &c.view, c.reading
	if now.Agent != r.last.Agent {
		r.last, r.calls, r.motion = Reading{}, callLog{}, motion{}
	}
	then := r.last
	moving := r.motion.see(s, v.transcript, then.Activity.Busy() && !then.Moving)
	switch {
	case c.priority > motionPriority:
		r.motion.stop()
	case then.Description != "" && v.match(d.blink...)["what"] == then.Description:
		now.Activity, now.Rule, now.Description = then.Activity, then.Rule, then.Description
	case moving:
		now.Activity, now.Rule, now.Description, now.Moving = Generating, d.name+"/motion", "", true
	}
	if now.Confidence = strong; now.Activity == Unknown {
		now.Confidence = unsure
	}
	d.addDetails(&now, v)
	now.Model, now.Version, now.SessionID = cmp.Or(now.Model, then.Model), cmp.Or(now.Version, then.Version), cmp.Or(now.SessionID, then.SessionID)
	now.ContextPercent, now.Tokens = cmp.Or(now.ContextPercent, then.ContextPercent), cmp.Or(now.Tokens, then.Tokens)
	r.calls.add(d.calls(v))
	now.Tools = recentNames(r.calls.recent)
	r.last = now
	return now
}

// hideLeftover hides a value that an exited agent left behind, until the value changes.
func hideLeftover(now, left string) (_, stillLeft string) {
	if now == left {
		return "", left
	}
	return now, ""
}
