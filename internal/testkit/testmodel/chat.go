package testmodel

import (
	"bytes"
	"fmt"
	"slices"
)

// A toolset is how one agent that speaks Chat Completions names its tools.
type toolset struct {
	shell                string
	write, path, content string // the tool that creates a file, and its parameters
	mcp                  string // the format of a server's name and its tool's
}

var toolsets = []toolset{
	{"bash", "write", "filePath", "content", "%s_%s"},                          // OpenCode
	{"run_shell_command", "write_file", "file_path", "content", "mcp__%s__%s"}, // Qwen Code
	{"bash", "create", "path", "file_text", "%s-%s"},                           // Copilot CLI
}

// toolCall returns the call that a step stands for, among the tools that a request offers, or nil.
func toolCall(step Step, request []byte) *call {
	i := slices.IndexFunc(toolsets, func(t toolset) bool { return bytes.Contains(request, fmt.Appendf(nil, `"name":%q`, t.write)) })
	switch tools := toolsets[max(i, 0)]; {
	case step.command != "":
		return &call{name: tools.shell, arguments: encode(object{"command": step.command, "description": "A scripted step"})}
	case step.file != nil:
		return &call{name: tools.write, arguments: encode(object{tools.path: step.file.path, tools.content: step.file.content})}
	case step.call != nil && step.call.server != "":
		return &call{name: fmt.Sprintf(tools.mcp, step.call.server, step.call.name), arguments: step.call.arguments}
	default:
		return step.call
	}
}

// chat is OpenAI's Chat Completions API.
type chat struct {
	*stream
	calls int
}

func newChat(s *stream) dialect {
	c := &chat{stream: s}
	c.delta(object{"role": "assistant", "content": ""}, nil)
	return c
}

func (c *chat) delta(delta object, finish any) {
	c.event("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (c *chat) play(step Step) {
	if step.call = toolCall(step, c.request); step.call == nil {
		field := map[bool]string{true: "content", false: "reasoning_content"}[step.text != ""]
		for _, word := range words(step.text + step.thought) {
			c.delta(object{field: word}, nil)
		}
		return
	}
	c.delta(object{"tool_calls": []object{{"index": c.calls, "id": c.newID("call"), "type": "function", "function": object{"name": step.call.name}}}}, nil)
	for _, piece := range words(step.call.arguments) {
		c.delta(object{"tool_calls": []object{{"index": c.calls, "function": object{"arguments": piece}}}}, nil)
	}
	c.calls++
}

func (c *chat) finish() {
	c.delta(object{}, map[bool]string{true: "tool_calls", false: "stop"}[c.calls > 0])
	fmt.Fprint(c.w, "data: [DONE]\n\n")
}
