package land

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"acpbridge/internal/api"
	"acpbridge/internal/files"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

const (
	// maxNamed is how many files a sentence names, and maxConflicts how many an error's data lists.
	maxNamed     = 10
	maxConflicts = 200
	// maxQuoted is how much of a program's output an error repeats.
	maxQuoted = 4 << 10
)

var errDetached = reqerr.Invalidf("HEAD is detached, so the session is on no branch; have the agent run git switch -c NAME")

// A Refusal is an invalid request for which a client can offer a next step.
type Refusal struct {
	api.GitRefusal
	message string
}

func (e *Refusal) Error() string { return e.message }
func (e *Refusal) Unwrap() error { return reqerr.ErrInvalid }

// plainName matches the branches whose names mean nothing to a shell or as an option.
var plainName = regexp.MustCompile(`^\w[\w./-]*$`)

// conflict reports the files in which the branch conflicts with another. Its prompt
// asks only for what a confined agent can do: merge commits that are here already.
func (r *repo) conflict(paths []string, with tip, missing []tip) error {
	var prompt strings.Builder
	fmt.Fprintf(&prompt, "This branch conflicts with %s in %s.\n\nCommit any uncommitted work. Then run:\n\n", with.name, listFiles(paths))
	for _, t := range missing {
		if !plainName.MatchString(t.name) {
			t.name = t.commit
		}
		fmt.Fprintf(&prompt, "    git merge --no-edit %s\n", t.name)
	}
	prompt.WriteString("\nWhen a merge stops, resolve each conflict so that the intent of both sides is kept, check the result, " +
		"and conclude with `git add` and `git commit --no-edit`. Do not rebase, fetch, push or switch branches.")
	conflict := &api.GitConflict{Prompt: prompt.String()}
	for _, name := range paths[:min(len(paths), maxConflicts)] {
		conflict.Files = append(conflict.Files, files.Quote(name))
	}
	return &Refusal{api.GitRefusal{Conflict: conflict}, fmt.Sprintf(
		"%s conflicts with %s in %s, so nothing was changed; have the agent resolve that, then try again", r.branch, with.name, listFiles(paths))}
}

// refused explains why git would not do something, in its own words where there are none better.
func refused(action string, err error) error {
	if _, exited := errors.AsType[*gitrun.ExitError](err); !exited {
		return err
	}
	said := errorOutput(err)
	switch {
	case mentions(said, "tell me who you are", "empty ident", "auto-detection is disabled", "unable to auto-detect email"):
		return reqerr.Invalidf("git does not know who you are; set user.name and user.email with git config --global")
	case mentions(said, "failed to sign", "passphrase", "couldn't load public key"):
		return reqerr.Invalidf("git could not sign the commit, and Bridge cannot ask for a passphrase; unlock your key in gpg-agent or ssh-agent. Git said:\n%s", said)
	default:
		return reqerr.Invalidf("git could not %s; fix what it reports and try again:\n%s", action, said)
	}
}

// errorOutput returns what a git that failed printed, or "" for any other error.
func errorOutput(err error) string {
	if exit, ok := errors.AsType[*gitrun.ExitError](err); ok {
		return cmp.Or(quote(exit.Stderr), exit.Error())
	}
	return ""
}

// userInfo matches the name and password in a URL.
var userInfo = regexp.MustCompile(`://[^/@\s]+@`)

// quote prepares a program's output for an error message.
func quote(output string) string {
	return text.Abridge(userInfo.ReplaceAllString(strings.TrimSpace(output), "://"), maxQuoted)
}

func mentions(output string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(output), phrase) {
			return true
		}
	}
	return false
}

// listFiles names files in a sentence.
func listFiles(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxNamed)] {
		shown = append(shown, files.Quote(name))
	}
	if more := len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
