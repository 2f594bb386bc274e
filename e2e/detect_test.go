package e2e

import "testing"

func TestDetectNamesTheRuleBehindEachStateAndTheLineOfAFault(t *testing.T) {
	b := setUp(t)
	const header = `{"version": 2, "width": 40, "height": 5}` + "\r\n\r\n"
	detect := func(content string, flags ...string) []string {
		b.write(b.root+"/file", content)
		return append([]string{"detect", b.root + "/file"}, flags...)
	}
	recording := header + `[1, "o", "OpenAI Codex\r\n• Working (1s • esc to interrupt)"]` + "\n" + `[2.5, "o", "\r\n$ "]`
	if got, want := b.succeeds(detect(recording, "--json")...), `{"agent":null,"rule":null,"state":null,"t":0}
{"agent":"codex","rule":"codex/status","state":"processing","t":1.05}
{"agent":null,"rule":null,"state":null,"t":2.55}
`; got != want {
		t.Errorf("got:\n%s", got)
	}
	contains(t, b.succeeds(detect("\x1b[1m⠋ Editing main.go\x1b[m\r\n", "--agent", "claude")...), "claude", "generating", "claude/status-writing", "Editing main.go")
	b.fails(detect(header+`[1, "o"`), "file: line 3", "an event must look like")
	b.fails(detect(header+`[1, "r", "99999x2"]`), "line 3", "99999x2")
	b.fails(detect(`{"version": 3}`), "line 1", "version 3")
	b.fails(detect(`[1, "o", "text"]`), "line 1", "must begin like")
	b.fails(detect("\x1f\x8b\x08\x00"), "unpack it")
	b.fails(detect("\r\n"), "file: it is empty")
	b.write(b.root+"/wrong.cast", "Error: no such terminal")
	b.fails([]string{"detect", b.root + "/wrong.cast"}, "wrong.cast: line 1", "must begin like")
}
