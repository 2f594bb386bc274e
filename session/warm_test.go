package session_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/session"
)

// warms asks for a warm start, and checks whether that started an agent.
func (w world) warms(s session.Session, want bool) {
	w.Helper()
	if started, err := s.Warm(w.Context()); err != nil || started != want {
		w.Fatalf("a warm start gave %v, %v; want %v", started, err, want)
	}
}

func (w world) hasStarted(want int64) {
	w.Helper()
	if got := w.agents.Started.Load(); got != want {
		w.Errorf("%d agents were started, want %d", got, want)
	}
}

// startingWith returns agents whose start begins with first.
func startingWith(first func(context.Context, *session.Host) error) func() *testagent.Provider {
	return func() *testagent.Provider {
		p := warm()
		start := p.Start
		p.Start = func(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
			if err := first(ctx, host); err != nil {
				return nil, err
			}
			return start(ctx, spec, host)
		}
		return p
	}
}

func greet(_ context.Context, host *session.Host) error {
	host.Update(acp.Notice("Just started."))
	return nil
}

// staysAsItIs runs f, after which the session must look as it did before.
func (w world) staysAsItIs(s session.Session, f func()) {
	w.Helper()
	look := func() []any {
		info, err := s.Info(w.Context())
		w.check(err)
		return []any{info, w.snapshot(s)}
	}
	before := look()
	if f(); !reflect.DeepEqual(look(), before) {
		w.Errorf("the session changed from\n%+v to\n%+v", before, look())
	}
}

func TestAnUnusedEarlyAgentGoesSoonAndLeavesNoTrace(t *testing.T) {
	inWorld(t, startingWith(greet), func(w world) {
		s := w.create()
		w.staysAsItIs(s, func() {
			w.warms(s, true)
			w.after(time.Minute, 1)
			w.warms(s, false)
			w.after(time.Minute, 0)
		})
		w.goesOnIn(s, "")
	})
}

func TestAPromptTakesOverAnEarlyAgentWithAllThatItHasSaid(t *testing.T) {
	inWorld(t, startingWith(greet), func(w world) {
		s := w.create()
		for _, input := range []string{"/mode other", "Hello.", "/mode a"} {
			w.ends(w.send(s, input), acp.EndTurn)
		}
		w.warms(s, true)
		w.play(s, nothing)
		w.hasStarted(1)
		w.logged(s, "Just started.")
		w.logged(s, "was given a recap")
		w.after(9*time.Minute, 1)
		w.warms(s, false) // but the agent's ten minutes begin again
		w.after(9*time.Minute, 1)
		w.after(time.Minute, 0)
		w.warms(s, true)
		w.goesOnIn(s, "thread-1")
		w.hasStarted(2)
	})
}

func TestAPromptDuringAWarmStartWaitsForTheSameAgent(t *testing.T) {
	var passed atomic.Int64
	inWorld(t, startingWith(func(ctx context.Context, host *session.Host) error {
		time.Sleep(time.Second)
		err := host.AwaitTurn(ctx)
		if err == nil {
			passed.Add(1)
		}
		return err
	}), func(w world) {
		s := w.create()
		w.warms(s, true)
		if w.after(2*time.Minute, 0); passed.Load() != 0 {
			w.Error("a start went past AwaitTurn with no turn")
		}
		var warming sync.WaitGroup
		warming.Go(func() { w.warms(s, true) })
		time.Sleep(600 * time.Millisecond)
		sent := time.Now()
		if w.play(s, nothing); time.Since(sent) != 400*time.Millisecond {
			w.Errorf("the prompt waited %v", time.Since(sent))
		}
		warming.Wait()
		w.hasStarted(1)
	})
}

func TestAWarmStartThatFailsIsSilentUntilThePrompt(t *testing.T) {
	var attempts atomic.Int64
	inWorld(t, startingWith(func(ctx context.Context, host *session.Host) error {
		attempts.Add(1)
		return errors.Join(greet(ctx, host), errors.New("not logged in"))
	}), func(w world) {
		s := w.create()
		w.staysAsItIs(s, func() {
			for range 100 {
				w.warms(s, false)
			}
		})
		if n := attempts.Load(); n != 8 {
			w.Errorf("a flood of requests made %d starts", n)
		}
		if turn := w.ends(w.send(s, "hi"), acp.Errored); !strings.Contains(turn.Error, "logged in") {
			w.Error(turn.Error)
		}
	})
}

func TestAnEarlyAgentThatDiesOrBeginsToWorkIsReplacedUnnoticed(t *testing.T) {
	for name, act := range map[string]func(*testagent.Agent){
		"dies":  func(a *testagent.Agent) { a.Crash() },
		"works": func(a *testagent.Agent) { a.Unprompted(nil) },
		"floods": func(a *testagent.Agent) {
			for range 1000 {
				a.Say("word ")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var latest *testagent.Agent
			inWorld(t, func() *testagent.Provider {
				p := warm()
				start := p.Start
				p.Start = func(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
					a, err := start(ctx, spec, host)
					latest = a.(*testagent.Agent)
					return a, err
				}
				return p
			}, func(w world) {
				s := w.create()
				w.staysAsItIs(s, func() {
					w.warms(s, true)
					act(latest)
					w.after(0, 0)
				})
				w.goesOnIn(s, "")
			})
		})
	}
}

