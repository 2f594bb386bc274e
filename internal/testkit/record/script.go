package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpbridge/agents"
	"acpbridge/internal/testkit/testmodel"
)

// play starts the agent, takes it through each kind of turn in a random order, and quits.
func (s *session) play() {
	s.start()
	turns := []func(){s.talk, s.talkWhileTyping, s.runCommand, s.refuseCommand, s.writeFile, s.interrupt, s.draftAndResize, s.askQuestion}
	s.random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	for _, turn := range turns {
		turn()
		s.beginIdle()
		s.rest(time.Second)
	}
	s.end()
	s.pressEach(s.tui.quit...)
	s.await("the shell", func() bool { return strings.HasSuffix(s.text(), strings.TrimSpace(shellPrompt)) })
	s.open = &span{From: s.now()}
	s.rest(2 * time.Second)
	s.end()
}

func (s *session) start() {
	s.await("the shell", func() bool { return s.shows(shellPrompt) })
	s.press("agent" + enter)
	left := slices.Clone(s.tui.startup)
	// An interface may draw its composer and only then a dialog, so it is ready once that has stayed.
	for steady := 0; steady < 8 && s.err == nil; steady++ {
		shown := -1
		s.await("a start-up dialog, or "+s.tui.ready, func() bool {
			shown = slices.IndexFunc(left, func(d dialog) bool { return s.shows(d.shows) })
			return shown >= 0 || s.shows(s.tui.ready)
		})
		if shown >= 0 {
			s.answer(left[shown])
			left, steady = slices.Delete(left, shown, shown+1), 0
		}
		s.rest(keyGap)
	}
	s.begin(agents.Idle)
	s.rest(time.Second)
}

// prompt types a prompt and sends it.
func (s *session) prompt() {
	s.typeOut(s.texts.prompt())
	s.rest(keyGap)
	s.end()
	s.press(enter)
}

func (s *session) think() part {
	return part{step: testmodel.Think(s.texts.passage(20)), state: agents.Processing, pace: 80 * time.Millisecond}
}

func (s *session) say(words int) part {
	pace := time.Duration(40+s.random.IntN(50)) * time.Millisecond
	return part{step: testmodel.Say(s.texts.answer(words)), state: agents.Generating, pace: pace}
}

func call(step testmodel.Step) part { return part{step: step, state: agents.Processing} }

func (s *session) talk() {
	s.prompt()
	s.reply(s.think(), s.say(80))
}

// talkWhileTyping types a draft and erases it while an answer streams.
func (s *session) talkWhileTyping() {
	s.prompt()
	answer := s.say(100)
	answer.meanwhile = func() { s.typeOut("and then" + strings.Repeat("\x7f", 8)) }
	s.reply(answer)
}

func (s *session) runCommand() {
	s.prompt()
	command := fmt.Sprintf("sh -c 'touch began; for n in 1 2 3 4; do echo %s $n; sleep 1; done; touch ended'", s.texts.word())
	s.reply(s.say(30), call(testmodel.RunOutside(command)))
	s.answer(s.tui.approval)
	s.awaitFile("began")
	s.begin(agents.ToolUse)
	s.awaitFile("ended")
	s.end()
	s.reply(s.say(40))
}

func (s *session) refuseCommand() {
	s.prompt()
	s.reply(s.think(), call(testmodel.RunOutside("sh -c 'rm -r "+s.texts.word()+"'")))
	s.answer(on(s.tui.approval.shows, s.tui.reject))
}

func (s *session) writeFile() {
	s.prompt()
	s.reply(call(testmodel.Write(filepath.Join(s.dir, "NOTES.md"), s.texts.passage(15)+"\n")))
	if s.end(); s.tui.edit.shows != "" {
		s.answer(s.tui.edit)
	}
	s.reply(s.think(), s.say(30))
}

func (s *session) interrupt() {
	s.prompt()
	answer := s.say(200)
	answer.meanwhile = func() {
		s.rest(2 * time.Second)
		s.pressEach(s.tui.interrupt...)
		s.end()
		s.rest(100 * time.Millisecond) // so that the rest is not hurried out before the key is read
	}
	s.reply(answer)
}

// draftAndResize is no turn: a person types, changes the window's size, and erases.
func (s *session) draftAndResize() {
	draft := s.texts.prompt() + " " + s.texts.prompt()
	s.typeOut(draft)
	for _, cols := range []int{s.cols + 9, s.cols + 17, s.cols - 3, s.cols} {
		s.resize(cols, s.rows)
		s.rest(300 * time.Millisecond)
	}
	s.typeOut(strings.Repeat("\x7f", len([]rune(draft))))
}

func (s *session) askQuestion() {
	if s.tui.question.shows == "" {
		return
	}
	s.prompt()
	s.reply(call(s.tui.ask))
	s.answer(s.tui.question)
	s.reply(s.say(20))
}
