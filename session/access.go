package session

import "acpbridge/internal/workspace"

// Forbids reports whether a request to read or write a resolved path must be
// refused without asking anyone: a path of Bridge's own below [Full], or one
// outside the workspace while reads are confined.
func (s Spec) Forbids(path string, write bool) bool {
	switch {
	case s.Access == Full:
		return false
	case workspace.Roots(s.Hidden).Contain(path):
		return true
	case !s.Access.ConfinesReads() || workspace.Within(s.Dir, path):
		return false
	default:
		return write || !workspace.Roots(s.Readable).Contain(path)
	}
}
