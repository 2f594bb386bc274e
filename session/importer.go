package session

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

var (
	errBusy    = reqerr.Invalidf("the session is in the middle of a turn; import when that has ended")
	errRewound = reqerr.Invalidf("the session was rewound during the import, and no longer has this thread")
)

// unpromptedMargin is how long after an agent notes in its transcript that it
// has begun to work by itself the session may learn of that.
const unpromptedMargin = time.Second

// turnStart returns the time from which an agent's records belong to a turn that
// starts now, in Unix milliseconds.
func turnStart(request acp.Turn) int64 {
	if request.Prompt == nil && request.Tool == nil {
		return time.Now().Add(-unpromptedMargin).UnixMilli()
	}
	return time.Now().UnixMilli()
}

// An importer adds one transcript to its session.
type importer struct {
	Imported
	owner    *owner
	provider *Provider
	thread   string
	name     string // the agent's name for the thread, if it has one
	progress func(Imported)
	slow     func() // called before anything that takes long
	// stopAtOpenCall leaves a call that has no result yet, and all after it, for
	// a later import. Otherwise the call is shown as stopped.
	stopAtOpenCall bool

	// position is the end of the thread by the records read so far. The agent may
	// not have written all of the session's own turns yet, so those count only if
	// it reported no position.
	position string
	reported bool
	former   string // the position before that one, until a prompt has followed it

	started int  // how many turns the owner had started at the outset
	warm    bool // whether the session had an agent then that may go on in the thread by itself
}

// lock waits until no other import into the session is running.
func (im *importer) lock(ctx context.Context) error {
	select {
	case im.owner.importLock <- struct{}{}:
		return nil
	default:
		im.slow()
	}
	select {
	case im.owner.importLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (im *importer) run(ctx context.Context, path string) (err error) {
	o := im.owner
	if err := im.lock(ctx); err != nil {
		return err
	}
	defer func() { <-o.importLock }()
	var thread history.Thread
	var log history.Log
	err = o.read(func() error {
		log, thread, im.started = o.record.Log, o.record.thread(im.provider), o.turnsStarted
		im.warm = o.agents.find(func(a *agent) bool { return im.usesThread(a) && !a.unused() }) != nil
		return nil
	})
	if err != nil || thread.ID != im.thread { // the session has gone on in another
		return err
	}
	t, err := im.provider.Transcripts.open(path)
	if err != nil {
		return err
	}
	defer t.close()
	im.position, im.reported, im.former = thread.Position, thread.Position != "", thread.Imported.Former
	if im.Read = t.size; !t.endsAt(thread.Imported) {
		if err := im.addNew(ctx, t, log, thread.Imported); err != nil {
			return err
		}
	}
	if im.name == "" || im.name == thread.Name {
		return nil
	}
	return im.rename(t.header(ctx).title)
}

func (im *importer) usesThread(a *agent) bool { return a.provider.Agent == im.provider.Agent }

// addNew adds what follows a bookmark, piece by piece.
func (im *importer) addNew(ctx context.Context, t *transcript, log history.Log, mark history.Bookmark) (err error) {
	o := im.owner
	moved := mark.Path != "" && mark.Path != t.path
	if im.Read = min(mark.Size, t.size); moved || t.size-mark.Offset > quickImport {
		im.slow()
	}
	known, err := compareWithLog(ctx, o.hub.store, log, im.provider.Agent, mark)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, o.change(im.closeCalls)) }()
	mark.Path, mark.Size = t.path, 0
	var piece, held []addition // what precedes the open calls, and the rest
	var name string
	open, begun := openCalls{}, mark.At != 0
	for a, err := range known.additions(ctx, t) {
		if err != nil {
			return fmt.Errorf("read %s: %w", t.path, err)
		}
		im.follow(&a)
		a.first, begun = !begun, begun || !a.turnAt.IsZero()
		if name = cmp.Or(text.Line(a.Title, maxTitle), name); a.skipped {
			im.Skipped++
		} else if !a.empty() {
			held = append(held, a)
		}
		if im.stopAtOpenCall {
			open.apply(a.Record)
		}
		if len(open) > 0 {
			continue
		}
		piece, held, mark = append(piece, held...), held[:0], a.mark
		// A bookmark among abandoned turns would say that the log shows them.
		if a.end-im.Read >= importPiece && !a.abandoned {
			if err := im.store(ctx, piece, mark, a.end); err != nil {
				return err
			}
			piece = nil
		}
	}
	if im.name = cmp.Or(im.name, name); len(open) == 0 {
		mark.Size = t.size
	}
	return im.store(ctx, piece, mark, t.size)
}

