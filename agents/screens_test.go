package agents

import (
	"slices"
	"strings"
	"testing"
)

const (
	codexFooter = "\n  GPT-5.5 default · /work"
	codexToday  = "\n› Ask Codex to do anything" + codexFooter
)

// Each screen is cut down from a recording of the real program. Add a row for every fix to a rule.
func TestTheRuleThatDecides(t *testing.T) {
	for _, c := range []struct {
		name, title, screen, rule, description string
	}{
		{"a numbered draft", "", codexBox + "› 1. Fix it\n  › 2. No\n  Press enter to confirm" + codexFooter, "codex/prompt", ""},
		{"a numbered draft", "✳ Claude Code", "────\n❯ 1. Fix it\n  esc to interrupt\n  Running the tests\n────\n  ⏸ manual mode on", "claude/title-idle", ""},
		{"a status quoted at the top edge", "", "  • Working (12s • esc to interrupt)\n  it says" + codexPrompt, "codex/prompt", ""},
		{"a prompt in the queue", "⠴ app", "• Running make\n◦ Working (5s • esc to interrupt)\n• Messages to be submitted after next\n  tool call\n  ↳ Done? [y/N]" + codexToday, "codex/command-entry", "Running make"},
		{"a prompt in the queue", "◐ Claude Code", "● Bash(make)\n  ⎿  Running…\n❯ Next\n  ⎿  Queued · ctrl+x\n✽ Waddling… (2s)" + claudePrompt, "claude/call-running", "Bash(make)"},
		{"an answer that begins like a command", "⠴ app", "• Running the build now.\n• Working (5s • esc to interrupt)" + codexToday, "codex/status", "Working"},
		{"a status with no room for its time", "⠴ app", "› Go\n• Weighing the release scr…" + codexToday, "codex/status-cut", "Weighing the release scr…"},
		{"an answer whose start has scrolled away", "⠴ app", "  and so on" + codexToday, "codex/streaming", ""},
		{"a call whose start has scrolled away", "◐ Claude Code", "     (ctrl+b to run in background)\n✽ Waddling… (2s)" + claudePrompt, "claude/call-scrolled", "Waddling…"},
		{"an answer's first paragraph", "◐ Claude Code", "● I see\n  that\n✽ Waddling… (2s)" + claudePrompt, "claude/first-paragraph", "Waddling…"},
		{"an answer with no words yet", "◐ Claude Code", "●\n❯ Next\n  ctrl+x ctrl+s to send now\n✽ Waddling… (2s)" + claudePrompt, "claude/first-paragraph", "Waddling…"},
		{"a thought after a call", "◐ Claude Code", "● Running make\n  ⎿  $ make\n✽ Waddling… (9s · ↓ 15 tokens · thinking)" + claudePrompt, "claude/status-thinking", "Waddling…"},
		{"a command above a status that is cut", "⠴ app", "◦ Running make\n  └ ok\n• A hook may be waiting. (…" + codexToday, "codex/command-entry-cut", "Running make"},
		{"a folded call", "◐ Claude Code", "● I see.\n  Ran 1 shell command\n✽ Waddling… (2s)" + claudePrompt, "claude/status", "Waddling…"},
		{"no status after an edit", "⠴ app", "• Added a.md (+1 -0)\n     1 +text" + codexToday, "codex/after-edit", ""},
		{"a hint under long output", "✦  Working… (app)", "╭────╮\n│ ⊷  Shell make │\n╰────╯\nPress Ctrl+O to show more lines of the last\nresponse\n ⠏ Thinking... (esc to cancel, 1s)" + geminiPrompt, "gemini/call-running", "Shell make"},
		{"a farewell in an answer", "✋  Action Required (app)", "  Agent powering down.\n╭────╮\n│ Allow execution of [Shell]? │\n│ ● 1. Allow once │\n╰────╯", "gemini/permission", "Allow execution of [Shell]?"},
		{"a cursor beside a wrapped choice", "✳ Claude Code", "● Do you want to see it?\n Do you want to proceed?\n   1. Yes\n  2. Yes, and always\n ❯   from this project\n Esc to cancel", "claude/permission", "Do you want to proceed?"},
		{"a question with a hash", "✳ Claude Code", "Is C# or Go better?\n❯ 1. Go\nEnter to select", "claude/menu", ""},
		{"a menu quoted in the pager", "✳ Claude Code", "● Do you want to proceed?\n  ❯ 1. Yes\n────\n  Showing detailed transcript · ctrl+o", "claude/nothing-else", ""},
		{"a menu under a shell's prompt", "", "$ codex\n  You are running Codex in /work\n› 1. Yes\n  2. No\n  Press enter to continue", "codex/menu", "You are running Codex in /work"},
		{"what a resize leaves of the footer", "", geminiPrompt + "\n /work    no sandbox\ngemini-3.8-flash", "gemini/prompt", ""},
		{"what a resize leaves of a wider footer", "", "▄▄▄▄\n >   Type your message or @path\n /work  no sandbox …\ngemini-3.8-flash", "gemini/prompt", ""},
		{"an answer whose start has scrolled away", "", "  and so on\n ⠹ Thinking... (esc to cancel, 4s)" + geminiPrompt, "gemini/streaming", "Thinking..."},
		{"settings, behind which it is ready", "◇  Ready (app)", "╭────╮\n│ Settings │\n╰────╯", "gemini/nothing-else", ""},
		{"a dialog that has been answered", "◇  Ready (app)", "│ ● 1. Trust folder │\n│   2. Don't trust │\n╰────╯\n Gemini CLI is restarting to apply", "gemini/restarting", ""},
		{"fish's prompt", "✳ Claude Code", claudePrompt + "\nme@desk ~/app (main)> ", "", ""},
		{"a prompt of two lines", "", codexBox + codexPrompt + "\n┌──(me㉿desk)-[~]\n└─$ ", "", ""},
		{"a pager", "", "OpenAI Codex\nREADME (END)", "", ""},
		{"a script's question", "", "$ ./install\nOpenAI Codex\nContinue? [Y/n]", "", ""},
	} {
		if got := NewRegistry().Read(shown(c.title, c.screen)); got.Rule != c.rule || got.Description != c.description {
			t.Errorf("%s: %q says %q, want %q and %q", c.name, got.Rule, got.Description, c.rule, c.description)
		}
	}
}