func TestAnEarlyAgentGoesAtOnceWhenAnythingChanges(t *testing.T) {
	set := func(id, value string) func(world, session.Session) error {
		return func(_ world, s session.Session) error {
			_, err := s.SetOption(id, value)
			return err
		}
	}
	for name, change := range map[string]func(world, session.Session) error{
		"mode": set("mode", "other"), "model": set("model", "Large"), "network": set("network", "on"),
		"wider access": set("access", "full"), "narrower access": set("access", "read-only"),
		"MCP servers": func(_ world, s session.Session) error {
			return s.Reopen("", []acp.MCPServer{{Name: "s", Command: "s"}})
		},
		"config": func(w world, _ session.Session) error {
			return w.hub.Reconfigure(session.Config{Providers: []session.Provider{w.agents.Provider}, Workspaces: w.hub.Workspaces()})
		},
		"files": func(w world, s session.Session) error {
			return s.GitStep(w.Context(), true, func(context.Context) (string, error) { return "", nil })
		},
		"cancel":  func(_ world, s session.Session) error { return s.Cancel() },
		"stop":    func(_ world, s session.Session) error { return s.StopAgents() },
		"archive": func(_ world, s session.Session) error { return s.SetArchived(true) },
		"delete":  func(_ world, s session.Session) error { return s.Delete() },
	} {
		t.Run(name, func(t *testing.T) {
			var hangs atomic.Bool
			inWorld(t, startingWith(func(ctx context.Context, _ *session.Host) error {
				if hangs.Load() {
					<-ctx.Done()
				}
				return ctx.Err()
			}), func(w world) {
				s := w.create()
				w.warms(s, true)
				w.check(change(w, s))
				w.after(0, 0)

				hangs.Store(true) // the same in the middle of its start
				s, began := w.create(), time.Now()
				var warming sync.WaitGroup
				warming.Go(func() { w.warms(s, false) })
				synctest.Wait()
				w.check(change(w, s))
				if warming.Wait(); time.Since(began) > 0 {
					w.Errorf("the start went on for %v", time.Since(began))
				}
			})
		})
	}
}

func TestAWarmStartReplacesAnIdleAgentOfOtherSettingsButNoneThatWorks(t *testing.T) {
	inWorld(t, warm, func(w world) {
		s := w.create()
		first := w.play(s, background)
		_, err := s.SetOption("model", "Large")
		w.check(err)
		w.warms(s, false)
		first.SetBackground(nil)
		w.after(0, 1)
		w.warms(s, true)
		if spec := w.play(s, func(*testagent.Agent) { w.warms(s, false) }).Spec; spec.Model != "Large" {
			w.Errorf("it runs with %+v", spec)
		}
		w.hasStarted(2)
	})
}

func TestEarlyAgentsAreFewAndTakeNoOtherAgentsPlace(t *testing.T) {
	inWorld(t, warm, func(w world) {
		s := w.create()
		var flood sync.WaitGroup
		for range 100 {
			flood.Go(func() { _, _ = s.Warm(w.Context()) })
		}
		flood.Wait()
		w.hasStarted(1)
		w.play(s, nothing)
		var early []session.Session
		for i := range int64(5) {
			early = append(early, w.create())
			w.warms(early[i], true)
			w.after(time.Second, 1+min(i+1, 4))
		}
		w.warms(early[1], false)
		w.warms(early[0], true)       // it was the one to make room
		for range session.MaxAgents { // each finds room
			w.send(w.create(), testagent.Manual)
			<-w.agents.Turns
		}
		w.warms(w.create(), false)
		w.after(0, session.MaxAgents)
	})
}

func TestARewindEndsAnEarlyAgentAndNoCopyIsMadeAheadOfAPrompt(t *testing.T) {
	inWorld(t, copying(atOnce), func(w world) {
		s := w.create()
		w.play(s, endingAt("first"))
		turn := w.ends(w.send(s, "Mistake."), acp.EndTurn)
		w.check(s.StopAgents())
		w.warms(s, true)
		_, err := s.Rewind(w.Context(), session.RewindTarget{Turn: turn.ID, KeepFiles: true})
		w.check(err)
		w.warms(s, false)
		w.after(0, 0)
		w.goesOnIn(s, "thread-1@first")
	})
}

func TestAThreadThatWentOnAtTheDeskIsNotServedByAnEarlyAgent(t *testing.T) {
	atDesk(t, func(d desk) {
		d.write(deskLine{Ask: "one"})
		s := d.imports("one")
		d.warms(s, true)
		d.write(deskLine{Ask: "two"})
		d.play(s, nothing)
		d.hasStarted(2)
	})
}

func TestAnEarlyAgentOutlivesACrashAtAnyPoint(t *testing.T) {
	for fuse := range int64(8) {
		agents := startingWith(greet)()
		s := newSite(t, agents.Provider)
		id := s.create()
		if started, err := s.hub.Session(id).Warm(t.Context()); !started {
			t.Fatal("no agent was started:", err)
		}
		s.kill()
		s.open(fuse)
		s.send(id, "hi")
		if !s.until(id, atRest) {
			s.kill()
			s.open(0)
			s.send(id, "hi") // it may not have been stored
			s.until(id, atRest)
		}
		if log := s.timeline(id); strings.Count(log.Notices(), "Just started.") != 1 || log.Text(acp.Agent) != "a: hi" || agents.Started.Load() != 1 {
			t.Errorf("after a crash at message %d, with %d agents started:\n%v", fuse, agents.Started.Load(), log)
		}
	}
}
