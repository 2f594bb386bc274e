package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

// interfaceOf returns how to start an agent's own interface, past its first-run dialogs.
func (b *bridge) interfaceOf(agent string) (command, env []string) {
	switch agent {
	case "codex":
		config := b.home + "/.codex/config.toml"
		b.write(config, read(config)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", b.work))
		return []string{testenv.Program("codex"), "--no-daemon"}, b.env
	case "claude":
		b.write(b.home+"/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`, b.work))
		// Given an API key, its interface would look for the vendor's host whatever the base URL.
		env = slices.DeleteFunc(slices.Clone(b.env), func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") })
		return []string{testenv.Executable("claude"), "--permission-mode", "manual"}, append(env, "ANTHROPIC_AUTH_TOKEN="+testenv.Key)
	default:
		return []string{testenv.Program("gemini"), "-m", "gemini-3.8-flash"}, append(slices.Clone(b.env), "GEMINI_CLI_TRUST_WORKSPACE=true")
	}
}

// askColour has Claude Code or Gemini CLI ask a question, in a menu that takes arrows and Enter.
func askColour(agent string) testmodel.Step {
	const question = `{"questions":[{%s,"header":"Colour","question":"Which colour should the shed be painted in?",
		"options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}`
	if agent == "claude" {
		return testmodel.Call("AskUserQuestion", fmt.Sprintf(question, `"multiSelect":false`))
	}
	return testmodel.Call("ask_user", fmt.Sprintf(question, `"type":"choice"`))
}

func TestEachRealInterfaceIsFollowedThroughIdleBusyApprovalAndIdle(t *testing.T) {
	// With "killed", the server is killed while the agent thinks and while it asks.
	forEach(t, []string{"codex 100", "claude 100", "gemini 100", "codex 42", "claude 42", "gemini 42", "codex 100 killed", "claude 100 killed"}, func(t *testing.T, name string) {
		name, killed := strings.CutSuffix(name, " killed")
		agent, width, _ := strings.Cut(name, " ")
		b := setUp(t).surviving()
		command, env := b.interfaceOf(agent)
		// Two Codexes that start together in a new home both set it up, and one says so across its screen.
		b.start().awaitAgents()
		phone, watcher := b.dial(), b.mcpOverHTTP(b.readOnlyToken())
		var created api.Terminal
		phone.Must("_bridge/terminal/create", object{"command": command, "env": env, "cols": json.RawMessage(width), "rows": 30}, &created)
		id := created.ID
		press := func(keys string) { phone.Must("_bridge/terminal/input", object{"terminalId": id, "data": keys}, nil) }
		shows := func(text string) bool {
			var found api.Excerpt
			phone.Must("_bridge/terminal/read", object{"terminalId": id, "query": text}, &found)
			return len(found.Lines) > 0
		}
		// An interface ignores a key that comes right after a paste or a dialog.
		pause := func() {
			phone.Must("_bridge/status/wait", object{"pane_id": id, "states": []string{"exited"}, "timeout_secs": 0.5}, nil)
		}
		enterUntil := func(what string, done func() bool) {
			eventually(t, what, func() bool {
				press("\r")
				pause()
				return done()
			})
		}

		across := func(meanwhile func()) {
			if !killed {
				meanwhile()
				return
			}
			b.kill()
			meanwhile()
			phone, watcher = b.start().dial(), b.mcpOverHTTP(b.readOnlyToken())
		}

		// question waits for one whose subject has a text.
		question := func(subject string) (asked *api.TerminalQuestion) {
			t.Helper()
			var listed api.ListTerminalsResult
			eventually(t, "a question about "+subject, func() bool {
				if phone.Must("_bridge/terminal/list", nil, &listed); listed.Terminals[0].Agent != nil {
					asked = listed.Terminals[0].Agent.Question
				}
				return asked != nil && strings.Contains(strings.Join(strings.Fields(asked.Subject), " "), subject)
			})
			return asked
		}
		// answer picks a choice of such a question, as the list does.
		answer := func(subject string, choice int) {
			t.Helper()
			asked := question(subject)
			params := object{"terminalId": id, "questionId": asked.ID, "choice": choice}
			phone.Must("_bridge/terminal/answer", params, nil)
			if phone.Try("_bridge/terminal/answer", params, nil) == nil || asked.Partial {
				t.Errorf("it is partial, or was answered twice: %+v", asked)
			}
		}

		thought := make(chan struct{})
		b.model.Otherwise(func(request string) reply {
			if strings.Contains(request, `"json_schema"`) { // a request on the side, for a title
				return reply{testmodel.Say(`{"title":"Title"}`)}
			}
			if strings.Contains(request, "approved.txt") {
				return reply{testmodel.Say("That was all. Do you want to proceed?")}
			}
			if agent != "codex" && !strings.Contains(request, "Which colour") {
				return reply{testmodel.Wait(thought), askColour(agent)}
			}
			return reply{testmodel.Wait(thought), testmodel.RunOutside("sh -c 'echo yes > approved.txt'")}
		})
		if agent == "codex" { // it offers a newer model
			answer("Our latest", 1)
		}
		if first := watcher.reach(id, "idle"); !first.IsAgent || *first.Agent != agent || !first.Context.AwaitingInput || first.Context.Dir != b.work {
			t.Fatalf("at first: %+v", first)
		}
		eventually(t, "the prompt", func() bool { return shows("manual mode") || shows("Ask Codex") || shows("Type your") })
		press("\x1b[200~Make the file\x1b[201~")
		eventually(t, "the draft", func() bool { return shows("Make the file") })
		enterUntil("the request", func() bool { return b.model.Saw("Make the file") })
		watcher.reach(id, "processing", "generating")
		across(func() { close(thought) })
		if agent != "codex" { // which asks only while it plans
			answer("", 1)
			eventually(t, "the colour", func() bool { return b.model.Saw(`="Blue"`) || b.model.Saw(`"0":"Blue"`) })
		}
		question("echo yes > approved.txt") // until then, the state may be that of the question before
		if asking := watcher.reach(id, "awaiting_confirmation"); !asking.Context.AwaitingConfirmation || read(b.work+"/approved.txt") != "" {
			t.Errorf("while it asks: %+v", asking)
		}
		across(func() {})
		answer("echo yes > approved.txt", 0)
		eventually(t, "the command", func() bool { return read(b.work+"/approved.txt") == "yes\n" })
		eventually(t, "the answer", func() bool { return shows("That was all") })
		contains(t, strings.Join(watcher.reach(id, "idle").RecentOutput, "\n"), "That was all")

		b.write(b.root+"/saved.cast", b.succeeds("cast", id))
		contains(t, b.succeeds("detect", "--json", b.root+"/saved.cast"), `"agent":"`+agent+`"`, `"state":"awaiting_confirmation"`)
		phone.Must("_bridge/terminal/close", object{"terminalId": id}, nil)
	})
}

func TestTheResumeCommandOpensTheConversationInTheAgentsOwnInterface(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, agent string) {
		b := setUp(t)
		own, env := b.interfaceOf(agent)
		s := b.start().open(agent)
		b.model.Script(reply{testmodel.Say("Plums are purple.")})
		s.Prompt("Name a fruit.")
		_, command, _ := strings.Cut(s.Prompt("/desk").Notices(), "run:")

		var created api.Terminal
		s.Must("_bridge/terminal/create", object{"env": env, "command": []string{"sh", "-c", strings.TrimSpace(command) + " " + shellquote.Join(own[1:]...)}}, &created)
		var shown api.Excerpt
		if !poll(func() bool {
			s.Must("_bridge/terminal/read", object{"terminalId": created.ID}, &shown)
			screen := fmt.Sprint(shown.Lines)
			if strings.Contains(screen, "Try new model") {
				s.Must("_bridge/terminal/input", object{"terminalId": created.ID, "data": "2"}, nil)
			}
			return strings.Contains(screen, "Plums are purple.")
		}) {
			t.Fatalf("%s shows %v", command, shown.Lines)
		}
		s.Must("_bridge/terminal/close", object{"terminalId": created.ID}, nil)
		s.Prompt("And another.")
		b.sees("Plums are purple.", "And another.")
		b.neverSaw("<recap>")
	})
}
