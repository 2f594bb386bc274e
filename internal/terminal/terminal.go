package terminal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/terminal/wire"
	"acpbridge/internal/text"
)

// MaxInput is how much typing may wait for a program that is not reading.
const MaxInput = wire.MaxInput

// Info is what is known of a terminal.
type Info = wire.Info

var (
	// errEnded is what a call fails with once the host is gone. Then Terminal.output has the rest.
	errEnded    = reqerr.Invalidf("the terminal has ended, and only its last screen is kept")
	errReleased = errors.New("Bridge is restarting")
)

// A Terminal is the server's handle on one program and its screen. Its methods
// are safe for concurrent use. Those that change it take no context, since what a
// client sent before it left must still happen. They wait until a hung host is noticed.
type Terminal struct {
	set  *Set
	id   string
	host hostproc.Host // zero if the terminal comes from the archive

	reached chan struct{} // closed once the host has reported, or is known to be gone
	client  *wire.Client  // set before that; nil if the host was gone

	done    chan struct{} // closed once the host is gone or released
	ended   bool          // set before that, unless it was released
	remains remains

	closing  sync.Mutex  // guards closed; held while the host is asked to end the program
	closed   *wire.Final // its answer
	released atomic.Bool

	viewers  audience
	sizes    sizes
	resizing sync.Mutex // held while the host is told the size, so that it hears the latest last

	mu       sync.Mutex // guards the fields below
	info     Info
	revision int64
	revised  chan struct{} // closed when revision rises
}

// Info returns the terminal's current state.
func (t *Terminal) Info() Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.info
}

// Reached reports whether [Terminal.Info] is complete. It is not until the host has answered a take-over.
func (t *Terminal) Reached() bool {
	select {
	case <-t.reached:
		return true
	default:
		return false
	}
}

// call calls the host. If that has gone, it waits until this is on the record.
func call[P, R any](ctx context.Context, t *Terminal, method wire.Method[P, R], params P) (result R, err error) {
	select {
	case <-t.reached:
	case <-ctx.Done():
		return result, ctx.Err()
	}
	if t.client != nil {
		if result, err = method.Call(ctx, t.client, params); !errors.Is(err, wire.ErrDisconnected) {
			return result, err
		}
	}
	return result, t.awaitEnd()
}

// awaitEnd waits until the host is gone or released, and returns the error that says which.
func (t *Terminal) awaitEnd() error {
	if <-t.done; !t.ended {
		return errReleased
	}
	return errEnded
}

// change makes a call that changes the terminal's [Info], and waits until that shows it.
func change[P any](t *Terminal, method wire.Method[P, int64], params P) error {
	revision, err := call(context.Background(), t, method, params)
	for err == nil {
		t.mu.Lock()
		shown, revised := t.revision >= revision, t.revised
		t.mu.Unlock()
		if shown {
			break
		}
		select {
		case <-revised:
		case <-t.done:
			return nil
		}
	}
	return err
}

// Input types keys, without waiting for the program to read them. Once it
// returns nil they are typed, even if the server dies.
func (t *Terminal) Input(keys []byte) error {
	_, err := call(context.Background(), t, wire.Input, wire.Text{Data: string(keys)})
	if errors.Is(err, errEnded) {
		return wire.ErrExited
	}
	return err
}

// Tag replaces the terminal's tags.
func (t *Terminal) Tag(tags []string) error {
	tags, err := cleanTags(tags)
	if err != nil {
		return err
	}
	if err = change(t, wire.Tag, tags); errors.Is(err, errEnded) {
		return t.amend(func(info *Info) { info.Tags = tags })
	}
	return err
}

// Rename sets the terminal's [Name], or with "" lets it follow what runs there.
func (t *Terminal) Rename(name string) error {
	name, err := cleanName(name)
	if err != nil {
		return err
	}
	if err = change(t, wire.Rename, name); errors.Is(err, errEnded) {
		return t.amend(func(info *Info) { info.Name = name })
	}
	return err
}

func cleanName(name string) (string, error) {
	if strings.TrimSpace(name) == "" {
		return "", nil
	}
	name, err := text.Label(name)
	if err != nil {
		return "", reqerr.Invalidf("%v", err)
	}
	return name, nil
}

func cleanTags(tags []string) ([]string, error) {
	tags, err := text.Tags(tags)
	if err != nil {
		return nil, reqerr.Invalidf("%v", err)
	}
	return tags, nil
}

// Assume tells the detectors which agent is running, or with "" lets them detect it.
func (t *Terminal) Assume(agent string) error {
	_, err := call(context.Background(), t, wire.Assume, agent)
	return err
}

// MarkNotified tells the next server, in [Info], that the state which began at since needs no notification.
func (t *Terminal) MarkNotified(since time.Time) {
	if t.Reached() && t.client != nil {
		wire.MarkNotified.Send(t.client, since)
	}
	t.markArchiveNotified(since)
}

// Lines returns the scrollback and then the screen, as text.
func (t *Terminal) Lines(ctx context.Context) ([]string, error) {
	all, err := call(ctx, t, wire.Lines, api.Empty{})
	if errors.Is(err, errEnded) {
		return slices.Clone(t.output().Lines), nil
	}
	lines := strings.Split(all.Data, "\n")
	return lines[:len(lines)-1], err
}

// Cast returns the recent output as an asciicast v2 file.
func (t *Terminal) Cast(ctx context.Context) (string, error) {
	cast, err := call(ctx, t, wire.Cast, api.Empty{})
	if errors.Is(err, errEnded) {
		if kept := t.output().Cast; kept != "" {
			return kept, nil
		}
	}
	return cast.Data, err
}

// Close sends SIGHUP, kills any remaining processes, and removes the terminal with its last screen.
func (t *Terminal) Close() {
	t.dismiss()
	if <-t.reached; t.client != nil {
		t.closing.Lock()
		if final, err := wire.Close.Call(context.Background(), t.client, api.Empty{}); err == nil {
			t.closed = &final
		}
		t.closing.Unlock()
		_ = t.client.Close() // follow looks at the error
	}
	if <-t.done; t.ended {
		t.set.hosts.Host(t.id).Remove() // it is left if the archive could not take the screen
		t.set.remove(t)
	}
}

func (t *Terminal) release() {
	t.released.Store(true)
	if <-t.reached; t.client != nil {
		_ = t.client.Close() // the next server finds out how the host is
	}
	<-t.done
}
