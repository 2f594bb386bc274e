package screen

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var (
	anyCols = rapid.OneOf(rapid.IntRange(2, 12), rapid.IntRange(2, 130))
	anyRows = rapid.OneOf(rapid.IntRange(1, 6), rapid.IntRange(1, 40))
	// A word is what a program prints, and the text of that.
	anyWord = rapid.SampledFrom([][2]string{
		{"a", "a"}, {"word", "word"}, {" ", " "}, {"     ", "     "}, {"漢", "漢"}, {"🚀字", "🚀字"}, {"e\u0301", "e\u0301"},
		{"\x1b[1;31mred\x1b[m", "red"}, {"\x1b[48;2;1;2;3m 青 \x1b[m", " 青 "}, {strings.Repeat("long ", 30), strings.Repeat("long ", 30)},
		{"\r\n", "\n"}, {"\r\n\r\n", "\n\n"}, {"\x1b[44m\x1b[K\x1b[m\r\n", "\n"},
	})
)

func textOf(printed string) []string {
	lines := []string{}
	for line := range strings.Lines(strings.TrimRight(printed, " \n")) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

// A failure prints its seed, and -rapid.seed repeats it.
func TestNoSequenceOfResizesLosesText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New(anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows"), nil)
		var printed strings.Builder
		resize := func(t *rapid.T) { s.Resize(anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows")) }
		t.Repeat(map[string]func(*rapid.T){
			"resize": resize,
			"print": func(t *rapid.T) {
				for _, word := range rapid.SliceOfN(anyWord, 1, 12).Draw(t, "words") {
					s.Write([]byte(word[0]))
					printed.WriteString(word[1])
				}
			},
			"resize under a full-screen program": func(t *rapid.T) {
				s.Write([]byte("\x1b[?1049h\x1b[Hmenu"))
				resize(t)
				s.Write([]byte("\x1b[?1049l"))
			},
			"": func(t *rapid.T) {
				if got, want := s.Lines(), textOf(printed.String()); !slices.Equal(got, want) {
					t.Fatalf("the lines are\n%q, not\n%q", got, want)
				}
			},
		})
		cols, rows := s.Size()
		viewer := New(cols, rows, nil)
		if viewer.Write([]byte(s.Restore())); painted(viewer) != painted(s) || letters(viewer) != letters(s) {
			t.Fatalf("a new viewer has\n%q, not\n%q", painted(viewer), painted(s))
		}
	})
}

// letters returns all the text, without its spaces and line ends.
func letters(s *Screen) string { return strings.Join(strings.Fields(strings.Join(s.Lines(), "")), "") }

func TestResizesLoseNothingOfWhatAnySequencesDrew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(2, 30).Draw(t, "cols"), rapid.IntRange(1, 10).Draw(t, "rows")
		s, untouched := New(cols, rows, nil), New(cols, rows, nil)
		untouched.Write(s.Write([]byte(strings.Join(rapid.SliceOfN(anyOutput, 1, 80).Draw(t, "output"), ""))))
		for range 4 {
			s.Resize(anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows"))
		}
		if s.Resize(cols, rows); s.grid != s.primary && !slices.Equal(s.View().Lines, untouched.View().Lines) {
			t.Fatalf("the alternate screen %q became %q", untouched.View().Lines, s.View().Lines)
		}
		if untouched.Write(s.Write([]byte("\x1b[?47l"))); letters(s) != letters(untouched) {
			t.Fatalf("%q became %q", letters(untouched), letters(s))
		}
	})
}

func TestAFullScrollbackSurvivesTheNarrowestSize(t *testing.T) {
	s := New(120, 40, nil)
	s.Write([]byte(strings.ReplaceAll(numbered(2000), "line", strings.Repeat("\x1b[32mwide\x1b[m ", 20))))
	lines, view := s.Lines(), painted(s)
	s.Resize(2, 1)
	s.Resize(46, 20)
	if s.Resize(120, 40); !slices.Equal(s.Lines(), lines) || painted(s) != view {
		t.Errorf("%d lines of %d are left, and the screen is\n%s", len(s.Lines()), len(lines), painted(s))
	}
}

func TestAClearedScreenStaysClear(t *testing.T) {
	s := written(4, numbered(9)+"\x1b[H\x1b[2J$ ")
	if s.Resize(30, 6); !slices.Equal(s.View().Lines, []string{"$", "", "", "", "", ""}) {
		t.Errorf("the screen is %q", s.View().Lines)
	}
}

func TestAShellThatRepaintsItsWrappedPromptErasesNoOutput(t *testing.T) {
	const prompt = "me@computer:/a/long/path$ "
	s := written(5, "output\r\n"+prompt)
	s.Resize(60, 5)
	if s.Write([]byte("\r\x1b[K\x1b[A\r\x1b[K" + prompt)); !slices.Equal(s.Lines(), textOf("output\n"+prompt)) {
		t.Errorf("the lines are %q", s.Lines())
	}
}

func TestTheCursorAndTheRowsStayWithinAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New(4, 3, nil)
		for range 8 {
			s.Write([]byte(strings.Join(rapid.SliceOfN(anyOutput, 1, 20).Draw(t, "output"), "")))
			if s.Write([]byte(s.Restore())); s.grid.x > s.grid.cols || s.grid.y >= len(s.grid.rows) {
				t.Fatalf("the cursor is at %v", s.grid.position)
			}
			for _, r := range s.grid.rows {
				if len(r.cells) > s.grid.cols || len(r.cells) > 0 && r.cells[0].char == secondHalf {
					t.Fatalf("a row of %d columns is %q", s.grid.cols, r.appendText(nil))
				}
			}
			s.Resize(rapid.IntRange(2, 9).Draw(t, "cols"), rapid.IntRange(1, 5).Draw(t, "rows"))
		}
	})
}
