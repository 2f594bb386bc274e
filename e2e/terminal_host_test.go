package e2e

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/screen"
	"acpbridge/internal/testkit/testclient"
)

// A terminalView is a client's view of one of Bridge's terminals.
type terminalView struct {
	*testclient.Client
	id     string
	screen *screen.Screen
	exit   *int
}

// obedient runs each line that is typed.
const obedient = `stty -echo; echo ready; while read -r line; do eval "$line"; done`

func (b *bridge) newTerminal(script string) *terminalView {
	var created api.Terminal
	b.dial().Must("_bridge/terminal/create", object{"command": []string{"bash", "-c", script}, "cols": 120, "rows": 10}, &created)
	return b.viewTerminal(created.ID)
}

func (b *bridge) viewTerminal(id string) *terminalView {
	v := &terminalView{Client: b.dial(), id: id, screen: screen.New(2, 1, nil)}
	v.do("attach", object{}, nil)
	return v
}

func (v *terminalView) do(method string, params object, result any) {
	params["terminalId"] = v.id
	v.Must("_bridge/terminal/"+method, params, result)
}

func (v *terminalView) enter(line string) *terminalView {
	v.do("input", object{"data": line + "\n"}, nil)
	return v
}

func (v *terminalView) text() string { return strings.Join(v.screen.Lines(), "\n") }

func (v *terminalView) drawUntil(done func() bool) *terminalView {
	for !done() {
		var out api.Output
		if v.Next("_bridge/terminal/output", &out); out.Cols != 0 {
			v.screen.Resize(out.Cols, out.Rows)
		}
		v.screen.Write([]byte(out.Data))
		v.exit = out.ExitCode
	}
	return v
}

func (v *terminalView) until(text string) *terminalView {
	return v.drawUntil(func() bool { return strings.Contains(v.text(), text) })
}

func (v *terminalView) exitCode() int { return *v.drawUntil(func() bool { return v.exit != nil }).exit }

func (v *terminalView) listed() []api.Terminal {
	var list api.ListTerminalsResult
	v.Must("_bridge/terminal/list", nil, &list)
	return list.Terminals
}

// whenTold makes a script wait for the file that [bridge.tell] writes.
const whenTold = "until [ -e go ]; do sleep 0.02; done; "

func (b *bridge) tell() { b.write(b.work+"/go", "") }

func TestATerminalKeepsItsProgramAndScreenAndGoesOnWhileNoServerRuns(t *testing.T) {
	b := setUp(t).onlyFake().surviving().start()
	v := b.newTerminal(obedient).until("ready")
	v.do("resize", object{"cols": 90, "rows": 12}, nil)
	v.do("tag", object{"tags": []string{"build"}}, nil)
	v.enter(`kept=yes; printf '\033]2;Shop\007'`)
	eventually(t, "the title", func() bool { return v.listed()[0].Title == "Shop" })
	// More output than any buffer holds, and then a query, and then a full screen.
	v.enter(whenTold + `seq 600000; stty -icanon; printf '\033[6n'; read -r -d R at; stty icanon; ` +
		`printf '\033[?1049h\033[?2004h\033[31mfull screen %s' "${at#*[}"; : > printed`)
	before := v.listed()
	b.kill()
	b.tell()
	eventually(t, "the program to print", func() bool { return exists(b.work + "/printed") })

	v = b.start().viewTerminal(v.id).until("full screen 12;1")
	if after := v.listed(); !reflect.DeepEqual(after, before) {
		t.Errorf("it was %+v, and is %+v", before, after)
	}
	_, alternate, _ := strings.Cut(v.screen.Restore(), "\x1b[?1049h")
	contains(t, alternate, "31mfull", "\x1b[?2004h")
	contains(t, b.succeeds("cast", v.id), `599999\r\n`, "full screen 12;1")
	v.enter(`printf '\033[?1049l'; echo "$kept $(stty size)"`).until("yes 12 90")
	lines := v.screen.Lines()
	lines = lines[len(lines)-1-screen.Scrollback : len(lines)-1]
	for i, line := range lines {
		if want := strconv.Itoa(600000 - len(lines) + 1 + i); line != want {
			t.Fatalf("the scrollback has %q in place of %q", line, want)
		}
	}

	b.stop()
	b.checkNothingRuns()
	b.start().awaitAgents()
	b.checkEnded(b.viewTerminal(v.id).until("599999\n600000\nyes 12 90"), 129, "Bridge was stopped")
	contains(t, b.succeeds("cast", v.id), "yes 12 90")
}

func TestAnUpgradeKeepsServingATerminalOfTheOldBuild(t *testing.T) {
	b := setUp(t).onlyFake().byLink().start()
	v := b.newTerminal(obedient).enter("kept=yes")
	b.upgrade(b.anotherBuild())
	b.succeeds("restart")
	b.viewTerminal(v.id).until("ready").enter(`echo "still $kept"`).until("still yes")
}

func TestAProgramThatExitsWhileNoServerRunsShowsItsCode(t *testing.T) {
	b := setUp(t).onlyFake().surviving().start()
	id := b.newTerminal("sleep 302 & " + whenTold + "echo goodbye; exit 5").id
	eventually(t, "its child", func() bool { return b.runs("sleep 302") })
	b.kill()
	b.tell()
	eventually(t, "the exit", func() bool { return !b.runs("sleep 302") })
	if v := b.start().viewTerminal(id); v.exitCode() != 5 || v.text() != "goodbye" {
		t.Errorf("it shows %q, and the code %d", v.text(), *v.exit)
	}
}

