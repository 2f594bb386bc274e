// Package land takes a session's work from its directory to its base branch and
// its remote: commit, discard, update, merge, push and pull request.
//
//   - A step that is refused changes nothing, and its error says what to do.
//   - Uncommitted work is never overwritten, except by a discard, which saves it first.
//   - Merges are computed in memory, git works on a copy of the index, and a branch
//     moves last. So a kill leaves the repository usable, and the step can be repeated.
//   - Nothing is forced, and no history is rewritten.
package land

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/session"
)

// Work is what a session has done in a repository.
type Work struct {
	Place   gitrun.Place
	Session string // its id; what it discards is kept until it is deleted
	Scratch string // see [git.Reader]

	// These are empty unless the session has a worktree.
	Base       string // as in [history.Worktree]
	Repository string // the checkout that the worktree was made from
}

// Of returns a session's work.
func Of(ctx context.Context, s session.Session, scratch string) (w Work, _ error) {
	info, err := s.Info(ctx)
	if err != nil {
		return w, err
	}
	if w.Session, w.Scratch = info.ID, scratch; info.Worktree != nil {
		w.Base, w.Repository = info.Worktree.Base, info.Worktree.Repository
	}
	w.Place, err = s.Place(ctx)
	return w, err
}

// A repo is the session's checkout, as it stands at the start of one step.
type repo struct {
	Work
	checkout
	prefix  string // the session's directory, from the top; "." at the top
	branch  string // empty if HEAD is detached
	head    string // empty before the first commit
	remotes []string
	skipped []string // programs that this step left out, besides the repository's own
}

func (w Work) open(ctx context.Context) (*repo, error) {
	c, err := openCheckout(ctx, w.Place)
	if err != nil {
		return nil, err
	}
	r := &repo{Work: w, checkout: c, prefix: "."}
	if prefix := c.run.Prefix(); prefix != "" {
		r.prefix = strings.TrimSuffix(prefix, "/")
	}
	names, err := c.git(ctx, "remote")
	r.remotes = strings.Fields(names)
	return r, err
}

// readHead notes which branch and commit are checked out.
func (r *repo) readHead(ctx context.Context) error {
	ref, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil && !gitrun.Exited(err, 1) {
		return err
	}
	r.branch, r.head = strings.TrimPrefix(ref, heads), r.resolve(ctx, "HEAD")
	return context.Cause(ctx)
}

// stepTimeout ends a step whose hook hangs, since its session and its repository wait for it.
var stepTimeout = 30 * time.Minute

var errStepTimeout = reqerr.Invalidf("git did not finish within %.0f minutes; look for a hook that hangs", stepTimeout.Minutes())

// The hooks that git has for each kind of step.
var (
	commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}
	mergeHooks  = []string{"commit-msg", "post-merge"}
	pushHooks   = []string{"pre-push"}
)

// A stepFunc does one step in an open repository. Its context has the time limit.
type stepFunc func(*repo, context.Context) (api.GitStepResult, error)

// step runs do while no other step, in any worktree, changes the repository.
func (w Work) step(ctx context.Context, hooks []string, do stepFunc) (none api.GitStepResult, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errStepTimeout)
	defer cancel()
	r, err := w.open(ctx)
	if err != nil {
		return none, err
	}
	unlock, err := r.run.Lock(ctx)
	if err != nil {
		return none, err
	}
	defer unlock()
	return r.report(ctx, hooks, do)
}

// remoteStep runs do without the lock, so that a slow network holds up no other session.
func (w Work) remoteStep(ctx context.Context, hooks []string, do stepFunc) (none api.GitStepResult, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, remoteTimeout, errRemoteTimeout)
	defer cancel()
	r, err := w.open(ctx)
	if err != nil {
		return none, err
	}
	return r.report(ctx, hooks, do)
}

// report runs do, and adds to its result the programs that were not run. Of hooks, only the given ones count.
func (r *repo) report(ctx context.Context, hooks []string, do stepFunc) (none api.GitStepResult, _ error) {
	if err := r.readHead(ctx); err != nil {
		return none, err
	}
	result, err := do(r, ctx)
	if err != nil && ctx.Err() != nil { // a look-up that was cut short may have given a false reason
		return none, context.Cause(ctx)
	} else if err != nil {
		return none, err
	}
	for _, program := range r.run.Skipped() {
		if hook, isHook := strings.CutPrefix(program, "hook "); !isHook || slices.Contains(hooks, hook) {
			result.Skipped = append(result.Skipped, program)
		}
	}
	if result.Skipped = append(result.Skipped, r.skipped...); len(result.Skipped) > 0 {
		result.Summary += fmt.Sprintf("\n\nNot run, since the repository is not in trusted_workspaces: %s.", strings.Join(result.Skipped, ", "))
	}
	return result, nil
}

// checkOnBranch refuses a checkout that has no settled branch to merge or push.
func (r *repo) checkOnBranch() error {
	switch err := r.run.CheckNoOperation(); {
	case err != nil:
		return err
	case r.head == "":
		return reqerr.Invalidf("the repository has no commit yet; make the first one")
	case r.branch == "":
		return errDetached
	}
	return nil
}
