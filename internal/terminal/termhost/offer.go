package termhost

import (
	"crypto/rand"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
)

const (
	// steadyDelay is how long a question must have been on the screen to be offered.
	// Until then it may be half drawn, and an agent may ignore keys.
	steadyDelay = 400 * time.Millisecond
	// reactionDelay is how long a program gets to act on keys, before a question
	// that is on the screen is taken for one that they have not answered.
	reactionDelay = time.Second
)

var errQuestionGone = reqerr.Invalidf("that question has been answered or has changed, so nothing was sent; look at the one that is there now")

// An offer decides when the question on a screen may be answered from elsewhere, and gives it an
// id. Any key withdraws the id, since the next question may look the same. Its zero value works.
type offer struct {
	question  *agents.Question // as last read
	id        string           // empty while it is not offered
	notBefore time.Time
	// reacted is closed by the first output after an answer. Until then the
	// program may be stalled, and a second answer would wait for its next question.
	reacted   <-chan struct{}
	answering bool
}

// see takes the question on the screen, or nil.
func (o *offer) see(now time.Time, q *agents.Question) {
	if !q.Same(o.question) {
		o.withdraw(now.Add(steadyDelay))
	}
	if o.question = q; !o.due().IsZero() && !now.Before(o.notBefore) {
		o.id = rand.Text()
	}
}

// due returns when the question will be offered if the screen stays as it is, or else the zero time.
func (o *offer) due() time.Time {
	if o.question == nil || o.id != "" || o.answering {
		return time.Time{}
	}
	if o.reacted != nil {
		select {
		case <-o.reacted:
		default:
			return time.Time{}
		}
	}
	return o.notBefore
}

// withdraw voids the id, and gives no other until a time.
func (o *offer) withdraw(until time.Time) {
	if o.id = ""; until.After(o.notBefore) {
		o.notBefore = until
	}
}

// take uses up the id for one answer, which must end with a call of finish.
func (o *offer) take(id string, choice uint) error {
	if id == "" || id != o.id {
		return errQuestionGone
	}
	choices := o.question.Choices
	if choice >= uint(len(choices)) {
		return reqerr.Invalidf("there is no choice %d; they go from 0 to %d", choice, len(choices)-1)
	}
	if len(choices[choice].Keys) == 0 {
		return reqerr.Invalidf("%q can be picked only in the terminal", choices[choice].Label)
	}
	o.id, o.answering = "", true
	return nil
}

// finish ends an answer. The channel is closed by the next output.
func (o *offer) finish(now time.Time, output <-chan struct{}) {
	o.withdraw(now.Add(reactionDelay))
	o.answering, o.reacted = false, output
}

// current returns the question that is offered, or nil.
func (o *offer) current() *api.TerminalQuestion {
	if o.id == "" {
		return nil
	}
	q := &api.TerminalQuestion{ID: o.id, Text: o.question.Text, Subject: o.question.Subject, Partial: o.question.Partial}
	for _, c := range o.question.Choices {
		q.Choices = append(q.Choices, api.TerminalChoice{Label: c.Label, Detail: c.Detail, NeedsTerminal: len(c.Keys) == 0})
	}
	return q
}
