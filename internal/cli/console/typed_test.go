package console

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"acpbridge/acp"
)

func TestWhatWasTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer terminal.Close()
	screen := bufio.NewReader(keyboard)
	await := func(text string) (shown string) {
		for !strings.Contains(shown, text) {
			b, err := screen.ReadByte()
			if err != nil {
				t.Fatalf("%v after %q", err, shown)
			}
			shown += string(b)
		}
		return shown
	}

	fmt.Fprint(keyboard, "y\nyes\n")
	await("yes\r\n") // its echo
	c := New("bridge", terminal, io.Discard, terminal)
	c.mu.Lock()
	c.questions = []question{{request: &acp.Request{}, PermissionRequest: acp.PermissionRequest{Options: []acp.PermissionOption{
		{ID: "1", Name: "Allow", Kind: acp.AllowOnce}, {ID: "2", Name: "Reject", Kind: acp.RejectOnce},
	}}}}
	c.showQuestionLocked()
	c.mu.Unlock()
	await("Your answer")
	fmt.Fprint(keyboard, "n\n")
	await("Answered: ")
	if answer := await("\r"); answer != "Reject\r" {
		t.Errorf("the answer was %q", answer)
	}
}
