// Package terminal runs programs on terminals that outlive any client, and
// tells what the agent in each is doing.
//
// Each terminal is held by a host process (see package termhost), so it outlives
// the server too. This package is the server's side. It holds no output: it starts
// hosts and takes them over, passes requests on, and stores each change of state once.
// When a program has ended, its last screen goes to an archive and its host exits.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api"
	"acpbridge/internal/process"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/terminal/wire"
	"acpbridge/internal/watch"
	"acpbridge/internal/workspace"
)

const (
	// MaxTerminals is how many terminals there may be. Those whose program has
	// exited make room, the first to exit first.
	MaxTerminals = 64
	// maxArchive bounds the output of ended terminals in the same way. It fits them all at a usual size.
	maxArchive = 256 << 20
)

// ErrNotFound reports that there is no terminal with some id.
var ErrNotFound = reqerr.NotFound("no such terminal")

// takeOverWait is how long [Open] waits for hosts. A slower one is listed with
// what its note says until it answers, so that a hung host delays no restart for long.
const takeOverWait = 500 * time.Millisecond

// A Set holds the terminals. Its methods are safe for concurrent use.
type Set struct {
	workspaces atomic.Pointer[workspace.Roots]
	hosts      *hostproc.Dir
	db         *database.DB
	archive    archive
	watchers   watch.Set[string]

	starting sync.Mutex // guards closed; held throughout Create, so that the limit holds and none starts late
	closed   bool

	mu        sync.Mutex  // guards terminals
	terminals []*Terminal // oldest first
}

// Open takes over the terminals that earlier servers left in hosts. New ones
// start in the given workspaces. Changes of state go into db, and ended terminals beside it.
func Open(hosts *hostproc.Dir, workspaces workspace.Roots, db *database.DB) (*Set, error) {
	all, err := hosts.List()
	if err != nil {
		return nil, err
	}
	s := &Set{hosts: hosts, db: db, archive: archive(filepath.Join(filepath.Dir(db.Path()), "terminals"))}
	s.SetWorkspaces(workspaces)
	ended, err := s.archive.list()
	if err != nil {
		return nil, fmt.Errorf("list the ended terminals: %w", err)
	}
	for _, info := range ended {
		s.terminals = append(s.terminals, newEnded(s, info))
	}
	var found []*Terminal
	for _, host := range all {
		if _, err := s.Get(host.ID); err == nil { // a server died between archiving it and removing its host
			host.Remove()
		} else if host.Kind == wire.Role {
			found = append(found, newTerminal(s, host))
		}
	}
	s.terminals = append(s.terminals, found...)
	slices.SortStableFunc(s.terminals, func(a, b *Terminal) int { return cmp.Compare(a.info.CreatedAt, b.info.CreatedAt) })
	for _, t := range found {
		go t.takeOver()
	}
	ctx, cancel := context.WithTimeout(context.Background(), takeOverWait)
	defer cancel()
	for _, t := range found {
		select {
		case <-t.reached:
		case <-ctx.Done():
		}
	}
	return s, nil
}

// SetWorkspaces changes where terminals may start. Those that run go on.
func (s *Set) SetWorkspaces(workspaces workspace.Roots) { s.workspaces.Store(&workspaces) }

// Create starts a program on a new terminal.
func (s *Set) Create(spec api.CreateTerminalParams) (*Terminal, error) {
	program, err := s.prepare(&spec)
	if err != nil {
		return nil, err
	}
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.closed {
		return nil, errors.New("Bridge is shutting down")
	}
	if len(s.List()) >= MaxTerminals {
		exited := s.exited()
		if len(exited) == 0 {
			return nil, reqerr.Invalidf("Bridge has its limit of %d terminals; close one first", MaxTerminals)
		}
		exited[0].Close()
	}
	t, err := startTerminal(s, wire.Setup{Program: program, CursorRow: spec.CursorRow, Number: s.freeNumber(spec.Command[0]), Terminal: api.Terminal{
		ID: uuid.NewString(), Name: spec.Name, Command: spec.Command, Dir: spec.Dir, Cols: spec.Cols, Rows: spec.Rows, Tags: spec.Tags, CreatedAt: time.Now().UnixMilli(),
	}})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.terminals = append(s.terminals, t)
	s.mu.Unlock()
	s.watchers.Publish(t.id)
	return t, nil
}

