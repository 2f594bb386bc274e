package agents

import (
	"strings"
	"testing"
)

const (
	openCodeBox     = "\n  ┃\n  ┃  Build · small scripted\n  ╹▀▀▀▀▀▀▀▀"
	openCodeWorking = "\n     ▣  Build · small" + openCodeBox + "\n   ⬝⬝■■■⬝⬝⬝  esc interrupt   ctrl+p commands"
	openCodeButtons = "\n  ┃\n  ┃   Allow once   Allow always   Reject\n  ┃  ctrl+f fullscreen  ⇆ select  enter co\n  ┃"

	qwenPrompt  = "\n────────\n>   Type your message or @path/to/file\n────────\n  ➜ app · small\n  ⏸ Ask permissions"
	qwenWorking = "\n  ⠸ Have you tried turning it off and on a\ng…\n  (4s · esc to cancel)" + qwenPrompt
	qwenWaiting = "\n  ⠏ Waiting for user confirmation..."

	copilotBox     = "\n /work\n────────\n❯\n────────"
	copilotWorking = copilotBox + "\n ● Working · 147 B esc esc interrupt   small"
	copilotChoices = "\n│ ❯ 1. Yes │\n│  2. Yes, and don't ask again for `sh` │\n│  in this directory │\n│  │\n│   3. No, and tell Copilot what to do │\n" +
		"│   differently (Esc to stop) │\n│  │\n│ ↑/↓ to navigate · enter to select · │\n│ esc to cancel │\n╰────╯"
)

// beside puts OpenCode's sidebar to the right of a screen.
func beside(screen string) string {
	lines := strings.Split(screen, "\n")
	for i, line := range lines {
		lines[i] = line + strings.Repeat(" ", 120-len([]rune(line))) + "0 tokens"
	}
	return strings.Join(lines, "\n") + "\n" + strings.Repeat(" ", 120) + "• OpenCode 1.19.5"
}

// As in TestTheRuleThatDecides, each screen is cut down from a recording. None has a title, as under a multiplexer.
func TestTheRulesOfOpenCodeQwenAndCopilot(t *testing.T) {
	for _, c := range []struct{ name, screen, rule, description string }{
		{"a status in an answer", "     ⠹ Thinking\n     ▣  Build · small · 3.0s" + openCodeBox + "\n   /work   ctrl+p commands", "opencode/footer-idle", ""},
		{"a thought", "  ┃  Go\n     ⠹ Thinking" + openCodeWorking, "opencode/thought", "Thinking"},
		{"a command with output", "     I will.\n  ┃\n  ┃  ⠙ make\n  ┃\n  ┃  ok" + openCodeWorking, "opencode/command", "make"},
		{"a command that has ended", "  ┃  $ make\n  ┃\n  ┃  ok" + openCodeWorking, "opencode/footer-busy", ""},
		{"an answer", "  ┃  Go\n     I see" + openCodeWorking, "opencode/streaming", ""},
		{"no answer yet, beside the sidebar", beside("  ┃  Go\n" + openCodeWorking), "opencode/footer-busy", ""},
		{"a dialog in an answer", "     △ Permission required\n     ▣  Build · small · 3.0s" + openCodeBox + "\n   ctrl+p commands", "opencode/footer-idle", ""},
		{"a farewell", "  Continue  opencode -s ses_0", "", ""},

		{"the prompt that Gemini has too", "  ◆︎ Do you want to proceed?\n     1. Yes" + qwenPrompt, "qwen/footer-idle", ""},
		{"a status that overflows", "  > Go" + qwenWorking, "qwen/status", ""},
		{"a status with no room for a space", "  ◆︎ I see\n  ⠹Walking on the keyboar… (5s · esc to\n        cancel)" + qwenPrompt, "qwen/streaming", ""},
		{"an answer beside a scroll bar", "    and so on   █\n               █" + qwenWorking, "qwen/streaming", ""},
		{"a command", "  ⊷ Shell make   3s │\n    ok        █" + qwenWorking, "qwen/call-running", "Shell make"},
		{"a list of providers", "  │ Connect a Provider │\n  │ › Alibaba ModelStudio │\n  │   Official setup │\n  │ https://qwenlm.github.io/qwen-code-docs │\n  └────┘", "qwen/start-up", ""},

		{"a status in an answer", " ● Working · 1 B esc esc interrupt" + copilotBox + "\n Interactive · Manual Approval · /  small", "copilot/footer-idle", ""},
		{"a thought beside a scroll bar", " ❯ Thinking…   ┃\n              ┃" + copilotWorking, "copilot/footer-busy", "Working"},
		{"an answer", " ❯ Go\n ● I see" + copilotWorking, "copilot/streaming", "Working"},
		{"a command", " $ Shell Build it 3 lines…   7s\n   make" + copilotWorking, "copilot/call-running", "Shell Build it"},
	} {
		if got := NewRegistry().Read(shown("", c.screen)); got.Rule != c.rule || got.Description != c.description || got.Question != nil {
			t.Errorf("%s: %q says %q and asks %v, want %q and %q", c.name, got.Rule, got.Description, got.Question, c.rule, c.description)
		}
	}
}

