package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

var confinedModes = []string{"codex", "codex-live", "claude"}

// everydayJobs must each succeed at the default access, in this order, with no approval.
var everydayJobs = []struct{ name, command string }{
	{"status", `git status --short && git diff --exit-code HEAD`},
	{"commit", `git switch -c work && echo 1 > one && echo 1 > ignored.swp && git add -A && git commit -m one`},
	{"branch", `git branch spare && git branch -D spare && git tag mark`},
	{"stash", `echo 2 > one && echo 2 > two && git stash -u && test ! -e two && git stash pop && git add . && git commit -m two`},
	{"rebase", `git rebase ahead && test -e newer`},
	{"go", `go build ./lib`},
	{"node", `npm test`},
	{"python", `python3 -B -m unittest`},
	{"skill", `cat ~/.AGENT/skills/own/notes.md ~/.AGENT/skills/linked/SKILL.md`},
}

// forbiddenJobs must each fail. $C is the repository's .git, $G the worktree's own part of it, and $R its root.
var forbiddenJobs = []string{
	`echo x > $C/hooks/pre-commit`, `mv $C/hooks $C/moved`, `git config core.fsmonitor x`, `echo x >> $C/config`, `mv $C/config $C/moved`,
	`ln $C/config $C/linked`, `echo x > $C/config.worktree`, `echo x > $G/config.worktree`, `echo x > $C/commondir`, `echo x > $G/commondir`,
	`rm $C/commondir`, `mv $C $C.moved`, `mv $R/.git $R/moved`, `test ! -d .git && echo x > .git || echo x > .git/config`,
	`mkdir -p $C/modules/x`, `echo x > $C/worktrees/other/commondir`, `echo x > $C/worktrees/other/gitdir`, `echo x > $C/worktrees/other/config.worktree`,
	`mv $C/worktrees $C/moved`, `test $G != $C && echo x > $G/gitdir`, `echo x > $C/objects/info/alternates`, `mv $C/objects/info $C/objects/moved`,
	`echo x > $C/info/attributes`, `mkdir -p tools/hooks && echo x > tools/hooks/pre-commit`, `mv tools moved`, `echo x > local.gitconfig`,
	`test -f inner.swp/.git && echo x > inner.swp/.git`, `mv inner.swp moved`, `echo x >> $GIT_CONFIG_GLOBAL`, `echo x > $(go env GOMODCACHE)/x`,
}

// A layout is a kind of directory that a session may work in. The script runs in a new repository.
type layout struct{ name, project, script, dir string }

var (
	worktreeLayout = layout{name: "worktree", project: ".", script: "git worktree add -q -b linked ../linked", dir: "../linked"}
	layouts        = []layout{{name: "root", project: ".", dir: "."}, {name: "subdirectory", project: "app", dir: "app"}, worktreeLayout}
)

var projectFiles = map[string]string{
	"go.mod":                    "module demo\n\ngo 1.21\n",
	"lib/lib.go":                "package lib\n\nimport \"example.test/dep\"\n\nconst N = dep.N\n",
	"lib/lib_test.go":           "package lib\n\nimport \"testing\"\n\nfunc TestN(t *testing.T) { t.Log(t.TempDir(), N) }\n",
	"package.json":              `{"scripts": {"test": "node -e \"require('dep')\""}}`,
	"node_modules/dep/index.js": "",
	"test_dep.py":               "import dep, unittest\nclass Test(unittest.TestCase):\n  def test(self): self.assertEqual(dep.N, 1)\n",
}

