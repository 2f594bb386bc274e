package session_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/internal/testkit/testclient"
	"acpbridge/session"
)

// A machine is a real session beside a model of it. Each action changes both,
// and once every goroutine has come to rest they must agree.
type machine struct {
	dir    string
	store  *history.Store
	hub    *session.Hub
	agents map[string]*testagent.Provider // by mode
	s      session.Session

	// The model.
	mode      string
	turns     []*modelTurn // in the order of sending
	waiting   []*modelTurn // queued and held
	running   *modelTurn
	questions []question // the open ones
	asked     int

	followers []*follower
	following sync.WaitGroup
}

type modelTurn struct {
	id      string // its promptId, and the end of its text
	state   string // a TurnState, or the StopReason once it has ended
	mode    string // in which it began
	tickets []*session.Ticket
	played  *testagent.Turn
}

type question struct {
	call    string
	answers <-chan string
}

// A follower is an attached client.
type follower struct {
	from   int64
	cursor *session.Cursor
	mu     sync.Mutex // guards the fields below
	got    []history.Entry
	err    error
}

// A short run by default; -rapid.checks makes it longer.
func init() { _ = flag.Set("rapid.checks", "40") } // the number is valid

func TestTheSessionFollowsItsModel(t *testing.T) {
	root := t.TempDir()
	blank, err := history.Open(t.Context(), filepath.Join(root, "db")) // migrated once, for speed
	if err = errors.Join(err, blank.Close()); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &machine{dir: root, agents: map[string]*testagent.Provider{
				"warm": testagent.New("warm", session.Warm), "brief": testagent.New("brief", session.PerTurn),
			}}
			m.open(t)
			defer m.close(t)
			m.create(t)
			t.Repeat(map[string]func(*rapid.T){
				"": m.check, "prompt": m.prompt, "prompt again": m.prompt, "resend": m.resend, "cancel": m.cancel, "set mode": m.setMode,
				"say": m.say, "end": m.end, "ask": m.ask, "answer": m.answer, "attach": m.attach,
				"edit the queue": m.editQueue, "upheaval": m.upheaval, "warm": m.warm,
			})
		})
	})
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *rapid.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: %v, but the model has %v", what, got, want)
	}
}

func (m *machine) open(t *rapid.T) {
	var err error
	m.store, err = history.Open(context.Background(), filepath.Join(m.dir, "db"))
	must(t, err)
	providers := []session.Provider{m.agents["warm"].Provider, m.agents["brief"].Provider}
	m.hub, err = session.Open(context.Background(), m.store, session.Config{Providers: providers, Workspaces: []string{os.TempDir()}})
	must(t, err)
}

func (m *machine) close(t *rapid.T) {
	m.hub.Close()
	m.following.Wait()
	must(t, m.store.Close())
	same(t, "live agents", m.agents["warm"].Live.Load()+m.agents["brief"].Live.Load(), 0)
}

func (m *machine) create(t *rapid.T) {
	var err error
	m.s, err = m.hub.Create("", nil)
	must(t, err)
	m.mode, m.turns, m.waiting, m.running = "warm", nil, nil, nil
}

// advance starts the first queued turn, if none is running.
func (m *machine) advance() {
	i := slices.IndexFunc(m.waiting, func(turn *modelTurn) bool { return turn.state == "queued" })
	if m.running == nil && i >= 0 {
		m.running, m.waiting = m.waiting[i], slices.Delete(slices.Clone(m.waiting), i, i+1)
		m.running.state, m.running.mode = "running", m.mode
	}
}

// finish ends the running turn, if there is one, and with it every open question.
func (m *machine) finish(t *rapid.T, stop acp.StopReason) {
	if m.running != nil {
		m.running.state, m.running = string(stop), nil
	}
	for _, q := range m.questions {
		q.gets(t, "")
	}
	m.questions = nil
}

func (q question) gets(t *rapid.T, want string) {
	synctest.Wait()
	same(t, "answers to "+q.call, len(q.answers), 1)
	same(t, "the answer to "+q.call, <-q.answers, want)
}

// dropAll ends the waiting turns in a state.
func (m *machine) dropAll(state string) {
	m.waiting = slices.DeleteFunc(m.waiting, func(turn *modelTurn) bool {
		if turn.state == state {
			turn.state = string(acp.Cancelled)
		}
		return turn.state == string(acp.Cancelled)
	})
}

func (m *machine) send(t *rapid.T, turn *modelTurn) {
	ticket, err := m.s.Prompt(session.Prompt{ID: turn.id, Blocks: []acp.ContentBlock{acp.Text(testagent.Manual + " " + turn.id)}})
	must(t, err)
	turn.tickets = append(turn.tickets, ticket)
}

