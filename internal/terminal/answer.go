package terminal

import (
	"errors"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// Answer picks a choice of the question in [Info], if the screen still shows that question.
// Of several answers to one question, only the first is sent.
func (t *Terminal) Answer(p api.AnswerTerminalParams) error {
	err := change(t, wire.Answer, p)
	if errors.Is(err, errEnded) {
		return wire.ErrExited
	}
	return err
}

// questionID returns the id of the question that can be answered, or "".
func questionID(info Info) string {
	if info.Question == nil {
		return ""
	}
	return info.Question.ID
}
