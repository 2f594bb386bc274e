package agents

import (
	"regexp"
	"sync"
)

const (
	// qwenStatus matches the busy line. Its text is a joke, and says nothing of the work.
	qwenStatus = `\A  ` + spinner
	qwenAsks   = `\n  ` + spinner + ` Waiting for user[^\n]*(?:\n[^\n]*)?\z`
	qwenBanner = `│ >_ Qwen Code \(v(?P<version>[\d.]+)`
)

// Qwen returns the detector of Qwen Code, whose name is "qwen".
func Qwen() *Detector { return qwen() }

// Written for 0.24. It follows many of its signs with U+FE0E, which keeps them from becoming emoji.
var qwen = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "qwen",
		program: regexp.MustCompile(`^qwen$`),
		layout: layout{
			composer:  regexp.MustCompile(`\A─{4}[^\n]*\n[>!*](?: |$)`),
			footer:    regexp.MustCompile(`^─{4}`),
			chrome:    regexp.MustCompile(`^─{4}|^Press ctrl-s|^.{0,2}…$`), // the busy line may overflow by a letter or two
			entry:     regexp.MustCompile(`^  (?:[>◆●∵∴✓✕x?⊶⊷-]\x{fe0e}?(?: |$)|` + spinner + `)`),
			scrollBar: regexp.MustCompile(`(?:^| )[│█]$`),
		},
		menus: menus{
			cursor:   "›❯",
			numbered: true,
			body:     regexp.MustCompile(`(?m)^(?:  \? |   ╭─).*(?:\n(?:   .*|.?))*\z`),
			// Where it wraps a line of a diff, it may lose the last letters.
			cut:    regexp.MustCompile(`\.\.\. (?:(?:first|last) )?\d+ (?:lines? )?hidden|(?s:\n {3,}\d+ [^\n]*\n {5,}[^\d ].*Apply this)`),
			digits: regexp.MustCompile(`1\. Yes, allow once`),
			// Two choices that are cut short read the same, though one is for the project and one for all.
			typed: regexp.MustCompile(`^Type something|^Always allow.*…$|^Modify with external editor|^\[.\] `),
		},
		startup: when(
			in(words, `Trusting a folder allows Qwen Code .*Don't trust \(esc\)\z`),
			in(words, `(?:Connect a Provider|Custom Provider) .*qwenlm\.github\.io/[^:]*\z`),
		),
		signs: []sign{
			{strong, when(in(title, `\A(?:[◐✳]\x{fe0e} |Qwen - )`))},
			{strong, when(in(whole, `(?m)^[ █╔╗╚╝║═▄▀]*`+qwenBanner))},
			{strong, when(in(composer, `.`), in(footer, `\n  ➜ [^\n]* · `))},
			{strong, when(in(dialog, `(?s)\n   [› ] 1\. Yes, allow once.*`+qwenAsks))},
		},
		exits: when(in(dialog, `(?m)^To continue this session, run\nqwen `)),
		rules: []rule{
			{"permission", 95, AwaitingConfirmation, when(in(dialog, `(?s).*\n   (?P<what>(?:Allow execution|Apply this|Do you want)[^\n]*)\n.*`+qwenAsks))},
			{"question", 92, AwaitingConfirmation, when(in(dialog, qwenAsks))},
			{"title-asks", 90, AwaitingConfirmation, when(in(title, `\A✳\x{fe0e} `))},
			{"call-running", 66, ToolUse, when(in(previous, `\A  [⊶⊷]\x{fe0e}? (?P<what>[^\n]*?)(?:  |\n|\z)`), in(latest, qwenStatus))},
			{"streaming", 62, Generating, when(in(previous, `\A(?:  ◆|    )`), in(latest, qwenStatus))},
			{"status", 60, Processing, when(in(latest, qwenStatus))},
			{"title-busy", 40, Processing, when(in(title, `\A◐\x{fe0e} `))},
			{"footer-busy", 38, Processing, when(in(footer, `Enter to steer`))},
			{"footer-idle", 18, Idle, when(in(footer, `\n  ➜ `))},
			{"prompt", 10, Idle, when(in(composer, `.`))},
		},
		facts: when(
			in(whole, qwenBanner),
			in(footer, `(?m)^  ➜ .* · (?P<model>[\w./:-]+)(?: |$)`),
			in(dialog, `qwen --resume (?P<session>`+uuid+`)`),
		),
		tools: []tool{{"", regexp.MustCompile(`^  [✓⊶⊷?✕x-]\x{fe0e}? (?P<name>[A-Z]\w+) (?P<what>[^←\n]*?)(?:  |[←\n])`)}},
	}
})
