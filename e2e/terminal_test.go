package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"acpbridge/internal/process"
	"acpbridge/internal/terminal/screen"
)

// A desk is the user's own terminal, with a shell in it.
type desk struct {
	t   *testing.T
	pty *process.Terminal

	mu     sync.Mutex
	screen *screen.Screen
}

func (b *bridge) desk() *desk {
	pty, err := process.StartTerminal(process.Spec{Command: []string{"sh"}, Dir: b.work, Env: b.env}.
		WithEnv("PS1=desk> ", "B="+binary, "BRIDGE_DATA_DIR="+b.data, "BRIDGE_TOKEN="+b.token), 70, 20)
	must(b.t, err)
	d := &desk{t: b.t, pty: pty, screen: screen.New(70, 20, func(answer []byte) { _, _ = pty.Write(answer) })}
	var reading sync.WaitGroup
	reading.Go(func() {
		for buffer, err := make([]byte, 4096), error(nil); err == nil; {
			var n int
			n, err = pty.Read(buffer)
			d.mu.Lock()
			d.screen.Write(buffer[:n])
			d.mu.Unlock()
		}
	})
	b.t.Cleanup(func() {
		pty.Stop(syscall.SIGHUP)
		_ = pty.Close()
		reading.Wait()
	})
	return d.shows("desk>")
}

func (d *desk) types(keys string) *desk {
	_, err := d.pty.WriteString(keys)
	must(d.t, err)
	return d
}

func (d *desk) text() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.screen.View().Lines, "\n")
}

func (d *desk) shows(text string) *desk {
	d.t.Helper()
	if !poll(func() bool { return strings.Contains(d.text(), text) }) {
		d.t.Fatalf("%q never appeared in:\n%s", text, d.text())
	}
	return d
}

func TestRunFeelsLikeRunningDirectlyAndAttachReturnsToIt(t *testing.T) {
	b := setUp(t).start()
	b.write(b.work+"/app", `#!/bin/bash
stty -echo -icanon; printf '\033[6n'; read -r -d R at; echo "row ${at#*[} mine=$MINE token=$BRIDGE_TOKEN."
trap 'echo "size $(stty size)"' WINCH; trap 'echo interrupted' INT
until [ "$key" = q ]; do
	if read -r -n 1 -t 0.1 key; then echo "key $key"; fi
	if [ "$key" = f ]; then printf '\033[?1049h\033[?1000hfull screen\n'; fi
done; printf '\033[?1049l'; exit 7
`)
	d := b.desk().types("echo one; echo two\n").shows("two\ndesk>")
	d.types("MINE=yes $B run ./app\n").shows("row 5;1 mine=yes token=.").shows("one\ntwo")
	d.types("a").shows("key a").types("\x03").shows("interrupted")
	d.types("b").shows("key b") // bash can miss a signal that comes during a trap
	must(t, d.pty.Resize(60, 18))
	d.shows("size 18 60").types("f").shows("full screen")

	d.types("\x1d").shows("To return: bridge attach").shows("key a")
	if d.mu.Lock(); strings.Contains(d.screen.Restore(), "\x1b[?1000h") {
		t.Error("the mouse is still captured")
	}
	d.mu.Unlock()
	id := regexp.MustCompile(`(?m)^(\S+)  terminal`).FindStringSubmatch(b.succeeds("status"))[1]
	d.types("$B attach " + id + "; echo \"status $?\"\n").shows("full screen").types("q").shows("status 7\ndesk>")
	d.types("echo echoing\n").shows("desk> echo echoing\nechoing")
	contains(t, b.succeeds("status"), "app in ", "exit code 7")
	b.succeeds("label", id[:8], "--title", "Shop")
	contains(t, b.succeeds("status", "--json"), `"title": "Shop"`, `"exit_code": 7`)
	d.types("clear; $B attach " + id + "; echo \"again $?\"\n").shows("again 7").shows("To dismiss it").shows("key f")
	contains(t, b.succeeds("close", "--exited"), "Closed 1 terminal.")
	contains(t, b.succeeds("status"), "Nothing yet")
	b.fails([]string{"attach", id}, "no such terminal", id)
}

