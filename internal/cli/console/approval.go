package console

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// maxMisses is how many piped lines in a row may answer nothing. After that the input is
// taken for something else, such as a log, in which a stray "1" must not allow a command.
const maxMisses = 3

// A question is an open request for permission.
type question struct {
	acp.PermissionRequest
	request *acp.Request
	typed   bool // it has been answered here, in words
}

func (q question) id() string {
	if a := q.ToolCall.Meta.Approval; a != nil {
		return a.ID
	}
	return ""
}

func (c *Console) askLocked(r *acp.Request) {
	q := question{request: r}
	if err := r.Decode(&q.PermissionRequest); err != nil {
		r.Reply(nil, err)
		return
	}
	if c.questions = append(c.questions, q); len(c.questions) == 1 {
		c.showQuestionLocked()
	}
}

// showQuestionLocked shows the first question, with all that is known about its call.
func (c *Console) showQuestionLocked() {
	if len(c.questions) == 0 {
		return
	}
	q := c.questions[0]
	lines := []string{"", "Approval needed: " + Describe(q.PermissionRequest)}
	if WantsWords(q.PermissionRequest) {
		lines[1] = "Question: " + Describe(q.PermissionRequest)
	}
	for i, option := range q.Options {
		lines = append(lines, fmt.Sprintf("  %d) %s", i+1, option.Name))
	}
	c.asideLocked(strings.Join(lines, "\n"))
	c.promptLocked()
}

func (c *Console) promptLocked() {
	if c.inputEnded {
		c.asideLocked("There is no input here; waiting for an answer from another client, such as: " + HowToAnswer(c.program, c.questions[0].PermissionRequest))
		return
	}
	if !c.reading {
		c.reading = true
		discardTyped(c.input)
		c.wanted <- struct{}{}
	}
	fmt.Fprintf(c.aside, "Your answer (%s): ", c.hintLocked(c.questions[0]))
	c.midLine = c.aside
	c.listen.Do(func() { go c.readAnswers() })
}

func (c *Console) hintLocked(q question) string {
	switch {
	case c.takesWordsLocked(q) && WantsWords(q.PermissionRequest):
		return "a number, or your own words"
	case c.takesWordsLocked(q):
		return "a number, y, n, or what should change"
	case WantsWords(q.PermissionRequest):
		return "a number; for words, use " + c.program + " answer"
	default:
		return "a number, y or n"
	}
}

// takesWordsLocked is false for a secret, which the terminal would show.
func (c *Console) takesWordsLocked(q question) bool {
	fields := Fields(q.PermissionRequest)
	return c.sendWords != nil && len(fields) > 0 && !fields[0].Secret
}

// readAnswers reads a line each time that one is wanted, so that answers which
// are piped in wait for their questions. It lasts as long as the program does.
func (c *Console) readAnswers() {
	lines := bufio.NewScanner(c.input)
	for range c.wanted {
		ok := lines.Scan()
		c.mu.Lock()
		if c.reading, c.inputEnded = false, !ok; len(c.questions) > 0 {
			c.answerLocked(strings.TrimSpace(lines.Text()))
		}
		c.mu.Unlock()
	}
}

func (c *Console) answerLocked(typed string) {
	q := c.questions[0]
	kind := map[string]string{"y": acp.AllowOnce, "yes": acp.AllowOnce, "n": acp.RejectOnce, "no": acp.RejectOnce}[strings.ToLower(typed)]
	if WantsWords(q.PermissionRequest) {
		kind = "" // its options are its choices, and "yes" may be none of them
	}
	for i, option := range q.Options {
		if typed == strconv.Itoa(i+1) || option.Kind == kind {
			q.request.Reply(acp.Choose(option.ID), nil)
			c.questions, c.misses, c.answered[q.id()] = c.questions[1:], 0, true
			c.asideLocked("Answered: " + option.Name)
			c.showQuestionLocked()
			return
		}
	}
	if typed != "" && c.takesWordsLocked(q) {
		c.sendWordsLocked(q, typed)
		return
	}
	if c.misses++; c.misses >= maxMisses && !isTerminal(c.input) {
		c.inputEnded = true
	}
	c.promptLocked()
}

// sendWordsLocked leaves the question open until the log shows its end. It lets go of the
// lock meanwhile, since the server's answer follows updates that need it.
func (c *Console) sendWordsLocked(q question, words string) {
	send := c.sendWords
	c.questions[0].typed = true
	c.mu.Unlock()
	err := send(q.SessionID, words)
	if c.mu.Lock(); err == nil {
		return
	}
	if c.asideLocked(text.Sentence(err.Error())); len(c.questions) > 0 && c.questions[0].request == q.request {
		c.questions[0].typed = false
		c.promptLocked()
	}
}

// endQuestionLocked takes back a question that has ended, and shows the answer unless it was given here.
func (c *Console) endQuestionLocked(approval *acp.Approval) {
	if approval == nil || approval.State == acp.ApprovalOpen {
		return
	}
	answer := describeAnswer(approval)
	i := slices.IndexFunc(c.questions, func(q question) bool { return q.id() == approval.ID })
	if i < 0 {
		if answer != "" && !c.answered[approval.ID] && len(c.questions) == 0 { // it was never asked here, as in a replay
			c.asideLocked("Answered: " + answer)
		}
		delete(c.answered, approval.ID)
		return
	}
	typed := c.questions[i].typed
	if c.questions = slices.Delete(c.questions, i, i+1); i > 0 {
		return
	}
	switch {
	case typed:
	case answer != "":
		c.asideLocked("Answered elsewhere: " + answer)
	default:
		c.asideLocked("The request was " + string(approval.State) + ".")
	}
	c.showQuestionLocked()
}
