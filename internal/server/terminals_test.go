package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"acpbridge/acp"
	"acpbridge/agents"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/api"
	"acpbridge/internal/terminal"
	"acpbridge/internal/terminal/screen"
	hostwire "acpbridge/internal/terminal/wire"
	"acpbridge/internal/testkit/testclient"
)

// A viewer is a client's view of a terminal, drawn on a screen of its own, which
// answers queries as a real terminal would.
type viewer struct {
	*testclient.Client
	id     string
	screen *screen.Screen
	fresh  int
	exit   *int
}

func (b *bridge) terminal(script string) *viewer {
	c := b.dial()
	var created api.Terminal
	c.Must("_bridge/terminal/create", object{"command": []string{"sh", "-c", script}, "cols": 60, "rows": 8}, &created)
	return &viewer{Client: c, id: created.ID}
}

func (v *viewer) do(method string, params object, result any) {
	params["terminalId"] = v.id
	v.Must("_bridge/terminal/"+method, params, result)
}

func (v *viewer) attach() *viewer {
	v.screen = screen.New(2, 1, func(answer []byte) { v.do("input", object{"base64": answer}, nil) })
	v.do("attach", object{}, nil)
	return v
}

// until draws output until the screen shows the text.
func (v *viewer) until(text string) *viewer {
	for !strings.Contains(strings.Join(v.screen.Lines(), "\n"), text) {
		v.next()
	}
	return v
}

func (v *viewer) next() {
	var out api.Output
	if v.Next("_bridge/terminal/output", &out); out.Cols != 0 {
		v.screen.Resize(out.Cols, out.Rows)
	}
	if v.screen.Write([]byte(out.Data)); out.Fresh {
		v.fresh++
	}
	v.exit = out.ExitCode
}

func TestATerminalOutlivesItsClientAndTakesInputSizesAndTags(t *testing.T) {
	b := start(t)
	first := b.terminal(`echo "in $PWD"; while read -r line; do eval "$line"; done`).attach().until("in " + b.dir[:20])
	first.do("input", object{"data": "printf '\\033[?1049h\\033[?2004hfull %s\\n' screen\n"}, nil)
	first.until("full screen").Close()

	v := (&viewer{Client: b.dial(), id: first.id}).attach().until("full screen")
	contains(t, v.screen.Restore(), "\x1b[?1049h")
	contains(t, v.screen.Restore(), "\x1b[?2004h")
	v.do("resize", object{"cols": 50, "rows": 9}, nil)
	v.do("input", object{"data": "printf '\\033[?1049l'; stty size\n"}, nil)
	v.until("9 50").until("in " + b.dir[:20])
	v.do("tag", object{"tags": []string{"review"}}, nil)
	var list struct{ Terminals []api.Terminal }
	v.Must("_bridge/terminal/list", nil, &list)
	equal(t, fmt.Sprint(len(list.Terminals), list.Terminals[0].Cols, list.Terminals[0].Tags), "1 50 [review]")

	v.do("input", object{"data": "exit 3\n"}, nil)
	for v.exit == nil {
		v.next()
	}
	late := (&viewer{Client: b.dial(), id: v.id}).attach().until("9 50")
	for late.exit == nil {
		late.next()
	}
	equal(t, [2]int{*v.exit, *late.exit}, [2]int{3, 3})
	refused(t, v.Try("_bridge/terminal/resize", object{"terminalId": v.id, "cols": 20, "rows": 2}, nil), acp.CodeInvalidParams, "has exited")
	v.do("close", object{}, nil)
	refused(t, v.Try("_bridge/terminal/read", object{"terminalId": v.id}, nil), acp.CodeNotFound, v.id)
}

func TestScrollbackIsReadByRangeAndSearched(t *testing.T) {
	v := start(t).terminal("seq -f 'Line %g' 1500; read _").attach().until("Line 1500")
	read := func(params object) string {
		var e api.Excerpt
		v.do("read", params, &e)
		return fmt.Sprint(e)
	}
	equal(t, read(object{"count": 2}), "{[{1005 Line 1499} {1006 Line 1500}] 1007}")
	equal(t, read(object{"from": 0, "count": 1}), "{[{0 Line 494}] 1007}")
	equal(t, read(object{"query": "lINE 77", "from": 284}), "{[{284 Line 778} {285 Line 779}] 1007}")
	equal(t, read(object{"from": 5000}), "{[] 1007}")
}

