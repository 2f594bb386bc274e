package acp

import (
	"encoding/json"
	"errors"
	"fmt"
)

// The types of [ContentBlock].
const (
	BlockText     = "text"
	BlockImage    = "image"
	BlockAudio    = "audio"
	BlockLink     = "resource_link"
	BlockResource = "resource"
)

// A ContentBlock is one part of a prompt or message. Type says which of the
// other fields apply.
type ContentBlock struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	Data     string    `json:"data,omitempty"` // base64
	MimeType string    `json:"mimeType,omitempty"`
	URI      string    `json:"uri,omitempty"`
	Name     string    `json:"name,omitempty"`
	Resource *Resource `json:"resource,omitempty"`
	Meta     BlockMeta `json:"_meta,omitzero"`
}

// BlockMeta is the _meta of a [ContentBlock].
type BlockMeta struct {
	Bridge struct {
		Reference *Reference `json:"reference,omitempty"`
	} `json:"bridge"`
}

// A Reference stands for the bytes of an image or a file, whose data or blob is then empty.
type Reference struct {
	ID     string `json:"id"`              // opaque; the bytes are at /attachments/ID
	Size   int    `json:"size"`            // in bytes
	Width  int    `json:"width,omitempty"` // of a picture as it is shown, if Bridge can read its header
	Height int    `json:"height,omitempty"`
}

// A Resource is a file's content embedded in a prompt: Text, or Blob in base64.
type Resource struct {
	URI      string  `json:"uri"`
	MimeType string  `json:"mimeType,omitempty"`
	Text     *string `json:"text,omitempty"`
	Blob     *string `json:"blob,omitempty"`
}

// Text returns a block of text.
func Text(text string) ContentBlock { return ContentBlock{Type: BlockText, Text: text} }

// MarshalJSON keeps the text of a text block, and the data beside a reference, even
// when it is empty, as the schema requires.
func (b ContentBlock) MarshalJSON() ([]byte, error) { return json.Marshal(b.fields()) }

// fields returns what is encoded for b.
func (b *ContentBlock) fields() any {
	if b.Type == BlockText {
		return &struct {
			Type string `json:"type"`
			Text string `json:"text"`
		}{b.Type, b.Text}
	}
	type plain ContentBlock
	if b.Meta.Bridge.Reference != nil && b.Resource == nil {
		return &struct {
			*plain
			Data string `json:"data"`
		}{(*plain)(b), b.Data}
	}
	return (*plain)(b)
}

// Validate reports whether b has the fields that its type requires.
func (b ContentBlock) Validate() error {
	switch b.Type {
	case BlockText:
	case BlockImage, BlockAudio:
		if b.Data == "" || b.MimeType == "" {
			return fmt.Errorf("an %s block needs data and mimeType", b.Type)
		}
	case BlockLink:
		if b.URI == "" || b.Name == "" {
			return errors.New("a resource_link block needs uri and name")
		}
	case BlockResource:
		if b.Resource == nil || b.Resource.Text == nil && b.Resource.Blob == nil {
			return errors.New("a resource block needs a resource with text or blob")
		}
	default:
		return fmt.Errorf("unknown content type %q", b.Type)
	}
	return nil
}

// ToolContent is one part of what a tool call produced: a block or a diff.
type ToolContent struct {
	Type    string        `json:"type"` // "content" or "diff"
	Content *ContentBlock `json:"content,omitempty"`
	Path    string        `json:"path,omitempty"`
	OldText *string       `json:"oldText,omitempty"` // nil for a new file
	NewText *string       `json:"newText,omitempty"`
}

// Output returns a block as a tool call's content.
func Output(b ContentBlock) ToolContent { return ToolContent{Type: "content", Content: &b} }

// TextOutput returns text as the whole content of a tool call, or nil if it is empty.
func TextOutput(text string) []ToolContent {
	if text == "" {
		return nil
	}
	return []ToolContent{Output(Text(text))}
}

// Diff returns a change to the file at path. A nil oldText means that the file is new.
func Diff(path string, oldText *string, newText string) ToolContent {
	return ToolContent{Type: "diff", Path: path, OldText: oldText, NewText: &newText}
}
