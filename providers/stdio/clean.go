package stdio

import (
	"cmp"
	"slices"

	json "github.com/go-json-experiment/json/v1" // as encoding/json, but far quicker on a flood of updates

	"acpbridge/acp"
)

// decode reads what it can of an agent's JSON, whose syntax the peer has
// checked. A field of the wrong type stays empty, and costs none of the others.
func decode(data []byte, v any) { _ = json.Unmarshal(data, v) }

// updateIn decodes the update in the params of a session/update.
func updateIn[U any](params []byte) U {
	var p struct{ Update U }
	decode(params, &p)
	return p.Update
}

// oneOf returns value if it is among the others, and fallback if not.
func oneOf[S ~string](value, fallback S, others ...S) S {
	if slices.Contains(others, value) {
		return value
	}
	return fallback
}

// cleanBlock keeps the fields that b's type has, and reports whether it is valid and not empty.
func cleanBlock(b acp.ContentBlock) (clean acp.ContentBlock, ok bool) {
	clean.Type = b.Type
	switch b.Type {
	case acp.BlockText:
		return acp.Text(b.Text), b.Text != ""
	case acp.BlockImage, acp.BlockAudio:
		clean.Data, clean.MimeType = b.Data, b.MimeType
	case acp.BlockLink:
		clean.URI, clean.Name, clean.MimeType = b.URI, cmp.Or(b.Name, b.URI), b.MimeType
	case acp.BlockResource:
		if clean.Resource = b.Resource; b.Resource != nil && b.Resource.Text != nil {
			clean.Resource.Blob = nil
		}
	}
	return clean, clean.Validate() == nil
}

func cleanCall(c acp.ToolCall) acp.ToolCall {
	c.Meta = acp.Meta{}
	if c.Kind != "" {
		c.Kind = oneOf(c.Kind, acp.ToolOther, acp.ToolRead, acp.ToolEdit, acp.ToolDelete, acp.ToolMove,
			acp.ToolSearch, acp.ToolExecute, acp.ToolThink, acp.ToolFetch, acp.ToolSwitchMode)
	}
	switch c.Status {
	case "", acp.Pending, acp.InProgress, acp.Completed, acp.Failed:
	case "cancelled", "canceled", "rejected", "error":
		c.Status = acp.Failed
	default:
		c.Status = acp.InProgress
	}
	c.Locations = slices.DeleteFunc(c.Locations, func(l acp.Location) bool { return l.Path == "" })

	parts := c.Content
	c.Content = nil
	for _, part := range parts {
		switch {
		case part.Type == "diff" && part.Path != "" && part.NewText != nil:
			c.Content = append(c.Content, acp.Diff(part.Path, part.OldText, *part.NewText))
		case part.Type == "content" && part.Content != nil:
			if block, ok := cleanBlock(*part.Content); ok {
				c.Content = append(c.Content, acp.Output(block))
			}
		}
	}
	return c
}

func cleanPlan(p acp.Plan) acp.Plan {
	clean := acp.Plan{Entries: []acp.PlanEntry{}}
	for _, e := range p.Entries {
		if e.Content != "" {
			e.Priority = oneOf(e.Priority, "medium", "high", "low")
			e.Status = oneOf(e.Status, "pending", "in_progress", "completed")
			clean.Entries = append(clean.Entries, e)
		}
	}
	return clean
}

func cleanCommands(c acp.Commands) acp.Commands {
	c.Commands = slices.DeleteFunc(c.Commands, func(c acp.Command) bool { return c.Name == "" })
	return c
}

func cleanUsage(u acp.Usage) acp.Usage {
	u.Meta = acp.Meta{}
	if u.Cost != nil && u.Cost.Currency == "" {
		u.Cost = nil
	}
	return u
}

// cleanOptions takes an option of an unknown kind for the most far-reaching, so
// that nobody chooses it in the belief that it refuses.
func cleanOptions(options []acp.PermissionOption) (clean []acp.PermissionOption) {
	for _, o := range options {
		if o.ID != "" {
			o.Name = cmp.Or(o.Name, o.ID)
			o.Kind = oneOf(o.Kind, acp.AllowAlways, acp.AllowOnce, acp.RejectOnce, acp.RejectAlways)
			clean = append(clean, o)
		}
	}
	return clean
}
