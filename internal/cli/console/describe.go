package console

import (
	"cmp"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// Describe returns the title of a request, and on further lines the whole of what it asks.
func Describe(q acp.PermissionRequest) string {
	lines := []string{q.ToolCall.Title}
	if WantsWords(q) {
		lines = append(lines, describeForm(formOf(q), q.ToolCall.Title)...)
	} else {
		lines = append(lines, describeCall(q)...)
	}
	return text.Printable(strings.Join(lines, "\n"))
}

func describeCall(q acp.PermissionRequest) (lines []string) {
	// The content of an edit or a plan is its input, made readable.
	if len(q.ToolCall.RawInput) > 0 && q.ToolCall.Kind != acp.ToolEdit && formOf(q).Kind != acp.FormPlan {
		lines = append(lines, "  "+string(q.ToolCall.RawInput))
	}
	for _, part := range q.ToolCall.Content {
		if part.Content != nil {
			lines = append(lines, prefixed("  ", &part.Content.Text)...)
		} else {
			lines = slices.Concat(lines, []string{"  " + part.Path}, prefixed("  - ", part.OldText), prefixed("  + ", part.NewText))
		}
	}
	return lines
}

// describeForm shows every open field, since "bridge answer" takes them all at once.
func describeForm(form acp.Form, title string) []string {
	lines := prefixed("  ", &form.Message)
	for i, f := range form.Fields {
		if i > 0 {
			f.Title = "Then: " + f.Title
		}
		if i > 0 || !strings.HasPrefix(title, f.Title) {
			lines = append(lines, prefixed("  ", &f.Title)...)
		}
		lines = append(lines, prefixed("  ", &f.Description)...)
		for _, c := range f.Choices {
			lines = append(lines, prefixed("  ", new(strings.TrimSuffix("- "+c.Name+": "+c.Description, ": ")))...)
		}
		if f.Type == acp.FieldArray {
			lines = append(lines, "  Several can be given, with commas between them.")
		}
	}
	return lines
}

// describeAnswer returns what a person answered to an approval that has ended, or "".
func describeAnswer(a *acp.Approval) string {
	var parts []string
	if a.Choice != nil {
		parts = append(parts, a.Choice.Name)
	}
	if a.Form != nil {
		for _, answer := range a.Form.Answers {
			parts = append(parts, answer.Question+" → "+answer.Text)
		}
	}
	return strings.Join(parts, "\n  ")
}

// describeAttachment names a block that is not text.
func describeAttachment(b acp.ContentBlock) string {
	if b.Resource != nil {
		b.URI = b.Resource.URI
	}
	return "[" + text.Line(cmp.Or(b.Name, b.URI, b.Type), maxRemark) + "]"
}

func formOf(q acp.PermissionRequest) acp.Form {
	if a := q.ToolCall.Meta.Approval; a != nil && a.Form != nil {
		return *a.Form
	}
	return acp.Form{}
}

// Fields returns what a request asks for beside a choice: open questions, or the comment on a plan.
func Fields(q acp.PermissionRequest) []acp.FormField { return formOf(q).Fields }

// WantsWords reports whether a request is a question, which a yes does not answer.
func WantsWords(q acp.PermissionRequest) bool {
	return len(Fields(q)) > 0 && formOf(q).Kind != acp.FormPlan
}

// HowToAnswer names the commands that answer a request. Each begins with program.
func HowToAnswer(program string, q acp.PermissionRequest) string {
	yes := program + " approve " + q.SessionID
	if WantsWords(q) {
		yes = program + " answer " + q.SessionID + strings.Repeat(" TEXT", len(Fields(q)))
	} else if formOf(q).Kind == acp.FormPlan {
		yes += ", " + program + " answer " + q.SessionID + " COMMENT"
	}
	return yes + ", or " + program + " reject " + q.SessionID
}

func prefixed(prefix string, text *string) (lines []string) {
	if text == nil {
		return nil
	}
	for line := range strings.Lines(*text) {
		lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
	}
	return lines
}