func TestTheQuestionsOfOpenCodeQwenAndCopilot(t *testing.T) {
	const (
		permission = "     ▣  Build · small\n  ┃\n  ┃  △ Permission required\n"
		buttons    = " [Allow once||⏎] [Allow always||→⏎] [Reject||→→⏎]"
		qwenEdit   = "\n   Apply this change?\n   › 1. Yes, allow once\n     2. No" + qwenWaiting
	)
	for _, c := range []struct{ name, screen, want string }{
		{"buttons", permission + "  ┃  $ rm -r out" + openCodeButtons, "Permission required {$ rm -r out}" + buttons},
		{"buttons beside the sidebar", beside(permission + "  ┃  $ rm -r out" + openCodeButtons), "Permission required {$ rm -r out}" + buttons},
		{"a command that is not drawn yet", permission + "  ┃    # Shell command" + openCodeButtons, "Permission required {# Shell command} partial" + buttons},
		{
			"a command that goes on after empty lines", permission + "  ┃    # Shell command\n  ┃\n  ┃  $ ls" + strings.Repeat("\n  ┃", 5) + openCodeButtons,
			"Permission required {  # Shell command\n$ ls} partial" + buttons,
		},
		{"a diff that scrolls", permission + "  ┃  1 + a  █" + openCodeButtons, "Permission required {1 + a  █} partial" + buttons},
		{
			"a command that holds a list, under a shell", "$ ssh desk\n" + permission + "  ┃  $ echo\n  ┃  1. Fine\n  ┃  2. Good" + openCodeButtons,
			"Permission required {$ echo\n1. Fine\n2. Good}" + buttons,
		},
		{
			"choices that are cut short", "  ? Shell rm a\n   Allow execution of: 'rm'?\n   › 1. Yes, allow once  █\n     2. Always allow run…  █\n     3. No" + qwenWaiting,
			"Allow execution of: 'rm'? {? Shell rm a} [Yes, allow once||1] [Always allow run…||] [No||3]",
		},
		{"a diff", "  ? Edit a\n   1 one\n   2 two" + qwenEdit, "Apply this change? {? Edit a\n 1 one\n 2 two} [Yes, allow once||1] [No||2]"},
		{"a wrapped diff", "  ? Edit a\n   1 one an\n     two" + qwenEdit, "Apply this change? {? Edit a\n 1 one an\n   two} partial [Yes, allow once||1] [No||2]"},
		{
			"trust", "$ qwen\n   ╭────\n   │ Do you trust this folder?\n   │ Trusting a folder allows Qwen Code to run.\n   │\n   │ › 1. Trust folder\n   │   2. Don't trust (esc)\n   ╰────",
			"Do you trust this folder? {Trusting a folder allows Qwen Code to run.} [Trust folder||⏎] [Don't trust (esc)||↓⏎]",
		},
		{
			"choices with no indent", "╭────╮\n│ │ sh -c ls │ │\n│ Do you want to run this command? │" + copilotChoices,
			"Do you want to run this command? {sh -c ls} [Yes||1] [Yes, and don't ask again for `sh` in this directory||2] " +
				"[No, and tell Copilot what to do differently (Esc to stop)||" + escape + "]",
		},
	} {
		s := shown("", c.screen)
		s.Background = func(_, n int) uint32 { return uint32(min(n/len("  |   Allow once "), 1)) }
		if got := describeQuestion(NewRegistry().Read(s).Question); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}
