package session

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"acpbridge/history"
)

const (
	// inboxSize is how far an agent may run ahead of the store before it has to wait.
	inboxSize = 1024
	// A group is committed when nothing more is waiting, or at one of these
	// bounds, which keep an agent that never pauses from delaying everyone.
	groupChanges = 4096
	groupBytes   = 512 << 10
)

// An owner is the goroutine through which all changes to a session pass, and
// the state that it alone touches. It never waits for an agent or a client. It
// exists while the session is in use, and leaves when all is stored and still.
type owner struct {
	hub    *Hub
	id     string
	log    history.Log // set before any change runs
	inbox  chan func()
	nudged chan struct{}
	feed   feed          // what is committed, for cursors
	done   chan struct{} // closed when the owner has left
	exit   error         // why; set before done closes
	users  int           // guarded by hub.mu

	importing chan struct{} // holds a token while a transcript is imported

	record    history.Session // change it through edit
	journal   journal
	waiting   []func(error) // to call after the next commit
	fault     error         // why the last commit failed
	ending    error         // set once the session is being deleted, or the hub closed
	running   *turn
	started   int               // how many turns have
	queue     []*turn           // queued and held, oldest first
	agents    map[string]*agent // by Provider.Agent
	calls     calls
	approvals []*approval
	did       Doing // as last shown
}

func startOwner(hub *Hub, id string) *owner {
	o := &owner{
		hub: hub, id: id, inbox: make(chan func(), inboxSize), nudged: make(chan struct{}, 1), done: make(chan struct{}),
		importing: make(chan struct{}, 1), agents: map[string]*agent{}, calls: calls{},
	}
	go func() {
		defer close(o.done)
		defer func() { o.feed.close(o.exit) }()
		if o.exit = o.load(); o.exit == nil {
			o.exit = o.loop()
		}
		if o.exit != nil {
			hub.dismiss(o, true)
		}
	}()
	return o
}

// loop returns nil if the hub has let the owner go for lack of work.
func (o *owner) loop() error {
	for {
		o.reviewAgents()
		o.commit()
		still := o.running == nil && len(o.agents) == 0 && len(o.waiting) == 0
		if still && o.ending != nil {
			return o.finish()
		}
		if still && o.fault == nil && !o.awaited() && o.hub.dismiss(o, false) {
			return nil
		}
		o.gather()
	}
}

// gather applies the next change, and whatever else is already waiting.
func (o *owner) gather() {
	var retry <-chan time.Time
	if o.fault != nil {
		retry = time.After(retryPause)
	}
	select {
	case change := <-o.inbox:
		change()
	case <-o.nudged:
	case <-retry:
	}
	for n := 1; n < groupChanges && len(o.inbox) > 0 && (o.journal.size < groupBytes || o.fault != nil); n++ {
		(<-o.inbox)()
	}
}

// commit stores what has gathered, and then makes it known. What cannot be
// stored is kept, and goes in with the first commit that succeeds.
func (o *owner) commit() {
	o.markOpen()
	var err error
	if batch := o.journal.seal(); batch != nil {
		if err = o.hub.store.Commit(batch); err == nil {
			o.feed.publish(batch.Entries, o.openApprovals())
			o.journal.reset()
		}
	}
	if err == nil {
		o.fault = nil
		o.hub.board.publish(o.info(), o.openWork())
	} else {
		err = fmt.Errorf("storage failed: %w", err)
		if o.running == nil {
			o.hub.board.rest(o.id)
		}
	}
	waiting := o.waiting
	o.waiting = nil
	for _, notify := range waiting {
		notify(err)
	}
	if err != nil && o.fault == nil {
		slog.Error("stopping a session's work", "session", o.id, "err", err)
		o.fault = err
		o.halt(err)
	}
}

// markOpen keeps the record's OpenFrom true to the session's state.
func (o *owner) markOpen() {
	open := o.running != nil || len(o.calls) > 0
	switch {
	case open && o.record.OpenFrom == 0:
		o.edit().OpenFrom = o.feed.view().head + 1
	case !open && o.record.OpenFrom != 0:
		o.edit().OpenFrom = 0
	}
}

// afterCommit calls notify when all that has been done so far is stored, or
// could not be.
func (o *owner) afterCommit(notify func(error)) {
	if len(o.waiting) == 0 {
		o.nudge() // for a caller that is itself running after a commit
	}
	o.waiting = append(o.waiting, notify)
}

// edit returns the session's record, to be changed and stored.
func (o *owner) edit() *history.Session {
	o.journal.batch.Session = &o.record
	return &o.record
}

// writable reports why the session takes no changes from clients.
func (o *owner) writable() error {
	if o.fault != nil {
		o.commit() // there may be room again
	}
	if o.ending != nil {
		return o.ending
	}
	return o.fault
}

// halt stops all work for a reason that is no client's wish. Queued prompts are
// held, and whoever waits for them is told why.
func (o *owner) halt(cause error) {
	o.holdQueue(cause)
	if t := o.running; t != nil {
		if o.fault != nil { // there is no telling when its end can be stored
			t.abandon(cause)
		}
		t.cancel(cause)
	}
	o.withdraw(func(*approval) bool { return true })
	for _, a := range o.agents {
		if !a.busy { // a busy one is interrupted first, by its turn
			a.retire()
		}
	}
}

// end begins to wind the owner up: with ErrClosed for good, or with ErrNotFound
// to delete the session.
func (o *owner) end(reason error) {
	if o.ending != nil {
		return
	}
	o.ending = reason
	if errors.Is(reason, ErrNotFound) {
		o.cancel()
	}
	o.halt(reason)
}

func (o *owner) finish() error {
	if errors.Is(o.ending, ErrNotFound) {
		if err := o.hub.store.Delete(o.record.Log); err != nil {
			return err
		}
		o.hub.board.publish(Info{ID: o.id, State: Deleted}, openWork{})
	}
	return o.ending
}

func (o *owner) nudge() {
	select {
	case o.nudged <- struct{}{}:
	default:
	}
}

// post has the owner run change, unless it has left.
func (o *owner) post(change func()) {
	select {
	case o.inbox <- change:
	case <-o.done:
	}
}

// do has the owner run change, and waits for that but not for the commit. It
// serves turns and agents, which the owner outlives.
func (o *owner) do(change func()) {
	ran := make(chan struct{})
	o.inbox <- func() {
		defer close(ran)
		change()
	}
	<-ran
}

// call has the owner run change and, if that succeeds, waits for the commit.
func (o *owner) call(change func() error) error {
	result := make(chan error, 1)
	o.post(func() {
		if err := change(); err != nil {
			result <- err
			return
		}
		o.afterCommit(func(err error) { result <- err })
	})
	select {
	case err := <-result:
		return err
	case <-o.done:
		if len(result) > 0 {
			return <-result
		}
		return o.exit
	}
}
