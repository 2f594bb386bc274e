package main

import (
	"slices"

	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// A tui says how to drive one agent's interface in a new home directory.
// Its texts are looked for on the screen, however they are wrapped.
type tui struct {
	agent   string   // the name of its detector
	command []string // with testenv's environment
	env     []string // in addition. A name alone removes that variable
	startup []dialog // what it may ask before it is ready, in any order
	ready   string   // shows that it takes a prompt

	approval  dialog // asks to run a command, and the keys that allow it
	edit      dialog // the same for writing a file, if it asks that
	reject    string // the key that refuses either, and ends the turn
	interrupt []string
	quit      []string

	ask      testmodel.Step // has it ask a question, if it can
	question dialog
	aside    []string // texts of the requests that are no part of a turn, beside those with no tools
}

// A dialog is a text that a question shows, and the keys that answer it.
type dialog struct {
	shows string
	keys  []string
}

const enter, esc, down = "\r", "\x1b", "\x1b[B"

func on(shows string, keys ...string) dialog { return dialog{shows, keys} }

var interfaces = map[string]tui{
	"codex": codex, "codex-inline": codex.with("--no-alt-screen"),
	"claude": claude, "claude-inline": claude.with("--settings", `{"tui":"default"}`),
	"gemini": gemini, "opencode": opencode, "qwen": qwen, "copilot": copilot,
}

// with returns a variant that has more arguments.
func (t tui) with(args ...string) tui {
	t.command = slices.Concat(t.command, args)
	return t
}

var codex = tui{
	agent: "codex", command: []string{testenv.Program("codex"), "--no-daemon", "-a", "on-request"},
	startup:  []dialog{on("Trust and continue", enter), on("Use existing model", down, enter)},
	ready:    "Ask Codex",
	approval: on("1. Yes, proceed", enter), reject: esc, interrupt: []string{esc}, quit: []string{"/quit", enter},
	aside: []string{`"json_schema"`},
}

var claude = tui{
	agent: "claude", command: []string{testenv.Executable("claude"), "--permission-mode", "manual"},
	// Given an API key, its interface would look for the vendor's host whatever the base URL.
	env:      []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN=" + testenv.Key},
	startup:  []dialog{on("Dark mode (ANSI", enter), on("Press Enter to continue", enter), on("Yes, I trust this folder", down, enter)},
	ready:    "manual mode",
	approval: on("Tab to amend", enter), edit: on("Tab to amend", enter), reject: esc, interrupt: []string{esc}, quit: []string{"/exit", enter},
	ask: askWith("AskUserQuestion", `"multiSelect":false`), question: on("Enter to select", down, enter),
	aside: []string{`"json_schema"`, "SUGGESTION MODE"},
}

var gemini = tui{
	agent: "gemini", command: []string{testenv.Program("gemini"), "-m", "gemini-3.8-flash"},
	startup:  []dialog{on("Trust parent folder", enter)},
	ready:    "Type your message",
	approval: on("Allow once", enter), edit: on("Allow once", enter), reject: esc, interrupt: []string{esc}, quit: []string{"/quit", enter},
	ask: askWith("ask_user", `"type":"choice"`), question: on("Enter to select", down, enter),
}

var opencode = tui{
	agent: "opencode", command: []string{testenv.Executable("agents.opencode")},
	env:      []string{`OPENCODE_PERMISSION={"bash":"ask","edit":"ask"}`},
	ready:    "Ask anything",
	approval: on("Permission required", enter), edit: on("Permission required", enter), reject: esc, interrupt: []string{esc, esc}, quit: []string{"/exit", enter},
	ask: askWith("question", `"multiple":false`), question: on("Type your own answer", down, enter),
}

// Qwen asks whether to trust a folder only where a setting tells it to.
var qwen = tui{
	agent: "qwen", command: []string{"sh", "-c", `echo '{"security":{"folderTrust":{"enabled":true}}}' > ~/trust.json
		QWEN_CODE_SYSTEM_SETTINGS_PATH=~/trust.json exec "$0" --approval-mode default`, testenv.Program("qwen")},
	startup:  []dialog{on("Trust parent folder", enter)},
	ready:    "Type your message",
	approval: on("1. Yes, allow once", enter), edit: on("1. Yes, allow once", enter), reject: esc, interrupt: []string{esc},
	quit: []string{"\x15", "/quit", enter}, // an interrupt puts the prompt back, and Ctrl-U erases it
	ask:  askWith("ask_user_question", `"multiSelect":false`), question: on("Type something", down, enter),
}

var copilot = tui{
	agent: "copilot", command: []string{testenv.Executable("agents.copilot")},
	startup:  []dialog{on("remember this folder", enter)},
	ready:    "Manual Approval",
	approval: on("tell Copilot what", enter), edit: on("tell Copilot what", enter), reject: esc, interrupt: []string{esc, esc}, quit: []string{"/exit", enter},
	ask: testmodel.Call("ask_user", `{"message":"Where should the queue be kept?",`+
		`"requestedSchema":{"properties":{"storage":{"type":"string","enum":["In memory","On disk"]}}}}`),
	question: on("Copilot needs information", down, enter),
}

// askWith returns a call of a tool for questions, with one more member in the question.
func askWith(tool, member string) testmodel.Step {
	return testmodel.Call(tool, `{"questions":[{`+member+`,"header":"Storage","question":"Where should the queue be kept?","options":[`+
		`{"label":"In memory","description":"Fast, and lost at a restart"},{"label":"On disk","description":"Slower, and it lasts"}]}]}`)
}
