package console

import (
	"strings"
	"testing"

	"acpbridge/acp"
)

func withApproval(a acp.Approval) acp.Meta { return acp.Meta{Additions: acp.Additions{Approval: &a}} }

func TestARequestShowsAllThatItsAnswerNeedsOnce(t *testing.T) {
	questions := acp.Form{Kind: acp.FormQuestions, Fields: []acp.FormField{
		{Title: "Colour?", Choices: []acp.Choice{{Name: "Red", Description: "Warm."}, {Name: "Blue"}}},
		{Title: "Parts?", Type: acp.FieldArray, Choices: []acp.Choice{{Name: "Door"}}},
	}}
	plan := acp.Form{Kind: acp.FormPlan, Fields: []acp.FormField{{Title: "Comment"}}}
	for _, c := range []struct {
		title, want, how string
		form             *acp.Form
	}{
		{
			"Colour? (1 of 2)", "\n  - Red: Warm.\n  - Blue\n  Then: Parts?\n  - Door\n  Several can be given, with commas between them.",
			"bridge answer s TEXT TEXT, or bridge reject s", &questions,
		},
		{"A plan", "\n  Paint it.", "bridge approve s, bridge answer s COMMENT, or bridge reject s", &plan},
		{"A call", "\n  {}\n  Paint it.", "bridge approve s, or bridge reject s", nil},
	} {
		q := acp.PermissionRequest{SessionID: "s"}
		q.ToolCall.Title, q.ToolCall.RawInput, q.ToolCall.Content = c.title, []byte("{}"), acp.TextOutput("Paint it.")
		q.ToolCall.Meta = withApproval(acp.Approval{Form: c.form})
		if got, how := Describe(q), HowToAnswer("bridge --computer desk", q); got != c.title+c.want || how != strings.ReplaceAll(c.how, "bridge", "bridge --computer desk") {
			t.Errorf("got:\n%s\n%s", got, how)
		}
	}
}

func TestAReplayNamesAttachmentsAndShowsAnswers(t *testing.T) {
	var screen strings.Builder
	c := New("bridge", nil, &screen, &screen)
	for _, u := range []acp.Update{
		acp.Chunk{Speaker: acp.User, MessageID: "1", Content: acp.ContentBlock{Type: "resource", Resource: &acp.Resource{URI: "file:///a.pdf"}}},
		acp.ToolCallUpdate{Meta: withApproval(acp.Approval{State: acp.ApprovalAnswered, Choice: &acp.PermissionOption{Name: "Reject"}})},
		acp.ToolCallUpdate{Meta: withApproval(acp.Approval{State: acp.ApprovalAnswered, Form: &acp.Form{Answers: []acp.FormAnswer{{Question: "Colour?", Text: "Teal"}}}})},
		acp.ToolCallUpdate{ID: "old", Status: acp.Failed},
	} {
		c.showLocked(u)
	}
	if want := "> [file:///a.pdf]\nAnswered: Reject\nAnswered: Colour? → Teal\n✗ A call of an earlier turn\n"; screen.String() != want {
		t.Errorf("the screen has:\n%s", &screen)
	}
}
