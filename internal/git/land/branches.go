package land

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"acpbridge/internal/reqerr"
)

const (
	heads   = "refs/heads/"
	remotes = "refs/remotes/"
)

// A tip is a branch, here or as last fetched from a remote.
type tip struct {
	name   string // as a person writes it: "main" or "origin/main"
	commit string // empty if there is no such branch
}

// A base is the branch that a session's work goes into.
type base struct {
	local, fetched tip
	remote         string // the one that fetched is from
	startedRemote  bool   // the session was started from the remote's branch, so local may be old or missing
}

// current returns the tips that the session's branch is compared with.
func (b base) current() []tip {
	if b.startedRemote {
		return existing(b.local, b.fetched)
	}
	return existing(b.local)
}

func existing(tips ...tip) []tip {
	return slices.DeleteFunc(tips, func(t tip) bool { return t.commit == "" })
}

// base looks up the session's base.
func (r *repo) base(ctx context.Context) (b base, _ error) {
	if r.Base == "" {
		return b, reqerr.Invalidf("this session has no base branch, since it has no worktree of its own; commit and push its branch instead")
	}
	name := r.Base
	if r.resolve(ctx, heads+name) == "" {
		for _, remote := range r.remotes {
			if rest, ok := strings.CutPrefix(r.Base, remote+"/"); ok {
				name, b.remote, b.startedRemote = rest, remote, true
			}
		}
	}
	b.local = tip{name, r.resolve(ctx, heads+name)}
	if b.startedRemote {
		b.fetched = r.fetched(ctx, b.remote, name)
	} else {
		b.remote, b.fetched = r.upstream(ctx, name)
	}
	if len(b.current()) == 0 {
		return b, reqerr.Invalidf("the base, %s, is not a branch of this repository now; create it again, or push the session's branch instead", r.Base)
	}
	return b, nil
}

func (r *repo) fetched(ctx context.Context, remote, branch string) tip {
	name := remote + "/" + branch
	return tip{name, r.resolve(ctx, remotes+name)}
}

// upstream returns what a branch pulls from: its upstream, or else its namesake where it is pushed.
func (r *repo) upstream(ctx context.Context, branch string) (remote string, _ tip) {
	remote = r.run.Setting("branch." + branch + ".remote")
	if slices.Contains(r.remotes, remote) {
		return remote, r.fetched(ctx, remote, cmp.Or(strings.TrimPrefix(r.run.Setting("branch."+branch+".merge"), heads), branch))
	}
	remote = r.pushRemote(branch)
	return remote, r.fetched(ctx, remote, branch)
}

// pushRemote returns the remote that git would push a branch to, or "" if it would not know.
func (r *repo) pushRemote(branch string) string {
	all := r.remotes
	if len(all) == 1 {
		return all[0]
	}
	for _, name := range []string{
		r.run.Setting("branch." + branch + ".pushremote"), r.run.Setting("remote.pushdefault"), r.run.Setting("branch." + branch + ".remote"),
		"origin", r.run.Setting("branch." + r.Base + ".remote"),
	} {
		if slices.Contains(all, name) {
			return name
		}
	}
	return ""
}

// contains reports whether one commit is another, or among its ancestors.
func (c checkout) contains(ctx context.Context, commit, ancestor string) bool {
	return c.succeeds(ctx, "merge-base", "--is-ancestor", ancestor, commit)
}

// count returns how many commits git rev-list selects.
func (c checkout) count(ctx context.Context, revisions ...string) (int, error) {
	out, err := c.git(ctx, slices.Concat([]string{"rev-list", "--count"}, revisions, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

func commitsOf(tips []tip) (commits []string) {
	for _, t := range tips {
		commits = append(commits, t.commit)
	}
	return commits
}
