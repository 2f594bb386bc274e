package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// A menuPick is the start of a question's text, and of the label to choose.
type menuPick struct{ question, label string }

func TestReadyAgentsQuestionsAreAnsweredFromTheList(t *testing.T) {
	const options = `{"questions":[{"header":"Colour","question":"Which colour?","multiSelect":false,
		"options":[{"label":"Mauve","description":"Warm"},{"label":"Ochre","description":"Cool"}]}]}`
	interfaces := map[string]struct {
		args                 []string
		ask                  testmodel.Step
		start, allow, refuse []menuPick
	}{
		"opencode": {
			ask:   testmodel.Call("question", options),
			allow: []menuPick{{"Permission", "Allow always"}, {"Always allow", "Confirm"}}, refuse: []menuPick{{"Permission", "Reject"}},
		},
		"qwen": {
			args: []string{"--approval-mode", "default"}, ask: testmodel.Call("ask_user_question", options),
			allow: []menuPick{{"Allow execution", "Yes"}}, refuse: []menuPick{{"Allow execution", "No"}},
		},
		"copilot": {
			ask:   testmodel.Call("ask_user", `{"message":"Which colour?","requestedSchema":{"properties":{"colour":{"type":"string","enum":["Mauve","Ochre"]}}}}`),
			start: []menuPick{{"Do you trust", "Yes"}}, allow: []menuPick{{"Do you want to run", "Yes"}}, refuse: []menuPick{{"Do you want to run", "No"}},
		},
	}
	forEach(t, []string{"opencode", "qwen", "copilot"}, func(t *testing.T, agent string) {
		b, tui := setUp(t).start(), interfaces[agent]
		phone, watcher := b.dial(), b.mcpOverHTTP(b.readOnlyToken())
		var created api.Terminal
		phone.Must("_bridge/terminal/create", object{
			"command": append([]string{testenv.Executable("agents." + agent)}, tui.args...),
			"env":     append(slices.Clone(b.env), `OPENCODE_PERMISSION={"bash":"ask"}`), "cols": 44, "rows": 30,
		}, &created)
		id := created.ID
		answer := func(subject string, picks ...menuPick) {
			t.Helper()
			for _, p := range picks {
				var asked *api.TerminalQuestion
				eventually(t, "the question "+p.question, func() bool {
					var listed api.ListTerminalsResult
					if phone.Must("_bridge/terminal/list", nil, &listed); listed.Terminals[0].Agent != nil {
						asked = listed.Terminals[0].Agent.Question
					}
					return asked != nil && strings.HasPrefix(asked.Text, p.question) && strings.Contains(asked.Subject, subject) && !asked.Partial
				})
				choice := slices.IndexFunc(asked.Choices, func(c api.TerminalChoice) bool { return strings.HasPrefix(c.Label, p.label) })
				if choice < 0 {
					var screen api.Excerpt
					phone.Must("_bridge/terminal/read", object{"terminalId": id}, &screen)
					t.Fatalf("%q is no choice of %+v, on %+v", p.label, asked, screen.Lines)
				}
				phone.Must("_bridge/terminal/answer", object{"terminalId": id, "questionId": asked.ID, "choice": choice}, nil)
			}
		}
		// An interface may drop what is typed while it starts, so each step is repeated until it shows.
		typeUntil := func(keys, what string, done func() bool) {
			eventually(t, what, func() bool {
				phone.Must("_bridge/terminal/input", object{"terminalId": id, "data": keys}, nil)
				phone.Must("_bridge/status/wait", object{"pane_id": id, "states": []string{"exited"}, "timeout_secs": 1}, nil)
				return done()
			})
		}

		answer("", tui.start...)
		if first := watcher.reach(id, "idle"); *first.Agent != agent {
			t.Fatalf("at first: %+v", first)
		}
		thought := make(chan struct{})
		b.model.Script(reply{testmodel.Wait(thought), tui.ask}, reply{testmodel.Run("touch allowed")}, reply{testmodel.Run("mkdir refused")})
		typeUntil("Paint", "the draft", func() bool {
			var found api.Excerpt
			phone.Must("_bridge/terminal/read", object{"terminalId": id, "query": "Paint"}, &found)
			return len(found.Lines) > 0
		})
		typeUntil("\r", "the request", func() bool { return b.model.Saw("Paint") })
		watcher.reach(id, "processing")
		close(thought)

		answer("", menuPick{"Which colour?", "Ochre"})
		answer("touch", tui.allow...)
		answer("mkdir refused", tui.refuse...)
		watcher.reach(id, "idle")
		_, allowed := os.Stat(b.work + "/allowed")
		_, refused := os.Stat(b.work + "/refused")
		if last := b.model.Last(); allowed != nil || refused == nil || strings.Count(last, "Ochre") <= strings.Count(last, "Mauve")-strings.Count(b.model.Requests()[0], "Mauve") {
			t.Errorf("the allowed command gave %v and the refused one %v, or the model was not told the colour", allowed, refused)
		}
		phone.Must("_bridge/terminal/close", object{"terminalId": id}, nil)
	})
}
