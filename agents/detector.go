package agents

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// How sure a detector is that its agent is there, and a registry of a screen that no rule knows.
const strong, weak, unsure = 100, 70, 30

// Patterns that several detectors use.
const (
	uuid    = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	spinner = `[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]`
	// yesOrNo matches a last line that asks for yes or no.
	yesOrNo = `(?:\A|\n)(?P<what>[^\n]*(?:\[Y/n\]|\[y/N\]))\W{0,3}\z`
)

// A Detector reads one agent's screens. Get one from a function such as [Claude].
// It keeps no state, and is safe for concurrent use.
type Detector struct {
	name    string
	program *regexp.Regexp // matches the base name of its executable or script
	layout  layout
	menus   menus
	signs   []sign
	startup []test // its first dialogs. Each is a strong sign and a question, even under a shell's prompt
	blink   []test // match a status line while it looks like an answer. If "what" is the last description, nothing has changed
	exits   []test // what it leaves on the screen when it ends
	rules   []rule
	facts   []test // with groups named model, version, session, context or tokens
	tools   []tool
}

// A test is a pattern and the region that it must match.
type test struct {
	region  region
	pattern func() *regexp.Regexp // compiled on first use, since a terminal needs few of all the agents' rules
}

func in(r region, pattern string) test {
	return test{r, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// noDialog matches while nothing takes the composer's place. A program calls itself idle behind its settings too.
var noDialog = in(dialog, `\A\z`)

// A sign shows that an agent is present. It matches if all its tests do.
type sign struct {
	confidence int
	all        []test
}

// A rule matches if all its tests do. The matching rule with the highest priority
// decides, and its group named "what" is the description. No two rules of a
// detector may share a priority. The ranges in use are:
//
//	87 to 96  questions to a person
//	86        the engine's rule for a start-up dialog
//	80, 81    the program's own report that it is idle
//	48 to 69  what kind of work it is doing
//	20 to 42  weaker signs that it is busy, such as the title
//	16 to 19  signs that a turn is over, which spare the wait for motion to end
//	15        the engine's rule for motion
//	10        the prompt, which is shown even while it is busy
//
// If none matches, the activity is Unknown.
type rule struct {
	name     string
	priority int
	activity Activity
	all      []test
}

const startupPriority, motionPriority = 86, 15

func when(all ...test) []test { return all }

// match returns the named groups if all the tests match, or else nil.
func (v *view) match(tests ...test) map[string]string {
	for _, t := range tests {
		if !t.pattern().MatchString(v.text[t.region]) {
			return nil
		}
	}
	groups := map[string]string{}
	for _, t := range tests {
		collect(t.pattern(), v.text[t.region], groups)
	}
	return groups
}

// matchesAny reports whether one of the tests matches.
func (v *view) matchesAny(tests []test) bool {
	return slices.ContainsFunc(tests, func(t test) bool { return t.pattern().MatchString(v.text[t.region]) })
}

// matches is MatchString for a pattern that a detector may leave out.
func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

func collect(pattern *regexp.Regexp, text string, groups map[string]string) {
	for i, value := range pattern.FindStringSubmatch(text) {
		if name := pattern.SubexpNames()[i]; name != "" && groups[name] == "" {
			groups[name] = unwrap(value)
		}
	}
}

// Read returns what one screen says about the detector's agent. If there is no
// sign of that agent, the confidence is 0.
func (d *Detector) Read(s Screen) Reading {
	v := d.view(s, sinceShell(s.Lines))
	r, _ := d.decide(&v)
	r.Confidence, r.Tools = d.presence(&v), recentNames(d.calls(&v))
	d.addDetails(&r, &v)
	return r
}

// presence returns the confidence of the strongest sign of the agent.
func (d *Detector) presence(v *view) (confidence int) {
	if v.starting {
		return strong
	}
	for _, s := range d.signs {
		titled := s.all[0].region == title || s.all[0].region == report
		if s.confidence > confidence && (!titled || !v.stale) && v.match(s.all...) != nil {
			confidence = s.confidence
		}
	}
	return confidence
}

// decide returns what the rules say, and the priority of the one that decided.
func (d *Detector) decide(v *view) (r Reading, priority int) {
	r = Reading{Agent: d.name, Activity: Unknown, Rule: d.name + "/nothing-else"}
	if v.starting {
		priority, r.Activity, r.Rule = startupPriority, AwaitingConfirmation, d.name+"/start-up"
	}
	for _, candidate := range d.rules {
		if candidate.priority <= priority {
			continue
		}
		if groups := v.match(candidate.all...); groups != nil {
			priority, r.Activity, r.Rule, r.Description = candidate.priority, candidate.activity, d.name+"/"+candidate.name, groups["what"]
		}
	}
	return r, priority
}

// addDetails adds the question and the facts to a reading.
func (d *Detector) addDetails(r *Reading, v *view) {
	if r.Activity == AwaitingConfirmation && v.text[composer] == "" {
		if r.Question = d.menus.read(v, r.Description); r.Question != nil {
			r.Description = r.Question.Text
		}
	}
	facts := map[string]string{}
	for _, t := range d.facts {
		collect(t.pattern(), v.text[t.region], facts)
	}
	r.Model, r.Version, r.SessionID = facts["model"], facts["version"], facts["session"]
	r.ContextPercent, r.Tokens = number(facts["context"]), number(facts["tokens"])
}

// number parses counts such as "79,286", "1.2k" and "3.4M".
func number(s string) *int {
	n, err := strconv.ParseFloat(scientific.Replace(s), 64)
	if err != nil || n > math.MaxInt32 {
		return nil
	}
	return new(int(n))
}

var scientific = strings.NewReplacer(",", "", "k", "e3", "K", "e3", "M", "e6")

var (
	interpreter = regexp.MustCompile(`^(node|nodejs|bun|deno)$`)
	shell       = regexp.MustCompile(`^-?(sh|bash|dash|zsh|fish|ksh|tcsh|nu)$`)
	viewer      = regexp.MustCompile(`^(less|more|man|git|cat|bat|head|tail|grep|rg|watch|n?vim?|view|nano|emacs|hx|micro)$`)
)

// runs reports whether a command line is that of the agent.
func (d *Detector) runs(argv []string) bool {
	if len(argv) > 1 && interpreter.MatchString(path.Base(argv[0])) {
		argv = slices.DeleteFunc(slices.Clone(argv[1:]), isFlag)
	}
	return len(argv) > 0 && d.program.MatchString(path.Base(argv[0]))
}

// isNoAgent reports whether a command line is that of a shell with no script to
// run, or of a program that shows files, which may be about an agent. Any other,
// such as ssh or tmux, may have an agent behind it.
func isNoAgent(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	name := path.Base(argv[0])
	return viewer.MatchString(name) || shell.MatchString(name) && !slices.ContainsFunc(argv[1:], func(arg string) bool { return !isFlag(arg) })
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }
