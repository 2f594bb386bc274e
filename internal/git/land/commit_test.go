package land

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestCommitTakesTheChosenFilesAndLeavesTheRestAsItWas(t *testing.T) {
	k := newTask(t)
	k.agent(`echo staged > b; git add b; echo later >> b; git mv a moved; echo > ./--all; echo > '*'; echo > other; echo > s.env
		mkdir dir; echo > 'dir/new
line'`)
	result, err := k.Commit(k.Context(), "--amend $(id)\r\n\r\n# body\r\n", []string{"--all", "*", "moved", "./dir/"})
	k.Check(err)
	k.Equal(result.Commit, k.agent("git rev-parse HEAD"))
	k.contains(result.Summary, "Committed 4 files to task")
	k.Equal(k.agent("git log -1 --format=%B"), "--amend $(id)\n\n# body")
	k.Equal(k.agent("git status -s; git show :b"), "MM b\n?? other\nstaged")

	for want, paths := range map[string][]string{
		"no uncommitted change to moved": {"b", "moved"}, "not a path within": {"../task/b"}, "nothing to commit": {}, "change to s.env": {"s.env"},
	} {
		_, err := k.Commit(k.Context(), "x", paths)
		k.contains(fmt.Sprint(err), want)
	}
	k.refuses("commit  \r\n", "needs a message")
	k.refuses("commit "+strings.Repeat("x", maxMessage+1), "at most 64 KiB")
	k.agent("git init -q nested; git -C nested commit -qm x --allow-empty")
	k.contains(k.do("COMMIT -m “The rest”").Summary, "2 files", "Left out nested")
	k.Equal(k.agent("git log -1 --format=%B; git status -s"), "The rest\n\n?? nested/")
	k.refuses("commit again", "nothing to commit")
}

func TestASessionInASubdirectoryTouchesNothingAboveIt(t *testing.T) {
	k := newTask(t)
	k.agent("mkdir sub; echo > sub/f; echo x >> a; echo x >> b; git add b")
	k.Place.Dir += "/sub"
	k.do("commit Add f")
	k.agent("echo > sub/g")
	k.do("discard .")
	k.Equal(k.agent("git show --format= --name-only; git status -s"), "sub/f\n M a\nM  b")
}

func TestHooksRunOnlyInATrustedWorkspace(t *testing.T) {
	k := newTask(t)
	for _, name := range []string{"commit-msg", "post-merge", "pre-push"} {
		k.hook(name, "echo "+name+" >> $ROOT/ran")
	}
	k.hook("pre-commit", `echo pre-commit >> $ROOT/ran; if git diff --cached -- '*.go' | grep TODO; then exit 1; fi`)
	k.agent("touch $ROOT/ran; echo > one")
	k.contains(k.do("commit One").Summary, "trusted_workspaces: hook commit-msg, hook pre-commit.")
	k.Equal(fmt.Sprint(k.do("squash").Skipped, k.do("push").Skipped), "[hook commit-msg hook post-merge] [hook pre-push]")
	k.Equal(k.agent("cat $ROOT/ran"), "")

	k.Place.Trusted = true
	k.agent("echo TODO > x.go; echo staged > b; git add b; echo later > b")
	k.refuses("commit Two", "could not commit", "+TODO")
	k.agent("echo done > x.go; : > $ROOT/ran")
	k.Equal(fmt.Sprint(k.do("commit Two").Skipped, k.do("merge Take two").Skipped, k.do("push base").Skipped), "[] [] []")
	k.Equal(k.agent("xargs < $ROOT/ran"), "pre-commit commit-msg commit-msg post-merge pre-push")
}

func TestAHookThatHangsEndsAtTheTimeLimit(t *testing.T) {
	k := newTask(t)
	k.Place.Trusted = true
	k.hook("pre-commit", "exec sleep 60")
	k.agent("echo > one")
	defer func(usual time.Duration) { stepTimeout = usual }(stepTimeout)
	stepTimeout = time.Second
	k.refuses("commit One", "a hook that hangs")
}

func TestAFileIsNeverStoredWithoutItsFilter(t *testing.T) {
	k := newTask(t)
	k.agent(`git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'
		echo 'key filter=crypt' > .gitattributes; echo secret > key`)
	k.refuses("commit Add the key", `filter "crypt"`, "trusted_workspaces")
	k.Place.Trusted = true
	k.do("commit Add the key")
	k.do("merge")
	k.Equal(k.user("git cat-file blob main:key; cat key"), "frperg\nsecret")
}

func TestCommitsUseTheUsersIdentityAndKey(t *testing.T) {
	k := newTask(t)
	k.agent("echo > one; git config --global gpg.format ssh; git config --global commit.gpgSign yes; git config --global user.signingKey $ROOT/key")
	k.refuses("commit One", "could not sign")
	k.agent("ssh-keygen -q -t ed25519 -N '' -f $ROOT/key")
	k.do("commit One")
	k.do("merge Take one")
	k.Equal(k.user("git log --no-walk --format=raw HEAD HEAD^2 | grep -c ^gpgsig"), "2")
	k.agent("echo > two; git config --global user.name ''")
	k.refuses("commit Two", "set user.name")
}

func TestACheckoutThatIsNotReadyIsRefusedWithTheRemedy(t *testing.T) {
	k := newTask(t)
	k.user("echo theirs > b; commit")
	k.agent("echo ours > b; commit; git switch -q --detach; echo > new")
	for _, command := range []string{"commit x", "update", "merge", "push", "pr x"} {
		k.refuses(command, "HEAD is detached", "git switch -c")
	}
	k.agent("git switch -q task; git rebase main || true")
	for _, command := range []string{"commit x", "discard .", "update", "squash", "push", "pr x"} {
		k.refuses(command, "git rebase --abort")
	}
	k.contains(k.do("status").Summary, "git rebase --abort")
	k.agent("git rebase --abort; touch $(git rev-parse --git-path index.lock)")
	k.refuses("commit x", "another git is at work")
	for command, want := range map[string]string{"rebase": "/git takes", "merge main": "take no branch", "squash --abort now": "take no branch", "push --force": "branch or base"} {
		k.refuses(command, want)
	}

	k.user("mkdir $ROOT/new")
	k.Work = Work{Session: "s"}
	k.Place.Dir, k.Place.Workspaces = k.Root+"/new", []string{k.Root + "/new"}
	k.refuses("commit x", "git init")
	k.user("cd $ROOT/new; git init -q; echo > f")
	for _, command := range []string{"discard f", "update", "merge", "push"} {
		k.refuses(command, "no commit yet")
	}
	k.do("commit The first")
	k.Equal(k.user("cd $ROOT/new; git status -s; git ls-tree --name-only main"), "f")
	k.refuses("merge", "no base branch")
	k.refuses("push", "git remote add")
}
