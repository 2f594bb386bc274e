package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/git/report"
	"acpbridge/internal/text"
)

func (c *gitCommands) diff() *cobra.Command {
	var params api.GitStatusParams
	var branch bool
	cmd := &cobra.Command{
		Use:   "diff [flags] ID [PATH...]",
		Short: "List the changed files, or show their lines",
		Long: `List what is uncommitted in a session's or terminal's directory, on its branch, or in
one turn. With paths, which start at that directory, show the lines: "." shows them all.`,
		Example: `  bridge git diff ID --turn last
  bridge git diff ID --branch .`,
		Args: c.idAndPaths, Annotations: paneID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if branch || cmd.Flags().Changed("base") {
				params.Scope = api.ScopeBranch
			} else if cmd.Flags().Changed("turn") {
				params.Scope = api.ScopeTurn
			}
			return c.inDirectory(cmd.Context(), args[0], func(server api.Caller, dir api.DirRef) error {
				params.DirRef = dir
				return printChanges(cmd.Context(), server, cmd.OutOrStdout(), params, args[1:], c.json)
			})
		},
	}
	cmd.Flags().BoolVar(&branch, "branch", false, "all that differs from where the branch left its base, committed or not")
	cmd.Flags().StringVar(&params.Base, "base", "", "as --branch, with this `REF` as the base")
	cmd.Flags().StringVar(&params.TurnID, "turn", "", "what one `TURN` changed: its number, its id, or \"last\"")
	cmd.MarkFlagsMutuallyExclusive("turn", "branch")
	cmd.MarkFlagsMutuallyExclusive("turn", "base")
	return cmd
}

func printChanges(ctx context.Context, server api.Caller, out io.Writer, params api.GitStatusParams, paths []string, asJSON bool) error {
	status, err := api.GitStatus.Call(ctx, server, params)
	switch {
	case err != nil:
		return err
	case len(paths) == 0 && asJSON:
		return printJSON(out, status)
	case len(paths) == 0:
		_, err := io.WriteString(out, report.List(status))
		return err
	}
	selected, err := report.Select(status.Files, paths...)
	if err != nil {
		return err
	}
	var patches io.Writer = safeOutput{out}
	if asJSON {
		patches = io.Discard
	}
	parts := []api.GitDiffResult{}
	for first, err := range diffsOf(ctx, server, params, selected) {
		if err != nil {
			return err
		}
		err := report.WritePatch(patches, func(offset uint) (part api.GitDiffResult, err error) {
			if part = first; offset > 0 {
				change := api.ChangeRef{GitStatusParams: params, Path: first.Path, Staged: first.Staged}
				part, err = api.GitDiff.Call(ctx, server, api.GitDiffParams{ChangeRef: change, Offset: offset})
			}
			if asJSON {
				parts = append(parts, part)
			}
			return part, err
		})
		if err != nil {
			return err
		}
	}
	if status.More > 0 {
		fmt.Fprintf(os.Stderr, "bridge: the list of changes was too long, and leaves out %s\n", text.Count(status.More, "file"))
	}
	if asJSON {
		return printJSON(out, parts)
	}
	return nil
}

// diffsOf returns the first part of each file's diff.
func diffsOf(ctx context.Context, server api.Caller, params api.GitStatusParams, files []api.ChangedFile) iter.Seq2[api.GitDiffResult, error] {
	return func(yield func(api.GitDiffResult, error) bool) {
		var rest []api.ChangeName
		for _, f := range files {
			rest = append(rest, api.ChangeName{Path: f.Path, Staged: f.Staged})
		}
		for len(rest) > 0 {
			page, err := api.GitDiffs.Call(ctx, server, api.GitDiffsParams{GitStatusParams: params, Files: rest})
			if err != nil {
				yield(api.GitDiffResult{}, err)
				return
			}
			for _, diff := range page.Diffs {
				if !yield(diff, nil) {
					return
				}
			}
			rest = rest[len(page.Diffs):]
		}
	}
}

// A safeOutput is [forTerminal] as a writer.
type safeOutput struct{ out io.Writer }

func (w safeOutput) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, forTerminal(w.out, string(p)))
	return len(p), err
}
