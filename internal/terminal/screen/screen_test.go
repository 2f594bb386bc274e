package screen

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func written(rows int, output string) *Screen {
	s := New(20, rows, nil)
	s.Write([]byte(output))
	return s
}

// shown returns what viewers are sent of output that arrives in reads of a size.
func shown(output []byte, size int) string {
	s := New(20, 5, nil)
	var viewer strings.Builder
	for read := range slices.Chunk(output, size) {
		viewer.Write(s.Write(read))
	}
	return viewer.String()
}

func TestViewersGetWholeSequencesAndNoQueries(t *testing.T) {
	for output, want := range map[string]string{
		"é\x1b[31m✳\x1b(B\x1b7":                              "é\x1b[31m✳\x1b(B\x1b7",
		"a\x1b[6n\x1b[c\x1b[>0q\x1b[?u\x1b[?2026$p\x1b[18tb": "ab",
		"\x1b]11;?\x1b\\\x1b]52;c;?\a\x1b]0;✳ what;?\x1b\\x": "\x1b]0;✳ what;?\ax",
		"\x1bP+q544e\x1b\\\x1b_Gi=1\x1b\\ok":                 "ok",
		"\xff\xe2\x82\x1b[m\u009b6n":                         "\ufffd\ufffd\ufffd\x1b[m\ufffd6n",
		"\x1b[3\x18x\x1b[3\r1m":                              "x\r\x1b[31m",
		"\x1b]0;" + strings.Repeat("x", 1<<18) + "\aafter":   "after",
	} {
		for _, size := range []int{1, 2, 3, 1 << 20} {
			if got := shown([]byte(output), size); got != want {
				t.Errorf("%.60q in reads of %d gave %.60q", output, size, got)
			}
		}
	}
}

func TestQueriesAreAnsweredFromTheScreensState(t *testing.T) {
	var answers strings.Builder
	New(80, 24, func(b []byte) { answers.Write(b) }).Write([]byte("\r\nabc\x1b[6n\x1b]7501;?\x1b\\\x1b[c\x1b[?2004h\x1b[?2004$p\x1b[?77$p\x1b]11;?\a"))
	if want := "\x1b[2;4R\x1b]7501;?\x1b\\\x1b[?62;22c\x1b[?2004;1$y\x1b[?77;0$y"; answers.String() != want {
		t.Errorf("answers = %q", answers.String())
	}
}

func TestATitleMayHaveAnyCharacter(t *testing.T) {
	view := written(2, "\x1b]0;✳ a;b\a\x1b]7501;state=idle\x1b\\  text").View()
	if view.Title != "✳ a;b" || view.Report != "state=idle" || !slices.Equal(view.Lines, []string{"  text", ""}) {
		t.Errorf("view = %+v", view)
	}
}

func numbered(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "line %d\r\n", i)
	}
	return lines.String()
}

func TestAThousandLinesOfScrollbackAreKept(t *testing.T) {
	flood := written(5, numbered(3000))
	lines := flood.Lines()
	if len(lines) != Scrollback+4 || lines[0] != "line 1996" {
		t.Errorf("%d lines from %q", len(lines), lines[0])
	}
	flood.Resize(10, 2)
	if got := flood.View().Lines; !slices.Equal(got, []string{"line 2999", ""}) {
		t.Errorf("after shrinking: %q", got)
	}
	if flood.Write([]byte("\x1b[3J")); len(flood.Lines()) != 1 {
		t.Errorf("after clearing the scrollback: %q", flood.Lines())
	}
}

func TestScrollbackIsBoundedInBytesToo(t *testing.T) {
	s := New(MaxCols, 5, nil)
	for range 500 {
		s.Write(bytes.Repeat([]byte("\x1b[31mx\x1b[32my"), 1000))
	}
	s.Write([]byte("end"))
	if lines := s.Lines(); len(s.Restore()) > 2*maxScrollbackSize || len(lines) < 2 || !strings.HasSuffix(lines[len(lines)-1], "xyend") {
		t.Errorf("an endless line left %d bytes in %d lines", len(s.Restore()), len(lines))
	}
}

// painted returns the rows that show, with their colours, and the cursor.
func painted(s *Screen) string {
	var out []byte
	for _, r := range s.grid.rows {
		whole := row{cells: slices.Clone(r.cells)}
		if !r.wrapped {
			whole.rest = r.rest
		}
		whole.pad(s.grid.cols)
		whole.rest = 0
		out = append(whole.appendStyled(out, s.grid.cols), '\n')
	}
	return fmt.Sprintf("%s%v", out, s.grid.position)
}