func TestAQueryIsAnsweredOnceHoweverManyWatch(t *testing.T) {
	b := start(t)
	first := b.terminal(`stty -icanon -echo; echo ready; read _; printf '\033[6nasked\n'; read answers; echo "$answers" | tr -d '\033'; read _`)
	viewers := []*viewer{first.attach(), (&viewer{Client: b.dial(), id: first.id}).attach()}
	first.until("ready").do("input", object{"data": "\n"}, nil)
	for _, v := range viewers {
		v.until("asked")
	}
	first.do("read", object{}, nil) // by now the screen has seen the query
	first.do("input", object{"data": " end\n"}, nil)
	equal(t, first.until(" end").screen.Lines()[2], "[2;1R end")
}

func TestASlowViewerBlocksNothingAndGetsAFreshScreen(t *testing.T) {
	b := start(t)
	v := b.terminal(`read _; head -c 16000000 /dev/zero | tr '\0' x | fold -w 59; echo; echo finished`)
	stuck := b.rawSocket()
	exchange(t, stuck, initialize)
	exchange(t, stuck, fmt.Sprintf(`{"id":1,"method":"_bridge/terminal/attach","params":{"terminalId":%q}}`, v.id))
	v.do("input", object{"data": "\n"}, nil)
	var waited api.WaitForPaneResult
	v.Must("_bridge/status/wait", object{"pane_id": v.id, "states": []string{"exited"}, "timeout_secs": 55}, &waited)
	equal(t, waited.Reached, true)

	var received, last []byte
	for !strings.Contains(string(last), "exitCode") {
		frame, err := stuck.Read()
		check(t, err)
		if last = frame; strings.Contains(string(frame), `"fresh":true`) {
			received = append(received, frame...)
		}
	}
	contains(t, string(received), "finished")
}

func TestBadRequestsAboutTerminalsNameTheirCause(t *testing.T) {
	b := start(t)
	v := b.terminal("stty -icanon; exec sleep 300")
	for _, c := range []struct {
		method string
		params object
		cause  string
	}{
		{"_bridge/terminal/create", object{"command": []string{"no-such-program"}}, "no-such-program was not found"},
		{"_bridge/terminal/create", object{"cwd": b.dir + "/.."}, "outside the workspaces"},
		{"_bridge/terminal/create", object{"cwd": "/"}, "outside the workspaces"},
		{"_bridge/terminal/create", object{"cols": 1 << 40}, "2 to 500 columns"},
		{"_bridge/terminal/resize", object{"terminalId": v.id, "cols": 80, "rows": -1}, "1 to 200 rows"},
		{"_bridge/terminal/input", object{"terminalId": v.id, "data": strings.Repeat("x", terminal.MaxInput+1)}, "limit of 1 MiB"},
		{"_bridge/terminal/tag", object{"terminalId": v.id, "agent": "cobol"}, "cobol"},
		{"_bridge/status/wait", object{"pane_id": v.id, "states": []string{"asleep"}}, "asleep"},
		{"_bridge/summary", object{"pane_id": v.id, "output_lines": -1}, "output_lines"},
	} {
		refused(t, v.Try(c.method, c.params, nil), acp.CodeInvalidParams, c.cause)
	}
	refused(t, v.Try("_bridge/summary", object{"pane_id": "pane-9"}, nil), acp.CodeNotFound, `"pane-9"`)

	spec := object{"command": []string{"cat"}}
	for range terminal.MaxTerminals - 1 {
		v.Must("_bridge/terminal/create", spec, nil)
	}
	refused(t, v.Try("_bridge/terminal/create", spec, nil), acp.CodeInvalidParams, "limit of 64 terminals")
	v.do("input", object{"data": "\x03"}, nil)
	v.Must("_bridge/status/wait", object{"pane_id": v.id, "states": []string{"exited"}}, nil)
	v.Must("_bridge/terminal/create", spec, nil)
}

// codexOfJanuary paints a screen for each line that it reads.
const codexOfJanuary = `stty -echo; while read status; do printf '\033[H\033[J╭───────────╮\n│ >_ OpenAI Codex (v0.87.0) │\n╰───────────╯\n%s\n\n› Explain this\n\n  98%% context left\n' "$status"; done`

