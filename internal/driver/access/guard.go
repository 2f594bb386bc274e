package access

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"acpbridge/internal/workspace"
)

// A guard is a path that decides what the user's git runs. A sandbox on Linux can
// protect only what exists, so a missing one is created, with content that changes nothing.
type guard struct {
	path    string
	dir     bool
	content string
}

// ownCommonDir is a commondir that names the directory that it lies in. Git refuses an empty one.
const ownCommonDir = "./\n"

func (r *repository) guards() []guard {
	var all []guard
	for _, name := range []string{"hooks", "info", "objects/info", "modules", "worktrees", "remotes", "branches"} {
		all = append(all, guard{path: filepath.Join(r.Common, name), dir: true})
	}
	for _, name := range []string{"config", "config.worktree"} {
		all = append(all, guard{path: filepath.Join(r.Common, name)})
	}
	all = append(all, guard{path: filepath.Join(r.Common, "commondir"), content: ownCommonDir})
	if r.GitDir != r.Common {
		all = append(all, guard{path: filepath.Join(r.GitDir, "modules"), dir: true})
		for _, name := range []string{"config.worktree", "commondir", "gitdir"} {
			all = append(all, guard{path: filepath.Join(r.GitDir, name)})
		}
	}
	return all
}

// allowCommits makes git's data writable, except what decides which programs git runs.
func (p *Policy) allowCommits(ctx context.Context) {
	repo := p.repo
	p.protect(gitlinks(ctx, p.program, repo.Root)...)
	p.protect(repo.worktreeLinks()...)
	for _, g := range repo.guards() {
		if workspace.Resolve(g.path) != g.path {
			p.Notices = append(p.Notices, fmt.Sprintf("The agent cannot commit: %s is reached by a symbolic link, which no sandbox can protect.", g.path))
			p.protect(repo.Common, g.path)
			return
		}
	}
	p.Writable = append(p.Writable, repo.gitDirs()...)
	for _, g := range repo.guards() {
		p.addGuard(g)
	}
	p.protectLinkedHooks(filepath.Join(repo.Common, "hooks"))
}

// maxProjects bounds the repositories that protectProjects guards, since each costs every command two mounts.
const maxProjects = 100

// protectProjects makes read-only the .git of the repositories in a directory that
// holds projects, such as ~/src, down to ~/src/owner/project.
func (p *Policy) protectProjects() {
	var found []string
	for _, pattern := range []string{"*/.git", "*/*/.git"} {
		matches, _ := fs.Glob(os.DirFS(p.spec.Dir), pattern) // the patterns are valid
		for _, name := range matches {
			if path := filepath.Join(p.spec.Dir, name); workspace.Resolve(path) == path && p.MayWrite(path) {
				found = append(found, path)
			}
		}
	}
	if len(found) == 0 {
		return
	}
	notice := fmt.Sprintf("The agent can edit the projects in %s, but not commit to them. For that, start a session in the project.", p.spec.Dir)
	if len(found) > maxProjects {
		notice += fmt.Sprintf(" Only the first %d have their hooks and config protected.", maxProjects)
	}
	p.protect(found[:min(len(found), maxProjects)]...)
	p.Notices = append(p.Notices, notice)
}

// protectConfigured guards the hooks and further settings that git's config names.
func (p *Policy) protectConfigured() {
	for _, s := range p.config {
		p.protect(s.file)
		switch {
		case s.value == "":
		case s.key == "core.hookspath":
			dir := p.configuredPath(p.Project, s.value)
			if filepath.Base(dir) == "_" { // Husky's, whose hooks run their namesakes one level up
				dir = filepath.Dir(dir)
			}
			if !workspace.Within(dir, p.spec.Dir) {
				p.addGuard(guard{path: dir, dir: true})
			}
			p.protectLinkedHooks(dir)
		case s.key == "include.path" || strings.HasPrefix(s.key, "includeif.") && strings.HasSuffix(s.key, ".path"):
			p.addGuard(guard{path: p.configuredPath(filepath.Dir(s.file), s.value)})
		case s.key == "core.fsmonitor" && strings.Contains(s.value, "/"):
			p.protect(existing(p.configuredPath(p.Project, s.value))...)
		}
	}
}

func (p *Policy) protectLinkedHooks(dir string) {
	entries, _ := os.ReadDir(dir) // a missing directory has no hooks
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			p.addGuard(guard{path: workspace.Resolve(filepath.Join(dir, entry.Name()))})
		}
	}
}

func (p *Policy) addGuard(g guard) {
	if !p.MayWrite(g.path) {
		return
	}
	p.protect(g.path)
	p.guards = append(p.guards, g)
}

func (g guard) create() error {
	switch {
	case workspace.Exists(g.path):
		return nil
	case g.dir:
		return os.MkdirAll(g.path, 0o755)
	}
	return replaceFile(g.path, g.content, 0o444)
}

// replaceFile writes a file so that no reader sees a part of it.
func replaceFile(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".bridge-")
	if err != nil {
		return err
	}
	_, err = draft.WriteString(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
