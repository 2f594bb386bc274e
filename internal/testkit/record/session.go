package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"acpbridge/agents"
	"acpbridge/internal/process"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

const (
	// patience is how long anything may take on a loaded machine.
	patience = 90 * time.Second
	// keyGap parts two keys, since an interface ignores one that comes right after a paste or a dialog.
	keyGap      = 600 * time.Millisecond
	shellPrompt = "me@far:~/app$ "
)

// A session is one run of an agent under a shell, and the labels so far.
// Once it has failed, its methods do nothing more that takes time.
type session struct {
	*terminal
	tui        tui
	texts      *texts
	random     *rand.Rand
	model      *testmodel.Model
	replies    chan testmodel.Reply
	dir        string
	cols, rows int
	spans      []span
	open       *span // the one that has not ended
	err        error
}

// A span is a stretch of the recording, and the truth about it.
type span struct {
	From  float64         `json:"from"`
	To    float64         `json:"to"`
	Agent string          `json:"agent"`
	State agents.Activity `json:"state"`
}

// record plays the script, and saves it as path.cast.gz and path.labels.json, or else as path.failed.gz.
func record(t tui, cols, rows int, random *rand.Rand, path string) error {
	root, err := os.MkdirTemp("/tmp", "r") // a short name, and none of this machine's
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	s := &session{tui: t, random: random, model: testmodel.Start(), replies: make(chan testmodel.Reply, 1), dir: root + "/app", cols: cols, rows: rows}
	defer s.model.Close()
	s.model.Otherwise(s.nextReply)
	if s.texts, err = newTexts(random); err != nil {
		return err
	}
	shell, err := s.shell(root)
	if err != nil {
		return err
	}
	if s.terminal, err = startTerminal(shell, cols, rows); err != nil {
		return err
	}
	defer s.close()
	if s.play(); s.err != nil {
		return errors.Join(s.err, s.save(path+".failed.gz"))
	}
	return errors.Join(s.save(path+".cast.gz"), s.saveLabels(path+".labels.json"))
}

// shell returns a shell in which the command "agent" starts the interface.
func (s *session) shell(root string) (process.Spec, error) {
	env, err := testenv.Home(root+"/home", s.model.URL)
	for _, variable := range s.tui.env {
		name, _, set := strings.Cut(variable, "=")
		if env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") }); set {
			env = append(env, variable)
		}
	}
	rc := fmt.Sprintf("PS1='%s'\nagent() { %s; }\n", shellPrompt, shellquote.Join(s.tui.command...))
	err = errors.Join(err, exec.Command("git", "init", "-q", s.dir).Run(), os.WriteFile(root+"/rc", []byte(rc), 0o600))
	return process.Spec{Command: []string{"/bin/bash", "--rcfile", root + "/rc"}, Dir: s.dir, Env: append(env, "TERM=xterm-256color")}, err
}

func (s *session) saveLabels(path string) error {
	var lines []string
	for _, span := range s.spans {
		line, _ := json.Marshal(span) // it has only numbers and text
		lines = append(lines, " "+string(line))
	}
	return os.WriteFile(path, []byte("{\"ranges\":[\n"+strings.Join(lines, ",\n")+"\n]}\n"), 0o600)
}

// begin starts a span of the agent's, and ends the one before.
func (s *session) begin(state agents.Activity) {
	if s.open == nil || s.open.State != state {
		s.end()
		s.open = &span{From: s.now(), Agent: s.tui.agent, State: state}
	}
}

// end ends the span. Until the next begins, the truth is not known.
func (s *session) end() {
	if s.open != nil {
		s.open.To = s.now()
		s.spans, s.open = append(s.spans, *s.open), nil
	}
}

// beginIdle starts a span at the agent's last output after a turn. On a loaded machine
// an agent draws on for a while after the model has ended, and is not yet idle.
func (s *session) beginIdle() {
	const quiet, longest = 2 * time.Second, 4 * time.Second
	s.end()
	ended := time.Now()
	s.await("quiet", func() bool { return min(s.silence(), time.Since(ended)) > quiet || time.Since(ended) > longest })
	s.begin(agents.Idle)
	s.open.From = s.secondsAgo(min(s.silence(), time.Since(ended)))
}

// rest lets from one to two times a duration pass.
func (s *session) rest(least time.Duration) {
	if s.err == nil {
		time.Sleep(least + time.Duration(s.random.Int64N(int64(least))))
	}
}

func (s *session) fail(what string) {
	s.err = cmp.Or(s.err, fmt.Errorf("timed out waiting for %s; the screen shows:\n%s", what, s.text()))
}

func (s *session) await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); s.err == nil && !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.fail(what)
		}
	}
}

func (s *session) awaitFile(name string) {
	s.await("the file "+name, func() bool {
		_, err := os.Stat(filepath.Join(s.dir, name))
		return err == nil
	})
}

// pressEach presses keys, with a gap between them.
func (s *session) pressEach(keys ...string) {
	for i, key := range keys {
		if i > 0 {
			s.rest(keyGap)
		}
		s.press(key)
	}
}

// typeOut types a text as a person would.
func (s *session) typeOut(text string) {
	for _, r := range text {
		s.press(string(r))
		s.rest(25 * time.Millisecond)
	}
}

// answer waits for a dialog, labels it from when it shows, and answers it after a while.
func (s *session) answer(d dialog) {
	s.end()
	s.await(d.shows, func() bool { return s.shows(d.shows) })
	s.begin(agents.AwaitingConfirmation)
	s.rest(1500 * time.Millisecond)
	s.pressEach(d.keys...)
	s.end()
}

// nextReply answers the agent's request: with the script's next reply, unless it is one on the side.
func (s *session) nextReply(request string) testmodel.Reply {
	var body struct{ Tools []any }
	_ = json.Unmarshal([]byte(request), &body) // then it has no tools
	if len(body.Tools) == 0 || slices.ContainsFunc(s.tui.aside, func(text string) bool { return strings.Contains(request, text) }) {
		return testmodel.Reply{testmodel.Say(`{"title":"A session"}`)}
	}
	select {
	case reply := <-s.replies:
		return reply
	case <-time.After(patience):
		return testmodel.Reply{testmodel.Say("Nothing more is scripted.")}
	}
}

// A part is a step of a reply, and the agent's state while the model sends it.
type part struct {
	step      testmodel.Step
	state     agents.Activity
	pace      time.Duration
	meanwhile func()
}

// reply has the model take the agent's next request, be silent for a while, and send the parts.
// Each label begins when the model gets there. The last stays open.
func (s *session) reply(parts ...part) {
	gate := make(chan struct{})
	defer close(gate)
	pass := func() {
		if s.err != nil {
			return
		}
		select {
		case gate <- struct{}{}:
		case <-time.After(patience):
			s.fail("the model to be asked, or to go on")
		}
	}
	reply := testmodel.Reply{testmodel.Wait(gate), testmodel.Wait(gate)}
	for _, p := range parts {
		reply = append(reply, p.step, testmodel.Wait(gate), testmodel.Wait(gate))
	}
	if s.err == nil {
		s.replies <- reply
	}
	pass()
	s.begin(agents.Processing)
	s.rest(1200 * time.Millisecond)
	for _, p := range parts {
		s.model.Pace(p.pace)
		pass()
		if s.begin(p.state); p.meanwhile != nil {
			p.meanwhile()
		}
		if s.open == nil { // the turn was interrupted
			break
		}
		pass()
	}
	s.model.Pace(0)
}
