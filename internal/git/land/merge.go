package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"acpbridge/internal/api"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

// Merge merges the commits of the session's branch into its base, or squashes
// them into one. Without a message it fast-forwards if it can.
func (w Work) Merge(ctx context.Context, squash bool, message string) (api.GitStepResult, error) {
	return w.step(ctx, mergeHooks, func(r *repo, ctx context.Context) (none api.GitStepResult, err error) {
		if message, err = cleanMessage(message); err != nil {
			return none, err
		}
		if err := r.checkOnBranch(); err != nil {
			return none, err
		}
		b, err := r.base(ctx)
		if err != nil {
			return none, err
		}
		if b.local.name == r.branch {
			return none, reqerr.Invalidf("the session has switched to its base, %s, so there is nothing to merge; push it instead", r.branch)
		}
		left, err := r.uncommitted(ctx)
		if err != nil {
			return none, err
		}
		commit, err := r.mergeCommit(ctx, b, squash, message)
		switch {
		case err != nil:
			return none, err
		case commit == "" && left > 0:
			return none, reqerr.Invalidf("%s has all the commits of %s; first commit its %s", b.local.name, r.branch, text.Count(left, "changed file"))
		case commit == "":
			return none, reqerr.Invalidf("there is nothing to merge: %s has all the work of %s", b.local.name, r.branch)
		}
		if err := r.advanceElsewhere(ctx, move{b.local.name, b.local.commit, commit, "merge " + r.branch}); err != nil {
			return none, err
		}
		summary := fmt.Sprintf("Merged %s into %s, which is now at %.7s.", r.branch, b.local.name, commit)
		if squash {
			summary = fmt.Sprintf("Merged %s into %s as one commit, %.7s.", r.branch, b.local.name, commit)
			if err := r.followSquash(context.WithoutCancel(ctx), tip{b.local.name, commit}); err != nil {
				summary += " Update the branch before you work on in it."
			}
		}
		if left > 0 {
			summary += fmt.Sprintf(" That leaves out %s.", text.Count(left, "uncommitted file"))
		}
		return api.GitStepResult{Commit: commit, Summary: summary}, nil
	})
}

// mergeCommit makes the base's next commit, and moves nothing. It returns "" if the base needs none.
func (r *repo) mergeCommit(ctx context.Context, b base, squash bool, message string) (string, error) {
	onto := b.current()[0]
	if r.contains(ctx, onto.commit, r.head) {
		return "", nil
	}
	tree, conflicts, err := r.mergeTree(ctx, onto.commit, r.head)
	if err != nil {
		return "", err
	} else if len(conflicts) > 0 {
		return "", r.conflict(conflicts, onto, []tip{onto})
	}
	parents := r.squashParents(ctx, onto.commit, b.fetched)
	switch {
	case parents[0] == onto.commit && len(parents) == 1 && tree == r.treeOf(ctx, onto.commit):
		return "", nil
	case !squash && message == "" && r.contains(ctx, r.head, onto.commit):
		return r.head, nil
	case !squash:
		return r.commitTree(ctx, tree, cmp.Or(message, mergeMessage(r.branch, b.local.name)), onto.commit, r.head)
	case message == "":
		if _, message, err = r.ahead(ctx, b); err != nil {
			return "", err
		}
	}
	return r.commitTree(ctx, tree, message, parents...)
}

// squashParents returns the parents of a squash onto a commit. What the branch
// took from the remote's base must stay an ancestor, or no push would be accepted.
func (r *repo) squashParents(ctx context.Context, onto string, fetched tip) []string {
	if fetched.commit == "" {
		return []string{onto}
	}
	switch taken, err := r.git(ctx, "merge-base", r.head, fetched.commit); {
	case err != nil || r.contains(ctx, onto, taken): // it fails if they share nothing
		return []string{onto}
	case r.contains(ctx, taken, onto):
		return []string{taken}
	default:
		return []string{onto, taken}
	}
}

// followSquash merges a squash back into the branch that it was made of. Without
// that, later work on the same lines would conflict with its own earlier form.
func (r *repo) followSquash(ctx context.Context, squashed tip) error {
	commit, err := r.commitTree(ctx, r.treeOf(ctx, squashed.commit), mergeMessage(squashed.name, r.branch), squashed.commit, r.head)
	if err != nil {
		return err
	}
	return r.advance(ctx, move{r.branch, r.head, commit, "follow the squash into " + squashed.name})
}

