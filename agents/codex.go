package agents

import (
	"regexp"
	"sync"
)

const (
	// codexStatus matches the status line, whose time a narrow screen cuts short,
	// and its text. The hollow bullet starts no other line.
	codexStatus = `\A(?:[•◦] )?(?P<what>(?:\S[^\n]*?)?) ?\(\d+[hms](?: \d+[ms])*(?: •| ?…)|\A◦ (?P<what>[^\n]*)|\A• (?P<what>(?:Working|Preparing)\b[^\n.]{0,30}\.{0,3})\z`
	codexBusy   = `\A[\x{2800}-\x{28ff}] `
	// codexCut matches a status line with no room for its time, if the title is busy.
	codexCut = `\A• (?P<what>[^\n]*…)\z`
	// codexCall matches a call that has not ended.
	codexCall = `\A[•◦] (?P<what>(?:Running|Calling|Exploring|Searching)\b[^\n]*)`
	// codexCommand matches a command and the start of the next line. An answer may
	// begin with the same verb, but it ends like a sentence or wraps with no gutter.
	codexCommand = `(?P<what>[^\n]*(?:[^.:!\n]|\W\.))(?:\n(?:[•◦✔] |  [└│]|    |  Would you like|\z)|\z)`
)

// Codex returns the detector of the Codex CLI, whose name is "codex".
func Codex() *Detector { return codex() }

