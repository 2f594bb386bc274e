package agents

import (
	"regexp"
	"sync"
)

const (
	// copilotBusy matches the footer while it works, and what it says that it is doing.
	copilotBusy   = `\n [○◎◉●] (?P<what>[^·\n]*?)(?: · | esc|  |\n|\z)`
	copilotBanner = `(?m)^  ╰─╯╰─╯ +Copilot v(?P<version>[\d.]*\d)`
	// copilotHints matches the last words of a dialog.
	copilotHints = `↑/↓ (?:to navigate|select) · enter (?:to select|accept) (?:· [^·]*){1,3}\z`
)

// Copilot returns the detector of GitHub's Copilot CLI, whose name is "copilot".
func Copilot() *Detector { return copilot() }

// Written for 1.0.
var copilot = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "copilot",
		program: regexp.MustCompile(`^copilot$`),
		layout: layout{
			composer:        regexp.MustCompile(`\A─{4}[^\n]*\n[❯!](?: |$)`),
			footer:          regexp.MustCompile(`^─{4}`),
			chrome:          regexp.MustCompile(`^─{4}|^ (?:[/~…]|\[?Current\]? )`), // the directory, and the tabs
			entry:           regexp.MustCompile(`^ \S`),
			entryLikeFooter: true,
			scrollBar:       regexp.MustCompile(`(?:^| )┃$`),
		},
		menus: menus{
			cursor: "❯",
			flush:  true,
			escape: regexp.MustCompile(`^No, and tell Copilot`),
			body:   regexp.MustCompile(`(?m)^╭.*(?:\n│.*)*\z|^ Copilot needs information(?s:.*)`),
			cut:    regexp.MustCompile(`\d+ (?:more )?lines? (?:hidden|truncated)|\d+ more lines?|ctrl\+\w to expand`),
			digits: regexp.MustCompile(`1\. Yes`),
			typed:  regexp.MustCompile(`^Other \(type|^\[.\] `),
		},
		startup: when(in(words, `Copilot can read files in this folder .*`+copilotHints)),
		signs: []sign{
			{strong, when(in(title, `(?:\A| - )GitHub Copilot\z`))},
			{strong, when(in(whole, copilotBanner))},
			{strong, when(in(composer, `.`), in(footer, ` · Manual Approval|esc esc interrupt`))},
			{strong, when(in(words, `(?:tell Copilot what to do|Copilot needs information).*`+copilotHints))},
		},
		exits: when(in(dialog, `(?m)^ *╭─╮╭─╮ +Changes|Resume +copilot --resume`)),
		rules: []rule{
			{"permission", 95, AwaitingConfirmation, when(in(words, `.*(?P<what>Do you (?:want|trust) [^?]*\?).*`+copilotHints))},
			{"question", 92, AwaitingConfirmation, when(in(words, copilotHints))},
			// Only colour tells a command that has ended from one that runs.
			{"call-running", 66, ToolUse, when(in(latest, `\A (?:[○◎◉]|\$) (?P<what>[^\n]*?)(?: \d+ lines?…|  |\n|\z)`), in(footer, copilotBusy))},
			{"after-call", 64, Processing, when(in(footer, copilotBusy), in(latest, `\A ● (?:Asked user|Create|Edit|Read|Search|MCP Servers) `))},
			{"streaming", 62, Generating, when(in(footer, copilotBusy), in(latest, `\A(?: ● |   )`))},
			{"footer-busy", 42, Processing, when(in(footer, copilotBusy))},
			{"footer-idle", 18, Idle, when(in(footer, `Interactive · |Manual Approval|/ commands`))},
			{"prompt", 10, Idle, when(in(composer, `.`))},
		},
		facts: when(
			in(whole, copilotBanner),
			in(footer, `  (?P<model>\S+)\z`),
			in(dialog, `copilot --resume=(?P<session>`+uuid+`)`),
		),
		tools: []tool{{"", regexp.MustCompile(`^ \S{1,2} (?P<name>Shell|Create|Edit|Read|Search) (?P<what>\S*)`)}},
	}
})
