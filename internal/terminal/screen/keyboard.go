package screen

import "fmt"

// maxKeyFlags is how deep the stack of kitty's keyboard flags may get.
const maxKeyFlags = 16

// setKeyboard takes the sequences by which a program asks for keys such as Shift+Enter
// to be told apart: kitty's flags, which each screen stacks, and xterm's modifyOtherKeys.
func (s *Screen) setKeyboard(q *sequence) {
	switch g := s.grid; [2]byte{q.prefix, q.final} {
	case [2]byte{'>', 'u'}:
		g.keyFlags = append(g.keyFlags[max(0, len(g.keyFlags)+1-maxKeyFlags):], q.param(0, 0))
	case [2]byte{'<', 'u'}:
		g.keyFlags = g.keyFlags[:max(0, len(g.keyFlags)-q.param(0, 1))]
	case [2]byte{'=', 'u'}:
		g.keyFlags = append(g.keyFlags[:max(0, len(g.keyFlags)-1)], q.param(0, 0))
	case [2]byte{'>', 'm'}:
		if q.param(0, 4) == 4 {
			s.otherKeys = q.param(1, 0)
		}
	}
}

func (g *grid) appendKeyFlags(out []byte) []byte {
	for _, flags := range g.keyFlags {
		out = fmt.Appendf(out, "\x1b[>%du", flags)
	}
	return out
}
