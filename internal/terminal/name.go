package terminal

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"acpbridge/internal/terminal/wire"
)

var (
	// titleMarks matches what programs put before a title to show their state: the frames of a
	// spinner, which are braille, dingbats or geometric shapes, and Codex's blinking request.
	titleMarks = regexp.MustCompile(`\A(?:[\s·\x{2300}-\x{23ff}\x{25a0}-\x{25ff}\x{2700}-\x{27bf}\x{2800}-\x{28ff}\x{fe0f}]|\[ [!.] \] Action Required(?: \||\z))+`)
	// emptyTitle matches a title that says no more than a row does anyway: a shell's
	// "user@host: directory", or Gemini CLI's state and directory.
	emptyTitle = regexp.MustCompile(`\A(?:[^\s@]+@[^\s:]+:.*|(?:Ready|Working…|Action Required) \(.*\))\z`)
)

func cleanTitle(title string) string {
	return strings.TrimSpace(titleMarks.ReplaceAllString(title, ""))
}

// Name returns what to call a terminal: the name that it was given, or else its program's title,
// its agent, or the command in its foreground. A number tells apart those that began with one program.
func Name(info Info) string {
	if info.Name != "" {
		return info.Name
	}
	title := info.Title
	if info.TitleIsStale && info.Reading.Agent == "" || emptyTitle.MatchString(title) || title == filepath.Base(info.Dir) {
		title = ""
	}
	name := cmp.Or(title, info.Reading.Agent, info.Foreground, wire.ShortCommand(info.Command))
	if info.Number > 1 {
		return fmt.Sprintf("%s (%d)", name, info.Number)
	}
	return name
}

// freeNumber returns the lowest number that no terminal has that began with the given program.
func (s *Set) freeNumber(program string) int {
	taken := map[int]bool{}
	for _, t := range s.List() {
		if info := t.Info(); filepath.Base(info.Command[0]) == filepath.Base(program) {
			taken[max(info.Number, 1)] = true
		}
	}
	number := 1
	for taken[number] {
		number++
	}
	return number
}