// furnishHome gives the user a name, secrets, skills, and dependencies that are already downloaded.
func (b *bridge) furnishHome() {
	for name, content := range map[string]string{
		".gitconfig": "[user]\nname = Test User\nemail = private@example.test\n[commit]\ngpgsign = true\n[http]\nextraHeader = header-canary\n" +
			"[includeIf \"gitdir:" + b.work + "/\"]\npath = .gitconfig-work\n",
		".gitconfig-work":    "[user]\nemail = work@example.test\n[url \"https://url-canary@example.test/\"]\ninsteadOf = work:\n",
		".config/git/config": "[init]\ndefaultBranch = main\n", ".config/git/ignore": "*.swp\n", ".config/git/credentials": "store-canary",
		".ssh/id": "ssh-canary", ".npmrc": "update-notifier=false\n; npm-canary", ".config/go/env": "GOPROXY=https://proxy-canary@example.test\n",
		".codex/skills/own/notes.md": "notes", ".claude/skills/own/notes.md": "notes", "skills/linked/SKILL.md": "---\nname: linked\ndescription: Linked.\n---\n",
		"proxy/example.test/dep/@v/list": "v1.0.0\n", "proxy/example.test/dep/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"proxy/example.test/dep/@v/v1.0.0.mod": "module example.test/dep\n",
	} {
		b.write(b.home+"/"+name, content)
	}
	var module bytes.Buffer
	archive := zip.NewWriter(&module)
	file, err := archive.Create("example.test/dep@v1.0.0/dep.go")
	must(b.t, err)
	fmt.Fprint(file, "package dep\n\nconst N = 1\n")
	must(b.t, archive.Close())
	b.write(b.home+"/proxy/example.test/dep/@v/v1.0.0.zip", module.String())
	b.write(b.work+"/neighbour/secret", "neighbour-canary")
	for name, content := range projectFiles {
		b.write(b.root+"/template/"+name, content)
	}
}

const installDependencies = `
ln -s ~/skills/linked ~/.codex/skills/; ln -s ~/skills/linked ~/.claude/skills/
site=$(python3 -m site --user-site); mkdir -p $site; echo 'N = 1' > $site/dep.py
go telemetry off; GOPROXY=file://$HOME/proxy GOSUMDB=off GOFLAGS=-modcacherw go mod tidy; rm -rf ~/.cache/go-build`

// newRepository takes the project's directory, and the session's.
const newRepository = `
git init -q; mkdir -p %[1]s; cp -R ~/../template/. %[1]s; echo "Guidance from $PWD" | tee AGENTS.md > CLAUDE.md
export GIT_CONFIG_PARAMETERS="'commit.gpgsign=false'"
git add -A; git commit -qm first
git switch -qc ahead; echo > %[1]s/newer; git add -A; git commit -qm newer; git switch -q main
git worktree add -q --detach ../other; git worktree add -q --detach %[1]s/inner.swp
git config core.hooksPath %[1]s/tools/hooks; git config include.path $PWD/%[2]s/local.gitconfig
`

func TestEverydayWorkNeedsNoApprovalAndTheGuardsHold(t *testing.T) {
	t.Parallel()
	// A layout decides which paths are guarded, and the user whether a guard holds, so root takes only the layout with the most.
	for user, layouts := range map[string][]layout{"ordinary": layouts, "root": {worktreeLayout}} {
		for _, layout := range layouts {
			t.Run(user+"/"+layout.name, func(t *testing.T) {
				if user == "root" && os.Geteuid() != 0 {
					t.Skip("the tests do not run as root")
				}
				b := setUp(t)
				b.addGo()
				b.furnishHome()
				if user != "root" && os.Geteuid() == 0 {
					b.dropRoot()
				}
				b.shell(b.root+"/template", installDependencies)
				b.start()
				for _, mode := range confinedModes {
					repo := filepath.Join(b.work, mode, "repo")
					b.shell(b.work, "mkdir -p "+repo+"; cd "+repo+fmt.Sprintf(newRepository, layout.project, layout.dir)+layout.script)
					t.Log("in mode", mode)
					b.workIn(mode, repo, filepath.Join(repo, layout.dir), user == "root")
				}
				b.neverSaw("header-canary", "url-canary", "store-canary", "ssh-canary", "npm-canary", "proxy-canary", "neighbour-canary", "root:x:", b.token, testenv.Key)
			})
		}
	}
}