func TestForegroundProcessDistinguishesViewerFromAgent(t *testing.T) {
	for command, want := range map[string]Activity{"less saved.txt": "", "/usr/bin/vim saved.txt": "", "ssh desk": Idle, "codex": Idle, "node /opt/bin/codex exec go": Processing} {
		s := shown("", codexBox+codexPrompt)
		s.Foreground = strings.Fields(command)
		if got := NewRegistry().Read(s); got.Activity != want {
			t.Errorf("%s is %q by %s, want %q", command, got.Activity, got.Rule, want)
		}
	}
}

func TestLeftoverTitleIsIgnoredUntilItChanges(t *testing.T) {
	r := NewRegistry()
	for _, step := range []struct {
		title, report, screen string
		want                  Activity
	}{
		{"✳ Fix it", "working", claudePrompt, Processing},
		{"✳ Fix it", "working", claudePrompt + "\n$ seq 99", ""},
		{"✳ Fix it", "working", "98\n99", ""},
		{"✳ Fix it", "blocked", "98\n99", AwaitingConfirmation},
	} {
		s := shown(step.title, step.screen)
		s.Report = "state=" + step.report + ":app=claude-code"
		if got := r.Read(s); got.Activity != step.want {
			t.Errorf("%+v is %q by %s", step, got.Activity, got.Rule)
		}
	}
}

func TestAClippedStatusLineStaysBusyAsItBlinks(t *testing.T) {
	const heading = "Weighing the release script against the ru"
	r := NewRegistry()
	for _, step := range []struct {
		line string
		want Activity
	}{{"◦ " + heading, Processing}, {"• " + heading, Processing}, {"• It is sound.", Idle}, {"◦ Done", Processing}, {"• Done", Idle}} {
		if got := r.Read(shown("", step.line+codexPrompt)); got.Activity != step.want {
			t.Errorf("%q is %s by %s", step.line, got.Activity, got.Rule)
		}
	}
}

func TestAgentNameInAnswerDoesNotChangeTheAgent(t *testing.T) {
	r := NewRegistry()
	r.Read(shown("", claudePrompt))
	if got := r.Read(shown("", "● It is called\n  OpenAI Codex\n────\n❯ draft\n────")); got.Agent != "claude" {
		t.Errorf("agent = %q", got.Agent)
	}
}

func TestMetadataIsNotTakenFromAnAnswerOrAMenu(t *testing.T) {
	const quoted = "\n  Claude Code v9.9\n  OpenAI Codex (v9.9)\n  model: gpt-9\n  Token usage: total=5\n            Opus 4.5 · Most capable"
	for _, got := range []Reading{Claude().Read(shown("", quoted+claudePrompt)), Codex().Read(shown("", quoted+codexPrompt))} {
		if got.Version != "" || got.Model != "" || orZero(got.Tokens) == 5 {
			t.Errorf("%+v", got)
		}
	}
	if got := Claude().Read(shown("", "│   Sonnet 4.5   │")); got.Model != "Sonnet 4.5" {
		t.Errorf("in a narrow box: %+v", got)
	}
	got := Codex().Read(shown("", "  Token usage:   12.5K total  (12K input)\n  Context window:   95% left"+codexToday))
	if orZero(got.Tokens) != 12500 || orZero(got.ContextPercent) != 95 {
		t.Errorf("after /status: %d tokens, %d%%", orZero(got.Tokens), orZero(got.ContextPercent))
	}
}