func (m *machine) prompt(t *rapid.T) {
	turn := &modelTurn{id: fmt.Sprint("p", len(m.turns)), state: "queued"}
	if len(m.waiting) == session.MaxQueue {
		t.Skip()
	}
	m.send(t, turn)
	m.turns, m.waiting = append(m.turns, turn), append(m.waiting, turn)
	m.advance()
}

func (m *machine) resend(t *rapid.T) {
	if len(m.turns) == 0 {
		t.Skip()
	}
	m.send(t, m.turns[rapid.IntRange(0, len(m.turns)-1).Draw(t, "turn")])
}

// warm changes nothing in the model, nor in the log.
func (m *machine) warm(t *rapid.T) {
	before, err := m.s.Snapshot()
	must(t, err)
	_, err = m.s.Warm(context.Background())
	must(t, err)
	synctest.Wait()
	after, err := m.s.Snapshot()
	must(t, err)
	same(t, "the log's end after a warm start", after.Seq, before.Seq)
}

func (m *machine) cancel(t *rapid.T) {
	must(t, m.s.Cancel())
	m.finish(t, acp.Cancelled)
	m.dropAll("queued")
}

func (m *machine) setMode(t *rapid.T) {
	m.mode = rapid.SampledFrom([]string{"warm", "brief"}).Draw(t, "mode")
	_, err := m.s.SetOption("mode", m.mode)
	must(t, err)
}

// playing returns the agent's side of the running turn.
func (m *machine) playing(t *rapid.T) *testagent.Turn {
	if m.running == nil {
		t.Skip()
	}
	return m.running.played
}

func (m *machine) say(t *rapid.T) { m.playing(t).Say("word ") }

func (m *machine) end(t *rapid.T) {
	switch turn := m.playing(t); rapid.SampledFrom([]string{"well", "fail", "crash"}).Draw(t, "how") {
	case "well":
		turn.End(nil)
		m.finish(t, acp.EndTurn)
	case "fail":
		turn.End(errors.New("failed"))
		m.finish(t, acp.Errored)
	case "crash":
		turn.Crash()
		m.finish(t, acp.Errored)
	}
	m.advance()
}

func (m *machine) ask(t *rapid.T) {
	turn, call := m.playing(t), fmt.Sprint("call", m.asked)
	m.asked++
	m.questions = append(m.questions, question{call, turn.Request(call)})
}

// approvals returns what a client that attaches now is asked.
func (m *machine) approvals(t *rapid.T) []session.Approval {
	now, err := m.s.Snapshot()
	must(t, err)
	cursor, err := m.s.Follow(now.Seq)
	must(t, err)
	defer cursor.Close()
	return cursor.Approvals()
}

func (m *machine) answer(t *rapid.T) {
	if len(m.questions) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.questions)-1).Draw(t, "question")
	option, id := rapid.SampledFrom([]string{"yes", "no", ""}).Draw(t, "option"), m.approvals(t)[i].ID
	must(t, m.s.Answer(id, option))
	must(t, m.s.Answer(id, "yes")) // too late
	m.questions[i].gets(t, option)
	m.questions = slices.Delete(m.questions, i, i+1)
}

func (m *machine) attach(t *rapid.T) {
	now, err := m.s.Snapshot()
	must(t, err)
	f := &follower{from: now.Seq * rapid.Int64Range(0, 4).Draw(t, "quarters") / 4}
	f.cursor, err = m.s.Follow(f.from)
	must(t, err)
	m.followers = append(m.followers, f)
	m.following.Go(func() {
		defer f.cursor.Close()
		for err := error(nil); err == nil; {
			var entries []history.Entry
			entries, err = f.cursor.Next(context.Background(), session.Live)
			f.mu.Lock()
			f.got, f.err = append(f.got, entries...), err
			f.mu.Unlock()
		}
	})
}

func (m *machine) editQueue(t *rapid.T) {
	held := slices.DeleteFunc(slices.Clone(m.waiting), func(turn *modelTurn) bool { return turn.state != "held" })
	edit := m.s.Drop
	if rapid.Bool().Draw(t, "release") {
		edit = m.s.Release
		for _, turn := range held {
			turn.state = "queued"
		}
	}
	n, err := edit()
	must(t, err)
	same(t, "prompts edited", n, len(held))
	m.dropAll("held")
	m.advance()
}