// Update merges the base into the session's branch. With fetch, or without a base,
// it fetches and also merges what the remote has on the base and on the branch.
func (w Work) Update(ctx context.Context, fetch bool) (api.GitStepResult, error) {
	fetch = fetch || w.Base == ""
	if fetch {
		if none, err := w.remoteStep(ctx, nil, (*repo).fetch); err != nil {
			return none, err
		}
	}
	return w.step(ctx, mergeHooks, func(r *repo, ctx context.Context) (none api.GitStepResult, _ error) {
		if err := r.checkOnBranch(); err != nil {
			return none, err
		}
		sources, err := r.sources(ctx, fetch)
		if err != nil {
			return none, err
		}
		commit, merged := r.head, []string{}
		for _, source := range sources {
			if r.contains(ctx, commit, source.commit) {
				continue
			}
			if commit, err = r.mergeSource(ctx, commit, source, sources); err != nil {
				return none, err
			}
			merged = append(merged, source.name)
		}
		if len(merged) == 0 {
			return api.GitStepResult{Commit: commit, Summary: fmt.Sprintf("The branch %s is up to date.", r.branch)}, nil
		}
		names := strings.Join(merged, " and ")
		if err := r.advance(ctx, move{r.branch, r.head, commit, "merge " + names}); err != nil {
			return none, err
		}
		r.afterMerge(ctx)
		return api.GitStepResult{Commit: commit, Summary: fmt.Sprintf("Updated %s with %s.", r.branch, names)}, nil
	})
}

// sources returns what an update brings in.
func (r *repo) sources(ctx context.Context, fetched bool) ([]tip, error) {
	if r.Base == "" {
		_, upstream := r.upstream(ctx, r.branch)
		return existing(upstream, r.fetched(ctx, r.pushRemote(r.branch), r.branch)), nil
	}
	b, err := r.base(ctx)
	if err != nil || !fetched {
		return b.current(), err
	}
	return existing(r.fetched(ctx, r.pushRemote(r.branch), r.branch), b.fetched, b.local), nil
}

// mergeSource returns a commit that has both ours and source, which is one of all.
func (r *repo) mergeSource(ctx context.Context, ours string, source tip, all []tip) (string, error) {
	if r.contains(ctx, source.commit, ours) {
		return source.commit, nil
	}
	tree, conflicts, err := r.mergeTree(ctx, ours, source.commit)
	if err != nil {
		return "", err
	} else if len(conflicts) > 0 {
		missing := slices.DeleteFunc(slices.Clone(all), func(t tip) bool { return r.contains(ctx, r.head, t.commit) })
		return "", r.conflict(conflicts, source, missing)
	}
	return r.commitTree(ctx, tree, mergeMessage(source.name, r.branch), ours, source.commit)
}

// mergeTree merges two commits in memory.
func (c checkout) mergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, _ error) {
	out, err := c.git(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := gitrun.Fields(out)
	switch {
	case err == nil:
		return fields[0], nil, nil
	case gitrun.Exited(err, 1) && len(fields) > 1:
		return "", fields[1:], nil
	case gitrun.Exited(err, 1) && len(fields) == 1: // as when a directory was renamed in two ways
		return "", []string{"."}, nil
	case gitrun.Exited(err, 129):
		return "", nil, reqerr.Invalidf("merging needs git 2.38 or later; upgrade git")
	default:
		return "", nil, refused("merge", err)
	}
}

// commitTree makes a commit as git merge would: after the commit-msg hook, and signed if the user's commits are.
func (c checkout) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	file, err := os.CreateTemp("", "bridge-message-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(message + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if _, err := c.git(ctx, "hook", "run", "--ignore-missing", "commit-msg", "--", file.Name()); err != nil {
		return "", refused("commit", err)
	}
	args := []string{"commit-tree", "-F", file.Name()}
	if sign, _ := c.git(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" { // it fails if that is not set
		args = append(args, "-S")
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	commit, err := c.git(ctx, append(args, tree)...)
	return commit, refused("commit", err)
}

func (c checkout) treeOf(ctx context.Context, commit string) string {
	return c.resolve(ctx, commit+"^{tree}")
}

func mergeMessage(from, into string) string {
	return fmt.Sprintf("Merge branch '%s' into %s", from, into)
}