func TestATerminalsStatesAreBroadcastAndStored(t *testing.T) {
	b := start(t)
	v := b.terminal(codexOfJanuary)
	var plain object
	v.Must("_bridge/summary", object{"pane_id": v.id}, &plain)
	delete(plain["activity"].(object), "duration_secs")
	equal(t, plain, object{
		"pane_id": v.id, "agent_type": nil, "is_agent": false, "activity": object{"state": nil, "description": nil},
		"session": object{"id": nil, "model": nil, "tokens_used": nil}, "recent_tools": []any{},
		"context": object{"is_awaiting_input": false, "is_awaiting_confirmation": false, "tags": []any{}, "cwd": b.dir},
	})

	v.Must("_bridge/status/watch", nil, nil)
	for _, step := range [][2]string{{"\n", "idle"}, {"• Working (2s • esc to interrupt)\n", "processing"}, {"\x04", "exited"}} {
		v.do("input", object{"data": step[0]}, nil)
		for pane := (api.Pane{}); pane.State != step[1]; {
			v.Next("_bridge/status/changed", &pane)
		}
	}
	b.stop()
	var stored struct{ States []api.TerminalState }
	startAt(t, b.dir, b.path, Config{}).dial().Must("_bridge/terminal/states", object{"terminalId": v.id}, &stored)
	if s := stored.States; len(s) != 3 || s[0].Agent != "codex" || s[1].State != "processing" || s[1].Rule == "" || s[2].Agent != "" {
		t.Errorf("states = %+v", s)
	}
}

func TestASessionHasTheSameStatesAndThoseWhoWaitComeFirst(t *testing.T) {
	b := start(t)
	s, shell := b.dial().New(""), b.terminal("seq 70; read _")
	reach := func(state string) api.Summary {
		t.Helper()
		var waited api.WaitForPaneResult
		s.Must("_bridge/status/wait", object{"pane_id": s.ID, "states": []string{state}}, &waited)
		equal(t, waited.Reached, true)
		return waited.Summary
	}
	prompt := s.Send("manual")
	turn := <-b.a.Turns
	reach("processing")
	turn.Update(acp.Agent.Says("", "Let me\nlook."))
	reach("generating")
	for i := range 11 {
		turn.Update(acp.ToolCall{ID: fmt.Sprint(i), Name: fmt.Sprint("Tool", i), Title: "Done", Status: acp.Completed})
	}
	turn.Update(acp.Usage{Used: 5, Size: 9})
	call := acp.ToolCall{ID: "last", Name: "Bash", Title: "rm -r build"}
	turn.Update(call)
	using := reach("tool_use")
	equal(t, fmt.Sprint(*using.Agent, *using.Activity.Description, *using.Session.Tokens, using.RecentTools),
		"arm -r build5 [Tool2 Tool3 Tool4 Tool5 Tool6 Tool7 Tool8 Tool9 Tool10 Bash]")

	turn.Ask(call, []acp.PermissionOption{{ID: "y", Name: "Yes", Kind: acp.AllowOnce}}, func(string) {})
	equal(t, reach("awaiting_confirmation").Context.AwaitingConfirmation, true)
	idle := s.New("")
	var list api.ListPanesResult
	s.Must("_bridge/status", nil, &list)
	equal(t, []string{list.Panes[0].ID, list.Panes[1].ID, list.Panes[2].ID}, []string{s.ID, idle.ID, shell.id})

	s.Cancel()
	prompt.Ends(acp.Cancelled)
	equal(t, reach("idle").Context.AwaitingInput, true)
	var timedOut api.WaitForPaneResult
	s.Must("_bridge/status/wait", object{"pane_id": s.ID, "states": []string{"tool_use"}, "timeout_secs": 0}, &timedOut)
	equal(t, timedOut.Reached, false)

	shell.attach().until("70")
	output := func(id string, params object) []string {
		var summary api.Summary
		params["pane_id"], params["include_recent_output"] = id, true
		s.Must("_bridge/summary", params, &summary)
		return summary.RecentOutput
	}
	equal(t, output(s.ID, object{"output_lines": 2}), []string{"[failed] rm -r build", "Cancelled."})
	equal(t, [2]int{len(output(shell.id, object{})), slices.Index(output(shell.id, object{"output_lines": 999}), "70")}, [2]int{10, 49})
}

// handOver stops the bridge but not its terminals, and returns a function that starts the next.
func (b *bridge) handOver() (next func() *bridge) {
	check(b.t, hostproc.Open(filepath.Dir(b.path)).SetWait(time.Minute))
	b.terminals.Release()
	b.stop()
	return func() *bridge { return startAt(b.t, b.dir, b.path, Config{}) }
}