func TestRestoreBringsAnotherTerminalToTheSameState(t *testing.T) {
	original := written(4, numbered(6)+"\x1b[1;32m$ 漢\x1b[m\x1b[?1049h\x1b[?2004;1006h\x1b[?25l\x1b]2;title\a\x1b[2;3r\x1b[3;5H\x1b[44mapp")
	viewer := written(4, "stale\x1b[?1049h\x1b[?1000hstale")
	viewer.Write([]byte(original.Restore()))
	for _, more := range []string{"", "more\r\nscrolled", "\x1b[r\x1b[?1049lback"} {
		original.Write([]byte(more))
		viewer.Write([]byte(more))
		if !reflect.DeepEqual(viewer.View(), original.View()) || painted(viewer) != painted(original) || !slices.Equal(viewer.Lines(), original.Lines()) {
			t.Errorf("after %q the viewer has\n%q\nfor\n%q", more, viewer.Restore(), original.Restore())
		}
	}
	if !viewer.modes[2004] || !viewer.modes[1006] || viewer.modes[25] || viewer.modes[1000] {
		t.Errorf("modes = %v", viewer.modes)
	}
}

func TestAViewerIsAskedForTheKeyCodesThatTheProgramWants(t *testing.T) {
	s := written(4, "\x1b[>1u\x1b[>7u\x1b[<u\x1b[>4;2m\x1b[?1049h\x1b[=5u")
	s.Resize(30, 5)
	primary, alternate, _ := strings.Cut(s.Restore(), "\x1b[?1049h")
	if !strings.Contains(primary, "\x1b[>1u") || strings.Contains(primary, "\x1b[>7u") || !strings.Contains(alternate, "\x1b[>5u") || !strings.Contains(alternate, "\x1b[>4;2m") {
		t.Errorf("the viewer gets %q, and on the alternate screen %q", primary, alternate)
	}
}

func TestAViewerIsAskedForOnlyTheLastKindOfMouseReport(t *testing.T) {
	for output, want := range map[string][]string{
		"\x1b[?1003h\x1b[?1000h": {"\x1b[?1000h"},
		"\x1b[?1003h\x1b[?1000l": nil,
	} {
		if got := regexp.MustCompile(`\x1b\[\?100[0-3]h`).FindAllString(written(4, output).Restore(), -1); !slices.Equal(got, want) {
			t.Errorf("after %q a viewer gets %q", output, got)
		}
	}
}

func FuzzScreen(f *testing.F) {
	for _, seed := range []string{
		"plain\r\n漢字e\u0301", "\x1b[999999999999999999999b", "x\x1b[2147483647b\x1b[99999999@\x1b[99999999L", "\x1b[1;999r\x1b[S\n\n\n\x1bM", "\x1b]0;\xe2\x9c",
		"\x1b[?69h\x1b[1;999s\x1b[L", "\x1b[?1049h\x1b[38;2;1;2;3m\x1b[6n\x1bc", "\x00\xff\xfe\x1bP\x1b\x1b[", strings.Repeat("\u0301", 999),
	} {
		f.Add([]byte(seed), 7, 3, uint8(1))
	}
	f.Add([]byte("x"), 1<<40, -1, uint8(0))
	f.Fuzz(func(t *testing.T, output []byte, cols, rows int, read uint8) {
		s := New(12, 5, func([]byte) {})
		for piece := range slices.Chunk(output, int(read)+1) {
			s.Write(piece)
		}
		s.Resize(cols, min(rows, 9))
		s.Write(output)
		whole := shown(output, len(output)+1)
		if whole != shown(output, int(read)+1) || !utf8.ValidString(whole) || !utf8.ValidString(s.Restore()) {
			t.Errorf("viewers get %q at once, and %q in reads", whole, shown(output, int(read)+1))
		}
		if _, rows := s.Size(); len(s.View().Lines) != rows || len(s.Lines()) > 2*Scrollback+rows {
			t.Errorf("%d rows of %d, %d lines", len(s.View().Lines), rows, len(s.Lines()))
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	for name, line := range map[string]string{
		"plain":    "ok 12345 words of a long log, and more words of a long log\r\n",
		"coloured": "\x1b[32mok\x1b[m \x1b[1;38;5;208m12345\x1b[m words of a long log, and more words of a long log\r\n",
		"boxes":    "│ ✓ 漢字 ────────────────────────────── │\r\n",
	} {
		b.Run(name, func(b *testing.B) {
			s, output := New(200, 50, nil), bytes.Repeat([]byte(line), 60)
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				s.Write(output)
			}
		})
	}
}