// follow moves the position past an addition, and tells a prompt where the thread ended before
// its turn. An agent may move to the turn's position some records ahead of the prompt.
func (im *importer) follow(a *addition) {
	if (a.Position != "" || a.Rewinds) && !a.abandoned && (!a.own || !im.reported) && a.Position != im.position {
		im.former, im.position = im.position, a.Position
	}
	if a.Prompt == nil {
		return
	}
	switch a.Position {
	case "":
	case a.ID: // the records before it in the file may have been abandoned
		a.follows = a.Parent
	default:
		a.follows = im.former
	}
	im.former = ""
}

// openCalls holds the ids of the calls that a transcript's latest turn has yet to end.
type openCalls map[string]bool

func (open openCalls) apply(r Record) {
	if command, _ := splitCommand(r.Prompt); r.Prompt != nil && command == "" { // a command may be typed during a call
		clear(open)
	}
	for _, u := range r.Updates {
		switch u := u.(type) {
		case acp.ToolCall:
			if open[u.ID] = true; u.Status.Final() {
				delete(open, u.ID)
			}
		case acp.ToolCallUpdate:
			if u.Status.Final() {
				delete(open, u.ID)
			}
		}
	}
}

// store adds a piece of the transcript to the log, in one commit with its bookmark.
func (im *importer) store(ctx context.Context, piece []addition, mark history.Bookmark, read int64) error {
	if err := im.awaitUnprompted(ctx, piece); err != nil {
		return err
	}
	o := im.owner
	err := o.change(func() error {
		if o.running != nil || o.turnsStarted != im.started {
			return errBusy
		}
		if o.record.thread(im.provider).ID != im.thread {
			return errRewound
		}
		for _, a := range piece {
			im.add(a)
		}
		mark.Former = im.former // the prompt may be left for the next import
		o.record.editThread(im.provider.Agent, func(t *history.Thread) { t.Imported, t.Position = mark, im.position })
		return nil
	})
	if err == nil {
		im.Read = read
		im.progress(im.Imported)
	}
	return err
}

// awaitUnprompted gives the session's own agent the time to report that the
// newest records are of work that it began by itself, which starts a turn.
func (im *importer) awaitUnprompted(ctx context.Context, piece []addition) error {
	if !im.warm || len(piece) == 0 {
		return nil
	}
	age := time.Since(piece[len(piece)-1].At)
	if age >= unpromptedMargin {
		return nil
	}
	im.slow()
	select {
	case <-time.After(unpromptedMargin - max(age, 0)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// rename stores the agent's new name for the thread, and gives it to the session.
func (im *importer) rename(promptTitle string) error {
	o := im.owner
	return o.change(func() error {
		o.settings.setTitle(titleFor(&o.record.Session, im.provider.Agent, im.name, promptTitle))
		o.record.editThread(im.provider.Agent, func(t *history.Thread) { t.Name = im.name })
		return nil
	})
}

// add logs an addition. Like the methods below, it runs in the owner's goroutine.
func (im *importer) add(a addition) {
	o := im.owner
	if !a.own {
		im.markThreadStale()
	}
	if !a.At.IsZero() {
		o.log.backdate = a.At.UnixMilli()
		defer func() { o.log.backdate = 0 }()
		o.record.edit().UpdatedAt = max(o.record.UpdatedAt, min(a.At.UnixMilli(), time.Now().UnixMilli()))
	}
	if a.notice != "" {
		o.log.notice("%s", a.notice)
	}
	if a.Prompt != nil {
		im.Messages++
		importPrompt(o.log, im.provider.Agent, a)
	}
	for _, u := range a.Updates {
		switch u := u.(type) {
		case acp.ToolCall:
			if im.Calls++; len(o.calls.open) >= maxOpenCalls || o.calls.size > maxOpenBytes {
				o.calls.fail(unowned)
			}
		case acp.Chunk:
			if u.Speaker != acp.Thought && !u.Meta.Notice {
				im.Messages++
			}
		}
		o.report(nil, u)
	}
	o.log.endMessage()
}

// closeCalls closes the calls that a transcript leaves open. A later import
// brings their results, if there ever are any.
func (im *importer) closeCalls() error {
	if im.owner.running == nil { // or its end does it
		im.owner.calls.fail(unowned)
	}
	return nil
}

// markThreadStale notes that the thread has gone on without the session. A warm
// agent does not know that, and would fork it, so it is stopped: at once, or if
// it has background work, by its next prompt. Any other agent needs a recap.
func (im *importer) markThreadStale() {
	o := im.owner
	if a := o.agents.find(im.usesThread); a != nil {
		if a.ThreadStale = true; !a.working() {
			a.retire()
		}
	}
	if o.record.LastAgent != im.provider.Agent {
		o.record.setLastAgent("", o.log.head)
	}
}
