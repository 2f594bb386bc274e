package land

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/workspace"
)

// A move takes a branch from one commit to another.
type move struct {
	branch   string
	from, to string // from is empty for a branch that does not exist yet
	reason   string // for the reflog
}

// advance moves a branch, and with it the files of c, where it is checked out.
// It refuses if that would touch anything uncommitted. The ref moves last, and
// files that are already as they should be are accepted, so that a move which was
// killed can be made again.
func (c checkout) advance(ctx context.Context, m move) error {
	if err := c.run.CheckNoOperation(); err != nil {
		return err
	}
	if _, err := c.feed(ctx, "verify "+heads+m.branch+" "+m.from+"\n", "update-ref", "--stdin"); err != nil {
		return refused("move "+m.branch, err)
	}
	d, err := c.draft(ctx)
	if err != nil {
		return err
	}
	defer d.close()
	touched, blocked, err := d.prepare(ctx, m)
	if err != nil {
		return refused("compare the files in "+c.top, err)
	}
	if slices.Sort(blocked); len(blocked) > 0 {
		return reqerr.Invalidf("this would overwrite uncommitted work in %s, so nothing was changed; first commit or move %s", c.top, listFiles(slices.Compact(blocked)))
	}
	ctx = context.WithoutCancel(ctx)
	if _, err := d.git(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", m.from, m.to); err != nil {
		return refused("update the files in "+c.top, err)
	}
	if err := d.publish(ctx, touched); err != nil {
		return err
	}
	return c.moveRef(ctx, m)
}

func (c checkout) moveRef(ctx context.Context, m move) error {
	_, err := c.git(ctx, "update-ref", "-m", "bridge: "+m.reason, heads+m.branch, m.to, m.from)
	return refused("move "+m.branch, err)
}

// prepare stages the paths that a move touches, and returns them with the files
// that are in its way. Unlike git, it counts ignored files as work too.
func (d *draft) prepare(ctx context.Context, m move) (touched, blocked []string, _ error) {
	root, err := os.OpenRoot(d.top)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	out, err := d.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", m.from, m.to)
	if err != nil {
		return nil, nil, err
	}
	tags, err := d.git(ctx, "ls-files", "-t", "-z")
	if err != nil {
		return nil, nil, err
	}
	listed := setOf(gitrun.Fields(tags))
	var files, written []string
	for record := range slices.Chunk(gitrun.Fields(out), 2) {
		modes, name := strings.Fields(record[0][1:]), record[1]
		touched = append(touched, name)
		info := lstat(root, name)
		sparse := info == nil && listed["S "+name]
		if modes[0] != modeSubmodule && !sparse && (modes[1] != modeSubmodule || info != nil && !info.IsDir()) {
			files = append(files, name)
		}
		if modes[1] != modeSubmodule && modes[1] != modeAbsent {
			written = append(written, name)
		}
	}
	accounted := setOf(touched)
	for _, name := range written {
		blocked = append(blocked, obstacles(root, name, accounted)...)
	}
	staged, err := d.stagedEdits(ctx, m, accounted)
	if blocked = append(blocked, staged...); err != nil || len(blocked) > 0 {
		return touched, blocked, err
	}
	if err := d.stage(ctx, files); err != nil {
		return nil, nil, err
	}
	blocked, err = d.stagedEdits(ctx, m, accounted)
	return touched, blocked, err
}

// stagedEdits returns the touched paths at which the index is like neither end of a move.
func (d *draft) stagedEdits(ctx context.Context, m move, touched map[string]bool) ([]string, error) {
	var differing [2][]string
	for i, commit := range []string{m.from, m.to} {
		out, err := d.git(ctx, "diff-index", "--cached", "--name-only", "-z", "--no-renames", commit, "--")
		if err != nil {
			return nil, err
		}
		differing[i] = gitrun.Fields(out)
	}
	unlikeTo := setOf(differing[1])
	return slices.DeleteFunc(differing[0], func(name string) bool { return !touched[name] || !unlikeTo[name] }), nil
}

// advanceElsewhere moves a branch other than the session's, wherever it is checked out, if anywhere.
func (r *repo) advanceElsewhere(ctx context.Context, m move) error {
	if r.isRebasing(m.branch) {
		return reqerr.Invalidf("a git rebase of %s is in progress; finish it with git rebase --continue, or end it with git rebase --abort", m.branch)
	}
	out, err := r.git(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return err
	}
	for record := range strings.SplitSeq(out, "\x00\x00") {
		fields := gitrun.Fields(record)
		if m.from == "" || !slices.Contains(fields, "branch "+heads+m.branch) {
			continue
		}
		dir := strings.TrimPrefix(fields[0], "worktree ")
		if !exists(dir) {
			continue
		}
		c, err := r.openOther(ctx, workspace.Resolve(dir))
		if err != nil {
			return reqerr.Invalidf("%s is checked out in %s, which Bridge cannot change: %v", m.branch, dir, err)
		}
		if err := c.advance(ctx, m); err != nil {
			return err
		}
		c.afterMerge(ctx)
		return nil
	}
	return r.moveRef(ctx, m)
}

// openOther opens another checkout of the repository: one in the workspaces, or another session's worktree.
func (r *repo) openOther(ctx context.Context, dir string) (checkout, error) {
	place := r.Place
	place.Dir, place.Trusted = dir, place.Trusted && dir == r.Repository
	if filepath.Dir(dir) == filepath.Dir(r.top) {
		place.Workspaces = append(slices.Clip(place.Workspaces), dir)
	}
	c, err := openCheckout(ctx, place)
	if err == nil && (c.top != dir || c.run.Common != r.run.Common) {
		err = errors.New("it no longer belongs to this repository; run git worktree prune")
	}
	return c, err
}

// isRebasing reports whether any checkout will come back to a branch when its rebase ends.
func (c checkout) isRebasing(branch string) bool {
	common := os.DirFS(c.run.Common)
	for _, pattern := range []string{"rebase-*/head-name", "worktrees/*/rebase-*/head-name"} {
		names, _ := fs.Glob(common, pattern) // the patterns are valid
		for _, name := range names {
			if info, err := fs.Lstat(common, name); err != nil || !info.Mode().IsRegular() {
				continue
			}
			content, _ := fs.ReadFile(common, name) // if it is gone, so is the rebase
			if strings.TrimSpace(string(content)) == heads+branch {
				return true
			}
		}
	}
	return false
}

// afterMerge runs the post-merge hook. As in git, its failure does not undo the merge.
func (c checkout) afterMerge(ctx context.Context) {
	c.succeeds(ctx, "hook", "run", "--ignore-missing", "post-merge", "--", "0")
}
