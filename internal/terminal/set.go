// Package terminal runs programs on terminals that outlive any client, and
// tells what the agent in each is doing.
//
// Each terminal is held by a host process (see package termhost), so it outlives
// the server too. This package is the server's side. It holds no output: it starts
// hosts and takes them over, passes requests on, and stores each change of state once.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// MaxTerminals is how many terminals there may be. Those whose program has
// exited make room, oldest first.
const MaxTerminals = 64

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
	watchers   watch.Set[string]

	starting sync.Mutex // guards closed; held throughout Create, so that the limit holds and none starts late
	closed   bool

	mu        sync.Mutex  // guards terminals
	terminals []*Terminal // oldest first
}

// Open takes over the terminals that earlier servers left in hosts. New ones
// start in the given workspaces. Changes of state go into db.
func Open(hosts *hostproc.Dir, workspaces workspace.Roots, db *database.DB) (*Set, error) {
	all, err := hosts.List()
	if err != nil {
		return nil, err
	}
	s := &Set{hosts: hosts, db: db}
	s.SetWorkspaces(workspaces)
	for _, host := range all {
		if host.Kind == wire.Role {
			s.terminals = append(s.terminals, newTerminal(s, host))
		}
	}
	found := s.List()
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
	if all := s.List(); len(all) >= MaxTerminals {
		i := slices.IndexFunc(all, func(t *Terminal) bool { return t.Info().ExitCode != nil })
		if i < 0 {
			return nil, reqerr.Invalidf("Bridge has its limit of %d terminals; close one first", MaxTerminals)
		}
		all[i].Close()
	}
	t, err := startTerminal(s, wire.Setup{Program: program, CursorRow: spec.CursorRow, Terminal: api.Terminal{
		ID: uuid.NewString(), Command: spec.Command, Dir: spec.Dir, Cols: spec.Cols, Rows: spec.Rows, Tags: spec.Tags, CreatedAt: time.Now().UnixMilli(),
	}})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.terminals = append(s.terminals, t)
	s.mu.Unlock()
	s.watchers.Publish(t.host.ID)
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

// Get returns the terminal with the given id.
func (s *Set) Get(id string) (*Terminal, error) {
	for _, t := range s.List() {
		if t.host.ID == id {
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
	s.watchers.Publish(t.host.ID)
}

// Close ends every terminal, and waits until their programs are gone.
func (s *Set) Close() { s.finish((*Terminal).Close) }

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
