package agents

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// A region is the text that a rule looks at. On the screen, that is its non-blank
// lines, trimmed on the right and joined by line feeds. In a pattern, \A and \z
// are the ends of the region.
type region int

const (
	title    region = iota // the terminal's title
	report                 // the last OSC 7501 report
	command                // the foreground process's command line
	lastRule               // the name of the rule that decided the screen before, such as "claude/status"
	whole                  // everything below the last shell prompt
	composer               // the first line of what the user types; empty while a dialog takes its place
	footer                 // the lines below the composer
	latest                 // the entry above the composer: a status line, or the end of the transcript
	previous               // the entry before that one
	dialog                 // the last lines, if there is no composer
	words                  // the dialog as one line, without borders, so that it matches however it is wrapped
	regions
)

// dialogLines is enough for a question and its choices, wrapped on a phone.
const dialogLines = 24

// A layout says how an agent arranges its screen: a transcript of entries, then
// perhaps a status line, and the composer with a footer. Only composer is required.
type layout struct {
	// composer matches the composer's line after the one above it and a line feed.
	composer *regexp.Regexp
	// footer matches the first line below a draft, which may have many.
	footer *regexp.Regexp
	// chrome matches lines between the transcript and the composer that mean nothing.
	chrome *regexp.Regexp
	// entry matches the first line of an entry. An entry below the composer
	// means that the "composer" is really an earlier prompt.
	entry *regexp.Regexp
	// entryLikeFooter turns that inference off, for an agent whose footer begins as an entry does.
	entryLikeFooter bool
	// queued matches an entry that shows a queued prompt.
	queued *regexp.Regexp
	// own matches the few lines that the agent starts at the margin with a word.
	// Any other such line below the composer was printed after it had exited.
	own *regexp.Regexp
	// scrollBar matches the end of a line that a scroll bar runs through.
	scrollBar *regexp.Regexp
	// sidebar matches a line of a panel at the right, with a group for all that is left of the panel.
	sidebar *regexp.Regexp
}

var (
	// foreign matches the usual prompts of bash, zsh and fish, and a pager's last line.
	foreign = regexp.MustCompile(`^(?:[\w(\[~/].{0,100}?)?(?:\$|(?:^|[^CF])#|(?:^|\D)%)(?: |$)|^[\w.-]+@[\w.-]+[: ].{0,100}?[$#%>](?: |$)|^(?:➜ |[└╰]─+[$#❯>])|^(?:~|:|\S*? ?\(END\))$`)
	margin  = regexp.MustCompile(`^[\pL\pN$#%~/(\[]`)
)

// bareShellPrompt is that of some shells, unless the layout takes it for the composer.
const bareShellPrompt = "❯"

// A view is a screen, cut into regions.
type view struct {
	screen     Screen
	text       [regions]string
	lines      []string // of the whole
	transcript []string // the lines above the composer, or all if there is none
	// stale is whether something else has written since the agent last did, so
	// that its title may be a leftover.
	stale    bool
	starting bool // it shows a start-up dialog
}

func (d *Detector) view(s Screen, shown output) (v view) {
	l, lines := d.layout, d.layout.mainPane(shown.lines)
	v.text[title], v.text[report], v.text[command] = strings.TrimSpace(s.Title), s.Report, strings.Join(s.Foreground, " ")
	at, end := d.findComposer(lines)
	v.screen, v.stale = s, shown.afterPrompt
	if last := len(lines) - 1; last >= 0 && lines[last] == bareShellPrompt && at != last {
		lines, at, v.stale = lines[last:], -1, true
	}
	v.transcript = lines
	if at >= 0 {
		below := lines[end:]
		if after := l.printedAfterExit(below); after >= 0 {
			lines, v.transcript, v.stale = below[after:], below[after:], true
		} else if !slices.ContainsFunc(below, func(line string) bool {
			return !l.entryLikeFooter && matches(l.entry, line) || d.menus.isSelectedNumber(line)
		}) {
			v.transcript, v.stale = lines[:at], false
			v.text[composer], v.text[footer] = lines[at], strings.Join(below, "\n")
		}
	}
	if v.lines, v.text[whole] = lines, strings.Join(lines, "\n"); v.text[composer] == "" {
		v.text[dialog] = strings.Join(lines[max(0, len(lines)-dialogLines):], "\n")
		v.text[words] = unwrap(v.text[dialog])
		v.starting = v.matchesAny(d.startup)
	}
	v.transcript = slices.DeleteFunc(slices.Clone(v.transcript), func(line string) bool { return matches(l.chrome, line) })
	v.text[latest], v.text[previous] = l.lastEntries(v.transcript)
	return v
}

