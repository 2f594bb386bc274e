package agents

import (
	"regexp"
	"sync"
)

const (
	// geminiStatus matches the busy line and its text, which is "Thinking..."
	// whatever Gemini does, unless a thought has a subject.
	geminiStatus = `\A ?[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] (?P<what>[^\n]*?)(?: \(esc|  |\n|\z)`
	geminiBusy   = `\A✦ `
	// geminiArgument matches what a call is about, without the words that change when it ends.
	geminiArgument = `(?:Writing to )?(?P<what>[^│→\n]*)`
)

// Gemini returns the detector of Gemini CLI, whose name is "gemini".
func Gemini() *Detector { return gemini() }

// Written for 0.61.
var gemini = sync.OnceValue(func() *Detector {
	return &Detector{
		name:    "gemini",
		program: regexp.MustCompile(`^gemini(\.js)?$`),
		layout: layout{
			composer: regexp.MustCompile(`\A(?:▄{4}|╭─{3}|─{4}|[^\n]*(?:Shift\+Tab|Ctrl\+Y))[^\n]*\n[ │] ?[>!*](?: |$)|\n[ │] ?[>!*] +Type your`),
			footer:   regexp.MustCompile(`^▀{4}|^ workspace|sandbox`),
			chrome:   regexp.MustCompile(`^(?:▄{4}|▀{4}|─{4})|^ +\? for shortcuts|Shift\+Tab|Ctrl\+Y|^ ?Press Ctrl\+O|^[a-z ]*response$`),
			entry:    regexp.MustCompile(`^(?: ?[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏✦ℹ✕>] |╭|  [✓✗x] )`),
			own:      regexp.MustCompile(`sandbox|^\S+$`), // a resize may leave the end of a wider footer
		},
		menus: menus{
			cursor: "●",
			body:   regexp.MustCompile(`(?m)^ ?╭.*(?:\n ?│.*)*\z`),
			cut:    regexp.MustCompile(`\.\.\. (?:(?:first|last) )?\d+ (?:lines? )?hidden`),
			// It loses an Enter that it reads too soon after an arrow, even if it has drawn the move.
			digits: regexp.MustCompile(`1\. (?:Allow once|Trust folder)|Enter to select`),
			typed:  regexp.MustCompile(`^Enter a custom value|^Modify with external editor|^\[.\] `),
		},
		startup: when(
			in(words, `1\. (?:Sign in|Login) with Google .*2\. Use Gemini API Key`),
			in(words, `Enter Gemini API Key .*Esc to cancel`),
		),
		signs: []sign{
			{strong, when(in(title, `\A(?:◇ +Ready|✦ +Working|✋ +Action Required)`))},
			{strong, when(in(composer, `Type your message or @`))},
			{strong, when(in(whole, `(?m)^[ ▝▜▄▗▟▀]+Gemini CLI v\d`))},
			{strong, when(in(dialog, `│ ● \d\. (?:Allow once|Allow for this session|Trust (?:parent )?folder|Don't trust)`))},
			{weak, when(in(whole, `\bGemini\b`))},
		},
		exits: when(in(dialog, `(?m)^│ +(?:Agent powering down|To resume this session: gemini)`)),
		rules: []rule{
			{"restarting", 96, Unknown, when(in(words, `Don't trust Gemini CLI is restarting`))}, // the answered dialog stays meanwhile
			{"permission", 95, AwaitingConfirmation, when(in(dialog, `(?s).*│ (?P<what>(?:Allow execution|Apply this|Do you (?:want|trust))[^?]*\?).*│ +● \d\. [^╰]*╰[─╯]*(?:\n[^\n]*){0,3}\z`))},
			// During the trust dialog the title says Ready.
			{"menu", 92, AwaitingConfirmation, when(in(dialog, `(?s)│ +● +\d\. [^╰]*╰[─╯]*(?:\n[^\n]*){0,3}\z`))},
			{"title-action", 90, AwaitingConfirmation, when(in(title, `\A✋`))},
			{"title-ready", 80, Idle, when(in(title, `\A◇`), noDialog)},
			{"call-running", 66, ToolUse, when(in(previous, `│ [⊶⊷] +(?P<what>[^│\n]*)`), in(latest, geminiStatus))},
			{"streaming", 62, Generating, when(in(previous, `\A(?:✦ |  (?:[^✓✗x]|x\S))`), in(latest, geminiStatus))}, // its start may have scrolled away
			{"status", 60, Processing, when(in(latest, geminiStatus))},
			{"title-call", 42, ToolUse, when(in(title, geminiBusy), in(latest, `│ [⊶⊷] +(?P<what>[^│\n]*)`))},
			{"title-busy", 40, Processing, when(in(title, geminiBusy))},
			{"prompt", 10, Idle, when(in(composer, `.`))},
		},
		facts: when(
			in(whole, `(?m)^[ ▝▜▄▗▟▀]+Gemini CLI v(?P<version>[\d.]+)`),
			in(footer, ` (?P<model>gemini-[\w.-]+|Auto)(?: |\z)`),
			in(footer, `(?P<context>\d+)% context left`),
			in(dialog, `gemini --resume (?P<session>`+uuid+`)`),
		),
		tools: []tool{
			// A narrow dialog leaves no space after the name of a tool that asks.
			{"", regexp.MustCompile(`^│ \? +(?P<name>Shell|WriteFile|Edit|WebFetch) *` + geminiArgument)},
			{"", regexp.MustCompile(`^[│ ] [✓⊶⊷?✗x] +(?P<name>[A-Z]\w+) +` + geminiArgument)},
		},
	}
})
