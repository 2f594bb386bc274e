// Package refusal marks the errors that lie in a request, and not in Bridge.
package refusal

import "fmt"

// An Error is a whole explanation, which a client gets as invalid parameters.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an [Error].
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }
