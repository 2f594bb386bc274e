package terminal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

const (
	// StopReason is why a terminal ends with its server.
	StopReason = "Bridge was stopped"
	// closeReason is what the viewers of a running terminal are told when it is closed.
	closeReason = "a client closed it"
	// lastOutputWait is how long a stop waits for viewers to be sent their last output.
	lastOutputWait = time.Second
)

// remains is what outlasts a terminal's host.
type remains struct {
	mu        sync.Mutex  // guards the fields below, and orders writes to the archive
	recording recording   // taken from the host before it was stopped
	unsaved   *keptOutput // the output of an ended terminal that is not archived
	archived  bool
	dismissed bool      // so it must not be archived
	notified  time.Time // see [Terminal.MarkNotified]
}

// newEnded returns a terminal from the archive.
func newEnded(s *Set, info Info) *Terminal {
	t := &Terminal{set: s, id: info.ID, info: info, reached: make(chan struct{}), done: make(chan struct{}), revised: make(chan struct{}), ended: true}
	t.remains.archived = true
	close(t.reached)
	close(t.done)
	return t
}

// retire stops the host of a program that has exited, once no viewer is still reading from it.
func (t *Terminal) retire(ctx context.Context) {
	if t.set.db.HasRoom() && t.viewers.closeWhenEmpty(ctx) { // on a full disk, only the host can keep the screen
		t.stopHost(ctx)
	}
}

// stop ends the program, and keeps its last screen.
func (t *Terminal) stop() {
	if <-t.reached; t.client != nil {
		t.stopHost(context.Background())
	}
	<-t.done
	ctx, cancel := context.WithTimeout(context.Background(), lastOutputWait)
	defer cancel()
	t.viewers.closeWhenEmpty(ctx)
}

// stopHost takes the recording, and has the host leave its screen on disk, where follow finds it.
func (t *Terminal) stopHost(ctx context.Context) {
	cast, err := wire.Cast.Call(ctx, t.client, api.Empty{})
	if errors.Is(err, wire.ErrDisconnected) { // the host is gone, or is being closed or released
		return
	}
	taken := recording{Cast: cast.Data}
	if t.Info().ExitCode != nil {
		taken.Replay = t.replay(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	t.remains.mu.Lock()
	t.remains.recording = taken
	t.remains.mu.Unlock()
	t.host.Stop(StopReason)
}

// replay returns all output of a program that has exited, if its host still has it.
func (t *Terminal) replay(ctx context.Context) (all []api.Output) {
	for out := (wire.Output{}); out.ExitCode == nil; {
		var err error
		if out, err = wire.View.Call(ctx, t.client, out.Next); err != nil || out.Fresh {
			return nil
		}
		all = append(all, out.Output)
	}
	return all
}

// end records how the terminal ended, and removes its dead host.
func (t *Terminal) end(final wire.Final) {
	info := &final.Report.Info
	if info.Reason != "" {
		final.Report.States = append(final.Report.States, api.TerminalState{At: after(info.Since).UnixMilli(), State: api.PaneExited, Description: info.Reason})
		final.Lines = append(final.Lines, notice(info.Reason))
	}
	if info.Reason == StopReason {
		info.Notified = info.Since // whoever stopped it knows
	} else if info.Reason != "" {
		slog.Warn("a terminal was ended", "terminal", t.id, "reason", info.Reason)
	}
	if t.client != nil {
		info.Command = t.Info().Command // a host leaves no arguments on disk
	}
	t.apply(final.Report)
	if err := t.keep(final); err != nil { // the next start tries again, with what the host left
		slog.Error("cannot store a terminal's last screen", "terminal", t.id, "err", err)
	} else {
		t.host.Remove()
	}
	if final.Closed {
		t.set.remove(t)
	}
	t.set.trimArchive(t)
	t.ended = true
	close(t.done)
}

func notice(reason string) string { return "[This terminal was ended: " + reason + ".]" }

// keep archives the terminal, unless it was closed.
func (t *Terminal) keep(final wire.Final) error {
	r := &t.remains
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved, r.recording = &keptOutput{Screen: final.Screen, Lines: final.Lines, recording: r.recording}, recording{}
	if r.dismissed || final.Closed {
		return nil
	}
	if err := t.set.archive.add(r.withNotifiedLocked(t.Info()), r.unsaved); err != nil {
		return err
	}
	r.archived, r.unsaved = true, nil
	return nil
}

func (r *remains) withNotifiedLocked(info Info) Info {
	if r.notified.After(info.Notified) {
		info.Notified = r.notified
	}
	return info
}

// markArchiveNotified is [Terminal.MarkNotified] for a terminal that has ended, or is about to.
func (t *Terminal) markArchiveNotified(since time.Time) {
	r := &t.remains
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.notified = since; r.archived {
		_ = t.set.archive.update(r.withNotifiedLocked(t.Info())) // at worst, the next server notifies again
	}
}

// amend changes the [Info] of an ended terminal.
func (t *Terminal) amend(edit func(*Info)) error {
	r := &t.remains
	r.mu.Lock()
	defer r.mu.Unlock()
	info := r.withNotifiedLocked(t.Info())
	if edit(&info); r.archived {
		if err := t.set.archive.update(info); err != nil {
			return fmt.Errorf("store the change: %w", err)
		}
	}
	t.apply(wire.Report{Info: info})
	return nil
}

// output returns what can be read of an ended terminal.
func (t *Terminal) output() *keptOutput {
	r := &t.remains
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsaved != nil {
		return r.unsaved
	}
	output, err := t.set.archive.output(t.id)
	if err != nil {
		why := "[Its last screen cannot be read: " + err.Error() + ".]"
		return &keptOutput{Screen: wire.Output{Output: blankScreen(t.Info(), why)}, Lines: []string{why}}
	}
	return output
}

// dismiss deletes what is archived of the terminal, and lets nothing more be.
func (t *Terminal) dismiss() {
	r := &t.remains
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dismissed, r.archived = true, false; r.unsaved == nil {
		r.unsaved = &keptOutput{}
	}
	t.set.archive.remove(t.id)
}

func (t *Terminal) isDismissed() bool {
	t.remains.mu.Lock()
	defer t.remains.mu.Unlock()
	return t.remains.dismissed
}
