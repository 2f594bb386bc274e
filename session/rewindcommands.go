package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/git/checkpoint"
	"acpbridge/internal/git/worktree"
	"acpbridge/internal/text"
)

// maxListed is how many turns or files the answer to a command names.
const maxListed = 30

// maxQuotedPrompt is more of a prompt than anyone copies from a chat; an export has all of it.
const maxQuotedPrompt = 16 << 10

// removeWord removes a word, in any letter case, and reports whether it was there.
func removeWord(words []string, word string) (rest []string, found bool) {
	rest = slices.DeleteFunc(slices.Clone(words), func(w string) bool { return strings.EqualFold(w, word) })
	return rest, len(rest) < len(words)
}

// rewindCommand lists the turns, shows what a rewind would change, rewinds, or undoes that.
// A rewind logs its own notice, to which the answer adds the prompt for a client with no other way to get it back.
func (r *run) rewindCommand(args string) (string, error) {
	s := r.owner.hub.Session(r.owner.id)
	words, undo := removeWord(strings.Fields(args), "undo")
	words, confirmed := removeWord(words, "yes")
	words, keepFiles := removeWord(words, "keep-files")
	to, name := RewindTarget{KeepFiles: keepFiles}, strings.Join(words, " ")
	switch {
	case len(words) > 1:
		return "", errors.New("/rewind takes a turn's number or undo, and then keep-files and yes if you like")
	case undo:
		to.Rewind = name
	case name == "":
		turns, err := s.Turns(r.ctx)
		return describeChoice(turns), err
	default:
		to.Turn = name
	}
	if confirmed || undo {
		done, err := (&rewinder{owner: r.owner, command: r.turn}).run(r.ctx, to)
		return describePrompt(done.Prompt), err
	}
	preview, err := s.previewRewind(r.ctx, to, r.turn)
	if keepFiles || preview.FilesUnavailable != "" {
		name += " keep-files"
	}
	return fmt.Sprintf("%s\n\nSend /rewind %s yes to do this. It can be undone.", describePreview(preview), name), err
}

// forkCommand makes a fork, and says where it is.
func (r *run) forkCommand(args string) (string, error) {
	var options ForkOptions
	for word := range strings.FieldsSeq(strings.ToLower(args)) {
		switch mode, named := strings.CutPrefix(word, "mode="); {
		case named:
			options.Mode = mode
		case word == "worktree":
			options.Worktree = &worktree.Request{}
		case options.Turn == "":
			options.Turn = word
		default:
			return "", errors.New("/fork takes a turn's number, mode=MODE and worktree, each if you like; /rewind lists the turns")
		}
	}
	fork, err := r.owner.hub.Session(r.owner.id).Fork(r.ctx, options)
	return fmt.Sprintf("Forked into the session %s. Open it from the list of sessions.", fork.id), err
}

// describePrompt returns the text of a prompt as a code block, to be copied, or "" if it has none.
func describePrompt(prompt []acp.ContentBlock) string {
	var texts []string
	for _, block := range prompt {
		if block.Type == acp.BlockText {
			texts = append(texts, block.Text)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return "The prompt was:\n\n" + text.Fenced("", text.Abridge(strings.Join(texts, "\n\n"), maxQuotedPrompt))
}

func describeChoice(turns []PastTurn) string {
	turns = slices.DeleteFunc(turns, func(t PastTurn) bool { return t.TakenBack })
	if len(turns) == 0 {
		return "There is no turn to go back to."
	}
	return "Send /rewind NUMBER to see what going back to before a turn would change, or /fork NUMBER.\n" + describeTurns(turns)
}

// describeTurns lists the latest turns, each after a line break.
func describeTurns(turns []PastTurn) string {
	var b strings.Builder
	if earlier := len(turns) - maxListed; earlier > 0 {
		turns = turns[earlier:]
		fmt.Fprintf(&b, "\n- %s", text.Count(earlier, "earlier turn"))
	}
	for _, t := range turns {
		fmt.Fprintf(&b, "\n- Turn %d: %s", t.Number, codeSpan(t.Title))
	}
	return b.String()
}

func describePreview(p RewindPreview) string {
	var b strings.Builder
	fmt.Fprintf(&b, "This would take back %s:\n%s\n\n", text.Count(len(p.Turns), "turn"), describeTurns(p.Turns))
	switch {
	case p.FilesUnavailable != "":
		b.WriteString("The files cannot go back. " + p.FilesUnavailable)
	case len(p.Files) == 0:
		b.WriteString("No file would change.")
	default:
		fmt.Fprintf(&b, "It would change %s:\n\n", text.Count(len(p.Files), "file"))
		for _, f := range p.Files[:min(len(p.Files), maxListed)] {
			fmt.Fprintf(&b, "    %-8s %s", f.Status, text.Line(f.Path, maxLostWork))
			if f.Edited {
				b.WriteString("  (edited outside this session's turns)")
			}
			b.WriteString("\n")
		}
		if more := len(p.Files) - maxListed; more > 0 {
			fmt.Fprintf(&b, "    and %d more\n", more)
		}
	}
	return strings.TrimSuffix(b.String(), "\n") + describeCommits(p.Commits) + describeKept(p.Kept)
}

// describeKept returns a paragraph, after a blank line, on the files that a rewind leaves although they differ.
func describeKept(kept []checkpoint.Omission) string {
	if len(kept) == 0 {
		return ""
	}
	return "\n\nThese files cannot go back, and stay as they are: " +
		nameSome(kept, func(f checkpoint.Omission) string { return fmt.Sprintf("%s (%s)", codeSpan(f.Path), f.Reason) }) + "."
}
