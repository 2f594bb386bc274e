package codex

import (
	"path/filepath"
	"syscall"
)

// placeholders returns a function that removes what Codex's sandbox has left in
// dir by then. While a command runs, the sandbox keeps it from creating certain
// directories by putting empty ones in their place.
func placeholders(dir string) (remove func()) {
	var absent []string
	for _, name := range []string{".codex", ".agents", ".aws", ".git"} {
		if path := filepath.Join(dir, name); !exists(path) {
			absent = append(absent, path)
		}
	}
	return func() {
		for _, path := range absent {
			_ = syscall.Rmdir(path) // fails, as it should, unless it is an empty directory
		}
	}
}
