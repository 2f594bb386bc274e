package api

import "acpbridge/internal/reqerr"

// AnswerTerminal picks a choice of the question that a terminal's agent asks, if that question is still on the screen.
var AnswerTerminal = method[AnswerTerminalParams, Empty]("_bridge/terminal/answer")

// A TerminalQuestion is a question with choices, read from a terminal's screen.
type TerminalQuestion struct {
	ID      string           `json:"questionId" jsonschema:"good for one answer; a question that is asked again has another"`
	Text    string           `json:"text"`
	Subject string           `json:"subject,omitempty" jsonschema:"what it is about, such as a command or a diff, in lines as the screen wraps them"`
	Partial bool             `json:"partial,omitempty" jsonschema:"whether the subject may leave out some of what an answer allows"`
	Choices []TerminalChoice `json:"choices"`
}

// A TerminalChoice is one answer to a question in a terminal.
type TerminalChoice struct {
	Label         string `json:"label"`
	Detail        string `json:"detail,omitempty"`
	NeedsTerminal bool   `json:"needsTerminal,omitempty" jsonschema:"whether it can be picked only in the terminal, as when it takes typing"`
}

// AnswerTerminalParams names a question, and the choice to pick.
type AnswerTerminalParams struct {
	TerminalRef
	QuestionID string `json:"questionId"`
	Choice     *uint  `json:"choice"` // its place among the choices, from 0
}

// Validate requires a question and a choice, since the first choice is often to allow.
func (p AnswerTerminalParams) Validate() error {
	if p.QuestionID == "" || p.Choice == nil {
		return reqerr.Invalidf("give the questionId, and the choice by its place from 0")
	}
	return nil
}
