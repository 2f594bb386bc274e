package agents

import (
	"regexp"
	"sync"
)

const (
	// openCodeBusy matches the bar that sweeps across the footer, or what stands for it without animations.
	openCodeBusy = `\A +(?:[⬝■]{4}|\[⋯\])`
	// openCodeOpen matches the line that closes a reply, before it has gained a duration.
	openCodeOpen = `\A {5}▣ [^·\n]*·[^·\n]*(?:\n|\z)`
	// openCodeLast begins a pattern for the last line of a reply, outside any block.
	openCodeLast = `(?:\A|\n) {5}`
	// openCodeHints matches the last words of a dialog, which a phone cuts off.
	openCodeHints = `⇆ select(?: +e[^\n]*)?[\s┃]*\z`
)

// OpenCode returns the detector of OpenCode, whose name is "opencode".
func OpenCode() *Detector { return openCode() }

// Written for 1.19. An entry runs from the line that closes one reply to that of the next.
var openCode = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "opencode",
		program: regexp.MustCompile(`^\.?opencode(\.exe)?$`),
		layout: layout{
			composer: regexp.MustCompile(`\A +┃[^\n]*\n +╹▀{4}`),
			entry:    regexp.MustCompile(`^ {5}▣ `),
			sidebar:  regexp.MustCompile(`^(.{78,}  )• OpenCode \d`),
		},
		menus: menus{
			row:   regexp.MustCompile(`^ +(Allow once|Confirm) {3}(Allow always|Cancel)(?: {3}(Reject))?(?:  |$)`),
			first: regexp.MustCompile(`^  1\. `),
			body:  regexp.MustCompile(`(?m)(?:^  ┃.*\n?)+\z`),
			// A scroll bar, as many lines as a narrow dialog holds before it drops the rest, or a command that is not drawn yet.
			cut:    regexp.MustCompile(`[▀▄█]|△.*\n[^→\n]*(?:\n.*){8}|# Shell command\z`),
			noise:  regexp.MustCompile(`^△ .*`),
			digits: regexp.MustCompile(`dismiss`),
			typed:  regexp.MustCompile(`^Type your own answer|^\[.\] `),
		},
		signs: []sign{
			{strong, when(in(title, `\A(?:OpenCode\z|OC \| )`))},
			{strong, when(in(composer, `╹▀`), in(footer, `ctrl\+p|`+openCodeBusy))},
			{strong, when(in(dialog, `(?s)┃  △ Permission required\n.*┃ +Allow once +Allow always`))},
		},
		exits: when(in(dialog, `(?m)^  Continue +opencode -s`)),
		rules: []rule{
			{"permission", 95, AwaitingConfirmation, when(in(dialog, `(?s)┃  △ (?P<what>Permission required|Always allow)\n.*`+openCodeHints))},
			{"question", 92, AwaitingConfirmation, when(in(dialog, `(?s)┃ [^\n]*enter .*dismiss[\s┃]*\z`))},
			{"refusal", 90, AwaitingConfirmation, when(in(dialog, `┃  △ (?P<what>Reject permission)\n`))},
			{"thought", 68, Processing, when(in(footer, openCodeBusy), in(previous, openCodeLast+spinner+` (?P<what>Thinking[^\n]*)\z`))},
			{"command", 66, ToolUse, when(in(footer, openCodeBusy), in(previous, `┃  `+spinner+` (?P<what>[^\n]*)(?:\n  ┃[^\n]*)*\z`))},
			{"call", 65, ToolUse, when(in(footer, openCodeBusy), in(previous, openCodeLast+spinner+` (?P<what>[^\n]*)(?:\n {7}[^\n]*)*\z`))},
			{"after-call", 64, Processing, when(in(footer, openCodeBusy), in(previous, openCodeLast+`(?:[~→←✱%⚙◈$] |\+ Thought)[^\n]*(?:\n {7}[^\n]*)*\z`))},
			{"streaming", 62, Generating, when(in(footer, openCodeBusy), in(latest, openCodeOpen), in(previous, openCodeLast+`[^▣\n][^\n]*\z`))},
			{"footer-busy", 42, Processing, when(in(footer, openCodeBusy))},
			{"footer-idle", 18, Idle, when(in(footer, `ctrl\+p`))},
			{"prompt", 10, Idle, when(in(composer, `.`))},
		},
		facts: when(
			in(footer, `(?m)  (?P<version>\d+\.\d+\.\d+)$`),
			in(whole, `(?s).*\n {5}▣ [^·\n]*· (?P<model>[^·\n]+)`),
			in(words, `opencode -s (?P<session>ses_\w{26})`),
		),
		tools: []tool{
			{"Bash", regexp.MustCompile(`^  ┃  (?:\$|` + spinner + `) (?P<what>[^\n]*)`)},
			{"", regexp.MustCompile(`^(?: {5}[→←✱%]|  ┃  ←) (?P<name>Read|Write|Edit|Glob|Grep|WebFetch) (?P<what>[^\n]*)`)},
		},
	}
})