func TestCallCountsOncePerRun(t *testing.T) {
	const test, edit = "• Ran go test ./...\n  └ ok\n", "• Edited a.go (+1 -0)\n"
	r := NewRegistry()
	var got Reading
	for _, transcript := range []string{
		"• Running the tes", "• Running the tests now.\n• Running go test\n  │ ./...\n", test, test + edit, test, test + edit, test + edit + test,
		edit + test + "• Ran them twice, and all\n  is well\n", "", test, test + "• Exited (status 1) false\n  └ (no output)\n",
	} {
		got = r.Read(shown("", transcript+codexToday))
	}
	if want := []string{"Shell", "Edit", "Shell", "Shell"}; !slices.Equal(got.Tools, want) {
		t.Errorf("tools = %v, want %v", got.Tools, want)
	}
}

func TestRedrawnCallCountsOnce(t *testing.T) {
	for want, screens := range map[string][]string{
		"Shell":     {"│ ? Shellsh -c 'for f… │" + geminiPrompt, "│ ✓  Shell sh -c 'for f in a… │" + geminiPrompt},
		"WriteFile": {"│ ? WriteFile  Writing to a.sql │" + geminiPrompt, "  ✓  WriteFile  a.sql → Accepted (+2, -0)" + geminiPrompt},
	} {
		r := NewRegistry()
		for _, text := range screens {
			if got := r.Read(shown("", text)).Tools; !slices.Equal(got, []string{want}) {
				t.Errorf("%q: tools = %v, want %s", text, got, want)
			}
		}
	}
}

func TestEveryRuleHasItsOwnNameAndPriority(t *testing.T) {
	for _, d := range NewRegistry().detectors {
		for i, r := range d.rules {
			if slices.ContainsFunc(d.rules[:i], func(other rule) bool { return other.name == r.name || other.priority == r.priority }) {
				t.Errorf("%s/%s shares its name or its priority", d.name, r.name)
			}
		}
	}
}

func TestAScreenThatNoRuleKnowsIsUnknownWithLowConfidence(t *testing.T) {
	for _, d := range NewRegistry().detectors {
		r := NewRegistry()
		if err := r.SetActive(d.name); err != nil {
			t.Fatal(err)
		}
		if got := r.Read(shown("", "Settings\n  Theme   dark\n  Editor  vim")); got.Agent != d.name || got.Activity != Unknown || got.Confidence != unsure {
			t.Errorf("%+v", got)
		}
	}
}

// As over ssh on a phone: under a shell's prompt, wrapped, and with no banner, title or process to go by.
func TestAStartUpDialogAloneNamesItsAgent(t *testing.T) {
	for screen, agent := range map[string]string{
		"  Meet GPT-6 Sol\n  1. Try new model\n› 2. Use existing model\n  enter/esc confirm ·\n  ^c quit":                "codex",
		"  decision will be saved.\n› 1. Trust and continue\n  2. Quit\n  enter continue · esc back":                     "codex",
		"> 1. Sign in with\n     ChatGPT\n  2. Sign in another way\n  Press enter to continue":                           "codex",
		" ❯ ✔ Auto\n     Light mode (ANSI colors\n     only)\n  1  function greet() {\n  Syntax theme: Monokai\n  (off)": "claude",
		" 1. Claude can make\n    mistakes.\n Press Enter to continue":                                                   "claude",
		" ❯ No, exit\n   Yes, I trust this folder\n Enter to confirm · Esc\n to cancel":                                  "claude",
		" │   1. Trust folder (app) │\n │ ● 2. Don't trust │\n ╰────╯":                                                   "gemini",
		"│ ● 1. Sign in with Google │\n│   2. Use Gemini API Key │\n╰────╯":                                              "gemini",
		" Which one?\n ❯ 1. npm\n   2. yarn\n Enter to confirm":                                                          "",
	} {
		s := shown("", "me@far:~$ ./start\n"+screen)
		s.Foreground = []string{"ssh", "far"}
		if got := NewRegistry().Read(s); got.Agent != agent || agent != "" && got.Activity != AwaitingConfirmation {
			t.Errorf("%q is %q, %s by %s", screen, got.Agent, got.Activity, got.Rule)
		}
	}
}

func TestACallThatLosesItsClockHasEnded(t *testing.T) {
	r := NewRegistry()
	for i, step := range []struct {
		clock string
		want  Activity
	}{{"", ToolUse}, {" · 5s", ToolUse}, {"", Processing}, {"", Processing}} {
		if got := r.Read(shown("", "● Running make"+step.clock+"\n  ⎿  $ make\n✽ Waddling… (9s)"+claudePrompt)); got.Activity != step.want {
			t.Errorf("screen %d is %s by %s", i, got.Activity, got.Rule)
		}
	}
}

func TestEveryPatternCompiles(t *testing.T) {
	for _, d := range NewRegistry().detectors {
		all := slices.Concat(d.startup, d.blink, d.exits, d.facts)
		for _, s := range d.signs {
			all = append(all, s.all...)
		}
		for _, r := range d.rules {
			all = append(all, r.all...)
		}
		for _, test := range all {
			if test.pattern().String() == "" { // a malformed one panics
				t.Errorf("%s has an empty pattern", d.name)
			}
		}
	}
}