// prepare checks spec, fills in its defaults, and returns its program.
func (s *Set) prepare(spec *api.CreateTerminalParams) (program process.Spec, err error) {
	spec.Cols, spec.Rows = cmp.Or(spec.Cols, 80), cmp.Or(spec.Rows, 24)
	if err := checkSize(Size{Cols: spec.Cols, Rows: spec.Rows}); err != nil {
		return program, err
	}
	if spec.Tags, err = cleanTags(spec.Tags); err != nil {
		return program, err
	}
	if spec.Name, err = cleanName(spec.Name); err != nil {
		return program, err
	}
	workspaces := *s.workspaces.Load()
	if spec.Dir, err = workspaces.Enter(workspace.ExpandHome(cmp.Or(spec.Dir, workspaces[0]))); err != nil {
		return program, reqerr.Invalidf("%v", err)
	}
	program = process.Spec{Dir: spec.Dir}
	if spec.Env != nil { // a client's environment has the token
		ours := func(v string) bool { return strings.HasPrefix(v, "BRIDGE_TOKEN=") }
		program.Env = append([]string{}, slices.DeleteFunc(process.UserEnv(spec.Env), ours)...) // not nil, even if empty
	}
	if len(spec.Command) == 0 {
		spec.Command = []string{cmp.Or(program.Getenv("SHELL"), os.Getenv("SHELL"), "/bin/sh")}
	}
	if slices.ContainsFunc(slices.Concat(spec.Command, spec.Env), func(v string) bool { return strings.ContainsRune(v, 0) }) {
		return program, reqerr.Invalidf("the command and its environment cannot hold a NUL character")
	}
	if program.Command = slices.Clone(spec.Command); strings.Contains(spec.Command[0], "/") {
		program.Command[0] = workspace.Absolute(spec.Dir, spec.Command[0])
	}
	return program, nil
}

// List returns the terminals, oldest first.
func (s *Set) List() []*Terminal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.terminals)
}

// exited returns the terminals whose program has exited, the first to exit first.
func (s *Set) exited() []*Terminal {
	exited := slices.DeleteFunc(s.List(), func(t *Terminal) bool { return t.Info().ExitCode == nil })
	slices.SortStableFunc(exited, func(a, b *Terminal) int { return a.Info().Since.Compare(b.Info().Since) })
	return exited
}

// trimArchive removes the terminals that the archive has no room for, now that it has the latest.
func (s *Set) trimArchive(latest *Terminal) {
	total := s.archive.size(latest.id)
	for _, t := range slices.Backward(s.exited()) {
		if size := s.archive.size(t.id); t != latest && size > 0 {
			if total += size; total > maxArchive {
				t.dismiss()
				s.remove(t)
			}
		}
	}
}

// Get returns the terminal with the given id.
func (s *Set) Get(id string) (*Terminal, error) {
	for _, t := range s.List() {
		if t.id == id {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
}

// Subscribe calls changed, which must not block, whenever a terminal is created or
// closed or its [Info] changes, until stop is called.
func (s *Set) Subscribe(changed func(id string)) (stop func()) {
	return s.watchers.Add(changed)
}

func (s *Set) remove(t *Terminal) {
	s.mu.Lock()
	s.terminals = slices.DeleteFunc(s.terminals, func(other *Terminal) bool { return other == t })
	s.mu.Unlock()
	s.watchers.Publish(t.id)
}

// Close ends every program, and waits until they are gone. The next server finds their last screens.
func (s *Set) Close() { s.finish((*Terminal).stop) }

// Release leaves every terminal to the next server. After it, Close does nothing.
func (s *Set) Release() { s.finish((*Terminal).release) }

func (s *Set) finish(f func(*Terminal)) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	var all sync.WaitGroup
	for _, t := range s.List() {
		all.Go(func() { f(t) })
	}
	all.Wait()
}
