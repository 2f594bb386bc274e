package history

import (
	"slices"
	"testing"

	"acpbridge/acp"
)

// fold numbers updates and folds them. Each speaker has one message.
func fold(t *testing.T, updates ...acp.Update) (folded []acp.Update) {
	for item, err := range Fold(func(yield func(Entry, error) bool) {
		for i, u := range updates {
			e, err := NewEntry(u)
			if e.Seq, e.Message = int64(i+1), int64(e.Kind); !yield(e, err) {
				return
			}
		}
	}) {
		check(t, err)
		folded = append(folded, item.Update)
	}
	return folded
}

func TestFoldJoinsMessagesAndListsCallsWhereTheyBegan(t *testing.T) {
	equal(t, fold(t,
		acp.User.Says("", "go"), acp.ToolCallUpdate{ID: "earlier", Status: acp.Failed},
		acp.ToolCall{ID: "a", Title: "A"}, acp.ToolCall{ID: "open", Title: "B"},
		acp.Agent.Says("", "do"), acp.Usage{Used: 1}, acp.Agent.Says("", "ne"),
		acp.ToolCallUpdate{ID: "a", Status: acp.Completed, Content: acp.TextOutput("out")},
	), []acp.Update{
		acp.User.Says("m1", "go"),
		acp.ToolCall{ID: "a", Title: "A", Status: acp.Completed, Content: acp.TextOutput("out")}, acp.ToolCall{ID: "open", Title: "B"},
		acp.Agent.Says("m2", "done"), acp.Usage{Used: 1},
	})
}

func TestFoldListsALongCallAgainWhenItEnds(t *testing.T) {
	call, between := acp.ToolCall{ID: "a", Title: "A"}, slices.Repeat([]acp.Update{acp.Usage{}}, foldItems)
	folded := fold(t, slices.Concat([]acp.Update{call}, between, []acp.Update{acp.ToolCallUpdate{ID: "a", Status: acp.Failed}})...)
	equal(t, folded, slices.Concat([]acp.Update{call}, between, []acp.Update{acp.ToolCall{ID: "a", Title: "A", Status: acp.Failed}}))
}
