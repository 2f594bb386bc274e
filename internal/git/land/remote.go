package land

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/workspace"
)

// remoteTimeout is how long a fetch, a push or a pull request may take.
const remoteTimeout = 10 * time.Minute

var errRemoteTimeout = reqerr.Invalidf("the remote did not finish within %.0f minutes; check the connection and try again", remoteTimeout.Minutes())

// inertReceivePack receives a push without running anything that its repository names.
const inertReceivePack = "git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.alternateRefsCommand=true " +
	"-c receive.denyCurrentBranch=refuse -c receive.autogc=false receive-pack"

// Push pushes the session's branch, or its base, to the branch of the same name on the remote.
func (w Work) Push(ctx context.Context, target api.PushTarget) (api.GitStepResult, error) {
	return w.remoteStep(ctx, pushHooks, func(r *repo, ctx context.Context) (none api.GitStepResult, _ error) {
		switch target {
		case "", api.PushBranch:
			if err := r.checkOnBranch(); err != nil {
				return none, err
			}
			return r.push(ctx, tip{r.branch, r.head})
		case api.PushBase:
			b, err := r.base(ctx)
			if err != nil {
				return none, err
			} else if b.local.commit == "" {
				return none, reqerr.Invalidf("there is no branch %s here yet; merge into it first", b.local.name)
			}
			return r.push(ctx, b.local)
		default:
			return none, reqerr.Invalidf("the target of a push is branch or base, not %.40q", target)
		}
	})
}

func (r *repo) push(ctx context.Context, t tip) (none api.GitStepResult, _ error) {
	remote := r.pushRemote(t.name)
	if remote == "" {
		return none, r.noRemote()
	}
	ref, paths := heads+t.name, r.pathsOfRemote(ctx, remote, "--push")
	from, err := r.checkoutFor(ctx, paths)
	if err != nil {
		return none, err
	}
	// Large files go up in a hook, which may be skipped or missing.
	if exists(filepath.Join(r.run.Common, "lfs", "objects")) {
		if _, err := from.git(ctx, "lfs", "push", "--", remote, ref); err != nil {
			return none, remoteError("upload the large files to", remote, err)
		}
	}
	args := []string{"push", "--porcelain"}
	if r.isUntrustedTarget(remote, from.top, paths) {
		args = append(args, "--receive-pack="+inertReceivePack)
	}
	out, err := from.git(ctx, append(args, "--", remote, ref+":"+ref)...)
	switch {
	case strings.Contains(out, "\t[rejected]"):
		next := "update with fetch (/git update fetch), then push again"
		if t.name != r.branch {
			next = "update with fetch (/git update fetch), merge again, then push"
		}
		return none, &Refusal{api.GitRefusal{Behind: true}, fmt.Sprintf("the push was rejected, since %s has commits on %s that are not here; %s", remote, t.name, next)}
	case strings.Contains(out, "\t[remote rejected]"):
		_, reason, _ := strings.Cut(out, "[remote rejected] ")
		return none, reqerr.Invalidf("%s rejected the push to %s %s; if that branch is protected, open a pull request instead\n%s", remote, t.name, subject(reason), errorOutput(err))
	case err != nil:
		return none, remoteError("push to", remote, err)
	case strings.Contains(out, "\t[up to date]"):
		return api.GitStepResult{Summary: fmt.Sprintf("Pushed nothing: %s has all of %s already.", remote, t.name)}, nil
	default:
		return api.GitStepResult{Summary: fmt.Sprintf("Pushed %s to %s.", t.name, remote)}, nil
	}
}

// pathsOfRemote returns those of a remote's addresses that are on this computer.
func (r *repo) pathsOfRemote(ctx context.Context, remote string, options ...string) (paths []string) {
	urls, _ := r.git(ctx, slices.Concat([]string{"remote", "get-url", "--all"}, options, []string{"--", remote})...) // if it fails, so will the step
	for url := range strings.SplitSeq(urls, "\n") {
		path := strings.TrimPrefix(url, "file://")
		if host, _, ok := strings.Cut(path, ":"); !ok || strings.Contains(host, "/") {
			paths = append(paths, workspace.ExpandHome(path))
		}
	}
	return paths
}

// checkoutFor returns the checkout from which to reach a remote. Git starts a
// relative path where it runs, and one such as ../origin was meant for the user's.
func (r *repo) checkoutFor(ctx context.Context, paths []string) (checkout, error) {
	if r.Repository == "" || !slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) {
		return r.checkout, nil
	}
	return r.openOther(ctx, r.Repository)
}

// isUntrustedTarget reports whether a push goes to a repository on this computer
// that an agent may have written. It notes that repository's hooks as skipped.
func (r *repo) isUntrustedTarget(remote, top string, paths []string) (untrusted bool) {
	if r.Place.Trusted {
		return false
	}
	for _, path := range paths {
		if dir := workspace.Resolve(workspace.Absolute(top, path)); r.Place.Workspaces.Contain(dir) {
			untrusted = true
			for _, hook := range []string{"pre-receive", "update", "post-receive", "post-update"} {
				if exists(filepath.Join(dir, "hooks", hook)) || exists(filepath.Join(dir, ".git", "hooks", hook)) {
					r.skipped = append(r.skipped, fmt.Sprintf("hook %s of %s", hook, remote))
				}
			}
		}
	}
	return untrusted
}

// fetch fetches from the remotes of the session's branch and of its base.
func (r *repo) fetch(ctx context.Context) (none api.GitStepResult, _ error) {
	if err := r.checkOnBranch(); err != nil {
		return none, err
	}
	remote, _ := r.upstream(ctx, r.branch)
	if r.Base != "" {
		b, err := r.base(ctx)
		if err != nil {
			return none, err
		}
		remote = b.remote
	}
	wanted := slices.DeleteFunc(slices.Compact([]string{remote, r.pushRemote(r.branch)}), func(name string) bool { return name == "" })
	if len(wanted) == 0 {
		return none, r.noRemote()
	}
	for _, remote := range wanted {
		from, err := r.checkoutFor(ctx, r.pathsOfRemote(ctx, remote))
		if err != nil {
			return none, err
		}
		if _, err := from.git(ctx, "fetch", "--quiet", "--", remote); err != nil {
			return none, remoteError("fetch from", remote, err)
		}
	}
	return none, nil
}

func (r *repo) noRemote() error {
	if len(r.remotes) == 0 {
		return reqerr.Invalidf("the repository has no remote; add one with git remote add")
	}
	return reqerr.Invalidf("the repository has the remotes %s; choose one with git config remote.pushDefault NAME", strings.Join(r.remotes, ", "))
}

// remoteError explains why a remote could not be used.
func remoteError(action, remote string, err error) error {
	switch said := errorOutput(err); {
	case mentions(said, "terminal prompts disabled", "could not read username", "could not read password", "authentication failed", "credentials for"):
		return reqerr.Invalidf("%s wants a name and password, and Bridge cannot ask for them; "+
			"store valid ones in a git credential helper, as gh auth setup-git does. Git said:\n%s", remote, said)
	case mentions(said, "permission denied (", "host key verification failed"):
		return reqerr.Invalidf("ssh could not log in to %s, and Bridge cannot answer its questions; "+
			"connect once from a terminal, and add your key to the ssh-agent that Bridge uses. Git said:\n%s", remote, said)
	case mentions(said, "transport '") && mentions(said, "not allowed"):
		return reqerr.Invalidf("the repository names a program for reaching %s, which runs only in a trusted workspace; "+
			"add the directory to trusted_workspaces in Bridge's config, or use git yourself", remote)
	default:
		return refused(action+" "+remote, err)
	}
}
