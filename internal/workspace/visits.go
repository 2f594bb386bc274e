package workspace

import "sync"

// Visits tidies a directory when the last of several agents has left it. A
// sandbox that is cut short leaves placeholders behind, but removing one that
// another agent's sandbox is using would undo that one's protection.
type Visits struct {
	mu   sync.Mutex // guards dirs, and keeps an agent from entering during the tidying
	dirs map[string]*visit
}

type visit struct {
	agents int
	tidy   func()
}

// Enter counts an agent in until it calls leave. For the first one it calls
// survey, which looks at the directory and returns how to tidy it.
func (v *Visits) Enter(dir string, survey func(dir string) (tidy func())) (leave func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.dirs == nil {
		v.dirs = map[string]*visit{}
	}
	if v.dirs[dir] == nil {
		v.dirs[dir] = &visit{tidy: survey(dir)}
	}
	this := v.dirs[dir]
	this.agents++
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if this.agents--; this.agents == 0 {
			delete(v.dirs, dir)
			this.tidy()
		}
	}
}
