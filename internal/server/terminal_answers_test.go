package server

import (
	"testing"

	"acpbridge/internal/api"
)

// twoApprovals asks twice in the same words, in a menu that takes arrows and Enter, and then shows what was picked.
const twoApprovals = `stty -echo -icanon
for _ in 1 2; do
	set -- '›' ' '
	while printf '\033[H\033[J  Would you like to run the following command?\n  $ make\n%s 1. Yes\n%s 2. No, and tell Codex what to do\n  3. None of the above\n' "$@"
		[ "$(head -c1)" ]
	do head -c2 >/dev/null; set -- ' ' '›'; done
	picked="$picked[$1|$2]"
done
printf '\033[H\033[Jpicked %s\n' "$picked"; read _`

// nextQuestion waits until a watched terminal offers a question.
func (v *viewer) nextQuestion() api.TerminalQuestion {
	for {
		var pane api.Pane
		if v.Next("_bridge/status/changed", &pane); pane.Question != nil {
			return *pane.Question
		}
	}
}

func (v *viewer) answer(q api.TerminalQuestion, choice any) error {
	return v.Try("_bridge/terminal/answer", object{"terminalId": v.id, "questionId": q.ID, "choice": choice}, nil)
}

func TestTwoDevicesAnswerOnceThoughTheNextQuestionLooksTheSame(t *testing.T) {
	b := start(t)
	phone := b.terminal("read _; " + twoApprovals)
	phone.Must("_bridge/status/watch", nil, nil)
	phone.do("input", object{"data": "\n"}, nil)
	first := phone.nextQuestion()
	equal(t, first, api.TerminalQuestion{
		ID: first.ID, Text: "Would you like to run the following command?", Subject: "$ make",
		Choices: []api.TerminalChoice{{Label: "Yes"}, {Label: "No, and tell Codex what to do"}, {Label: "None of the above", NeedsTerminal: true}},
	})
	for choice, want := range map[any]string{nil: "give the questionId", 2: "only in the terminal", 3: "no choice 3"} {
		contains(t, phone.answer(first, choice).Error(), want)
	}

	b = b.handOver()() // the id is the host's
	phone, tablet := &viewer{Client: b.dial(), id: phone.id}, &viewer{Client: b.dial(), id: phone.id}
	phone.Must("_bridge/status/watch", nil, nil)
	results := make(chan error)
	for _, device := range []*viewer{phone, tablet} {
		go func() { results <- device.answer(first, 1) }()
	}
	if one, other := <-results, <-results; (one == nil) == (other == nil) {
		t.Fatalf("exactly one must be refused: %v, %v", one, other)
	}
	second := first
	for second.ID == first.ID {
		second = phone.nextQuestion()
	}
	contains(t, phone.answer(first, 1).Error(), "has been answered or has changed")

	tablet.do("input", object{"data": "\n"}, nil) // at the desk, a moment before the tap
	contains(t, phone.answer(second, 1).Error(), "has been answered or has changed")
	tablet.attach().until("picked [ |›][›| ]")
}
