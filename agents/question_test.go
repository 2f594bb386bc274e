package agents

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

var keyNames = strings.NewReplacer(up, "↑", down, "↓", left, "←", right, "→", enter, "⏎")

func describeQuestion(q *Question) string {
	if q == nil {
		return "none"
	}
	parts := []string{q.Text, "{" + q.Subject + "}"}
	if q.Partial {
		parts = append(parts, "partial")
	}
	for _, c := range q.Choices {
		parts = append(parts, fmt.Sprintf("[%s|%s|%s]", c.Label, c.Detail, keyNames.Replace(strings.Join(c.Keys, ""))))
	}
	return strings.Join(parts, " ")
}

func TestAQuestionCarriesItsSubjectChoicesAndKeys(t *testing.T) {
	const (
		rule         = "────────────────────────────────────────\n"
		claudeYesNo  = " Do you want to proceed?\n ❯ 1. Yes\n   2. No\n Esc to cancel · Tab to amend"
		codexChoices = "› 1. Yes, proceed (y)\n  2. No, and tell Codex what to do\n     differently (esc)\n  Press enter to confirm or esc to cancel"
		codexPicks   = " [Yes, proceed (y)||1] [No, and tell Codex what to do differently (esc)||2]"
	)
	for _, c := range []struct {
		name         string
		detector     *Detector
		screen, want string
	}{
		{"a command", Claude(), "● Earlier\n" + rule + " Bash command\n Tip: auto mode handles these prompts\n for you — choose \"switch to auto mode\"\n below\n╌╌╌╌\n make &&\n   rm -r out\n╌╌╌╌\n" + claudeYesNo,
			"Do you want to proceed? {Bash command\nmake &&\n  rm -r out} [Yes||1] [No||2]"},
		{"a command whose top is out of view", Claude(), " rm -r out\n╌╌╌╌\n" + claudeYesNo, "Do you want to proceed? {rm -r out} partial [Yes||1] [No||2]"},
		{"a command that holds a menu", Claude(), rule + " echo '\n ❯ 1. Fine\n   2. Good'\n" + claudeYesNo,
			"Do you want to proceed? {echo '\n❯ 1. Fine\n  2. Good'} [Yes||1] [No||2]"},
		{"a cursor beside a wrapped choice", Claude(), rule + " Do you want to proceed?\n   1. Yes\n  2. Yes, and always\n ❯   from this project\n   3. No\n Esc to cancel",
			"Do you want to proceed? {} [Yes||↑⏎] [Yes, and always from this project||⏎] [No||↓⏎]"},
		{"details, and a choice to type", Claude(), rule + "Which one should the new\nservice use?\n  1. Red\n     Warm\n❯ 2. Blue\n  3. Type something.\n" + rule + "  4. Chat\nEnter to select",
			"Which one should the new service use? {} [Red|Warm|↑⏎] [Blue||⏎] [Type something.||] [Chat||↓↓⏎]"},
		{"no numbers", Claude(), rule + " Accessing workspace:\n /work\n ❯ No, exit\n   Yes, I trust this\n   folder\n Enter to confirm",
			"Accessing workspace: {/work} [No, exit||⏎] [Yes, I trust this folder||↓⏎]"},
		{"a command that quotes the question", Codex(), "• Running rm\n  Would you like to run the\n  following command?\n  $ rm -r out\n  Would you like tea\n" + codexChoices,
			"Would you like to run the following command? {$ rm -r out\nWould you like tea}" + codexPicks},
		{"an abridged command", Codex(), "  Would you like to run the following command?\n  $ a\n  [… 12 lines] ctrl + a view all\n" + codexChoices,
			"Would you like to run the following command? {$ a\n[… 12 lines] ctrl + a view all} partial" + codexPicks},
		{"choices that go on out of view", Codex(), "  Would you like to run the following command?\n  $ a\n› 1. Yes\n  2. Yes, and\n↓\n  Press enter to confirm or esc to cancel",
			"Would you like to run the following command? {$ a} partial [Yes||1] [Yes, and||2]"},
		{"two columns", Codex(), "  Question 1/1\n  Which?\n  › 1. SQLite    One file and no\n                 server\n    2. Postgres  Many writers\n  enter to submit answer",
			"Which? {Question 1/1} [SQLite|One file and no server|⏎] [Postgres|Many writers|↓⏎]"},
		{"boxes", Gemini(), "╭────╮\n│ ╭──╮ │\n│ │ ... 4 hidden (Ctrl+O) ... │ │\n│ │ a | b │ │\n│ ╰──╯ │\n│ Apply this change? │\n│   1. Allow once │\n│ ● 2. No │\n╰────╯",
			"Apply this change? {... 4 hidden (Ctrl+O) ...\na | b} partial [Allow once||1] [No||2]"},
		{"a question with choices", Gemini(), "╭────╮\n│ Which? │\n│ ● 1. Red │\n│   2. Blue │\n│ │\n│ Enter to select · Esc to cancel │\n╰────╯",
			"Which? {} [Red||1] [Blue||2]"},
		{"a digit that would be typed as text", Gemini(), "╭────╮\n│ Which? │\n│   1. Red │\n│ ● 2. Enter a custom value │\n│ │\n│ Enter to submit · Esc to cancel │\n╰────╯",
			"Which? {} [Red||↑⏎] [Enter a custom value||]"},
		{"a menu in an answer", Claude(), "● Do you want to proceed?\n  ❯ 1. Yes\n    2. No" + claudePrompt, "none"},
		{"no choices", Claude(), " Press Enter to continue", "none"},
	} {
		if got := describeQuestion(c.detector.Read(shown("", c.screen)).Question); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestChoicesSideBySide(t *testing.T) {
	r := NewRegistry(&Detector{
		name: "row", program: regexp.MustCompile(`row`), layout: layout{composer: regexp.MustCompile(`\n> `)},
		menus:   menus{cursor: "▸", body: regexp.MustCompile(`(?s)┃ May.*`), row: regexp.MustCompile(`^ +((?:▸ )?Allow) +((?:▸ )?Reject)`)},
		startup: when(in(words, `May I\?`)),
	})
	var s Screen
	read := func(row, want string) {
		t.Helper()
		s.Lines = []string{"┃ May I?", "┃ ls", row}
		if got := describeQuestion(r.Read(s).Question); got != "May I? {ls} "+want {
			t.Errorf("%q gives %q, want %q", row, got, want)
		}
	}
	read("┃ Allow   Reject", "[Allow||] [Reject||]")
	for colours, want := range map[string]string{
		"01111111000000000": "[Allow||⏎] [Reject||→⏎]", "00000000011111111": "[Allow||←⏎] [Reject||⏎]", "01111111022222222": "[Allow||] [Reject||]",
	} {
		s.Background = func(_, n int) uint32 { return uint32(colours[n]) }
		read("┃ Allow   Reject", want)
	}
	read("┃ Allow ▸ Reject", "[Allow||←⏎] [Reject||⏎]")
}

func TestQuestionsDifferByASpaceButNotByTheirSelection(t *testing.T) {
	ask := func(command, choices string) *Question {
		return Claude().Read(shown("", "────\n "+command+"\n Do you want to proceed?\n"+choices)).Question
	}
	first := ask("rm -r ./out", " ❯ 1. Yes\n   2. No")
	if !first.Same(ask("rm -r ./out", "   1. Yes\n ❯ 2. No")) || first.Same(ask("rm -r ./ out", " ❯ 1. Yes\n   2. No")) || first.Same(nil) {
		t.Error("only the first pair is the same")
	}
}