func TestATakeOverNotifiesOfWhatHappenedMeanwhileAndOfNothingElse(t *testing.T) {
	t.Parallel()
	b := start(t)
	screens := filepath.Join(b.dir, "screens")
	check(t, syscall.Mkfifo(screens, 0o600))
	phone, v := b.browser(), b.terminal(codexOfJanuary+" <screens")
	pipe, err := os.OpenFile(screens, os.O_RDWR, 0)
	check(t, err)
	defer pipe.Close()
	show := func(status string) {
		_, err := pipe.WriteString("\x1b]0;Shop\a" + status + "\n")
		check(t, err)
	}
	reach := func(state string) {
		t.Helper()
		var waited api.WaitForPaneResult
		b.dial().Must("_bridge/status/wait", object{"pane_id": v.id, "states": []string{state}}, &waited)
		equal(t, waited.Reached, true)
	}
	// showWhileAway looks at the host as a server would, but stores nothing and notifies nobody.
	showWhileAway := func(status string, want agents.Activity) {
		t.Helper()
		hosts := hostproc.Open(filepath.Dir(b.path))
		check(t, hosts.SetWait(time.Minute))
		conn, err := hosts.Host(v.id).Connect()
		check(t, err)
		host := hostwire.NewClient(conn)
		defer host.Close()
		show(status)
		ctx, cancel := context.WithTimeout(t.Context(), testclient.Timeout)
		defer cancel()
		for report := (hostwire.Report{}); report.Info.Reading.Activity != want; check(t, err) {
			report, err = hostwire.Watch.Call(ctx, host, hostwire.Seen{Revision: report.Revision})
		}
	}
	const working = "• Working (2s • esc to interrupt)"
	show("\x1b]0;[ ! ] Action Required\a")
	contains(t, phone.Push().Body, "Needs you: ")
	b = b.handOver()()
	show(working)
	reach("processing")

	next := b.handOver()
	showWhileAway("", agents.Idle)
	b = next()
	equal(t, phone.Push().String(), "Shop: Ready for your next prompt.")

	next = b.handOver()
	showWhileAway(working, agents.Processing)
	showWhileAway("", agents.Idle) // as the last server left it, but after a whole turn
	b = next()
	equal(t, phone.Push().String(), "Shop: Ready for your next prompt.")

	b = b.handOver()()
	b.toldNoMore(phone)
	var stored api.TerminalStatesResult
	b.dial().Must("_bridge/terminal/states", object{"terminalId": v.id}, &stored)
	var states []string
	for _, s := range stored.States {
		states = append(states, s.State)
	}
	equal(t, states, []string{"awaiting_confirmation", "processing", "idle", "processing", "idle"})
}

func TestTheSizeGoesToWhoeverTakesItAndReturnsWhenTheyLeave(t *testing.T) {
	b := start(t)
	desk := b.terminal("cat").attach()
	becomes := func(want int) {
		for cols := 0; cols != want; cols, _ = desk.screen.Size() {
			desk.next()
		}
	}
	becomes(60)
	for _, leave := range []func(*viewer){func(v *viewer) { v.do("detach", object{}, nil) }, func(v *viewer) { v.Close() }} {
		phone := &viewer{Client: b.dial(), id: desk.id}
		phone.do("attach", object{"cols": 40, "rows": 20}, nil)
		var size api.ResizeTerminalResult
		phone.do("resize", object{"cols": 46, "rows": 20, "passive": true}, &size)
		equal(t, size, api.ResizeTerminalResult{Cols: 60, Rows: 8})
		phone.do("resize", object{"cols": 46, "rows": 20}, nil)
		becomes(46)
		phone.do("attach", object{}, nil)
		phone.do("resize", object{"cols": 90, "rows": 10, "passive": true}, nil)
		becomes(90)
		leave(phone)
		becomes(60)
	}
	refused(t, desk.Try("_bridge/terminal/attach", object{"terminalId": desk.id, "cols": 80}, nil), acp.CodeInvalidParams, "1 to 200 rows")
}

// changesUntil reads changes of panes until one satisfies done.
func (v *viewer) changesUntil(done func(api.Pane) bool) {
	for {
		var pane api.Pane
		if v.Next("_bridge/status/changed", &pane); pane.ID == v.id && done(pane) {
			return
		}
	}
}

