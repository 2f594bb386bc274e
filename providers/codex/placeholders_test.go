package codex

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPlaceholdersThatOutlivedBridgeGoButALoneDirectoryStays(t *testing.T) {
	for kept, names := range [][]string{{".agents", ".aws", ".git"}, {".codex"}} {
		dir := t.TempDir()
		for _, name := range names {
			if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		placeholders(dir)()
		if left, _ := os.ReadDir(dir); len(left) != kept {
			t.Errorf("of %q, %v are left", names, left)
		}
	}
}
