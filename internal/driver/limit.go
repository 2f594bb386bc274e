package driver

import "acpbridge/session"

// UsageLimit returns an agent's error, in its own words, as a [session.ErrUsageLimit].
func UsageLimit(err error) error { return limitError{err} }

type limitError struct{ error }

func (limitError) Is(target error) bool { return target == session.ErrUsageLimit }
