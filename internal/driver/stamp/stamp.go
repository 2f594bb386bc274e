// Package stamp tells whether files have changed, without reading them.
package stamp

import (
	"os"
	"path/filepath"
	"syscall"
)

// A Stamp tells a file from another at the same path. That of no file is zero.
type Stamp struct {
	Inode    uint64
	Modified int64
}

func of(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano()}
}

// A Set holds stamps by path.
type Set map[string]Stamp

// Add notes a file as it is now, or that there is none.
func (s Set) Add(path string) { s[path] = of(path) }

// AddDir is Add for a directory and each file directly in it.
func (s Set) AddDir(dir string) {
	s.Add(dir)                    // which changes when a file is added
	entries, _ := os.ReadDir(dir) // there may be no such directory
	for _, entry := range entries {
		s.Add(filepath.Join(dir, entry.Name()))
	}
}

// Unchanged reports whether every file is as it was when it was added.
func (s Set) Unchanged() bool {
	for path, then := range s {
		if of(path) != then {
			return false
		}
	}
	return true
}
