package agents

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// claudeStatus matches the busy line and its text. The line that follows a
	// turn has the same glyph, but neither an ellipsis nor a retry.
	claudeStatus   = `\A(?:[·✢✳*✶✻✽] (?P<what>[^\n]*?(?:…|\.\.\.)|[^\n]*? · retrying)|[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] (?P<what>[^\n(]*))`
	claudeBusy     = `\A[◐◑◒◓\x{2800}-\x{28ff}] `
	claudeComposer = `\A(?:│ )?[❯>!]`
	// claudeBanner matches its name beside the logo, and not as an answer would indent it.
	claudeBanner = `(?m)^(?:Welcome to |[╭─ ▐▛█▜▌▝▘▟▀]{4,})?Claude Code v(?P<version>[\d.]+)`
	// claudeText matches an answer, even if it has no words yet or its start has scrolled away.
	claudeText = `\A(?:[●⏺](?: |\z)|  )`
	// claudeCall matches a call whose entry shows that it has not ended.
	claudeCall = `\A[●⏺ ] (?P<what>\w+\([^\n]*)(?:\z|(?s:.*)\n +(?:⎿[ \x{a0}]+Running…|\(?ctrl\+b to run|\(\d+s\)\z))|\A[●⏺ ] (?P<what>[^\n·]*)[^\n]*(?s:.*)\n +⎿[ \x{a0}]+\$ `
)

// Claude returns the detector of Claude Code, whose name is "claude".
func Claude() *Detector { return claude() }

