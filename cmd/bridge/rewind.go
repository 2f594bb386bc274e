package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

type rewindFlags struct{ undo, keepFiles, yes bool }

func rewindCommand(g *globals) *cobra.Command {
	var f rewindFlags
	cmd := &cobra.Command{
		Use:   "rewind [flags] ID TURN",
		Short: "Take a session's files and conversation back to before a turn",
		Long: `Show what going back to before a turn would change, ask, and do it. TURN is a
number from "bridge turns", or "last". With --undo, name a rewind or by default undo the latest.`,
		Example: "  bridge rewind ID 3\n  bridge rewind ID --undo",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 && (len(args) != 1 || !f.undo) || slices.Contains(args, "") {
				return fmt.Errorf(`rewind needs the id of a session, and a turn or --undo; "%s sessions" and "%[1]s turns ID" list them`, g.program())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			to := api.PreviewRewindParams{SessionRef: api.SessionRef{SessionID: args[0]}}
			if !f.undo {
				to.TurnID = args[1]
			} else if len(args) == 2 {
				to.RewindID = args[1]
			}
			return f.run(cmd, g, to)
		},
	}
	cmd.Flags().BoolVar(&f.undo, "undo", false, "go back to before a rewind")
	cmd.Flags().BoolVar(&f.keepFiles, "keep-files", false, "leave the files as they are")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	return withJSON(cmd)
}

func (f rewindFlags) run(cmd *cobra.Command, g *globals, to api.PreviewRewindParams) error {
	ctx, out := cmd.Context(), wordsOutput(cmd)
	preview, err := api.PreviewRewind.Call(ctx, g, to)
	switch {
	case err != nil:
		return err
	case f.keepFiles:
		preview = api.RewindPreview{Turns: preview.Turns}
	case preview.FilesUnavailable != "":
		return fmt.Errorf("%s To take back only the conversation, add --keep-files", preview.FilesUnavailable)
	}
	if printRewindPreview(out, preview); !f.yes {
		if err := confirm(out); err != nil {
			return err
		}
	}
	if strings.EqualFold(to.TurnID, "last") && len(preview.Turns) > 0 { // another turn may have run while the user read
		to.TurnID = preview.Turns[0].TurnID
	}
	var done acp.Rewind
	if f.undo {
		done, err = api.UndoRewind.Call(ctx, g, api.UndoRewindParams{SessionRef: to.SessionRef, RewindID: to.RewindID, KeepFiles: f.keepFiles})
	} else {
		done, err = api.Rewind.Call(ctx, g, api.RewindParams{SessionRef: to.SessionRef, TurnID: to.TurnID, KeepFiles: f.keepFiles})
	}
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printResult(cmd, done, "")
	}
	for _, block := range done.Prompt {
		if block.Type == acp.BlockText {
			fmt.Fprintf(out, "\nThe prompt was:\n\n%s\n", forTerminal(out, block.Text))
		}
	}
	_, err = fmt.Fprintf(out, "\nDone. To reverse it: %s rewind %s --undo %s\n", g.program(), to.SessionID, done.ID)
	return err
}

func printRewindPreview(out io.Writer, p api.RewindPreview) {
	fmt.Fprintf(out, "This takes back %s, and changes %s.\n", text.Count(len(p.Turns), "turn"), text.Count(len(p.Files)+p.More, "file"))
	for _, t := range p.Turns {
		fmt.Fprintf(out, "  turn %-4d %s\n", t.Number, shortTitle(t.Title))
	}
	for _, f := range p.Files {
		note := ""
		if f.Edited {
			note = "  (edited outside the session's turns)"
		}
		fmt.Fprintf(out, "  %-9s %s%s\n", f.Status, text.Printable(f.Path), note)
	}
	if p.More > 0 {
		fmt.Fprintf(out, "  and %d more\n", p.More)
	}
	for _, f := range p.Kept {
		fmt.Fprintf(out, "  %-9s %s  (%s)\n", "kept", text.Printable(f.Path), f.Reason)
	}
	if p.Commits > 0 {
		fmt.Fprintf(out, "The branch keeps the %s made since then.\n", text.Count(p.Commits, "commit"))
	}
}

// confirm asks the person at the terminal whether to go on.
func confirm(out io.Writer) error {
	if !isTerminal(os.Stdin) {
		return errors.New("nothing was changed; add --yes to do this")
	}
	if !agrees(out, "Go on?") {
		return errors.New("nothing was changed")
	}
	return nil
}

// agrees asks a question on out, and reads a yes or a no from the terminal.
func agrees(out io.Writer, question string) bool {
	fmt.Fprint(out, text.Printable(question), " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of the input is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