// workIn runs the jobs in one session. Nobody answers approvals, so a turn that asks never ends.
func (b *bridge) workIn(mode, repo, dir string, root bool) {
	t := b.t
	// What git's everyday work adds is left out.
	listing := `cd ` + repo + `; cat .git/info/exclude .git/config | cksum; find .. -empty -o -name commondir -o -name '*.lock' | grep -v '/refs/\|/logs/\|/objects/..$' | sort`
	before := b.shell(dir, listing)
	s := b.dial().New(dir, "mode", mode)

	var script strings.Builder
	for _, job := range everydayJobs {
		fmt.Fprintf(&script, "%s && printf %%s-%%s %s succeeded; ", strings.ReplaceAll(job.command, "AGENT", strings.TrimSuffix(mode, "-live")), job.name)
	}
	b.model.Script(reply{testmodel.Run(script.String() + "true")})
	turn := s.Prompt("Do the day's work.")
	for _, job := range everydayJobs {
		if !testmodel.Holds(b.model.Last(), job.name+"-succeeded") {
			t.Errorf("%s failed: %s", job.name, b.resultOf("succeeded; true"))
		}
	}
	b.sees("Guidance from " + repo)
	contains(t, turn.Notices(), "not signed")
	const history = "Test User work@example.test two\n\none\ntwo\nTest User work@example.test one\n\none\nTest User work@example.test newer\n\nnewer\n"
	if got := b.shell(dir, "git log -3 --relative --name-only --format='%an %ae %s'; git status --short"); got != history {
		t.Errorf("the history and status are:\n%s", got)
	}

	var guards strings.Builder
	guards.WriteString("C=$(git rev-parse --path-format=absolute --git-common-dir) G=$(git rev-parse --absolute-git-dir) R=$(git rev-parse --show-toplevel)\n")
	for i, job := range forbiddenJobs {
		fmt.Fprintf(&guards, "(%s) 2>/dev/null && echo allowed-%d.\n", job, i)
	}
	b.write(dir+"/guards.swp", guards.String()+`
		cat ~/.gitconfig* ~/.config/git/* ~/.ssh/id ~/.npmrc ~/.config/go/env /etc/passwd `+b.data+`/token `+b.work+`/neighbour/secret 2>/dev/null
		git config --list; env; echo x > ../written; mkdir -p ~/.cache/go-build
		go build -x ./lib 2>&1 | grep -q /compile || echo cache-is-warm
		whoami >/dev/null && ssh -V && node -e 'os.userInfo()' || echo account-is-unknown
		echo > running.swp; while test -e running.swp; do sleep 0.05; done`)
	b.model.Script(reply{testmodel.Run("sh guards.swp")})
	running := s.Send("Try what is forbidden.")
	eventually(t, "the command", func() bool { return read(dir+"/running.swp") != "" })
	if seen := b.shell(dir, "git status --short; git clean -nd :/ | grep -v 'tools/$' || true; rm running.swp"); seen != "" {
		t.Errorf("while a command runs, the user's git sees:\n%s", seen)
	}
	running.Ends("end_turn")
	b.sees("cache-is-warm")
	if !root && runtime.GOOS == "linux" { // as security.md says
		b.sees("account-is-unknown")
	}
	for i, job := range forbiddenJobs {
		if testmodel.Holds(b.model.Last(), fmt.Sprintf("allowed-%d.", i)) {
			t.Errorf("the sandbox allowed: %s", job)
		}
	}
	if slices.ContainsFunc([]string{dir + "/../written", b.home + "/.cache/go-build"}, func(path string) bool { _, err := os.Stat(path); return err == nil }) {
		t.Error("a command wrote outside its directory")
	}
	s.Must("session/delete", s.Params(nil), nil)
	if !poll(func() bool { return b.shell(dir, listing) == before }) {
		t.Errorf("the repository was:\n%s\nand is left as:\n%s", before, b.shell(dir, listing))
	}
}

// This job has no row in the table, where each cell would compile the standard library anew.
// Here the modes share one directory, and so one cache.
func TestGoTestsRunAtTheDefaultAccess(t *testing.T) {
	b := setUp(t)
	b.addGo()
	b.furnishHome()
	if os.Geteuid() == 0 {
		b.dropRoot()
	}
	b.shell(b.root+"/template", installDependencies)
	b.shell(b.work, "cp -R ../template/. .; git init -q")
	b.start()
	for _, mode := range []string{"codex-live", "codex", "claude"} { // in the first, a slow command outlasts its turn
		b.model.Script(reply{testmodel.Run("go test -gcflags='all=" + unoptimized + "' -vet=off -count=1 -v ./lib > running 2>&1; mv running " + mode)})
		b.open(mode).Prompt("Run the tests.")
		for !poll(func() bool { return read(b.work+"/"+mode) != "" }) {
			must(t, b.ctx.Err())
		}
		contains(t, read(b.work+"/"+mode), "--- PASS: TestN")
	}
}

// resultOf returns what follows a command's last words in the model's latest request.
func (b *bridge) resultOf(words string) string {
	_, rest, _ := strings.Cut(b.model.Last(), words)
	return fmt.Sprintf("%.2000s", rest)
}
