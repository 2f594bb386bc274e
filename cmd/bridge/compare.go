package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/cli/compare"
	"acpbridge/internal/cli/console"
)

const (
	// compareTag begins the tag that the sessions of one comparison share.
	compareTag = "compare-"
	// maxCompared is how many results fit side by side.
	maxCompared = 3
)

func compareCommand(g *globals) *cobra.Command {
	var modes []string
	var dir, base, keep string
	var force, addStdin bool
	cmd := &cobra.Command{
		Use:   "compare [flags] PROMPT",
		Short: "Give one task to two or three agents, each in its own worktree",
		Long: `Give one task to two or three agents, each in its own worktree of the current
repository. When all are done, print their answers and what each has changed.
Ctrl-C cancels them all.

--keep then removes the other sessions, with their worktrees and branches. That
needs --force if they are still running or hold work, which is lost.`,
		Example: `  bridge compare --mode codex,claude "Speed up the parser"
  bridge compare --keep ID --force`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if keep != "" {
				if len(args) > 0 {
					return errors.New("--keep takes no prompt")
				}
				dropped, err := keepCompared(cmd.Context(), g, wordsOutput(cmd), keep, force)
				if err != nil {
					return err
				}
				return printResult(cmd, map[string]any{"sessionId": keep, "dropped": dropped}, "")
			}
			modes = strings.Fields(strings.ToLower(strings.Join(modes, " ")))
			if len(modes) < 2 || len(modes) > maxCompared {
				return errors.New("compare needs two or three modes, as in: --mode codex,claude")
			}
			prompt, input, err := readPrompt(cmd, args, addStdin)
			if err != nil {
				return err
			}
			results := compare.New(console.New(g.program(), input, io.Discard, cmd.ErrOrStderr()))
			c, err := g.connect(cmd.Context(), results.Handle)
			if err != nil {
				return err
			}
			defer c.Close()
			if dir, err = g.repositoryDir(dir); err != nil {
				return err
			}
			entries, err := startCompared(cmd.Context(), c, modes, dir, base, prompt)
			if err != nil {
				return err
			}
			results.Start(entries)
			err = g.runCompared(cmd.Context(), c, results, entries, prompt)
			if wantsJSON(cmd) {
				outcomes, statusErr := results.Outcomes(cmd.Context(), c)
				return errors.Join(err, statusErr, printResult(cmd, outcomes, ""))
			}
			return errors.Join(results.Print(cmd.Context(), c, g.program(), cmd.OutOrStdout()), err)
		},
	}
	cmd.Flags().StringSliceVar(&modes, "mode", nil, "the `MODES` to compare, separated by commas")
	cmd.Flags().StringVar(&dir, "cwd", "", "use the repository that holds `DIR`")
	cmd.Flags().BoolVar(&addStdin, "stdin", false, "add standard input to the prompt")
	cmd.Flags().StringVar(&base, "base", "", "start from `BRANCH` (default: the one that is checked out)")
	cmd.Flags().StringVar(&keep, "keep", "", "keep the session `ID` of a comparison, and drop the others")
	cmd.Flags().BoolVar(&force, "force", false, "with --keep, drop them even if their work is lost")
	cmd.MarkFlagsMutuallyExclusive("keep", "mode")
	cmd.MarkFlagsMutuallyExclusive("keep", "base")
	return withJSON(cmd)
}

// startCompared makes a session for each mode, or else none.
func startCompared(ctx context.Context, c *client.Client, modes []string, dir, base, prompt string) (entries []compare.Entry, err error) {
	tags := []string{compareTag + strings.ToLower(rand.Text()[:4])}
	for _, mode := range modes {
		var opened api.OpenedSession
		if opened, err = newWorktreeSession(ctx, c, dir, api.WorktreeOptions{Base: base, Task: mode + " " + prompt}, mode); err == nil {
			entries = append(entries, compare.Entry{SessionID: opened.SessionID, Mode: mode, Branch: opened.Meta.Bridge.Worktree.Branch})
			_, err = api.LabelSession.Call(ctx, c, api.LabelSessionParams{SessionRef: api.SessionRef{SessionID: opened.SessionID}, Tags: tags})
		}
		if err != nil {
			for _, e := range entries {
				err = errors.Join(err, dropSession(ctx, c, e.SessionID, true))
			}
			return nil, err
		}
	}
	return entries, nil
}

// runCompared runs the turns side by side. It fails as [globals.runTurn] does if any of them has.
func (g *globals) runCompared(ctx context.Context, c *client.Client, results *compare.Results, entries []compare.Entry, prompt string) error {
	errs := make([]error, len(entries))
	var running sync.WaitGroup
	for i, e := range entries {
		running.Go(func() {
			errs[i] = g.runTurn(ctx, c, textPrompt(e.SessionID, prompt))
			results.Finish(e.SessionID)
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// keepCompared drops the sessions that were compared with the given one, and returns their ids.
func keepCompared(ctx context.Context, g *globals, out io.Writer, id string, force bool) ([]string, error) {
	sessions, err := listSessions(ctx, g)
	if err != nil {
		return nil, err
	}
	var kept api.SessionDetails
	if i := slices.IndexFunc(sessions, func(s api.ListedSession) bool { return s.SessionID == id }); i >= 0 {
		kept = sessions[i].Meta.Bridge
	}
	tags := kept.Tags
	at := slices.IndexFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, compareTag) })
	if at < 0 || kept.Worktree == nil {
		return nil, fmt.Errorf("%q is not a session of a comparison; \"%s sessions\" shows those with a tag %sXXXX", id, g.program(), compareTag)
	}
	dropped := []string{}
	for _, s := range sessions {
		if w := s.Meta.Bridge.Worktree; w == nil || w.Root == kept.Worktree.Root || !slices.Contains(s.Meta.Bridge.Tags, tags[at]) {
			continue
		}
		if force {
			if _, err := cancelAndWait(ctx, g, s.SessionID); err != nil {
				return nil, err
			}
		}
		if err := dropSession(ctx, g, s.SessionID, force); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Meta.Bridge.Mode, err)
		}
		dropped = append(dropped, s.SessionID)
		fmt.Fprintf(out, "Dropped %s, session %s.\n", s.Meta.Bridge.Mode, s.SessionID)
	}
	_, err = api.LabelSession.Call(ctx, g, api.LabelSessionParams{SessionRef: api.SessionRef{SessionID: id}, Tags: slices.Delete(tags, at, at+1)})
	return dropped, err
}
