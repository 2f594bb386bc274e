// Package handover replaces the running server with another program in the same process.
//
// The pid, the standard streams, the listening socket and the data directory's
// lock all stay. So a service manager notices nothing, no connection is refused,
// and no other server can take the directory in between. To everything else a
// handover is a crash, which Bridge survives.
//
// The two programs may be of any releases, so [State] and [Verdict] may only be added to.
package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"acpbridge/internal/process"
)

// CheckFlag is the flag of serve with which a program only prints a [Verdict].
const CheckFlag = "check-handover"

// stateVar is the environment variable that holds the [State].
const stateVar = "BRIDGE_HANDOVER"

// checkTimeout allows for a system that scans a new program before it lets it run.
const checkTimeout = 30 * time.Second

// State is what a server tells its successor. It holds no secret.
type State struct {
	Program string `json:"program"` // the path to run at the next restart
	Dir     string `json:"dir"`     // the working directory of the first start
	Version string `json:"version"`
	Listen  string `json:"listen"` // the flag for which the socket was bound
	// Secrets names the variables that must be kept from children, even if the config names them no more.
	Secrets []string `json:"secrets,omitempty"`
	// OnTerminal says that the server is to stop when its terminal closes.
	OnTerminal bool `json:"onTerminal,omitempty"`
	// Failure says why the program that was meant to follow could not be run.
	Failure string `json:"failure,omitempty"`

	// The descriptors are 0 in a check.
	ListenerFD int `json:"listenerFd,omitempty"`
	LockFD     int `json:"lockFd,omitempty"`
}

// Take returns what the previous server handed over, or nil at a first start.
// Call it before starting any process, since none may inherit that.
func Take() (*State, error) {
	encoded, found := os.LookupEnv(stateVar)
	if !found {
		return nil, nil
	}
	var s State
	if err := errors.Join(json.Unmarshal([]byte(encoded), &s), os.Unsetenv(stateVar)); err != nil {
		return nil, fmt.Errorf("read %s, which is only for Bridge to set: %w", stateVar, err)
	}
	for _, fd := range []int{s.ListenerFD, s.LockFD} {
		if fd != 0 {
			syscall.CloseOnExec(fd)
		}
	}
	return &s, nil
}

// A Successor is a run of serve that is to replace this one.
type Successor struct {
	Path  string
	Args  []string // beginning with the program's name
	Env   []string // with the secrets, as a first start has them
	State State
}

func (s Successor) environment() []string {
	state, _ := json.Marshal(s.State) // it has only strings and numbers
	return append(Without(s.Env, stateVar), stateVar+"="+string(state))
}

// Without returns env without the named variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// A Verdict is a program's answer to whether it could take over.
type Verdict struct {
	Version string `json:"bridgeVersion"`
	Problem string `json:"problem,omitempty"`
}

// Print writes v for [Successor.Check] to read.
func (v Verdict) Print(out io.Writer) error { return json.NewEncoder(out).Encode(v) }

// Check runs the successor with [CheckFlag], and with no secret. It returns why that could not take over.
func (s Successor) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, fmt.Errorf("it did not answer within %v", checkTimeout))
	defer cancel()
	if _, err := os.Stat(s.Path); err != nil {
		return err
	}
	check := process.Spec{Command: slices.Concat([]string{s.Path}, s.Args[1:], []string{"--" + CheckFlag}), Env: Without(s.environment(), s.State.Secrets...)}
	out, err := process.Output(ctx, check.WithEnv(process.Mark()))
	var v Verdict
	switch {
	case err != nil && strings.Contains(err.Error(), "unknown flag: --"+CheckFlag):
		return fmt.Errorf("%s is an older Bridge, which cannot take over running work; to go back to it, run `bridge stop` on its computer first", s.Path)
	case err != nil:
		return fmt.Errorf("the new program does not run: %w", err)
	case json.Unmarshal(out, &v) != nil || v.Version == "":
		return fmt.Errorf("%s is not Bridge", s.Path)
	case v.Problem != "":
		return fmt.Errorf("Bridge %s could not start: %s", v.Version, v.Problem)
	}
	return nil
}

// Exec replaces this program with the successor. It returns only if that fails.
func (s Successor) Exec(listener, lock syscall.Conn) error {
	syscall.ForkLock.RLock() // no child may inherit the copies
	defer syscall.ForkLock.RUnlock()
	for fd, file := range map[*int]syscall.Conn{&s.State.ListenerFD: listener, &s.State.LockFD: lock} {
		inheritable, err := duplicate(file)
		if err != nil {
			return err
		}
		defer syscall.Close(inheritable)
		*fd = inheritable
	}
	return fmt.Errorf("run %s: %w", s.Path, syscall.Exec(s.Path, s.Args, s.environment()))
}

// duplicate returns a descriptor that stays open through an exec.
func duplicate(file syscall.Conn) (inheritable int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	const firstAfterStandardStreams = 3
	failure := raw.Control(func(fd uintptr) { inheritable, err = unix.FcntlInt(fd, unix.F_DUPFD, firstAfterStandardStreams) })
	return inheritable, errors.Join(failure, err)
}
