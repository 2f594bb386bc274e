package session

import (
	"errors"
	"fmt"
)

// The kinds of error that callers tell apart, with [errors.Is].
var (
	ErrNotFound = errors.New("no such session")
	ErrInvalid  = errors.New("invalid request")
	ErrClosed   = errors.New("Bridge is shutting down")

	// ErrLostThread is what a provider wraps when its agent cannot resume the
	// thread in [Spec]. The session says so and starts the agent again without one.
	ErrLostThread = errors.New("cannot resume")
)

// An invalid is a refusal whose text is a whole explanation.
type invalid string

func invalidf(format string, args ...any) error { return invalid(fmt.Sprintf(format, args...)) }

func (e invalid) Error() string        { return string(e) }
func (e invalid) Is(target error) bool { return target == ErrInvalid }

// errCancelled is the cause of a turn's context after a client's cancel.
var errCancelled = errors.New("cancelled")
