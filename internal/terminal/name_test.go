package terminal

import (
	"testing"

	"acpbridge/internal/api"
)

func TestATerminalIsNamedAfterWhatRunsInIt(t *testing.T) {
	for _, c := range []struct{ title, agent, foreground, want string }{
		{"", "", "", "bash -l"},
		{"me@desk: ~/app", "", "npm test", "npm test"},
		{"*notes* - Emacs", "", "emacs", "*notes* - Emacs"},
		{"修复解析器", "claude", "claude", "修复解析器"},
		{"✳ Claude Code", "claude", "claude", "Claude Code"},
		{"◐ Claude Code", "claude", "claude", "Claude Code"},
		{"⠦ Fix it | app", "codex", "node codex", "Fix it | app"},
		{"[ ! ] Action Required | Fix it | app", "codex", "node codex", "Fix it | app"},
		{"[ . ] Action Required", "codex", "node codex", "codex"},
		{"⠋ app", "codex", "node codex", "codex"},
		{"✦  Working… (app)      ", "gemini", "node gemini", "gemini"},
		{"✋  Action Required (app)", "gemini", "node gemini", "gemini"},
	} {
		info := Info{Terminal: api.Terminal{Command: []string{"/bin/bash", "-l"}, Dir: "/home/me/app", Title: cleanTitle(c.title)}, Foreground: c.foreground}
		if info.Reading.Agent = c.agent; Name(info) != c.want {
			t.Errorf("%+v is called %q", c, Name(info))
		}
	}
}
