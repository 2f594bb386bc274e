package tty

import (
	"fmt"
	"strings"
	"testing"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/screen"
)

// fresh returns the first output of a terminal that shows the given data.
func fresh(cols, rows int, data string) api.Output {
	s := screen.New(cols, rows, nil)
	s.Write([]byte(data))
	return api.Output{Cols: cols, Rows: rows, Data: s.Restore(), Fresh: true}
}

func TestAWindowThatIsDraggedNeedsNoRepaint(t *testing.T) {
	var written strings.Builder
	d := display{out: &written, window: size{80, 24}}
	d.setWindow(size{81, 24})
	d.setWindow(size{82, 24})
	for _, cols := range []int{81, 82} {
		if d.show(api.Output{Cols: cols, Rows: 24, Data: "x"}) {
			t.Errorf("%d columns were taken for another window's", cols)
		}
	}
	if written.String() != "xx" || !d.show(api.Output{Cols: 81, Rows: 24}) {
		t.Errorf("it wrote %q, or took a size that is past for its own", written.String())
	}
}

func TestARepaintAddsToTheWindowsScrollbackOnlyWhatItLacks(t *testing.T) {
	for _, burst := range []int{100, 700} { // with the second, the terminal drops its oldest lines
		var written strings.Builder
		d := display{out: &written, window: size{80, 24}}
		terminal := screen.New(80, 24, nil)
		terminal.Write([]byte("\x1b[10H")) // where the window's cursor was
		var want []string
		printLines := func() {
			for range burst {
				want = append(want, fmt.Sprint("line ", len(want), " is long enough to wrap on a phone"))
				d.show(api.Output{Data: string(terminal.Write([]byte("\x1b[32m" + want[len(want)-1] + "\x1b[m\r\n")))})
			}
		}
		repaint := func() {
			cols, rows := terminal.Size()
			d.show(api.Output{Cols: cols, Rows: rows, Data: terminal.Restore(), Fresh: true})
		}
		resize := func(cols, rows int) {
			if terminal.Resize(cols, rows); d.show(api.Output{Cols: cols, Rows: rows}) {
				repaint()
			}
		}
		printLines()
		for _, rows := range []int{10, 40} {
			resize(30, rows)
			printLines()
			resize(80, 24)
			repaint() // as after a restart
		}

		window := screen.New(80, 24, nil)
		window.Write([]byte(written.String()))
		got, all := strings.Join(window.Lines(), ""), strings.Join(want, "")
		if !strings.HasSuffix(all, got) || len(window.Lines()) < min(len(want), screen.Scrollback) {
			t.Errorf("after bursts of %d the window has:\n%s", burst, strings.Join(window.Lines(), "\n"))
		}
	}
}

func TestAPasteIsBracketedBeforeItTakesTheSize(t *testing.T) {
	var written strings.Builder
	d := display{out: &written, window: size{20, 5}}
	d.show(fresh(40, 5, "\x1b[?2004;1000h$ "))
	if got := written.String(); !strings.Contains(got, "\x1b[?2004h") || strings.Contains(got, "\x1b[?1000h") {
		t.Errorf("it wrote %q", got)
	}
}

func TestTheLastScreenStaysInTheWindowWhateverItsSize(t *testing.T) {
	const line = "a line that is wider than the window"
	for _, before := range []string{"", "\x1b[?1049h"} {
		var written strings.Builder
		d := display{out: &written, window: size{20, 5}}
		last := fresh(40, 10, before+line)
		last.ExitCode = new(3)
		d.show(last)
		d.restore(false)
		window := screen.New(20, 5, nil)
		if window.Write([]byte(written.String())); strings.TrimSpace(strings.Join(window.Lines(), "\n")) != line {
			t.Errorf("after %q the window has %q", before, window.Lines())
		}
	}
}

func TestWhatATerminalSendsByItselfIsNoTyping(t *testing.T) {
	for keys, typed := range map[string]bool{
		"\x1b[I\x1b[O": false, "\x1b]11;rgb:0000/0000/0000\x1b\\": false, "\x1b[?997;1n": false, "\x1b[<35;4;2M": false, "\x1b[97;1:3u": false,
		"a": true, "\x1b": true, "\x1b[A": true, "\x1b[Z": true, "\x1b[13;2u": true, "\x1b[1;2R": true, "\x1b[Ia": true, "\x1b[200~x\x1b[201~": true,
	} {
		if isTyping([]byte(keys)) != typed {
			t.Errorf("%q is typing: want %v", keys, typed)
		}
	}
}

func TestAllOutputIsKeptIfAnotherWindowsKeyEndsTheProgram(t *testing.T) {
	var written strings.Builder
	d := display{out: &written, window: size{80, 24}}
	d.show(api.Output{Data: "Go on?\r\n"})
	d.show(api.Output{Cols: 10, Rows: 3}) // the exit comes before the fresh screen that this asks for
	d.show(api.Output{Data: "first\r\nsecond\r\na line that wraps there\r\nlast\r\n", ExitCode: new(0)})
	d.restore(false)
	window := screen.New(80, 24, nil)
	window.Write([]byte(written.String()))
	if got := strings.Join(window.Lines(), "|"); got != "Go on?||first|second|a line that wraps there|last" {
		t.Errorf("the window has %q", got)
	}
}
