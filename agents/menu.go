package agents

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A menu is the choices of a dialog, as a screen shows them.
type menu struct {
	top        int // the line of the first
	items      []item
	selected   int // -1 if it is not known
	horizontal bool
}

type item struct {
	number        int // 0 if it has none
	label, detail string
}

const up, down, right, left, enter, escape = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\r", "\x1b"

// keys returns the keys that pick an item.
func (m *menu) keys(i int, byDigit bool) []string {
	if n := m.items[i].number; byDigit && n > 0 && m.items[len(m.items)-1].number <= 9 {
		return []string{strconv.Itoa(n)}
	}
	if m.selected < 0 {
		return nil
	}
	back, forth := up, down
	if m.horizontal {
		back, forth = left, right
	}
	if i < m.selected {
		return append(slices.Repeat([]string{back}, m.selected-i), enter)
	}
	return append(slices.Repeat([]string{forth}, i-m.selected), enter)
}

const (
	// maxCursorIndent is how far in a cursor may stand. Further in, it is part of a choice's text.
	maxCursorIndent = 4
	// wrapSlack is how far short of the screen's edge a dialog may wrap its lines.
	wrapSlack = 4
)

var (
	numbered = regexp.MustCompile(`^ *(\d{1,2})\. +(\S.*)`)
	sides    = regexp.MustCompile(`^ {0,3}[│┃](?: [│┃])?|(?: *[│┃]){1,2}$`)
)

// withoutSides removes the sides of the boxes around a line.
func withoutSides(line string) string { return sides.ReplaceAllString(line, "") }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// continues reports whether a line reads as the rest of the one before.
func continues(line string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line))
	return unicode.IsLower(first) || first == '('
}

// cutCursor returns a line with a space in place of its cursor, if it has one.
func (m menus) cutCursor(line string) (_ string, found bool) {
	at := indent(line)
	r, size := utf8.DecodeRuneInString(line[at:])
	if at > maxCursorIndent || !strings.ContainsRune(m.cursor, r) || !strings.HasPrefix(line[at+size:], " ") {
		return line, false
	}
	return line[:at] + " " + line[at+size:], true
}

// isSelectedNumber reports whether a line is a numbered choice with the cursor on it.
func (m menus) isSelectedNumber(line string) bool {
	line, found := m.cutCursor(withoutSides(line))
	return found && numbered.MatchString(line)
}

// find returns the last menu among some lines, or nil.
func (m menus) find(shown []string) *menu {
	lines, width := make([]string, len(shown)), 0
	for i, line := range shown {
		lines[i], width = withoutSides(line), max(width, utf8.RuneCountInString(line))
	}
	for at, line := range slices.Backward(lines) {
		if matches(m.row, line) {
			return m.rowAt(at, line)
		}
		var found bool
		if lines[at], found = m.cutCursor(line); !found && !matches(m.first, line) {
			continue
		}
		list := m.numberedList(lines, at, width)
		if list == nil && !m.numbered && !numbered.MatchString(lines[at]) {
			list = plainList(lines, at)
		}
		if list == nil || len(list.items) < 2 {
			return nil
		}
		return list
	}
	return nil
}

func (m menus) rowAt(at int, line string) *menu {
	row := &menu{top: at, horizontal: true, selected: -1}
	for _, text := range m.row.FindStringSubmatch(line)[1:] {
		label, selected := m.cutCursor(strings.TrimSpace(text))
		if selected {
			row.selected = len(row.items)
		}
		if label != "" {
			row.items = append(row.items, item{label: unwrap(label)})
		}
	}
	if len(row.items) < 2 {
		return nil
	}
	return row
}

