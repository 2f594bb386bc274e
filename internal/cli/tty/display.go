package tty

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/text"
)

// The sequences that switch to the alternate screen (h) and back (l).
var alternate = regexp.MustCompile(`\x1b\[\?(?:\d+;)*104[79](?:;\d+)*([hl])`)

// leaveAlternate first drops that screen's key codes, since each has its own.
const leaveAlternate = "\x1b[<99u\x1b[?1049l"

type size struct{ cols, rows int }

// A display shows a terminal's output in the user's window. While both have one size the
// output passes through, and otherwise it goes by way of a [mirror]. It is not safe for concurrent use.
type display struct {
	out    io.Writer
	window size    // zero if out is not a terminal, and then everything passes through
	former []size  // of the window. The terminal may go through them as it catches up
	mirror *mirror // nil while the output passes through
	// shown emulates the window, so that a repaint does not add to its scrollback what that has already.
	shown *screen.Screen

	alternate   bool
	wrote       bool
	wroteEscape bool
}

// show takes the next output, and reports whether it needs a fresh screen to go on.
func (d *display) show(out api.Output) (needsFresh bool) {
	if d.window == (size{}) {
		d.write(out.Data)
		return false
	}
	if d.shown == nil {
		d.shown = screen.New(d.window.cols, d.window.rows, nil)
	}
	if next := (size{out.Cols, out.Rows}); next != (size{}) {
		needsFresh = d.follow(next, out)
	}
	switch {
	case d.mirror == nil && out.Fresh:
		fresh := screen.New(out.Cols, out.Rows, nil)
		fresh.Write([]byte(out.Data))
		d.write(fresh.RestoreOnto(d.shown))
	case d.mirror == nil:
		d.write(out.Data)
	case out.ExitCode != nil:
		d.mirror.take(out.Data)
		d.showLastScreen()
	default:
		d.write(d.mirror.take(out.Data) + d.mirror.draw(d.window))
	}
	return needsFresh && out.ExitCode == nil
}

// follow prepares for output of the given size.
func (d *display) follow(next size, out api.Output) (needsFresh bool) {
	fits := next == d.window || d.mirror == nil && slices.Contains(d.former, next)
	if next == d.window || !fits {
		d.former = nil
	}
	switch {
	case out.Fresh && fits && out.ExitCode == nil:
		d.mirror = nil
	case out.Fresh:
		d.startMirror(next, true)
	case d.mirror != nil:
		d.mirror.screen.Resize(next.cols, next.rows)
		d.passThroughIfFitting()
	case !fits:
		d.startMirror(next, false)
		return true
	}
	return false
}

// setWindow takes the window's new size, which the terminal has been asked to follow.
func (d *display) setWindow(window size) {
	if d.window == (size{}) || window == (size{}) {
		return
	}
	d.former, d.window = append(d.former, d.window), window
	if d.shown != nil {
		d.shown.Resize(window.cols, window.rows)
	}
	if d.passThroughIfFitting(); d.mirror != nil {
		d.redraw()
	}
}

// refused is told that the terminal has kept its size, and reports whether a fresh screen is needed.
func (d *display) refused() (needsFresh bool) {
	d.former = nil
	return d.mirror == nil
}

func (d *display) startMirror(of size, whole bool) {
	if d.mirror == nil || whole {
		d.write(screen.Reset)
	}
	if !d.alternate {
		d.write("\x1b[?1049h") // which keeps the window's scrollback as it is
	}
	d.mirror = &mirror{screen: screen.New(of.cols, of.rows, nil), whole: whole}
}

func (d *display) redraw() {
	d.mirror.drawn = nil
	d.write(d.mirror.draw(d.window))
}

// passThroughIfFitting paints the mirror's screen for good, if it has the window's size.
// One that is not whole stays until the fresh screen comes that was asked for.
func (d *display) passThroughIfFitting() {
	if m := d.mirror; m != nil && m.whole && m.size() == d.window {
		d.mirror = nil
		d.write(m.screen.RestoreOnto(d.shown))
	}
}

// showLastScreen leaves the mirror's content in the window as plain output, where it can be read after the end.
func (d *display) showLastScreen() {
	m := d.mirror
	d.mirror = nil
	if d.write(leaveAlternate); m.whole && !m.alternate {
		m.screen.Resize(d.window.cols, d.window.rows)
		d.write(m.screen.RestoreOnto(d.shown))
		return
	}
	last := m.screen.View().Lines
	if !m.whole && !m.alternate { // the window has seen none of it
		last = m.screen.Lines()
	}
	lines := strings.Join(last, "\n")
	d.write(screen.Reset + "\r\n" + strings.ReplaceAll(text.Printable(strings.TrimRight(lines, "\n")), "\n", "\r\n") + "\r\n")
}

func (d *display) write(data string) {
	d.alternate = endsInAlternate(data, d.alternate)
	d.wrote = true
	d.wroteEscape = d.wroteEscape || !screen.IsPlain([]byte(data))
	fmt.Fprint(d.out, data)
	if d.shown != nil {
		d.shown.Write([]byte(data))
	}
}

// endsInAlternate reports whether the alternate screen shows after some output.
func endsInAlternate(data string, before bool) bool {
	if switches := alternate.FindAllStringSubmatch(data, -1); switches != nil {
		return switches[len(switches)-1][1] == "h"
	}
	return before
}

// restore undoes the modes that the program set, if it has not itself.
func (d *display) restore(midway bool) {
	if d.alternate {
		fmt.Fprint(d.out, leaveAlternate)
	}
	if d.wroteEscape {
		fmt.Fprint(d.out, screen.Reset)
	}
	if midway && d.wroteEscape && !d.alternate {
		fmt.Fprint(d.out, "\x1b[999B") // below whatever it drew under its cursor
	}
	if midway && d.wrote {
		fmt.Fprint(d.out, "\r\n")
	}
}
