package workspace

import "path/filepath"

// Between returns the directories below root that lead to each of paths. A
// sandbox that hides a path by name must also keep these from being renamed, or
// the next command finds the same files under a name that is not hidden.
func Between(root string, paths []string) (dirs []string) {
	for _, path := range paths {
		for dir := filepath.Dir(path); dir != root && Within(root, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
