package reference

import (
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/history"
)

// dataOf returns the bytes that a block holds, in base64.
func dataOf(b acp.ContentBlock) (data string, ok bool) {
	if b.Resource != nil && b.Resource.Blob != nil {
		return *b.Resource.Blob, true
	}
	return b.Data, b.Data != ""
}

// withData returns a block with other bytes, and no reference.
func withData(b acp.ContentBlock, data string) acp.ContentBlock {
	if b.Meta = (acp.BlockMeta{}); b.Resource == nil || b.Resource.Blob == nil {
		b.Data = data
		return b
	}
	file := *b.Resource
	file.Blob, b.Resource = &data, &file
	return b
}

// mayHoldData spares nearly every entry from being decoded. Inside a string, the quotes would be escaped.
func mayHoldData(e history.Entry) bool {
	return !e.Kind.IsText() && (strings.Contains(e.Body, `"data":"`) || strings.Contains(e.Body, `"blob":"`))
}

// An edit changes one block. Its methods apply it to every block of a value, in a copy.
type edit func(acp.ContentBlock) acp.ContentBlock

func (e edit) update(u acp.Update) acp.Update {
	switch u := u.(type) {
	case acp.Chunk:
		u.Content = e(u.Content)
		return u
	case acp.ToolCall:
		return e.call(u)
	case acp.ToolCallUpdate:
		return acp.ToolCallUpdate(e.call(acp.ToolCall(u)))
	case acp.InfoChange:
		if u.Meta.Turn != nil {
			u.Meta.Turn = new(e.turn(*u.Meta.Turn))
		}
		if u.Meta.Rewind != nil {
			rewind := *u.Meta.Rewind
			rewind.Prompt, u.Meta.Rewind = mapped(rewind.Prompt, e), &rewind
		}
		return u
	default:
		return u
	}
}

func (e edit) turn(t acp.Turn) acp.Turn {
	t.Prompt = mapped(t.Prompt, e)
	return t
}

func (e edit) call(c acp.ToolCall) acp.ToolCall {
	c.Content = mapped(c.Content, func(part acp.ToolContent) acp.ToolContent {
		if part.Content != nil {
			part.Content = new(e(*part.Content))
		}
		return part
	})
	return c
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
