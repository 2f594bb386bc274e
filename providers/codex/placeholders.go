package codex

import (
	"path/filepath"
	"sync"
	"syscall"
)

// While a command runs, Codex's sandbox puts empty directories in the workspace
// to keep it from creating these, and leaves them there if it is cut short.
var placeholderNames = []string{".codex", ".agents", ".aws", ".git"}

// placeholders removes such directories, once no run in the workspace needs them.
type placeholders struct {
	mu   sync.Mutex // guards dirs, and keeps a run from starting during a removal
	dirs map[string]*visit
}

type visit struct {
	runs   int
	absent []string // before the first of the runs
}

func (p *placeholders) enter(dir string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirs == nil {
		p.dirs = map[string]*visit{}
	}
	if p.dirs[dir] == nil {
		p.dirs[dir] = &visit{}
		for _, name := range placeholderNames {
			if path := filepath.Join(dir, name); !exists(path) {
				p.dirs[dir].absent = append(p.dirs[dir].absent, path)
			}
		}
	}
	p.dirs[dir].runs++
}

func (p *placeholders) leave(dir string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v := p.dirs[dir]
	if v.runs--; v.runs > 0 {
		return
	}
	delete(p.dirs, dir)
	for _, path := range v.absent {
		_ = syscall.Rmdir(path) // fails, as it should, unless it is an empty directory
	}
}
