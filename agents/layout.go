package agents

import (
	"regexp"
	"slices"
	"strings"
)

// A region is a place on the screen, or beside it, where a rule looks.
type region int

const (
	title region = iota
	report
	whole    // all that is not a shell's
	composer // the line in which the user types; empty while a dialog takes its place
	footer   // what is below that
	latest   // the entry right above it: a status line, or the end of the transcript
	previous // the entry before that one
	dialog   // the last lines, if there is no composer
	regions
)

// dialogLines is enough for a question and its choices, wrapped on a phone.
const dialogLines = 24

// A layout says how an agent arranges its screen: a transcript of entries, then
// perhaps a status line, and the composer with a footer.
type layout struct {
	// composer matches the composer's line after the one above it and a line feed.
	composer *regexp.Regexp
	// chrome matches lines between the transcript and the composer that mean nothing.
	chrome *regexp.Regexp
	// entry matches the first line of an entry. Below the composer, one shows
	// that this was only a prompt of the past.
	entry *regexp.Regexp
	// own matches the few lines that the agent starts at the margin with a word.
	// Any other below its composer was printed after it had exited.
	own *regexp.Regexp
}

var (
	shellPrompt = regexp.MustCompile(`^(?:[\w(\[~/].{0,100}?)?(?:[$#]|(?:^|\D)%)(?: |$)|^➜ `)
	margin      = regexp.MustCompile(`^[\pL\pN$#%~/(\[]`)
	choice      = regexp.MustCompile(`^[│ ]*[›❯>●] \d+\. `)
)

// A view is a screen, cut into regions.
type view struct {
	text [regions]string
	// stale is whether something else has written since the agent last did, so
	// that its title may be a leftover.
	stale bool
}

func (l layout) view(s Screen) (v view) {
	v.text[title], v.text[report] = strings.TrimSpace(s.Title), s.Report
	var lines []string
	for _, line := range s.Lines {
		if shellPrompt.MatchString(line) { // all before it is over
			lines, v.stale = nil, true
		} else if line = strings.TrimRight(line, " \r"); line != "" {
			lines = append(lines, line)
		}
	}
	// Some shells have Claude Code's prompt, but a footer always follows that.
	if n := len(lines); n > 0 && lines[n-1] == "❯" && l.findComposer(lines) != n-1 {
		lines, v.stale = lines[n-1:], true
	}
	above := lines
	if at := l.findComposer(lines); at >= 0 {
		below := lines[at+1:]
		if after := slices.IndexFunc(below, func(line string) bool { return margin.MatchString(line) && !l.own.MatchString(line) }); after >= 0 {
			lines, above, v.stale = below[after:], below[after:], true
		} else if !slices.ContainsFunc(below, func(line string) bool { return l.entry.MatchString(line) || choice.MatchString(line) }) {
			above, v.stale = lines[:at], false
			v.text[composer], v.text[footer] = lines[at], strings.Join(below, "\n")
		}
	}
	if v.text[whole] = strings.Join(lines, "\n"); v.text[composer] == "" {
		v.text[dialog] = strings.Join(lines[max(0, len(lines)-dialogLines):], "\n")
	}
	above = slices.DeleteFunc(slices.Clone(above), l.chrome.MatchString)
	for _, r := range []region{latest, previous} {
		start := len(above) - 1
		for start > 0 && !l.entry.MatchString(above[start]) && !margin.MatchString(above[start]) {
			start--
		}
		if start >= 0 {
			v.text[r], above = strings.Join(above[start:], "\n"), above[:start]
		}
	}
	return v
}

func (l layout) findComposer(lines []string) int {
	for i, line := range slices.Backward(lines) {
		before := ""
		if i > 0 {
			before = lines[i-1]
		}
		if l.composer.MatchString(before+"\n"+line) && !choice.MatchString(line) {
			return i
		}
	}
	return -1
}
