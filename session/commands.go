package session

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// ownCommands are taken by Bridge in every mode, so that a client without
// pickers can do everything. Each runs as a turn, in its place in the queue.
var ownCommands = []acp.Command{
	{Name: "mode", Description: "Show or choose the agent and its model", Input: acp.CommandInput{Hint: "[MODE] [model=NAME]"}},
	{Name: "access", Description: "Show or set what the agent may touch", Input: acp.CommandInput{Hint: "[read-only|confined|workspace|full] [network=on|off]"}},
	{Name: "queue", Description: "Show, run or discard the prompts held after a restart", Input: acp.CommandInput{Hint: "[release|drop]"}},
	{Name: "desk", Description: "Stop the agent here, and show how to go on in its own interface"},
}

// commands lists Bridge's commands, then those of the present mode's agent.
func (o *owner) commands() []acp.Command {
	var all []acp.Command
	for _, p := range o.hub.delegates() {
		all = append(all, acp.Command{Name: p.Mode.ID, Description: "Hand a task to " + p.Agent, Input: acp.CommandInput{Hint: "the task"}})
	}
	all = append(all, ownCommands...)
	if p := o.hub.provider(o.record.Mode); p != nil {
		for _, c := range o.thread(p).Commands {
			if !hasCommand(all, c.Name) {
				all = append(all, c)
			}
		}
	}
	return all
}

func hasCommand(commands []acp.Command, name string) bool {
	return slices.ContainsFunc(commands, func(c acp.Command) bool { return c.Name == name })
}

func (o *owner) announceCommands() { o.journal.add(acp.Commands{Commands: o.commands()}) }

// parseCommand returns the name of the command of Bridge's with which a prompt
// begins, and the text after it. The name is empty if there is none.
func (h *Hub) parseCommand(prompt []acp.ContentBlock) (name, rest string) {
	name, rest = splitCommand(prompt)
	if name = strings.ToLower(name); !hasCommand(ownCommands, name) {
		return "", ""
	}
	return name, rest
}

// splitCommand splits a prompt of the form "/name rest".
func splitCommand(prompt []acp.ContentBlock) (name, rest string) {
	if len(prompt) == 0 {
		return "", ""
	}
	name, ok := strings.CutPrefix(strings.TrimSpace(prompt[0].Text), "/")
	if !ok {
		return "", ""
	}
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		return name[:i], strings.TrimSpace(name[i:])
	}
	return name, ""
}

func (o *owner) runCommand(name, args string) error {
	switch name {
	case "mode":
		return o.optionCommand(args, optionMode, optionModel)
	case "access":
		return o.optionCommand(args, optionAccess, optionNetwork)
	case "desk":
		return o.deskCommand()
	default:
		return o.queueCommand(strings.ToLower(args))
	}
}

// optionCommand sets the main option from a bare word and the second from
// NAME=value, then says how both stand.
func (o *owner) optionCommand(args, main, second string) error {
	if !slices.ContainsFunc(o.options(), func(option acp.ConfigOption) bool { return option.ID == main }) {
		return fmt.Errorf("/%s does not apply in the %s mode, whose agent runs under its own approvals", main, o.record.Mode)
	}
	words := strings.Fields(args)
	if len(words) > 2 || len(words) == 2 && !strings.Contains(words[1], "=") {
		return fmt.Errorf("/%s takes one word, and %s=VALUE if you like; send your prompt by itself", main, second)
	}
	for _, word := range words {
		id, value, named := strings.Cut(word, "=")
		if id = strings.ToLower(id); !named {
			id, value = main, id
		} else if id != optionModel {
			value = strings.ToLower(value)
		}
		if err := o.setOption(id, value); err != nil {
			return err
		}
	}
	var report []string
	for _, option := range o.options() {
		if option.ID == main || option.ID == second {
			line := fmt.Sprintf("%s: %s.", option.Name, option.Current)
			if len(words) == 0 {
				line += fmt.Sprintf(" Choices: %s.", strings.Join(valuesOf(option), ", "))
			}
			report = append(report, line)
		}
	}
	o.notice("%s", strings.Join(report, " "))
	return nil
}

func (o *owner) queueCommand(action string) error {
	held := inState(acp.TurnHeld)
	switch action {
	case "release":
		o.notice("Released %s.", text.Count(o.release(held), "held prompt"))
	case "drop":
		o.notice("Dropped %s.", text.Count(o.drop(held), "held prompt"))
	case "":
		lines := []string{text.Count(len(o.queue), "prompt") + " waiting."}
		for _, t := range o.queue {
			lines = append(lines, fmt.Sprintf("- %s: %s", t.State, t.summary()))
		}
		o.notice("%s", strings.Join(lines, "\n"))
	default:
		return fmt.Errorf("/queue takes release or drop, not %q", text.Line(action, maxTitle))
	}
	return nil
}

// summary returns the start of a turn's prompt.
func (t *turn) summary() string {
	if title := titleOf(t.Prompt); title != "" {
		return title
	}
	if t.Tool != nil {
		return text.Line(t.Tool.Name+" "+taskOf(*t.Tool), maxTitle)
	}
	return "(no text)"
}