func TestWatchersLearnATerminalsNameDirectoryExitCodeAndEnd(t *testing.T) {
	b := start(t)
	check(t, os.Mkdir(b.dir+"/sub", 0o700))
	v := &viewer{Client: b.dial()}
	v.Must("_bridge/status/watch", nil, nil)
	for _, want := range []string{"sh", "sh (2)"} {
		var created api.Terminal
		v.Must("_bridge/terminal/create", object{"command": []string{"/bin/sh"}}, &created)
		v.id = created.ID
		v.changesUntil(func(p api.Pane) bool { return p.Title == want })
	}
	for _, step := range []struct {
		method string
		params object
		want   string
	}{
		{"input", object{"data": "cd sub\n"}, "sh (2) in sub"},
		{"input", object{"data": `sh -c 'printf "\033]0;⠋ Plan\a"; read _'` + "\n"}, "Plan (2) in sub"},
		{"input", object{"data": "\n"}, "sh (2) in sub"},
		{"input", object{"data": "/bin/cat -u\n"}, "cat -u (2) in sub"},
		{"tag", object{"name": " API\nserver"}, "API server in sub"},
		{"tag", object{"name": ""}, "cat -u (2) in sub"},
		{"input", object{"data": "\x04"}, "sh (2) in sub"},
	} {
		v.do(step.method, step.params, nil)
		v.changesUntil(func(p api.Pane) bool { return p.Title+" in "+filepath.Base(p.Dir) == step.want })
	}
	refused(t, v.Try("_bridge/terminal/tag", object{"terminalId": v.id, "name": strings.Repeat("x", 201)}, nil), acp.CodeInvalidParams, "200 characters")
	v.do("input", object{"data": "exit 3\n"}, nil)
	v.changesUntil(func(p api.Pane) bool { return p.ExitCode != nil && *p.ExitCode == 3 })
	v.do("close", object{}, nil)
	v.changesUntil(func(p api.Pane) bool { return p.State == api.PaneGone && p.Kind == api.TerminalPane })
}

func TestAnEndedTerminalIsKeptWithNoHostUntilItIsClosed(t *testing.T) {
	b := start(t)
	hosts, data := hostproc.Open(filepath.Dir(b.path)), filepath.Dir(b.path)
	exited := b.terminal("seq 30; exit 3 # hunter2")
	running := b.terminal("echo working; read _ # hunter2").attach().until("working")
	for hosts.Host(exited.id).Kind != "" { // nothing tells a client that a host has gone
		exited.do("read", object{}, nil)
	}
	exited.do("tag", object{"name": "Build", "tags": []string{"ci"}}, nil)
	b.terminals.Close()
	equal(t, *running.until("This terminal was ended: Bridge was stopped").exit, 129)
	b.stop()
	files, err := filepath.Glob(data + "/terminals/*/*")
	check(t, err)
	for _, file := range files {
		if content, err := os.ReadFile(file); err != nil || strings.Contains(string(content), "hunter2") {
			t.Errorf("%s has an argument, or cannot be read: %v", file, err)
		}
	}
	equal(t, len(files), 4)

	c := startAt(t, b.dir, b.path, Config{}).dial()
	var list api.ListTerminalsResult
	c.Must("_bridge/terminal/list", nil, &list)
	first, second := list.Terminals[0], list.Terminals[1]
	equal(t, fmt.Sprintln(first.Name, first.Tags, *first.ExitCode, *second.ExitCode), "Build [ci] 3 129\n")
	exited.Client, running.Client = c, c
	equal(t, *exited.attach().until("1\n2\n3\n").until("30").exit, 3)
	equal(t, *running.attach().until("working").until("Bridge was stopped").exit, 129)
	exited.do("attach", object{"fromStart": true}, nil)
	var out api.Output
	if c.Next("_bridge/terminal/output", &out); out.Fresh || !strings.HasPrefix(out.Data, "1") {
		t.Errorf("from the start it shows %+v", out)
	}
	var cast api.CastTerminalResult
	exited.do("cast", object{}, &cast)
	contains(t, cast.Cast, "30")
	refused(t, c.Try("_bridge/terminal/input", object{"terminalId": exited.id, "data": "x"}, nil), acp.CodeInvalidParams, "has exited")

	check(t, os.WriteFile(data+"/terminals/"+running.id+"/output", []byte("{"), 0o600))
	var excerpt api.Excerpt
	running.do("read", object{}, &excerpt)
	contains(t, excerpt.Lines[0].Text, "cannot be read")
	exited.do("close", object{}, nil)
	running.do("close", object{}, nil)
	left, err := os.ReadDir(data + "/terminals")
	check(t, err)
	equal(t, len(left), 0)
}