// Written for 0.87 and 0.169.
var codex = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "codex",
		program: regexp.MustCompile(`^codex(\.js|-(x86_64|aarch64)-.*)?$`),
		layout: layout{
			composer: regexp.MustCompile(`\n›(?: |$)|─ \d+% ─\n ↑/↓ to scroll`), // or the foot of the transcript's pager
			footer:   regexp.MustCompile(`\d+% context left(?: ·|$)|^  [\w./-]+ (?:default|none|minimal|low|medium|x?high)(?: \w+)? ·`),
			queued:   regexp.MustCompile(`\A• (?:Queued follow-up|Messages to be submitted)`),
			chrome:   regexp.MustCompile(`^[╭╰]─`),
			entry:    regexp.MustCompile(`^[•◦›■✔✗⚠─]`),
			own:      regexp.MustCompile(`context left|\? for shortcuts|\[[Yy]/[Nn]\]|Continue\?|confirm|esc to interrupt`),
		},
		menus: menus{
			cursor: "›>",
			body: regexp.MustCompile(`(?m)^(?:• (?:Edited|Added|Deleted) .*(?:\n .*)*\n  Would you like\s+to\s+make|` +
				`  (?:Would you like|Question \d|Folder access|Welcome to Codex|Meet |Select |Implement this plan|You are running|.*Update available)|> You are).*(?:\n .*)*\z`),
			cut:    regexp.MustCompile(`\[… \d+ lines?\]|following edits\?`), // it may abridge a diff without saying so
			noise:  regexp.MustCompile(`^\+ Show details(?m:$)`),
			digits: regexp.MustCompile(`Press enter to confirm or esc to cancel\z`),
			typed:  regexp.MustCompile(`^None of the above`),
		},
		startup: when(
			in(words, `1\. Sign in with ChatGPT .*Press enter to continue\z`),
			in(words, `1\. Trust and continue .*enter continue[^.]*\z`),
			in(words, `1\. Try new model (?:› )?2\. Use existing model [^.]*\z`),
			in(words, `1\. Update now \(runs .*codex.* 2\. Skip .*continue[^.]*\z`),
		),
		// If a status line is so long that its time is cut off, only the hollow bullet tells it from an answer.
		blink: when(in(latest, `\A• (?P<what>[^\n]{30,})\z`), in(title, `\A\z`)),
		signs: []sign{
			{strong, when(in(whole, `(?m)^[│ ]*(?:>_ )?OpenAI Codex(?: \(v[^)]*\))?[ │]*$`))},
			{strong, when(in(whole, `(?m)^│[^\n]*Codex[^\n]*\(v[01]\.|^│[^\n]*\(v[01]\.[^╰]*^│ *model:`))}, // other programs have such a box too
			{strong, when(in(whole, `(?m)^[│ ]*(?:model: +)?gpt-[45][\w.]*-codex[\w-]*(?: (?:minimal|low|medium|x?high))?(?: +[/·][^\n]*)?[ │]*$`))},
			{strong, when(in(whole, `(?m)^[│ ]*(?:model:[^\n]*)?/model to change[ │]*$|^[│ ]*codex-agent[ │]*$`))},
			{strong, when(in(report, `state=(?:idle|working|blocked|done|error).*app=codex`))},
			{strong, when(in(composer, `Ask Codex to do`))},
			{strong, when(in(footer, `\d+% context left|\? for shortcuts`))},
			{strong, when(in(title, `\A\[ [!.] \] Action Required`))},
			{strong, when(in(dialog, `(?s)Codex.*\n[›>] \d\. .*\n  (?:Press )?enter (?:to )?continue[^\n]*\z`))},
			{strong, when(in(dialog, `(?s)\n› \d\. .*tell\s+Codex\s+what`))},
			{weak, when(in(whole, `\bCodex\b|\d+% context left`))},
		},
		exits: when(in(dialog, `(?m)^(?:Token usage: total=|To continue this session, run)`)),
		rules: []rule{
			{"approval", 95, AwaitingConfirmation, when(in(dialog, `(?s).*  (?P<what>Would you like\s+to\s[^?]*\?).*\n› \d\. `))},
			{"menu", 92, AwaitingConfirmation, when(in(dialog, `(?s)(?:\A|\n)[›>] \d\. .*\b[Ee]nter\S* (?:to )?(?:confirm|continue|submit|select)`))},
			{"question", 91, AwaitingConfirmation, when(in(dialog, `(?s)\n  › \d\. .*\benter to\ssubmit`))},
			{"title-action", 90, AwaitingConfirmation, when(in(title, `\A\[ [!.] \] Action Required`))},
			{"reported-blocked", 89, AwaitingConfirmation, when(in(report, `state=blocked.*app=codex`))},
			{"yes-or-no", 88, AwaitingConfirmation, when(in(whole, yesOrNo), in(footer, `\A\z|\[[Yy]/[Nn]\]\W*\z`))},
			{"confirm", 87, AwaitingConfirmation, when(in(dialog, `(?:\A|\n)(?P<what>[^\n]*(?:Continue\?|\bconfirm\b)[^\n]*)\z`))},
			{"reported-idle", 81, Idle, when(in(report, `state=(?:idle|done|error).*app=codex`), noDialog)},
			{"turn-over", 80, Idle, when(in(latest, `\n  Worked for \d[^\n]*\z`), in(title, `\A(?:[^\x{2800}-\x{28ff}]|\z)`))},
			{"command-running", 66, ToolUse, when(in(latest, codexStatus), in(latest, `\A[^\n]*\) · \d+ back`))},
			{"command-entry", 65, ToolUse, when(in(previous, codexCall), in(previous, `\A`+codexCommand), in(latest, codexStatus))},
			{"status-tool", 64, ToolUse, when(in(latest, codexStatus), in(latest, `\A[^\n(]*\b(?i:tools?|executing|running)\b`))},
			{"command-entry-cut", 63, ToolUse, when(in(previous, codexCall), in(previous, `\A`+codexCommand), in(title, codexBusy), in(latest, codexCut))},
			{"status-writing", 62, Generating, when(in(latest, codexStatus), in(latest, `\A[^\n(]*\b(?i:writing|generating|creating)\b`))},
			{"status", 60, Processing, when(in(latest, codexStatus))},
			{"status-cut", 58, Processing, when(in(title, codexBusy), in(latest, codexCut))},
			{"bare-status-tool", 56, ToolUse, when(in(dialog, `(?:\A|\n)[•◦] (?P<what>[^\n]*\b(?i:tools?|executing|running)\b[^\n]*)\z`))},
			{"bare-status-writing", 54, Generating, when(in(dialog, `(?:\A|\n)[•◦] (?P<what>[^\n]*\b(?i:writing|generating|creating)\b[^\n]*)\z`))},
			{"after-edit", 52, Processing, when(in(title, codexBusy), in(latest, `\A• (?:Edited|Added|Deleted) [^\n]*\(\+\d`))},
			// While text streams there is no status line, and only the title moves.
			{"streaming", 50, Generating, when(in(title, codexBusy), in(latest, `\A• |(?m)^  `))},
			{"title-busy", 40, Processing, when(in(title, codexBusy))},
			{"reported-working", 39, Processing, when(in(report, `state=working.*app=codex`))},
			{"exec", 20, Processing, when(in(command, `^(?:\S+ )?\S*codex\S* (?:exec|e|review)(?: |$)`))}, // it has no interface, and works until it exits
			{"interrupted", 18, Idle, when(in(composer, `\A›`), in(latest, `\A■ `))},
			{"prompt", 10, Idle, when(in(composer, `\A›`))},
		},
		facts: when(
			in(whole, `(?m)^(?:[│ ]*>_ |│ *)?OpenAI Codex \(v(?P<version>[^)]+)\)`),
			in(footer, `(?m)^ +(?P<model>(?i:gpt|o\d)[\w.-]*(?: (?:minimal|low|medium|x?high))?)(?: default)? ·`),
			in(whole, `(?m)^(?:│ *)?model: +(?P<model>[\w.-]+(?: (?:minimal|low|medium|x?high))?)`),
			in(footer, `(?P<context>\d+)% context left`),
			in(dialog, `(?P<context>\d+)% context left[^\n]*\z`),
			in(whole, `(?m)^│? *(?:Session:|codex resume) +(?P<session>`+uuid+`)`),
			in(whole, `(?m)^│? *Token usage: +(?P<tokens>[\d,.]+[KM]?) total`),
			in(whole, `(?m)^Token usage: total=(?P<tokens>[\d,]+)`),
			in(whole, `(?m)^│? *Context window: +(?P<context>\d+)% left`),
		),
		tools: []tool{
			{"Shell", regexp.MustCompile(`^[•◦] (?:Running|Ran|Exited \(status \d+\)) ` + codexCommand)},
			{"Edit", regexp.MustCompile(`^• (?:Edited|Added|Deleted) (?P<what>.+) \(\+\d`)},
			{"", regexp.MustCompile(`^[•◦] Call(?:ing|ed) (?P<name>[\w.-]+)\((?P<what>.*)`)},
			{"", regexp.MustCompile(`^  └ (?P<name>Read|List|Search) (?P<what>.+)`)},
		},
	}
})
