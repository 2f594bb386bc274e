package termhost

import (
	"errors"
	"testing"
	"time"

	"acpbridge/agents"
)

func approval(command string) *agents.Question {
	return &agents.Question{Text: "Run it?", Subject: command, Choices: []agents.Choice{{Label: "Yes", Keys: []string{"1"}}}}
}

func TestAnIDIsGoodForOneAnswerToOneQuestion(t *testing.T) {
	var o offer
	now := time.Unix(0, 0)
	// offered shows a question for as long as the offer asks, and returns its id.
	offered := func(q *agents.Question) string {
		for o.see(now, q); !o.due().IsZero(); o.see(now, q) {
			now = o.due()
		}
		return o.id
	}
	refused := func(id, why string) {
		t.Helper()
		if err := o.take(id, 0); !errors.Is(err, errQuestionGone) {
			t.Errorf("%s: %v", why, err)
		}
	}
	first := offered(approval("make"))
	if first == "" || offered(approval("make")) != first {
		t.Fatal("a question that stays keeps its id")
	}
	second := offered(approval("make clean"))
	refused(first, "another command")
	if err := o.take(second, 0); err != nil {
		t.Fatal(err)
	}
	refused(second, "a second answer")
	refused(offered(approval("make clean")), "while the first is sent")

	output := make(chan struct{})
	o.finish(now, output)
	refused(offered(approval("make clean")), "while the program is stalled")
	close(output)
	third := offered(approval("make clean"))
	if third == "" {
		t.Fatal("a next question that looks the same is not offered")
	}
	refused(second, "the same words again")
	offered(nil)
	refused(third, "no question")
}
