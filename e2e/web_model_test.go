package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"acpbridge/internal/testkit/testmodel"
)

const uploadSource = `export async function upload(file: File) {
  const response = await send(file);
  return response.json();
}
`

const uploadPatch = `*** Begin Patch
*** Update File: shop/src/upload.ts
@@
 export async function upload(file: File) {
-  const response = await send(file);
+  const response = await retry(() => send(file), { attempts: 3 });
+  if (!response.ok) throw new UploadError(response.status);
   return response.json();
*** End Patch
`

const uploadAnswer = "Uploads now get **three attempts**, and a failure names its status. Callers can catch `UploadError`:\n\n" +
	"```ts\nawait upload(file).catch((error) => toast(\"Upload failed\", error));\n```"

const richAnswer = `98. Read [the source](shop/src/upload.ts)
99. Write the tests
100. Ship it

- [x] Retry uploads
- [ ] Report failures

| Option | What it does | Risk | Owner | Days |
|---|---|---|---|--:|
| A | Retries each upload three times, with a growing pause | Slow to fail on a dead link | Web team | 2 |
| B | Resumes from the last byte | Needs a new server | Platform team | 12 |

That is the report.`

const publishCall = `{"cmd":"echo published","yield_time_ms":30000,"login":false,
	"sandbox_permissions":"require_escalated","justification":"Publishing needs the network."}`

const cleanCall = `{"cmd":"rm -r build","workdir":"shop/src","login":false,"sandbox_permissions":"require_escalated","justification":"It is stale."}`

// tidyPatch creates n files, and only then changes, moves and deletes one each.
func tidyPatch(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "*** Add File: tidy/part-%02d.ts\n+export const part = %[1]d;\n", i)
	}
	return "*** Begin Patch\n" + b.String() + "*** Update File: tidy/kept.ts\n@@\n-old\n+new\n" +
		"*** Update File: tidy/was.ts\n*** Move to: tidy/now.ts\n@@\n-old\n+new\n*** Delete File: tidy/zones.ts\n*** End Patch\n"
}

// numberedSteps is an answer of n lines that can be told apart.
func numberedSteps(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "- step-%d\n", i+1)
	}
	return b.String()
}

const markup = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`

// A webPause holds the replies that were begun before its latest end.
type webPause struct {
	mu   sync.Mutex
	held []chan struct{}
}

func (p *webPause) step() testmodel.Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = append(p.held, make(chan struct{}))
	return testmodel.Wait(p.held[len(p.held)-1])
}

func (p *webPause) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.held {
		close(c)
	}
	p.held = nil
}

// webModel answers by the words of the latest prompt, with one reply for each tool result since.
func webModel(pause *webPause) func(string) reply {
	say, run := testmodel.Say, testmodel.Run
	plan := func(status string) testmodel.Step {
		return testmodel.Call("update_plan", `{"plan":[{"step":"Find where files are sent","status":"completed"},{"step":"Retry, and report failures","status":"`+status+`"}]}`)
	}
	filler := strings.Repeat(strings.Repeat("-", 499)+"\n", 100)
	scripts := map[string][]reply{
		"Uploads fail": {
			{testmodel.Think("One request and no retry would explain it."), run("grep -rn send shop/src")},
			{plan("in_progress")},
			{testmodel.Call("apply_patch", uploadPatch)},
			{plan("completed")},
			{say(uploadAnswer)},
		},
		"Publish":               {{testmodel.Call("exec_command", publishCall)}, {say("It is published.")}},
		"Edit notes":            {{testmodel.Write("../notes.txt", "a new note\n")}, {say("Noted.")}},
		"Clean up":              {{testmodel.Call("exec_command", cleanCall)}, {say("Left alone.")}},
		"Tidy a bit":            {{testmodel.Call("apply_patch", tidyPatch(1))}, {say("Tidied.")}},
		"Tidy a lot":            {{testmodel.Call("apply_patch", tidyPatch(40))}, {say("Tidied.")}},
		"Generate":              {{testmodel.Write("table.txt", filler+"the middle\n"+filler)}, {say("Generated.")}},
		"Serve":                 {{testmodel.Call("exec_command", `{"cmd":"sleep 601","yield_time_ms":250,"login":false}`)}, {say("It is up.")}},
		"Watch":                 {{testmodel.Call("exec_command", `{"cmd":"sleep 602","yield_time_ms":250,"login":false}`)}, {say("Watching.")}},
		"Use it up":             {{testmodel.UsedUp(time.Now().Add(2 * time.Hour))}},
		"Read it":               {{run("cat ~/elsewhere.txt")}, {say("I looked.")}},
		"Save it":               {{run("echo saved > ~/elsewhere.txt")}, {say("I tried.")}},
		"Plan the fence":        {{run("echo blue > fence.txt")}, {say("<proposed_plan>\n## Paint the fence\n\n1. Sand the **door**.\n2. Paint it blue.\n</proposed_plan>")}},
		"The user has approved": {{say("The fence is blue.")}},
		"Walk the":              {{run("seq 700001 706000")}, {say(strings.Repeat("An ordinary walnut.\n\n", 150) + "The **quince** is ripe.\n\n" + strings.Repeat("A pear.\n\n", 50))}},
		"List the steps":        {{say(numberedSteps(120))}},
		"Report on":             {{say(richAnswer)}},
		`OpenAgents → Claude delegation\n\nSurvey`: {{run("echo surveyed")}, {testmodel.RunOutside("touch ~/surveyed")}, {say("Surveyed.")}},
		"Sleep": {{run("sleep 600")}},
		"Flood": {{run("seq 1 150000")}, {say("That was a lot.")}},
		"Hostile": {
			{run("echo '" + markup + "'")},
			{testmodel.Write("page.html", markup+"\n")},
			{say(markup + "\n\n[click](javascript:window.hacked=1) [data](data:text/html,x) ![pixel](http://127.0.0.1:1/pixel.png)\n\n```html\n" + markup + "\n```\n\nThe end.")},
		},
	}
	maps.Copy(scripts, taskScripts())
	return func(request string) reply {
		var body struct {
			Input, Messages []struct { // of Codex, and of Claude Code
				Type, Role string
				Content    json.RawMessage
			}
		}
		_ = json.Unmarshal([]byte(request), &body) // what cannot be read matches no script
		results := 0
		for _, item := range slices.Backward(append(body.Input, body.Messages...)) {
			if strings.HasSuffix(item.Type, "_output") || strings.Contains(string(item.Content), `"tool_result"`) {
				results++
				continue
			}
			if item.Role != "user" {
				continue
			}
			for words, replies := range scripts {
				if !strings.Contains(string(item.Content), `"`+words) {
					continue
				}
				next := replies[min(results, len(replies)-1)]
				if results > 0 && strings.Contains(string(item.Content), "answer when I say") {
					return append(reply{pause.step()}, next...)
				}
				return next
			}
			if strings.Contains(string(item.Content), `"Count`) {
				return reply{say("One two three."), pause.step(), say("Four five six.")}
			}
			if strings.Contains(string(item.Content), "input_image") {
				return reply{say("I see a picture.")}
			}
			break
		}
		return reply{say("OK.")}
	}
}
