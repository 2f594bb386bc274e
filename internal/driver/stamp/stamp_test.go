package stamp

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestEveryKindOfChangeIsSeen(t *testing.T) {
	write := func(path string) error { return os.WriteFile(path, []byte("text"), 0o600) }
	past := time.Unix(1, 0)
	writeLongAgo := func(path string) error { return errors.Join(write(path), os.Chtimes(path, past, past)) }
	for name, change := range map[string]func() error{
		"edited":                 func() error { return write("settings") },
		"removed":                func() error { return os.Remove("settings") },
		"replaced with its time": func() error { return errors.Join(writeLongAgo("new"), os.Rename("new", "settings")) },
		"created":                func() error { return write("absent") },
		"edited in a directory":  func() error { return write("rules/one") },
		"added to a directory":   func() error { return write("rules/two") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := errors.Join(writeLongAgo("settings"), os.Mkdir("rules", 0o700), writeLongAgo("rules/one"), os.Chtimes("rules", past, past)); err != nil {
				t.Fatal(err)
			}
			files := Set{}
			files.Add("settings")
			files.Add("absent")
			files.AddDir("rules")
			if err := write("unrelated"); err != nil || !files.Unchanged() {
				t.Fatalf("another file counts as a change: %v", err)
			}
			if err := change(); err != nil || files.Unchanged() {
				t.Errorf("it went unnoticed: %v", err)
			}
		})
	}
}
