package agents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Question is a dialog with choices.
type Question struct {
	Text    string
	Subject string // the rest of the dialog, such as a command or a diff, in lines as the screen wraps them
	Partial bool   // the screen may not show all of the subject, or all the choices
	Choices []Choice
}

// A Choice is one answer to a question.
type Choice struct {
	Label, Detail string
	// Keys pick it, if pressed in order on this screen. All but the last move the selection.
	// There are none if it takes a person at the terminal, such as to type an answer.
	Keys []string
}

// Same reports whether two questions read the same, whichever choice is selected. Either may be nil.
// A subject that is wrapped anew differs, since a space may change what a command does.
func (q *Question) Same(other *Question) bool {
	return q != nil && other != nil && q.Text == other.Text && q.Subject == other.Subject && q.Partial == other.Partial &&
		slices.EqualFunc(q.Choices, other.Choices, func(a, b Choice) bool { return unwrap(a.Label+" "+a.Detail) == unwrap(b.Label+" "+b.Detail) })
}

// menus says how an agent draws its questions. Any field may be left out.
type menus struct {
	// cursor holds the characters that may mark the selected choice of a list.
	cursor string
	// first matches the first choice of a numbered list that has no cursor, and so needs digits.
	first *regexp.Regexp
	// numbered is whether only numbered lists can be read, since others do not set a choice apart from its detail.
	numbered bool
	// flush is whether the further lines of a numbered choice start at the left, like its number.
	flush bool
	// row matches a line of choices side by side, with a group for each. The selected
	// one has the cursor, or a background of its own.
	row *regexp.Regexp
	// body matches a dialog from its first line down to the choices, where the text
	// ends. If it does not match, the dialog's top is out of view.
	body *regexp.Regexp
	// noise matches text to leave out of the body, from the start of a line.
	noise *regexp.Regexp
	// cut matches the words or the lines of a body that leaves something out.
	cut *regexp.Regexp
	// digits matches the words of a dialog in which a digit picks at once. In others, arrows and Enter do.
	digits *regexp.Regexp
	// escape matches the label of a choice that Esc picks, and that would otherwise wait for text.
	escape *regexp.Regexp
	// typed matches the label of a choice that takes more than picking.
	typed *regexp.Regexp
}

// scrolls matches a line that shows that a menu goes on out of view.
var scrolls = regexp.MustCompile(`^[│┃ ]*[↑↓▲▼](?:[│┃ ]*$| \d)`)

// read returns the question at the end of a screen, or nil. Its text is asked, if a rule has found that.
func (m menus) read(v *view, asked string) *Question {
	found := m.find(v.lines)
	if found == nil {
		return nil
	}
	if found.selected < 0 {
		found.selected = highlighted(v.screen, v.lines[found.top], found.items)
	}
	q := &Question{}
	above := strings.Join(v.lines[:found.top], "\n")
	body := ""
	if m.body != nil {
		body = m.body.FindString(above)
	}
	q.Partial = body == "" && !v.starting || matches(m.cut, unwrap(body)) || matches(m.cut, body) ||
		slices.ContainsFunc(v.lines[max(0, found.top-1):], scrolls.MatchString)
	q.Text, q.Subject = splitQuestion(m.clean(cmp.Or(body, above)), asked)
	byDigit := matches(m.digits, unwrap(strings.Join(v.lines[found.top:], "\n")))
	for i, item := range found.items {
		choice := Choice{Label: item.label, Detail: item.detail}
		if matches(m.escape, item.label) {
			choice.Keys = []string{escape}
		} else if !matches(m.typed, item.label) {
			choice.Keys = found.keys(i, byDigit)
		}
		q.Choices = append(q.Choices, choice)
	}
	return q
}

// clean returns the lines of a body without its borders and noise.
func (m menus) clean(body string) (lines []string) {
	for line := range strings.SplitSeq(body, "\n") {
		if unwrap(line) != "" {
			lines = append(lines, withoutSides(line))
		}
	}
	for i := 0; i < len(lines) && m.noise != nil; i++ {
		if noise := m.noise.FindString(strings.TrimSpace(strings.Join(lines[i:], "\n"))); noise != "" {
			return slices.Delete(lines, i, i+1+strings.Count(noise, "\n"))
		}
	}
	return lines
}

// questionLines is how many lines a phone may wrap a question in.
const questionLines = 4

// splitQuestion parts the lines of a body into its question and the rest. The question is the
// text that a rule found, or else the last sentence that asks, or else the first line.
func splitQuestion(lines []string, asked string) (text, subject string) {
	for end := len(lines); end > 0; end-- {
		if !strings.HasSuffix(lines[end-1], "?") {
			continue
		}
		for start := end - 1; start >= max(0, end-questionLines); start-- {
			text = unwrap(strings.Join(lines[start:end], " "))
			if text == asked || asked == "" && !continues(text) {
				return text, dedent(slices.Delete(lines, start, end))
			}
		}
	}
	if asked != "" || len(lines) == 0 {
		return asked, dedent(lines)
	}
	return unwrap(lines[0]), dedent(lines[1:])
}

func dedent(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	common := indent(slices.MinFunc(lines, func(a, b string) int { return indent(a) - indent(b) }))
	for i, line := range lines {
		lines[i] = line[common:]
	}
	return strings.Join(lines, "\n")
}
