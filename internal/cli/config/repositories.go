package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"acpbridge/internal/workspace"
)

// Repository says what the worktrees of a repository need besides the files that git tracks.
type Repository struct {
	Path  string   `toml:"path"`
	Copy  []string `toml:"copy"`
	Setup string   `toml:"setup"`
}

// normalizeRepositories resolves each path, so that it can be compared with a checkout's.
func normalizeRepositories(all []Repository, dir string) error {
	seen := map[string]bool{}
	for i := range all {
		r := &all[i]
		if strings.TrimSpace(r.Path) == "" {
			return errors.New(`each [[repositories]] needs a path, such as path = "~/src/app"`)
		}
		if r.Path = workspace.Resolve(absolute(dir, r.Path)); seen[r.Path] {
			return fmt.Errorf("two [[repositories]] have the path %s; make them one", r.Path)
		}
		if seen[r.Path] = true; workspace.Exists(r.Path) && !workspace.Exists(filepath.Join(r.Path, ".git")) { // a missing one may be cloned later
			return fmt.Errorf("%s in [[repositories]] is not the top of a git repository; name the directory that holds .git", r.Path)
		}
		r.Setup = strings.TrimSpace(strings.ReplaceAll(r.Setup, "\r\n", "\n"))
		if at := strings.IndexFunc(r.Setup, isSpecialSpace); at >= 0 { // a shell would take it for part of a word
			return fmt.Errorf("the setup for %s has %s", r.Path, characterProblem(r.Setup[at:]))
		}
		for j, written := range r.Copy {
			pattern := filepath.Clean(workspace.ExpandHome(strings.TrimSpace(written)))
			if filepath.IsAbs(pattern) {
				pattern = strings.TrimPrefix(workspace.Resolve(pattern), r.Path+"/")
			}
			if r.Copy[j] = pattern; !filepath.IsLocal(pattern) || pattern == "." {
				return fmt.Errorf("copy has %q, which is not a file within %s; give a path from there, such as \".env\"", written, r.Path)
			}
		}
	}
	return nil
}
