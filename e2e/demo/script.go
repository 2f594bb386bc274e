package main

import (
	"encoding/json"
	"slices"
	"strings"

	"acpbridge/internal/testmodel"
)

const (
	mode        = "codex"
	firstPrompt = "List the TODOs in this project"
)

// steps is every turn of the demo: one reply for each tool result so far.
var steps = []testmodel.Reply{
	{testmodel.Think("A search will find them."), testmodel.Run("grep -n TODO *.js")},
	{testmodel.Write("TODO.md", "- greet.js: greet people by name\n")},
	{testmodel.Say("There is one TODO, in `greet.js`. I listed it in `TODO.md`. (This answer is scripted.)")},
}

// improvise picks the reply by how many tool results follow the user's last message.
func improvise(request string) testmodel.Reply {
	var body struct{ Input []struct{ Type, Role string } }
	_ = json.Unmarshal([]byte(request), &body) // anything else gets the first step
	results := 0
	for _, item := range slices.Backward(body.Input) {
		if item.Role == "user" {
			break
		}
		if strings.HasSuffix(item.Type, "_output") {
			results++
		}
	}
	return steps[min(results, len(steps)-1)]
}
