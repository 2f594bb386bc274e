package screen

import (
	"bytes"
	"regexp"
	"unicode/utf8"
)

// A kind says who a piece of a program's output is for.
type kind uint8

const (
	// paint is text and the sequences that draw it: for the screen and for viewers.
	paint kind = iota
	// note is one operating system command, such as a title: for both as well.
	note
	// query is one request for an answer. Only the screen gets it, or every
	// viewer's terminal would answer too.
	query
)

// The longest sequences that are kept. A longer one is dropped, so that one that
// never ends uses bounded memory.
const (
	maxControl = 256
	maxCommand = 128 << 10 // a copy to the clipboard may be long
)

const bell, shiftOut, shiftIn, cancel, substitute, escape, del = 0x07, 0x0e, 0x0f, 0x18, 0x1a, 0x1b, 0x7f

type state uint8

const (
	inText    state = iota
	inEscape        // after ESC
	inControl       // after ESC [
	inString        // after ESC ], or ESC P and similar
)

// A filter cuts a program's output into pieces that are valid UTF-8 and hold
// only whole sequences, wherever its reads happen to end. A viewer can therefore
// join between any two. Device control strings, such as images, are dropped.
type filter struct {
	state   state
	pending []byte // the character or sequence in progress
	tooLong bool
	paint   []byte
}

// split takes more output, and calls emit for each piece, which it must not keep.
func (f *filter) split(output []byte, emit func(kind, []byte)) {
	flush := func() {
		if len(f.paint) > 0 {
			emit(paint, f.paint)
			f.paint = f.paint[:0]
		}
	}
	for len(output) > 0 {
		if f.state == inText {
			output = f.text(output)
			continue
		}
		b := output[0]
		if output = output[1:]; !f.advance(b) {
			continue
		}
		if kind, sequence := f.finish(); kind == paint {
			f.paint = append(f.paint, sequence...)
		} else {
			flush()
			emit(kind, sequence)
		}
		if b == escape { // it ended a string, and begins whatever is next
			f.begin()
		}
	}
	flush()
}

// text takes output up to and including its first ESC, or its first sequence if that is simple, and returns the rest.
func (f *filter) text(output []byte) []byte {
	run, rest, escaped := bytes.Cut(output, []byte{escape})
	if n := simpleControl(rest); n > 0 && len(f.pending) == 0 {
		f.paint = append(appendText(f.paint, run), output[len(run):len(run)+1+n]...)
		return rest[n:]
	}
	if len(f.pending) > 0 {
		run, f.pending = append(f.pending, run...), nil
	}
	for tail := 1; !escaped && tail < utf8.UTFMax && tail <= len(run); tail++ {
		if start := len(run) - tail; utf8.RuneStart(run[start]) {
			if !utf8.FullRune(run[start:]) {
				run, f.pending = run[:start], bytes.Clone(run[start:])
			}
			break
		}
	}
	if f.paint = appendText(f.paint, run); escaped {
		f.begin()
	}
	return rest
}

// simpleControl returns the length of what follows an ESC, if that is a whole sequence
// for a colour, a move or an erasure. Nearly all are, and they need no closer look.
func simpleControl(output []byte) int {
	if len(output) == 0 || output[0] != '[' {
		return 0
	}
	for i, b := range output[1:min(len(output), maxControl-1)] {
		if b == 'm' || b >= 'A' && b <= 'M' {
			return i + 2
		} else if b < '0' || b > ';' {
			break
		}
	}
	return 0
}

// appendText replaces invalid bytes, and the C1 controls that could start
// a sequence without the filter noticing.
func appendText(dst, text []byte) []byte {
	if utf8.Valid(text) && bytes.IndexByte(text, 0xc2) < 0 {
		return append(dst, text...)
	}
	for _, r := range string(text) {
		if r >= 0x80 && r < 0xa0 {
			r = utf8.RuneError
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func (f *filter) begin() { f.state, f.pending, f.tooLong = inEscape, []byte{escape}, false }

// advance adds a byte to the sequence in progress, and reports whether that has ended.
func (f *filter) advance(b byte) bool {
	limit := maxControl
	switch {
	case b == cancel || b == substitute:
		f.state, f.pending = inText, nil
		return false
	case f.state == inString && (b == escape || b == bell):
		return true
	case f.state == inString:
		limit = maxCommand
	case b == escape:
		f.begin()
		return false
	case b < ' ': // a control character acts even in the middle of a sequence
		f.paint = append(f.paint, b)
		return false
	case b > '~':
		f.state, f.pending = inText, nil
		return false
	}
	if f.tooLong = f.tooLong || len(f.pending) >= limit; !f.tooLong {
		f.pending = append(f.pending, b)
	}
	switch {
	case f.state == inEscape && len(f.pending) == 2 && b == '[':
		f.state = inControl
	case f.state == inEscape && len(f.pending) == 2 && bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		f.state = inString
	case f.state != inString:
		return b >= '@' || f.state == inEscape && b >= '0'
	}
	return false
}

var (
	// Device attributes, status and position, modes, the version, the keyboard's
	// protocol, graphics, window reports, and checksums of the screen.
	controlQuery = regexp.MustCompile(`^\x1b\[([>=]?[\d;]*c|\??[\d;]*n|\??[\d;]*\$[puw]|>[\d;]*q|\?[\d;]*[umS]|(1[1345689]|2[01])(;\d*)?t|[\d;]*(\*y|x))$`)
	// Colours, the clipboard, capabilities and the like.
	commandQuery = regexp.MustCompile(`^\x1b\](4|5|1\d|2[12]|5[02]|99|7501);(.*[;=])?\?|^\x1b\]1337;Re(port|quest)`)
)

// finish returns the sequence that has just ended. One that is dropped is empty paint.
func (f *filter) finish() (kind, []byte) {
	sequence, was := f.pending, f.state
	f.state, f.pending = inText, nil
	switch {
	case f.tooLong, was == inString && sequence[1] != ']', string(sequence) == "\x1b\\":
		return paint, nil
	case was == inString && commandQuery.Match(sequence):
		return query, append(appendText(nil, sequence), bell)
	case was == inString:
		return note, append(appendText(nil, sequence), bell)
	case string(sequence) == "\x1bZ", was == inControl && mayBeQuery(sequence) && controlQuery.Match(sequence):
		return query, sequence
	default:
		return paint, sequence
	}
}

// mayBeQuery is a fast check that lets most sequences skip the regular expression.
func mayBeQuery(control []byte) bool {
	final := control[len(control)-1]
	return final == 'S' || final >= 'a' && (final != 'm' || control[2] == '?')
}