// highlighted returns the one item of a row whose background is neither another's nor that of the gap between the first two, or -1.
func highlighted(s Screen, row string, items []item) int {
	line := slices.IndexFunc(s.Lines, func(shown string) bool { return strings.HasPrefix(shown, row) }) // a sidebar may follow
	if s.Background == nil || line < 0 {
		return -1
	}
	count, colours := map[uint32]int{}, make([]uint32, len(items))
	end := 0
	for i, it := range items {
		start := end + max(0, strings.Index(row[end:], it.label))
		n := utf8.RuneCountInString(row[:start])
		if colours[i], end = s.Background(line, n), min(len(row), start+len(it.label)); i == 1 {
			count[s.Background(line, max(0, n-2))]++ // in the gap, beyond a button's padding
		}
		count[colours[i]]++
	}
	alone := func(colour uint32) bool { return count[colour] == 1 }
	if i := slices.IndexFunc(colours, alone); i >= 0 && !slices.ContainsFunc(colours[i+1:], alone) {
		return i
	}
	return -1
}

// numberedList reads the choices whose numbers run on from that of the cursor's. The
// cursor may stand beside any line of a choice, and may push its number a column aside.
func (m menus) numberedList(lines []string, cursor, width int) *menu {
	start := cursor
	for ; !numbered.MatchString(lines[start]); start-- {
		if start == 0 || indent(lines[start]) < indent(lines[cursor]) {
			return nil
		}
	}
	column := indent(lines[start])
	if start != cursor && column >= indent(lines[cursor]) {
		return nil
	}
	numberAt := func(i int) (n int) {
		if parts := numbered.FindStringSubmatch(lines[i]); parts != nil && max(indent(lines[i])-column, column-indent(lines[i])) <= 1 {
			n, _ = strconv.Atoi(parts[1]) // it has only digits
		}
		return n
	}
	inside := func(i int) bool {
		if m.flush {
			return unwrap(lines[i]) != "" || i+1 < len(lines) && numberAt(i+1) > 1 // a full line may wrap into an empty one
		}
		return indent(lines[i]) > column || unwrap(lines[i]) == ""
	}

	list := &menu{top: start}
	for i := start - 1; i >= 0 && numberAt(list.top) > 1; i-- {
		if numberAt(i) == numberAt(list.top)-1 {
			list.top, list.selected = i, list.selected+1
		} else if !inside(i) {
			break
		}
	}
	for i, next := list.top, numberAt(list.top); i < len(lines); i++ {
		switch {
		case i == list.top || numberAt(i) == next:
			label, detail, _ := strings.Cut(numbered.FindStringSubmatch(lines[i])[2], "  ")
			list.items, next = append(list.items, item{next, label, unwrap(detail)}), next+1
		case !inside(i):
			return list
		case unwrap(lines[i]) != "":
			list.items[len(list.items)-1].add(lines[i-1], lines[i], width)
		}
	}
	return list
}

// add takes a further line of a choice: more of its label if the line above had no room for it, or else its detail.
func (it *item) add(above, line string, width int) {
	text := unwrap(line)
	word, _, _ := strings.Cut(text, " ")
	if full := utf8.RuneCountInString(above+" "+word) > width-wrapSlack; it.detail == "" && (full || continues(text)) {
		it.label += " " + text
	} else {
		it.detail = unwrap(it.detail + " " + text)
	}
}

// plainList reads the choices without numbers that are aligned with the cursor's.
func plainList(lines []string, cursor int) *menu {
	const tick = "✔ " // marks the choice in force, to the left of its label
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = strings.Replace(line, " "+tick, "   ", 1)
	}
	aligned := func(i int) bool { return indent(lines[i]) == indent(lines[cursor]) && unwrap(lines[i]) != "" }
	list := &menu{top: cursor}
	for list.top > 0 && aligned(list.top-1) {
		list.top--
	}
	for i := list.top; i < len(lines) && aligned(i); i++ {
		if last := len(list.items) - 1; last >= 0 && i != cursor && continues(lines[i]) {
			list.items[last].label += " " + unwrap(lines[i])
			continue
		}
		if i == cursor {
			list.selected = len(list.items)
		}
		list.items = append(list.items, item{label: unwrap(lines[i])})
	}
	return list
}
