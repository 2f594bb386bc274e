package acp_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"acpbridge/acp"
)

func TestUpdatesSurviveARoundTrip(t *testing.T) {
	for _, u := range []acp.Update{
		acp.User.Says("m1", "\"<é>\x00\n"), acp.Agent.Says("", ""), acp.Thought.Says("m2", "hm"), acp.Notice("note"),
		acp.Chunk{Speaker: acp.User, Content: acp.ContentBlock{Type: acp.BlockImage, Data: "AA==", MimeType: "image/png"}},
		acp.ToolCall{ID: "c", Title: "Edit", Kind: acp.ToolEdit, RawInput: json.RawMessage(`{"a":1}`),
			Content: []acp.ToolContent{acp.Diff("/new", nil, ""), acp.Diff("/old", new(""), "x")}},
		acp.ToolCallUpdate{ID: "c", Status: acp.Failed, Content: acp.TextOutput("out")},
		acp.Plan{Entries: []acp.PlanEntry{{Content: "step", Priority: "low", Status: "pending"}}},
		acp.Usage{Used: 1, Size: 2, Cost: &acp.Cost{Amount: 0.5, Currency: "USD"}},
		acp.Commands{Commands: []acp.Command{{Name: "mode", Input: acp.CommandInput{Hint: "MODE"}}}},
		acp.ModeChange{ModeID: "codex"},
		acp.OptionsChange{Options: []acp.ConfigOption{{ID: "mode", Type: "select"}}},
		acp.InfoChange{},
		acp.InfoChange{Meta: acp.Meta{Additions: acp.Additions{Turn: &acp.Turn{ID: "t", State: acp.TurnHeld}}}},
	} {
		data, err := acp.MarshalUpdate(u)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := acp.UnmarshalUpdate(data); err != nil || !reflect.DeepEqual(back, u) {
			t.Errorf("%s came back as %+v, %v", data, back, err)
		}
	}
}

func TestUnknownAndMalformedUpdatesAreErrors(t *testing.T) {
	for _, data := range []string{`{"sessionUpdate":"novel"}`, `{"sessionUpdate":"plan","entries":1}`, `{}`, `[`} {
		if u, err := acp.UnmarshalUpdate([]byte(data)); err == nil {
			t.Errorf("%s was taken as %+v", data, u)
		}
	}
}
