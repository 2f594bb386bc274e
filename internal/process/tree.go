package process

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A Tree is a program under its keeper, with all that it has started.
type Tree struct {
	keeper   int
	lifeline *os.File // each byte is a signal for the program; closing it kills the tree
	done     chan struct{}
	code     int // set before done closes
}

// startTree starts a keeper for spec, once wire has connected its standard streams.
func startTree(spec Spec, wire func(*exec.Cmd) error) (*Tree, error) {
	program, err := spec.Find()
	if err != nil {
		return nil, err
	}
	keeper, err := KeeperProgram()
	if err != nil {
		return nil, err
	}
	keeperEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer keeperEnd.Close()

	mark := spec.Getenv(markVar) + "/" + rand.Text()
	cmd := &exec.Cmd{
		Path:       keeper,
		Args:       append([]string{keeperName, program}, spec.Command[1:]...),
		Dir:        spec.Dir,
		Env:        spec.WithEnv(markVar + "=" + mark).Env,
		ExtraFiles: []*os.File{keeperEnd},
		WaitDelay:  stopGrace,
		// Its own session, or Ctrl-C on Bridge's terminal would end the agents
		// before Bridge had recorded why.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err = wire(cmd); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", program, err), lifeline.Close())
	}
	t := &Tree{keeper: cmd.Process.Pid, lifeline: lifeline, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		_ = cmd.Wait() // the status has the result
		_ = lifeline.Close()
		status := cmd.ProcessState.Sys().(syscall.WaitStatus)
		if status.Signaled() { // the keeper itself was killed
			sweep(mark)
		}
		t.code = exitCode(status)
	}()
	return t, nil
}

// exitCode follows the shell: a death by signal is 128 plus its number.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Done is closed when the program and all its descendants are gone.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits for [Tree.Done] and returns the program's exit code.
func (t *Tree) Wait() int {
	<-t.done
	return t.code
}

// Stop sends each signal to the program's process group, a second apart, until
// the program exits. If it has not by then, Stop kills it.
func (t *Tree) Stop(signals ...syscall.Signal) {
	for _, signal := range signals {
		_, _ = t.lifeline.Write([]byte{byte(signal)}) // fails only if the tree is ending anyway
		select {
		case <-t.done:
			return
		case <-time.After(stopGrace):
		}
	}
	t.Kill()
}

// Kill ends the whole tree at once, and waits until it is gone.
func (t *Tree) Kill() {
	_ = t.lifeline.Close() // it may be closed already
	<-t.done
}

// Members lists the processes that are in the tree now.
func (t *Tree) Members() Set { return descendants(t.keeper) }

// Prune kills every process in the tree except those in keep.
func (t *Tree) Prune(keep Set) {
	killAll(func() Set {
		strays := t.Members()
		for member := range keep {
			delete(strays, member)
		}
		return strays
	})
}