// mainPane returns the lines without a sidebar or a scroll bar.
func (l layout) mainPane(lines []string) (kept []string) {
	if l.scrollBar == nil && l.sidebar == nil {
		return lines
	}
	width := 0
	if at := slices.IndexFunc(lines, func(line string) bool { return matches(l.sidebar, line) }); at >= 0 {
		width = ansi.StringWidth(l.sidebar.FindStringSubmatch(lines[at])[1])
	}
	for _, line := range lines {
		if width > 0 {
			line = ansi.Truncate(line, width, "")
		}
		if l.scrollBar != nil {
			line = l.scrollBar.ReplaceAllString(line, "")
		}
		if line = strings.TrimRight(line, " "); line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

// unwrap joins the words of a text, without the borders between them.
func unwrap(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isBorder(r) }), " ")
}

// isBorder reports whether a character is one of those that boxes and bars are drawn with.
func isBorder(r rune) bool { return '─' <= r && r <= '▟' }

// An output is the lines of a screen that are not blank, from the last prompt of a shell on.
type output struct {
	lines       []string
	afterPrompt bool
}

func sinceShell(rows []string) (o output) {
	for _, row := range rows {
		if row = strings.TrimRight(row, " \r"); foreign.MatchString(row) {
			o = output{afterPrompt: true}
		} else if row != "" {
			o.lines = append(o.lines, row)
		}
	}
	return o
}

// printedAfterExit returns the first of the lines below the composer that another program has printed, or -1.
// A piece of a line above it is none: a resize leaves those behind.
func (l layout) printedAfterExit(below []string) int {
	for i, line := range below {
		isPieceOf := func(above string) bool { return strings.Contains(above, line) }
		if margin.MatchString(line) && !matches(l.own, line) && !slices.ContainsFunc(below[:i], isPieceOf) {
			return i
		}
	}
	return -1
}

// findComposer returns the first line and the end of the last possible composer, or -1.
func (d *Detector) findComposer(lines []string) (at, end int) {
	l := d.layout
	for at, line := range slices.Backward(lines) {
		before := ""
		if at > 0 {
			before = lines[at-1]
		}
		if !l.composer.MatchString(before + "\n" + line) {
			continue
		}
		for end, next := range lines[at+1:] {
			if matches(l.footer, next) {
				return at, at + 1 + end
			} else if !strings.HasPrefix(next, " ") {
				break
			}
		}
		if !d.menus.isSelectedNumber(line) { // without a footer, a line that begins with "1." is a menu
			return at, at + 1
		}
	}
	return -1, -1
}

// lastEntries returns the last entry of a transcript, and the one before.
func (l layout) lastEntries(lines []string) (last, before string) {
	var found []string
	for start := len(lines) - 1; start >= 0 && len(found) < 2; start-- {
		if start > 0 && !matches(l.entry, lines[start]) && !margin.MatchString(lines[start]) {
			continue
		}
		if entry := strings.Join(lines[start:], "\n"); !matches(l.queued, entry) {
			found = append(found, entry)
		}
		lines = lines[:start]
	}
	found = append(found, "", "")
	return found[0], found[1]
}
