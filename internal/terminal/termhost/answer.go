package termhost

import (
	"context"
	"regexp"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/terminal/settle"
	"acpbridge/internal/terminal/wire"
)

// movePatience is how long a program may take to show that its selection has moved.
const movePatience = 5 * time.Second

var (
	errTypedMeanwhile = reqerr.Invalidf("someone typed in the terminal at the same moment, so the choice was not confirmed")
	errDidNotMove     = reqerr.Invalidf("the agent did not move to that choice, so it was not confirmed; answer in the terminal")
)

// focusReports matches what a viewer sends when its window gains or loses the focus, as it does for
// a click on a choice in the list. The mouse's reports are not as harmless: they may move the selection.
var focusReports = regexp.MustCompile(`\A(?:\x1b\[[IO])+\z`)

// typeByHand types a person's keys, which may answer a question.
func (t *terminal) typeByHand(keys []byte) error {
	if focusReports.Match(keys) {
		return t.typeKeys(keys)
	}
	t.drawing.Lock()
	defer t.drawing.Unlock()
	t.typed = time.Now()
	if t.offer.withdraw(t.typed.Add(reactionDelay)); t.offer.question != nil {
		t.buffer.add(event{}) // so that the detectors look again, even if the program ignores the keys
	}
	return t.typeKeys(keys)
}

// answer picks a choice. It sends each key under the lock with which it has read the screen,
// and the last only once the screen shows the same question with the selection on that choice.
// It takes no notice of its caller's leaving, which would leave the selection half way.
func (t *terminal) answer(_ context.Context, p api.AnswerTerminalParams) (revision int64, err error) {
	foreground, _ := t.pty.Foreground()
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if t.exited() {
		return 0, wire.ErrExited
	}
	t.readLocked(foreground)
	if err := t.offer.take(p.QuestionID, *p.Choice); err != nil {
		return 0, err
	}
	revision = t.status.edit(func(info *wire.Info) { info.Question = nil })
	err = t.pickLocked(t.offer.question, *p.Choice, foreground)
	t.offer.finish(time.Now(), t.buffer.changed())
	return revision, err
}

// pickLocked presses the keys of a choice. It releases the lock while it waits for the screen.
func (t *terminal) pickLocked(asked *agents.Question, choice uint, foreground []string) error {
	keys, typed := asked.Choices[choice].Keys, t.typed
	for {
		if err := t.typeKeys([]byte(keys[0])); err != nil || len(keys) == 1 {
			return err
		}
		timeout := time.After(movePatience)
		for before := len(keys); len(keys) >= before; {
			if !t.awaitOutputLocked(timeout) {
				return errDidNotMove
			} else if !t.typed.Equal(typed) {
				return errTypedMeanwhile
			}
			if _, now := t.readLocked(foreground); asked.Same(now.Question) && len(now.Question.Choices[choice].Keys) > 0 {
				keys = now.Question.Choices[choice].Keys
			}
		}
	}
}

// awaitOutputLocked releases the lock until the program has drawn a frame, and reports whether it did in time.
func (t *terminal) awaitOutputLocked(timeout <-chan time.Time) bool {
	output := t.buffer.changed()
	t.drawing.Unlock()
	defer t.drawing.Lock()
	select {
	case <-output:
		time.Sleep(settle.Delay)
		return true
	case <-timeout:
		return false
	}
}
