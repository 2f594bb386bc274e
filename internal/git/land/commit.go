package land

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

// maxMessage is the longest commit message or pull request body. GitHub takes no more.
const maxMessage = 64 << 10

// Commit commits files as they are on disk: those at or below paths, or with nil
// all in the session's directory. What else is staged stays staged. A commit of
// all concludes a merge whose conflicts have been resolved.
func (w Work) Commit(ctx context.Context, message string, paths []string) (api.GitStepResult, error) {
	return w.step(ctx, commitHooks, func(r *repo, ctx context.Context) (none api.GitStepResult, err error) {
		if message, err = cleanMessage(message); err != nil {
			return none, err
		} else if message == "" {
			return none, reqerr.Invalidf("a commit needs a message; say what changed")
		}
		merging := paths == nil && r.run.Operation() == "merge"
		if !merging {
			if err := r.run.CheckNoOperation(); err != nil {
				return none, err
			}
		}
		if r.branch == "" {
			return none, errDetached
		}
		if paths == nil {
			paths = []string{"."}
		}
		changes, err := r.changes(ctx)
		if err != nil {
			return none, err
		}
		r.pairMoves(ctx, changes)
		chosen, rest, err := r.choose(changes, paths)
		if err != nil {
			return none, err
		}
		if merging { // the merge is all that is staged, wherever it is
			rest = slices.DeleteFunc(rest, func(c change) bool { return !c.conflicted })
		}
		if err := r.checkResolved(chosen, rest); err != nil {
			return none, err
		}
		// Git would go on to read a nested repository's config, which an agent may have written.
		isNested := func(c change) bool { return c.repository && !c.index.exists() && !c.head.exists() }
		nested := pathsOf(chosen, isNested)
		chosen = slices.DeleteFunc(chosen, isNested)
		var note string
		if len(nested) > 0 {
			note = fmt.Sprintf(" Left out %s: add a repository within this one as a submodule.", listFiles(nested))
		}
		if len(chosen) == 0 && !merging {
			return none, reqerr.Invalidf("there is nothing to commit.%s", note)
		}
		if err := r.commit(ctx, message, chosen, rest, merging); err != nil {
			return none, err
		}
		commit := r.resolve(context.WithoutCancel(ctx), "HEAD")
		return api.GitStepResult{Commit: commit, Summary: fmt.Sprintf("Committed %s to %s as %.7s: “%s”.%s",
			text.Count(countFiles(chosen), "file"), r.branch, commit, text.Line(subject(message), 120), note)}, nil
	})
}

// commit stages the chosen changes and commits them. They are staged in the index
// itself, so that a kill in a post-commit hook does not leave it behind HEAD.
func (r *repo) commit(ctx context.Context, message string, chosen, rest []change, merging bool) error {
	edited := pathsOf(chosen, func(c change) bool { return c.edited })
	if err := r.editIndex(ctx, edited, func(d *draft) error { return d.stage(ctx, edited) }); err != nil {
		return refused("add the files", err)
	}
	err := r.editIndex(ctx, pathsOf(chosen, nil), func(d *draft) error { return r.commitStaged(ctx, d, message, rest, merging) })
	if ctx := context.WithoutCancel(ctx); err != nil && r.resolve(ctx, "HEAD") == r.head {
		before := map[string]version{}
		for _, c := range chosen {
			if c.edited && !c.conflicted { // a conflict that was resolved may stay so
				before[c.path] = c.index
			}
		}
		_ = r.editIndex(ctx, edited, func(d *draft) error { return d.setIndex(ctx, before) }) // at worst they stay staged
	}
	return err
}

// commitStaged runs git commit, with its hooks, on all that is staged but the rest.
func (r *repo) commitStaged(ctx context.Context, d *draft, message string, rest []change, merging bool) error {
	unstaged, staged := map[string]version{}, map[string]version{}
	for _, c := range rest {
		if c.head != c.index {
			unstaged[c.path], staged[c.path] = c.head, c.index
		}
	}
	if err := d.setIndex(ctx, unstaged); err != nil {
		return err
	}
	if !merging && r.head != "" && d.succeeds(ctx, "diff-index", "--cached", "--quiet", r.head, "--") {
		return reqerr.Invalidf("there is nothing to commit: on disk, the files are as in the last commit")
	}
	_, err := d.feed(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	ctx = context.WithoutCancel(ctx)
	if err != nil && r.resolve(ctx, "HEAD") == r.head { // or else it was stopped in a post-commit hook
		return refused("commit", err)
	}
	return d.setIndex(ctx, staged)
}

// checkResolved refuses conflicts that are not being committed, or that still have their markers.
func (r *repo) checkResolved(chosen, rest []change) error {
	root, err := os.OpenRoot(r.top)
	if err != nil {
		return err
	}
	defer root.Close()
	open := pathsOf(rest, func(c change) bool { return c.conflicted })
	open = append(open, pathsOf(chosen, func(c change) bool { return c.conflicted && hasMarkers(root, c.path) })...)
	if len(open) > 0 {
		return reqerr.Invalidf("there are still conflicts in %s; have the agent resolve them, then commit all files", listFiles(open))
	}
	return nil
}

func hasMarkers(root *os.Root, name string) bool {
	if info := lstat(root, name); info == nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := root.Open(name)
	if err != nil {
		return false // git will say so
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, _, err := lines.ReadLine()
		if err != nil || bytes.HasPrefix(line, []byte("<<<<<<< ")) {
			return err == nil
		}
	}
}

// cleanMessage gives a message the form that git stores.
func cleanMessage(message string) (string, error) {
	if len(message) > maxMessage || strings.ContainsRune(message, 0) {
		return "", reqerr.Invalidf("a message must be text of at most %d KiB", maxMessage>>10)
	}
	return strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n")), nil
}

func subject(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}
