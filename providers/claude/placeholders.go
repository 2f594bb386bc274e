package claude

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// While a command runs, the sandbox on Linux keeps it from creating the likes of
// .bashrc and .claude/hooks by putting empty, read-only files in their place. They
// stay if Claude Code is killed, and would break the tools that they belong to.
var placeholders = visits{dirs: map[string]*visit{}}

// visits removes such files, once no agent in the workspace needs them.
type visits struct {
	mu   sync.Mutex // guards dirs, and keeps an agent from starting during a removal
	dirs map[string]*visit
}

type visit struct {
	agents int
	before []string // what only looked like a placeholder
}

func (v *visits) enter(dir string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.dirs[dir] == nil {
		v.dirs[dir] = &visit{before: suspects(dir)}
	}
	v.dirs[dir].agents++
}

func (v *visits) leave(dir string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	this := v.dirs[dir]
	if this.agents--; this.agents > 0 {
		return
	}
	delete(v.dirs, dir)
	for _, path := range suspects(dir) {
		if !slices.Contains(this.before, path) && syscall.Rmdir(path) != nil {
			_ = syscall.Unlink(path) // fails, as it should, for a directory with content
		}
	}
}

// suspects returns what may be a placeholder, and last the directories that hold them.
func suspects(dir string) (paths []string) {
	own := filepath.Join(dir, ".claude")
	for _, parent := range []string{dir, own, filepath.Join(dir, ".git")} {
		if !isDir(parent) { // a link may lead out of the workspace
			continue
		}
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if parent == dir && entry.Name()[0] != '.' {
				continue
			}
			if info, err := entry.Info(); err == nil && info.Size() == 0 && info.Mode()&^0o044 == 0o400 {
				paths = append(paths, filepath.Join(parent, entry.Name()))
			}
		}
	}
	for _, path := range []string{filepath.Join(own, ".cc-writes"), own} {
		if isDir(own) && isDir(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