// upheaval restarts the hub, or deletes the session and makes another.
func (m *machine) upheaval(t *rapid.T) {
	why := session.ErrClosed
	if rapid.Bool().Draw(t, "delete") {
		why = session.ErrNotFound
		must(t, m.s.Delete())
		if _, err := m.s.Snapshot(); !errors.Is(err, why) {
			t.Fatalf("a deleted session gave %v", err)
		}
		m.finish(t, acp.Cancelled)
		same(t, "live agents", m.agents["warm"].Live.Load()+m.agents["brief"].Live.Load(), 0)
		m.create(t)
	} else {
		m.close(t)
		m.finish(t, acp.Interrupted)
		m.open(t)
		m.s = m.hub.Session(m.s.ID())
		for _, turn := range m.waiting {
			for _, ticket := range turn.tickets {
				if _, err := ticket.Wait(context.Background()); !errors.Is(err, why) {
					t.Fatalf("the wait for the held %s ended with %v", turn.id, err)
				}
			}
			turn.state, turn.tickets = "held", nil
		}
	}
	m.following.Wait()
	for _, f := range m.followers {
		if !errors.Is(f.err, why) {
			t.Fatalf("a cursor ended with %v, want %v", f.err, why)
		}
	}
	m.followers = nil
}

func (m *machine) check(t *rapid.T) {
	synctest.Wait()
	m.checkAgents(t)
	now, err := m.s.Snapshot()
	must(t, err)
	same(t, "the mode", now.Modes.Current, m.mode)
	same(t, "whether a turn runs", now.Turn != nil, m.running != nil)
	same(t, "waiting prompts", len(now.Queue), len(m.waiting))
	for i, turn := range now.Queue {
		same(t, "a place in the queue", turn.PromptID, m.waiting[i].id)
	}
	if m.running == nil {
		same(t, "open calls", len(now.Calls), 0)
	}
	open := m.approvals(t)
	same(t, "open approvals", len(open), len(m.questions))
	for i, q := range m.questions {
		same(t, "an approval's call", open[i].Request.ToolCall.ID, q.call)
		same(t, "early answers", len(q.answers), 0)
	}
	m.checkLog(t, now.Seq)
	m.checkTickets(t)
}

// checkAgents sees that the running prompt reached one agent, of its mode, once, and no other prompt any.
func (m *machine) checkAgents(t *rapid.T) {
	for mode, p := range m.agents {
		select {
		case turn := <-p.Turns:
			if m.running == nil || m.running.played != nil {
				t.Fatalf("%s was sent %q out of turn", mode, turn.Blocks[0].Text)
			}
			same(t, "what runs", mode+" "+turn.Blocks[0].Text, m.running.mode+" "+testagent.Manual+" "+m.running.id)
			m.running.played = turn
		default:
		}
	}
	if m.running != nil && m.running.played == nil {
		t.Fatalf("%s reached no agent", m.running.id)
	}
}

func (m *machine) checkLog(t *rapid.T, head int64) {
	_, entries, err := m.s.Export(context.Background())
	must(t, err)
	var log testclient.Timeline
	var bodies []string
	for e, err := range entries {
		must(t, err)
		u, err := e.Update()
		must(t, err)
		log, bodies = append(log, testclient.Event{Seq: e.Seq, Update: u}), append(bodies, e.Body)
		same(t, "a seq", e.Seq, len(log))
	}
	same(t, "the log's end", log.Seq(), head)
	turns := log.Turns()
	same(t, "turns on record", len(turns), len(m.turns))
	for i, turn := range turns {
		state := string(turn.State)
		if turn.State == acp.TurnEnded {
			state = string(turn.StopReason)
		}
		same(t, "a turn", turn.PromptID+" "+state, m.turns[i].id+" "+m.turns[i].state)
	}
	for _, call := range log.Calls() {
		if m.running == nil && !call.Status.Final() {
			t.Fatalf("%s is still open", call.ID)
		}
	}
	for _, f := range m.followers {
		f.mu.Lock()
		var got []string
		for _, e := range f.got {
			got = append(got, e.Body)
		}
		f.mu.Unlock()
		same(t, "what a cursor got", strings.Join(got, ""), strings.Join(bodies[f.from:], ""))
	}
}

// checkTickets sees that whoever waits for a turn is told of its end, and not before.
func (m *machine) checkTickets(t *rapid.T) {
	for _, turn := range m.turns {
		want := turn.state
		if turn == m.running || slices.Contains(m.waiting, turn) {
			want = "" // the wait gives up
		}
		for _, ticket := range turn.tickets {
			ctx, cancel := context.WithTimeout(context.Background(), 1) // the clock moves only when all else waits
			ended, _ := ticket.Wait(ctx)
			cancel()
			same(t, "the answer to "+turn.id, ended.StopReason, want)
		}
	}
}
