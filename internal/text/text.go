// Package text shortens, cleans and formats text for people to read. It never splits a character.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns the start of s, at most n bytes.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Tail returns the end of s, at most n bytes.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for skipped := 1; skipped < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); skipped++ {
		s = s[1:]
	}
	return s
}

// Abridge keeps n bytes of s, half from each end, and marks what it leaves out.
func Abridge(s string, n int) string {
	if len(s) <= n {
		return s
	}
	head, tail := Head(s, n/2), Tail(s, n/2)
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(s)-len(head)-len(tail), tail)
}

// Line returns s on one line of at most n characters, ending in an ellipsis if
// it was cut. Control characters count as spaces.
func Line(s string, n int) string {
	var line []rune
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		if line = append(line, []rune(Head(word, (n+1)*utf8.UTFMax))...); len(line) > n {
			return strings.TrimSpace(string(line[:n-1])) + "…"
		}
	}
	return string(line)
}

// Printable drops the control characters with which text could take over a
// terminal. Line feeds and tabs stay.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// Count returns a number with its noun, as in "1 prompt" and "2 prompts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Sentence gives a message, such as an error's, a capital and a full stop.
func Sentence(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if s == "" {
		return s
	}
	if word, _, _ := strings.Cut(s, " "); !strings.ContainsAny(word, "_./") { // not a name such as max_files
		s = string(unicode.ToUpper(first)) + s[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(s); strings.Contains(s, "\n") || strings.ContainsRune(".!?…", last) {
		return s
	}
	return s + "."
}

// CallTitle returns s as the title of a tool call: about two lines on a phone.
func CallTitle(s string) string { return Line(s, 120) }
