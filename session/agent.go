package session

import (
	"encoding/json"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"acpbridge/acp"
	"acpbridge/internal/agenthost/link"
)

// An agent is a session's end of the link to one [Agent], from before its start
// until it is gone. Only the owner touches it, except where a field says otherwise.
type agent struct {
	agentState
	owner    *owner
	provider *Provider
	conn     link.Conn     // nil until it is launched
	gone     chan struct{} // closed when it has left the session; any goroutine may wait
	ready    chan struct{} // closed when its start is as far as it goes without a turn; likewise
	failure  link.Failure  // why it could not start

	received, stored uint64 // the numbers of its last event, and of the last that is committed
	absent           bool   // it was no longer alive when this server looked for it

	steerWaiters map[uint64]chan<- error
	taskStops    []*taskStop // that wait for it
	idleTimer    *time.Timer
	// idleSince is in Unix nanoseconds, or 0 while the agent is needed. Any goroutine may read it.
	idleSince atomic.Int64
}

// agentState is what the next server must know of an agent; see savedState.
type agentState struct {
	ID         string
	Name, Mode string // its provider's
	Spec       Spec
	Dir        fileID // of Spec.Dir when it started

	Started, Steers bool
	Early           bool // it was started ahead of its prompt, and has yet to start for a turn
	StopsTasks      bool
	Spends          bool  // it reports its usage through Host.Spend
	Busy            bool  // a turn is using it
	Unseen          int64 // for that turn's recap; see record.unseenAfter
	Prompting       bool  // it has been sent a prompt that has no result yet
	Unconfirmed     bool  // it has yet to show that it got that prompt
	Retired         bool  // it has been told to close
	Muted           bool  // it went past a limit, and what it still says is dropped
	Unprompted      bool  // it has begun to work by itself, and has no turn for that yet
	ThreadStale     bool  // its thread has gone on outside Bridge since it started
	ThreadLeft      bool  // the session has been rewound, and no longer has its thread
	Background      []string

	LastPrompt, LastSteer uint64

	// What it may not have received yet.
	Replies         []link.Reply
	PendingSteers   []link.Steer
	WantsTranscript uint64 // the request's number, or 0
}

func newAgent(o *owner, p *Provider, state agentState) *agent {
	return &agent{agentState: state, owner: o, provider: p, gone: make(chan struct{}), ready: make(chan struct{})}
}

func newAgentState(p *Provider, spec Spec, dir fileID) agentState {
	return agentState{ID: uuid.NewString(), Name: p.Agent, Mode: p.Mode.ID, Spec: spec, Dir: dir}
}

// usable reports whether the agent has started, and is not being closed.
func (a *agent) usable() bool { return a.Started && !a.Retired }

// working reports whether the agent is doing something outside a turn.
func (a *agent) working() bool { return len(a.Background) > 0 || a.Unprompted }

// fits reports whether the agent can take a prompt of p's in the given setting.
// An outdated one can for as long as it has work that would be lost with it.
func (a *agent) fits(p *Provider, spec Spec, dir fileID) bool {
	return !a.Retired && !a.ThreadStale && a.Mode == p.Mode.ID && a.Dir == dir && reflect.DeepEqual(a.Spec, spec) &&
		(a.Busy || a.working() || !a.outdated())
}

// outdated is [link.Conn.Outdated] for an agent that may not have been launched yet.
func (a *agent) outdated() bool { return a.conn != nil && a.conn.Outdated() }

// launch starts the agent once the session has stored that it exists, so that
// no crash leaves one that nobody knows.
func (a *agent) launch() {
	a.owner.log.afterCommit(func(err error) {
		if err != nil || a.Retired {
			a.closed(link.Closed{Failure: failureOf(err)})
			return
		}
		hub := a.owner.hub
		config := hub.config()
		setup := agentSetup{Spec: a.Spec.enforced(), Tools: config.modes.tools(), Modes: config.modes.list(), Early: a.Early}
		if hub.hosts == nil {
			r := startRunner(a.provider, setup, func(e link.Event) { a.deliver(0, e) })
			a.conn = localConn{r, func() bool { return hub.config() != config }}
			return
		}
		encoded, _ := json.Marshal(setup) // it holds only text, flags and a valid schema
		a.conn = hub.hosts.Start(link.Launch{ID: a.ID, Session: a.owner.id, Mode: a.Mode, Setup: encoded}, a.deliver)
	})
}

// retire has the agent closed, without waiting.
func (a *agent) retire() {
	if !a.Retired && a.conn != nil {
		a.conn.Send(link.Close{})
	}
	a.Retired = true
}

// reply answers one of the agent's requests, once the answer is stored.
func (a *agent) reply(request uint64, text string) {
	a.Replies = append(a.Replies, link.Reply{Request: request, Text: text})
	a.owner.log.afterCommit(func(err error) {
		if err != nil {
			text = "" // nothing may be allowed without a record of it
		}
		a.conn.Send(link.Reply{Request: request, Text: text})
	})
}

// replyUnstored is reply for a text that must not reach the disk. If the server
// dies before it is sent, the next one tells the agent that nobody answered.
func (a *agent) replyUnstored(request uint64, text string) {
	a.reply(request, text)
	a.Replies[len(a.Replies)-1].Text = ""
}

// steer sends more input once it is stored, and returns where the agent's verdict will arrive.
func (a *agent) steer(blocks []acp.ContentBlock) <-chan error {
	a.LastSteer++
	steer, verdict := link.Steer{Number: a.LastSteer, Blocks: blocks}, make(chan error, 1)
	if a.steerWaiters == nil {
		a.steerWaiters = map[uint64]chan<- error{}
	}
	a.PendingSteers, a.steerWaiters[steer.Number] = append(a.PendingSteers, steer), verdict
	a.owner.log.afterCommit(func(err error) {
		if err == nil {
			a.conn.Send(steer)
		} else {
			a.steered(link.Steered{Number: steer.Number, Error: err.Error()})
		}
	})
	return verdict
}

// claim gives the agent to the running turn, which may be over before the next review.
func (a *agent) claim() {
	a.Busy = true
	a.stopIdleTimer()
}

// release takes the agent back from the running turn. It stays if it is reusable and of a kind that does.
func (a *agent) release(reusable bool) {
	o := a.owner
	announce := o.settings.anyNotInForce()
	if a.Busy, a.Prompting, a.Unconfirmed = false, false, false; announce {
		o.settings.announceOptions()
	}
	if reusable && (a.provider.Lifetime == Warm || a.provider.Lifetime == Exclusive) {
		o.calls.fail(func(c *call) bool { return c.agent == a && !o.calls.inBackground(c) })
	} else {
		a.retire()
	}
}
