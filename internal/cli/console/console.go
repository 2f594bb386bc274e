// Package console shows a session's turn on a terminal, and takes the answers
// to its approvals.
//
// What an agent says is printed without control characters, so that it cannot
// take over the terminal or disguise the command that it asks to run.
package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

// maxRemark keeps a name or a reason to about two lines of a terminal.
const maxRemark = 200

// A Console writes the agent's answer to one stream and all else to another, so
// that the answer can be piped.
type Console struct {
	program       string
	answer, aside io.Writer
	input         io.Reader
	listen        sync.Once
	wanted        chan struct{} // asks for a line of input

	mu         sync.Mutex // orders output, and guards the fields below
	midLine    io.Writer  // the stream whose line is unfinished, or nil
	message    string     // the id of the message that is being printed
	titles     map[string]string
	questions  []question      // the first is on the screen
	answered   map[string]bool // approvals that were answered here, until the log shows their end
	reading    bool            // a line of input has been asked for
	inputEnded bool
	misses     int // lines in a row that answered nothing
	sendWords  func(sessionID, words string) error
}

// New returns a console. It reads input only once there is something to approve.
// With no input, it names the commands that answer, which begin with program.
func New(program string, input io.Reader, answer, aside io.Writer) *Console {
	return &Console{
		program: program, input: input, answer: answer, aside: aside, wanted: make(chan struct{}, 1), inputEnded: input == nil,
		titles: map[string]string{}, answered: map[string]bool{},
	}
}

// TakeWords lets a person at a terminal answer a question in their own words, which go to send.
func (c *Console) TakeWords(send func(sessionID, words string) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isTerminal(c.input) {
		c.sendWords = send
	}
}

// Handle takes a request or notification from the server.
func (c *Console) Handle(r *acp.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch r.Method {
	case api.SessionUpdate.Name:
		if entry, ok := api.SessionUpdate.Match(r); ok {
			if u, err := acp.UnmarshalUpdate(entry.Update); err == nil {
				c.showLocked(u)
			}
		}
	case api.RequestPermission.Name:
		c.askLocked(r)
	default:
		r.Unknown()
	}
}

// Aside ends the line in progress, and prints a remark unless that is empty.
func (c *Console) Aside(remark string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asideLocked(remark)
}

func (c *Console) asideLocked(remark string) {
	if c.midLine != nil {
		fmt.Fprintln(c.midLine)
		c.midLine = nil
	}
	if remark != "" {
		fmt.Fprintln(c.aside, text.Printable(remark))
	}
}

func (c *Console) showLocked(u acp.Update) {
	switch u := u.(type) {
	case acp.Chunk:
		c.printChunkLocked(u)
	case acp.ToolCall:
		c.titles[u.ID] = u.Title
		c.asideLocked("→ " + u.Title)
		c.finishCallLocked(u)
	case acp.ToolCallUpdate:
		c.endQuestionLocked(u.Meta.Approval)
		c.finishCallLocked(acp.ToolCall(u))
	case acp.Plan:
		marks := map[string]string{"completed": "x", "in_progress": ">", "pending": " "}
		for _, step := range u.Entries {
			c.asideLocked(fmt.Sprintf("[%s] %s", marks[step.Status], step.Content))
		}
	case acp.InfoChange:
		if turn := u.Meta.Turn; turn != nil && turn.State == acp.TurnQueued {
			c.asideLocked("A prompt is waiting for the running turn.")
		}
	}
}

func (c *Console) printChunkLocked(chunk acp.Chunk) {
	said := text.Printable(chunk.Content.Text)
	if chunk.Content.Type != acp.BlockText {
		said = describeAttachment(chunk.Content)
	}
	if chunk.Meta.Notice {
		c.asideLocked(strings.TrimSpace(said))
		return
	}
	if chunk.MessageID != c.message {
		c.message = chunk.MessageID
		c.asideLocked("")
		said = map[acp.Speaker]string{acp.User: "> ", acp.Thought: "· "}[chunk.Speaker] + said
	}
	stream := c.aside
	if chunk.Speaker == acp.Agent {
		stream = c.answer
	}
	fmt.Fprint(stream, said)
	if c.midLine = stream; strings.HasSuffix(said, "\n") {
		c.midLine = nil
	}
}

// finishCallLocked reports a call that failed, with the end of its output.
func (c *Console) finishCallLocked(call acp.ToolCall) {
	if !call.Status.Final() {
		return
	}
	if call.Status == acp.Failed {
		reason := ""
		if n := len(call.Content); n > 0 && call.Content[n-1].Content != nil {
			reason = ": " + text.Line(text.Tail(call.Content[n-1].Content.Text, maxRemark), maxRemark)
		}
		c.asideLocked("✗ " + cmp.Or(c.titles[call.ID], call.Title, "A call of an earlier turn") + reason)
	}
	delete(c.titles, call.ID)
}