// checkEnded checks what a viewer, the list and the record say of a terminal that Bridge ended.
func (b *bridge) checkEnded(v *terminalView, code int, why string) {
	b.t.Helper()
	if v.exitCode() != code {
		b.t.Errorf("the exit code is %d", *v.exit)
	}
	contains(b.t, v.text(), "This terminal was ended: "+why)
	contains(b.t, b.succeeds("status", "--json"), fmt.Sprintf("exit code %d: %s", code, why))
	var stored api.TerminalStatesResult
	if v.do("states", object{}, &stored); len(stored.States) != 1 || !strings.HasPrefix(stored.States[0].Description, why) {
		b.t.Errorf("the record has %+v", stored.States)
	}
	if b.checkNothingRuns(); len(b.hosts()) > 0 {
		b.t.Error("its host's directory is left")
	}
}

// stubborn ignores a hangup, and has a child in a session of its own.
const stubborn = `trap '' HUP; setsid sleep 303 & echo ready; sleep 304`

func TestADeadOrHungHostOfATerminalIsNoticed(t *testing.T) {
	forEach(t, []string{"died", "hung", "died unseen", "hung unseen"}, func(t *testing.T, name string) {
		fate, unseen := strings.CutSuffix(name, " unseen")
		b := setUp(t).onlyFake().surviving().start()
		b.awaitAgents()
		v := b.newTerminal(stubborn).until("ready")
		eventually(t, "the programs", func() bool { return b.runs("sleep 303") && b.runs("sleep 304") })
		if unseen {
			b.kill()
		}
		b.signalHost(map[string]syscall.Signal{"died": syscall.SIGKILL, "hung": syscall.SIGSTOP}[fate])
		if unseen {
			b.start().awaitAgents()
			v = b.viewTerminal(v.id)
		}
		b.checkEnded(v, 137, "its host process "+fate)
	})
}

func TestAHungHostOfATerminalHoldsUpNoOtherRequest(t *testing.T) {
	b := setUp(t).onlyFake().start()
	b.awaitAgents()
	v := b.newTerminal("cat")
	b.signalHost(syscall.SIGSTOP)
	typing := v.Start("_bridge/terminal/input", object{"terminalId": v.id, "data": "one\n"})
	if v.listed()[0].ExitCode != nil {
		t.Error("the list waited until the host was given up")
	}
	b.signalHost(syscall.SIGCONT)
	must(t, v.Wait(typing, nil))
	v.until("one\none")
}

func TestATerminalEndsWhenNoServerReturnsAndTheNextSaysSo(t *testing.T) {
	b := setUp(t).onlyFake()
	b.hostWait = 1
	id := b.start().newTerminal("echo last words; sleep 305").until("last words").id
	b.kill()
	b.awaitNothingRuns()
	b.start().awaitAgents()
	v := b.viewTerminal(id)
	b.checkEnded(v, 129, "Bridge stopped and did not return within 1 s")
	var shown api.Excerpt
	v.do("read", object{}, &shown)
	contains(t, v.text(), "last words")
	contains(t, fmt.Sprint(shown.Lines), "last words")
}

// A counter is a terminal that prints 1, 2, 3 and so on, and writes what is typed to a file.
type counter struct {
	id       string
	printed  int   // the last number that was seen
	typed    int   // the last number that was sent
	accepted []int // those whose request was answered
}

func (b *bridge) newCounter() *counter {
	v := b.newTerminal(`stty -echo; while echo $((++n)); do sleep 0.05; done & exec cat >> counter-keys`)
	defer v.Close()
	return &counter{id: v.until("1").id}
}

// work types numbers until the connection ends.
func (c *counter) work(client *testclient.Client) {
	for {
		c.typed++
		if client.Try("_bridge/terminal/input", object{"terminalId": c.id, "data": fmt.Sprintln(c.typed)}, nil) != nil {
			return
		}
		c.accepted = append(c.accepted, c.typed)
		if client.Try("_bridge/status/wait", object{"pane_id": c.id, "states": []string{"exited"}, "timeout_secs": 0.005}, nil) != nil {
			return
		}
	}
}

// audit checks that the terminal still counts, and that no line or key was lost or doubled.
func (c *counter) audit(b *bridge) {
	t, v := b.t, b.viewTerminal(c.id)
	defer v.Close()
	lines := v.drawUntil(func() bool { return strings.Contains(v.text(), fmt.Sprint("\n", c.printed+2)) }).screen.Lines()
	first, _ := strconv.Atoi(lines[0])
	for i, line := range lines {
		if line != strconv.Itoa(first+i) || first > c.printed+1 {
			t.Fatalf("after %d, the terminal shows %q", c.printed, lines)
		}
	}
	c.printed = first + len(lines) - 1

	c.typed++
	v.enter(strconv.Itoa(c.typed))
	path := b.work + "/counter-keys"
	eventually(t, "the keys", func() bool { return strings.HasSuffix("\n"+read(path), fmt.Sprint("\n", c.typed, "\n")) })
	var got []int
	for field := range strings.FieldsSeq(read(path)) {
		n, err := strconv.Atoi(field)
		if err != nil || len(got) > 0 && n <= got[len(got)-1] {
			t.Fatalf("%q was typed after %v", field, got)
		}
		got = append(got, n)
	}
	if lost := slices.DeleteFunc(c.accepted, func(n int) bool { return slices.Contains(got, n) }); len(lost) > 0 {
		t.Fatalf("%v were accepted and never typed", lost)
	}
	c.accepted = nil
	must(t, os.Truncate(path, 0))
}
