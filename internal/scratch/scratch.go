// Package scratch makes temporary directories that do not outlive a crash for long.
//
// They lie outside the data directory, which a confined agent cannot reach. Each
// is locked for as long as the process that made it lives, and has a checksum in
// its name. So [Sweep] can tell an abandoned one from one that any Bridge is
// using, and from a directory that only has a similar name.
package scratch

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ShortParent is the parent for a directory that holds Unix sockets, whose paths
// are limited to about 100 bytes. TMPDIR alone can be longer than that.
const ShortParent = "/tmp"

// A name is the prefix, random letters and their checksum. It is short for the sake of sockets.
const (
	prefix               = "bridge-"
	randomLen, digestLen = 6, 4
)

func nameFor(random string) string {
	digest := sha256.Sum256([]byte(prefix + random))
	return prefix + random + base32.StdEncoding.EncodeToString(digest[:])[:digestLen]
}

func isScratchName(name string) bool {
	rest := strings.TrimPrefix(name, prefix)
	return len(rest) == randomLen+digestLen && name == nameFor(rest[:randomLen])
}

// A Dir is a directory that only this user can enter.
type Dir struct {
	// Path is absolute and has no symbolic links, as the rules of a sandbox require.
	Path string

	lock *os.File
}

// New makes a directory in parent, which is [os.TempDir] or [ShortParent]. The caller must remove it.
func New(parent string) (*Dir, error) {
	parent, err := filepath.Abs(parent)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	for err == nil {
		path := filepath.Join(parent, nameFor(rand.Text()[:randomLen]))
		if err = os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
			err = nil
		} else if err == nil {
			var d *Dir
			if d, err = claim(path); d != nil {
				return d, nil
			}
		}
	}
	return nil, fmt.Errorf("make a temporary directory: %w", err)
}

// claim locks a new directory. It returns nil with no error if a sweep got there first.
func claim(path string) (*Dir, error) {
	d, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// Any other failure means a file system without locks, where no sweep gets one either.
	taken := errors.Is(d.tryLock(), syscall.EWOULDBLOCK)
	if _, err := os.Lstat(path); taken || err != nil {
		return nil, d.lock.Close()
	}
	return d, nil
}

func open(path string) (*Dir, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	return &Dir{Path: path, lock: file}, nil
}

func (d *Dir) tryLock() error {
	return syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// Remove deletes the directory and all in it. What it cannot delete is left to the next [Sweep].
func (d *Dir) Remove() {
	defer d.lock.Close()
	RemoveAll(d.Path)
}

// RemoveAll is [ForceRemove] for a temporary directory, where a failure is only logged.
func RemoveAll(path string) {
	if err := ForceRemove(path); err != nil {
		slog.Warn("cannot remove a temporary directory", "err", err)
	}
}

// ForceRemove deletes a directory that tools have worked in, even if they left parts of it read-only.
func ForceRemove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	makeWritable(path)
	return os.RemoveAll(path)
}

// makeWritable unlocks the read-only directories that tools such as Go leave. It follows no link.
func makeWritable(path string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // the removal reports what is still in the way
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
}

// Sweep removes this user's directories whose process has ended. It is safe to
// run while this process or any other makes and uses its own.
func Sweep() {
	for _, parent := range slices.Compact([]string{os.TempDir(), ShortParent}) {
		entries, _ := os.ReadDir(parent) // nothing can be swept from one that cannot be listed
		for _, entry := range entries {
			if isScratchName(entry.Name()) {
				removeIfAbandoned(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

func removeIfAbandoned(path string) {
	d, err := open(path)
	if err != nil {
		return
	}
	info, err := d.lock.Stat()
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && d.tryLock() == nil {
		d.Remove()
		return
	}
	_ = d.lock.Close() // it was only read
}
