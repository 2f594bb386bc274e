package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"acpbridge/history"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/scratch"
	"acpbridge/internal/workspace"
)

// Remove deletes a worktree, with its ignored files, and its branch. It returns what to
// tell the user. The place is that of its repository. Unless forced, it refuses
// with an [Unmerged] if work would be lost. What is gone already is no error.
//
// Before it deletes anything it calls vacate, which must stop all work in the worktree.
func Remove(ctx context.Context, place gitrun.Place, w history.Worktree, force bool, vacate func() error) (string, error) {
	if w.Removed && !workspace.Exists(w.Root) { // a branch of its name is another's by now
		return "The worktree has been removed already.", nil
	}
	repo, err := gitrun.Open(ctx, place)
	if err != nil {
		return "", err
	}
	unlock, err := repo.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	var all branches
	check := func() (err error) {
		if all, err = listBranches(ctx, repo); err != nil || force {
			return err
		}
		if err := checkUnlocked(ctx, repo, w.Root); err != nil {
			return err
		}
		return checkMerged(ctx, repo, all, w)
	}
	for _, step := range []func() error{check, vacate, check} { // an agent may have worked until it was stopped
		if err := step(); err != nil {
			return "", err
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := deleteDir(ctx, repo, w.Root); err != nil {
		return "", err
	}
	b, exists := all.find(w.Branch)
	if !exists {
		return "Removed the worktree.", nil
	}
	if b.checkout != "" && b.checkout != w.Root {
		return fmt.Sprintf("Removed the worktree. Its branch %s stays, since it is checked out in %s.", w.Branch, b.checkout), nil
	}
	if err := deleteBranch(ctx, repo, w.Branch); err != nil {
		return fmt.Sprintf("Removed the worktree. Its branch %s stays, since %v", w.Branch, err), nil
	}
	return fmt.Sprintf("Removed the worktree and its branch %s, which was at %.10s.", w.Branch, b.commit), nil
}

// checkUnlocked refuses a worktree that the user has kept with `git worktree lock`.
func checkUnlocked(ctx context.Context, repo *gitrun.Repo, root string) error {
	r, err := findRecord(ctx, repo, root)
	if r.locked && r.reason != beingRestored {
		return reqerr.Invalidf("the worktree is locked; run `git worktree unlock %s`, or remove it with force", root)
	}
	return err
}

// deleteDir deletes what there is of a worktree: its directory, and git's record of it.
func deleteDir(ctx context.Context, repo *gitrun.Repo, root string) error {
	_ = os.Remove(filepath.Join(root, ".git")) // first, so that what a kill leaves is not taken for a worktree with changes
	if err := scratch.ForceRemove(root); err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	known, err := findRecord(ctx, repo, root)
	if known.root != "" { // not prune, which would forget the user's unmounted ones too
		_, err = repo.Git(ctx, "worktree", "remove", "--force", "--force", "--", root)
	}
	return err
}

func deleteBranch(ctx context.Context, repo *gitrun.Repo, name string) error {
	_, err := repo.Git(ctx, "branch", "--delete", "--force", "--", name)
	return err
}

// firstLine returns the start of git's output.
func firstLine(out string) string {
	line, _, _ := strings.Cut(out, "\n")
	return line
}