func TestTheDeskStaysReadableWhileAnotherWindowHasTheSize(t *testing.T) {
	b := setUp(t).onlyFake().start()
	b.write(b.work+"/app", `#!/bin/bash
stty -echo -icanon
while :; do
	if read -r -n 1 -t 0.1 typed; then key=$typed; fi
	size=$(stty size); cols=${size#* }
	[ "$size$key" = "$painted" ] || printf '\033[H\033[J%s wide%*s\033[3Hlast key %q\n' $cols $((cols - ${#cols} - 5)) '|' "$key"
	painted=$size$key
done
`)
	d := b.desk().types("$B run ./app; echo \"code $?\"\n")
	whole := func(cols int) string { return fmt.Sprintf("%d wide%*s\n\nlast key", cols, cols-7, "|") }
	fits := func(cols int) {
		t.Helper()
		d.shows(whole(cols))
		if text := d.text(); !strings.HasPrefix(text, whole(cols)) || strings.Contains(text, "Shown at") {
			t.Fatalf("the desk shows:\n%s", text)
		}
	}
	fits(70)
	phone := &terminalView{Client: b.dial()}
	phone.id = phone.listed()[0].ID
	phone.do("attach", object{"cols": 46, "rows": 30}, nil)
	phone.do("resize", object{"cols": 46, "rows": 30}, nil)
	d.shows(whole(46)).shows("Shown at 46×30").types("\x1b[I").shows("last key I") // a report of focus is no typing
	if cols := phone.listed()[0].Cols; cols != 46 {
		t.Errorf("a report of focus made it %d wide", cols)
	}
	d.types("x")
	fits(70)

	phone.do("resize", object{"cols": 120, "rows": 10}, nil)
	d.shows("120 wide" + strings.Repeat(" ", 61) + "›\n\nlast key")
	b.succeeds("restart")
	phone = &terminalView{Client: b.dial(), id: phone.id}
	phone.do("attach", object{"cols": 120, "rows": 10}, nil)
	phone.do("input", object{"data": "y"}, nil)
	d.shows("last key y")
	phone.Close()
	fits(70)
	must(t, d.pty.Resize(60, 18))
	fits(60)

	b.stop()
	d.shows("This terminal was ended: Bridge was stopped").shows("code 129")
}

func TestRunPassesPipesAndItsProgramEndsWithBridge(t *testing.T) {
	b := setUp(t).start()
	for input, want := range map[string]string{"first\nlast\n": "LAST\r\n", "first\nunended": "UNENDED"} {
		piped := b.command("run", "--", "sh", "-c", "stty -echo; tr a-z A-Z | tail -n 1; exit 4")
		piped.Stdin = strings.NewReader(input)
		if stdout, stderr, code := finish(piped); !strings.HasSuffix(stdout, want) || code != 4 {
			t.Errorf("run printed %q and %q, and exited with %d", stdout, stderr, code)
		}
	}
	b.succeeds("close", "--exited")
	b.fails([]string{"run", "no-such-program"}, "no-such-program was not found")

	watching := b.command("status", "--watch", "--json")
	watching.Env = append(watching.Env, "BRIDGE_RECONNECT=100ms")
	printed := watch(watching)
	must(t, watching.Start())
	printed.await(t, "[]")
	printed.await(t, strings.TrimSpace(b.succeeds("run", "-d", "sh", "-c", "trap '' HUP; setsid sleep 301 & sleep 300")))
	eventually(t, "the programs", func() bool { return b.runs("sleep 300") && b.runs("sleep 301") })
	b.kill()
	if watching.Wait() == nil {
		t.Error("status did not notice")
	}
	eventually(t, "the programs to die with Bridge", func() bool { return len(b.processes()) == 0 })
}
