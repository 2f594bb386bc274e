package config

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/width"
)

// syntaxError explains an error of the decoder, which counts and names bytes where
// a person sees characters. It never quotes the line, which may hold a secret.
func syntaxError(content []byte, bad *toml.DecodeError) error {
	number, column := bad.Position()
	lines := bytes.SplitAfter(content, []byte("\n"))
	line := string(lines[min(number, len(lines))-1])
	before, rest := line[:min(column-1, len(line))], line[min(column-1, len(line)):]
	message := strings.TrimPrefix(bad.Error(), "toml: ")

	if m := wrongType.FindStringSubmatch(message); m != nil {
		message = fmt.Sprintf("%s must be %s, not this %s", cmp.Or(strings.Join(bad.Key(), "."), "the value"), cmp.Or(typeNames[m[2]], "a table"), m[1])
	} else if strings.HasPrefix(rest, "```") {
		message = "a Markdown fence, ```; delete this line"
	} else if problem := characterProblem(rest); problem != "" {
		message = problem
	} else if i := strings.IndexFunc(before, isCurlyQuote); i >= 0 { // it failed to close a string
		message += fmt.Sprintf("; column %d has %s", utf8.RuneCountInString(before[:i])+1, characterProblem(before[i:]))
	} else if strings.HasPrefix(rest, `\`) || strings.Contains(message, "escape") {
		message = `a backslash starts an escape here; type \\ for a backslash, or put the text in 'single quotes'`
	}
	return fmt.Errorf("line %d, column %d: %s", number, utf8.RuneCountInString(before)+1, message)
}

// wrongType matches the decoder's error for a value of the wrong type, which names Go types.
var wrongType = regexp.MustCompile(`cannot decode TOML (.+) into .* (\S+)$`)

var typeNames = map[string]string{
	"[]string": `a list, as in ["a", "b"]`, "string": "text in quotes", "bool": "true or false", "int": "a whole number", "uint16": "a whole number",
}

func isCurlyQuote(r rune) bool { return strings.ContainsRune("“”„‟«»‘’‚‛", r) }

func isSpecialSpace(r rune) bool { return r >= utf8.RuneSelf && unicode.IsSpace(r) }

// characterProblem names the first character of s and says what to type instead.
// It returns "" for plain ASCII, which the decoder names correctly.
func characterProblem(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	switch narrow := width.LookupRune(r).Narrow(); {
	case s == "" || strings.HasPrefix(s, "\r\n"):
		return ""
	case r == '\r':
		return "a carriage return with no line feed; save the file with LF or CRLF line endings"
	case r == 0 || r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X, which is not UTF-8 text; save the file as UTF-8", s[0])
	case r < utf8.RuneSelf:
		return ""
	case isCurlyQuote(r):
		return fmt.Sprintf(`a curly quote, %c (%U); type a straight quote, ", instead`, r, r)
	case r == '\u00a0' || r == '\u202f' || r == '\u2007':
		return fmt.Sprintf("a no-break space (%U); type an ordinary space instead", r)
	case isSpecialSpace(r):
		return fmt.Sprintf("a special space (%U); type an ordinary space instead", r)
	case !unicode.IsGraphic(r):
		return fmt.Sprintf("an invisible character (%U); delete it", r)
	case narrow != 0 && narrow < utf8.RuneSelf:
		return fmt.Sprintf("a full-width %c (%U); type %c instead", r, r, narrow)
	case unicode.Is(unicode.Dash, r):
		return fmt.Sprintf("a dash, %c (%U); type a hyphen, -, instead", r, r)
	default:
		return fmt.Sprintf("the character %c (%U), which is allowed only inside quotes", r, r)
	}
}
