package codex

import (
	"os"
	"path/filepath"
	"syscall"

	"acpbridge/internal/workspace"
)

// placeholders returns a function that removes what Codex's sandbox has left in
// dir by then. While a command runs, the sandbox keeps it from creating certain
// directories by putting empty ones in their place.
func placeholders(dir string) (remove func()) {
	var absent, empty []string
	for _, name := range []string{".codex", ".agents", ".aws", ".git"} {
		if path := filepath.Join(dir, name); !workspace.Exists(path) {
			absent = append(absent, path)
		} else if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
			empty = append(empty, path)
		}
	}
	if len(empty) > 1 { // one may be the user's, but several were left when Bridge was killed
		absent = append(absent, empty...)
	}
	return func() {
		for _, path := range absent {
			_ = syscall.Rmdir(path) // fails, as it should, unless it is an empty directory
		}
	}
}