// Written for 2.1.14, and for both renderers of 2.1.328.
var claude = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "claude",
		program: regexp.MustCompile(`^claude(\.exe)?$`),
		layout: layout{
			composer: regexp.MustCompile(`\A[╭─]─{3}[^\n]*\n(?:(?:│ )?[❯>!](?:[ \x{a0}]|$)|  Showing detailed transcript)`),
			footer:   regexp.MustCompile(`^[╰─]─{3}`),
			queued:   regexp.MustCompile(`\n  (?:⎿[ \x{a0}]+Queued\b|ctrl\+\S+ (?:ctrl\+\S+ )?to send)`),
			chrome:   regexp.MustCompile(`^[╭─]─{3}| /effort$`),
			// The dot of a call that is running blinks, and one that is over is folded, as in "Read 2 files".
			entry: regexp.MustCompile(`^[●⏺❯>·✢✳*✶✻✽⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏](?: |$)|^  (?:[A-Z]\w+\(|Running |[A-Z][a-z]+ (?:for )?\d+ ?[a-z])`),
			own:   regexp.MustCompile(`^(?:Enter|Esc) to |tokens$|\? for shortcuts`),
		},
		menus: menus{
			cursor: "❯",
			body:   regexp.MustCompile(`(?m)^(?:[╭─]─{3}| Let's get started| Claude Code can be used).*(?:\n[^─╭].*)*\z`),
			cut:    regexp.MustCompile(`… ?\+\d+ (?:more )?lines?|\d+ (?:more )?lines? (?:hidden|truncated)`),
			noise:  regexp.MustCompile(strings.ReplaceAll(`^Tip: auto mode handles these prompts for you — choose "switch to auto mode" below(?m:$)`, " ", `\s+`)),
			digits: regexp.MustCompile(`Esc to cancel · Tab to amend`),
			typed:  regexp.MustCompile(`^Type something|^Tell Claude what|^\[.\] `),
		},
		startup: when(
			in(words, `Light mode \(ANSI colors only\) .*Syntax (?:theme|highlighting)[^.]*\z`),
			in(words, `Claude can make mistakes.*Press Enter to continue…?\z|code\.claude\.com/\S* ?\S* Press Enter to continue…?\z`),
			in(words, `Yes, I trust this folder .*Enter to confirm[^.]*\z`),
			in(words, `Select login method: .*Claude account with subscription`),
			in(words, `ANTHROPIC_API_KEY: .*Do you want to use this API key\? .*Enter to confirm[^.]*\z`),
			in(words, `Bypass Permissions mode.*Yes, I accept .*Enter to confirm[^.]*\z`),
		),
		signs: []sign{
			{strong, when(in(report, `app=claude-code`), in(report, `state=(?:idle|working|blocked|done|error)`))},
			{strong, when(in(title, `\A(?:✳ |(?:[◐◑⠐⠂] )?Claude Code\z)`))},
			{strong, when(in(whole, claudeBanner))},
			{strong, when(in(composer, `\A❯`), in(footer, `\? for shortcuts|esc to interrupt|(?:mode|edits|permissions) on`))},
			{strong, when(in(dialog, `(?s)Claude Code.*\n ?❯ .*\n ?Enter to confirm`))},
			{strong, when(in(dialog, `(?s)\n ❯ \d\. .*\n Esc to cancel · Tab to`))},
			{weak, when(in(whole, `\bClaude\b`))},
		},
		exits: when(in(dialog, `(?m)^Resume this session with:`)),
		rules: []rule{
			{"permission", 95, AwaitingConfirmation, when(in(dialog, `(?s).*(?P<what>(?:Do you want|Would you like)\s+to\s[^?]*\?)(?:.*\n[│ ]*❯ \d\. |\s+1\. Yes.*\n ❯ )`))},
			{"menu", 92, AwaitingConfirmation, when(in(dialog, `(?s)(?:\A|\n)[│ ]*❯ (?:\d\. |.*\n ?Enter to confirm)`))},
			{"reported-blocked", 90, AwaitingConfirmation, when(in(report, `state=blocked.*app=claude`))},
			{"about-to-ask", 91, AwaitingConfirmation, when(in(latest, `\n  Waiting for permission…\z`))},
			{"yes-or-no", 88, AwaitingConfirmation, when(in(dialog, yesOrNo))},
			{"confirm", 87, AwaitingConfirmation, when(in(dialog, `(?:\A|\n)(?P<what>[^\n]*(?:Allow\?|Proceed\?|Press Enter)[^\n]*)\z`))},
			{"reported-idle", 80, Idle, when(in(report, `state=(?:idle|done|error).*app=claude`), noDialog)},
			// A call that has ended looks the same until the next entry comes, except that a long one loses its clock.
			{"call-timed", 69, ToolUse, when(in(previous, claudeCall), in(previous, `·\s+(?:\d+m\s+)?\d+s\n +⎿`), in(latest, claudeStatus))},
			{"call-ended", 67, Processing, when(in(lastRule, `call-(?:timed|ended)`), in(previous, `⎿[ \x{a0}]+\$ `), in(latest, claudeStatus))},
			{"status-thinking", 68, Processing, when(in(latest, claudeStatus), in(latest, `\A[^\n]*[(·] ?thinking\b`))},
			{"call-running", 66, ToolUse, when(in(previous, claudeCall), in(latest, claudeStatus))},
			{"call-scrolled", 65, ToolUse, when(in(previous, `\(ctrl\+b to run[^)]*\)\z`), in(latest, claudeStatus))},
			{"status-tool", 64, ToolUse, when(in(latest, `\A(?:[·✢✳*✶✻✽⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] )?(?P<what>(?:Running|Executing):[^\n]*)`))},
			// In 2.1.328 the verb is random, and stays the same all turn. It has a meaning only with the old spinner.
			{"status-writing", 62, Generating, when(in(latest, `\A(?:[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] )?(?P<what>(?:Writing|Coding|Channelling|Generating|Editing)\b[^\n(]*)`))},
			{"first-paragraph", 61, Generating, when(in(previous, `\A[●⏺](?: [^\n(…]*(?:\n  [^ ⎿][^\n]*)*)?\z`), in(latest, claudeStatus))}, // the busy line stays until it ends
			{"status", 60, Processing, when(in(latest, claudeStatus))},
			{"bare-status", 58, Processing, when(in(latest, `\A(?P<what>(?:Thinking|Processing|Analyzing|Reading)\b[^\n(]*)`))},
			{"bare-call", 56, ToolUse, when(in(dialog, `(?:\A|\n)(?:[●⏺] )?(?P<what>[A-Z]\w+\([^\n]*)(?:\n +⎿[ \x{a0}]+Running…[^\n]*)?\z`))},
			// While text streams there is no busy line, and with a draft typed no hint in the footer either.
			{"streaming", 50, Generating, when(in(footer, `esc to interrupt`), in(latest, claudeText))},
			{"streaming-title", 49, Generating, when(in(title, `\A[◐◑◒◓] `), in(latest, claudeText))},
			{"streaming-reported", 48, Generating, when(in(report, `state=working.*app=claude`), in(latest, claudeText))},
			{"footer-busy", 42, Processing, when(in(footer, `esc to interrupt`))},
			{"title-busy", 41, Processing, when(in(title, claudeBusy))},
			{"reported-working", 40, Processing, when(in(report, `state=working.*app=claude`))},
			{"title-idle", 18, Idle, when(in(title, `\A✳ `), in(composer, claudeComposer))},
			{"bare-prompt", 11, Idle, when(in(dialog, `(?:\A|\n)[❯>]\x{a0}?\z`))},
			{"prompt", 10, Idle, when(in(composer, claudeComposer))},
		},
		facts: when(
			in(whole, claudeBanner),
			in(whole, `(?m)^(?:│ +|[▐▝▜█▛▘▟▀▌ ]*[▜█▛▘▟▀▌] +)(?P<model>[A-Z][a-z]+ \d[\d.]*)(?:[^\n]* · | *│?$)`),
			in(whole, `(?m)^[│ ]*Model: +(?P<model>[\w. -]*\w)`),
			in(whole, `(?m)^(?:[│ ]*Session(?: ID)?:|claude --resume) +(?P<session>[0-9a-f][0-9a-f-]{7,})`),
			// The count in the busy line is only this turn's output.
			in(footer, `(?m)(?:^|  )(?P<tokens>[\d,.]+[kM]?) tokens`),
			in(dialog, `(?:\A|\n|  )(?P<tokens>[\d,.]+[kM]?) tokens\z`),
			in(footer, `(?i)context left[^\d\n]*(?P<context>\d+)%`),
		),
		tools: []tool{
			{"", regexp.MustCompile(`^(?:[●⏺] )?(?P<name>[A-Z][A-Za-z]+)\((?P<what>[^)\n]*)`)},
			{"Bash", regexp.MustCompile(`^ +⎿[ \x{a0}]+\$ (?P<what>.*?)(?: \(\d+s\))?\n`)},
			{"Read", regexp.MustCompile(`^[●⏺] Reading (?P<what>\S+\.\w+)\n`)},
		},
	}
})
