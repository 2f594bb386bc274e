package process

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/mod/semver"
)

// personal is where installers put programs below a home directory. A star
// stands for a version of Node.js.
var personal = slices.Concat([]string{
	".local/bin", "bin", ".claude/local", ".opencode/bin", ".npm-global/bin", ".npm-packages/bin", ".volta/bin", ".bun/bin", ".yarn/bin",
	".nvm/versions/node/*/bin", ".config/nvm/versions/node/*/bin", ".local/share/fnm/node-versions/*/installation/bin",
	".local/share/mise/installs/node/*/bin", ".local/share/mise/shims", ".asdf/installs/nodejs/*/bin",
	".nix-profile/bin", ".cargo/bin", "go/bin",
}, map[string][]string{
	"linux":  {".local/share/pnpm", ".local/share/pnpm/bin", ".linuxbrew/bin"},
	"darwin": {"Library/pnpm", "Library/pnpm/bin", "Library/Application Support/fnm/node-versions/*/installation/bin"},
}[runtime.GOOS])

// shared is where they put programs for all users.
var shared = map[string][]string{
	"linux":  {"/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin"},
	"darwin": {"/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"},
}[runtime.GOOS]

// places says where to look for a program that is not on the PATH.
type places struct {
	home   string // "" if there is none
	shared []string
}

// placesOf leaves out the shared directories unless home is the account's own.
// Whoever moves HOME, as every test does, means to keep the machine's programs out.
func placesOf(home string) places {
	if !filepath.IsAbs(home) {
		return places{}
	}
	if account, err := user.Current(); err == nil && sameDir(account.HomeDir, home) {
		return places{home, shared}
	}
	return places{home: home}
}

func sameDir(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

var nodeVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

// dirs returns the directories in the order of the search, a newer Node.js before an older.
func (p places) dirs() (dirs []string) {
	if p.home == "" {
		return nil
	}
	for _, pattern := range personal {
		matches, _ := fs.Glob(os.DirFS(p.home), pattern) // the pattern is valid
		slices.SortFunc(matches, func(a, b string) int {
			return semver.Compare("v"+nodeVersion.FindString(b), "v"+nodeVersion.FindString(a))
		})
		for _, match := range matches {
			dirs = append(dirs, filepath.Join(p.home, match))
		}
	}
	return append(dirs, p.shared...)
}

// notOnPath lists the places for a message, except those on a PATH.
func (p places) notOnPath(path []string) (names []string) {
	for _, pattern := range personal {
		if p.home != "" && !slices.Contains(path, filepath.Join(p.home, pattern)) {
			names = append(names, "~/"+pattern)
		}
	}
	for _, dir := range p.shared {
		if !slices.Contains(path, dir) {
			names = append(names, dir)
		}
	}
	return names
}
