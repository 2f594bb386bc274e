package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"acpbridge/internal/testkit/testenv"
)

// codexPairs is how often each way is timed in one run. Codex's own start varies by a tenth.
const codexPairs = 7

// A pairing is an access level, and the arguments of a `codex exec` to compare it with.
type pairing struct {
	access, what string
	args         []string
}

// pairings ends with one that is not like for like: Codex's usual sandbox does not confine reads.
func pairings() []pairing {
	profile := fmt.Sprintf(`permissions.p.filesystem={":minimal"="read", %q="read", ":workspace_roots"={"."="write"}}`, testenv.Root("e2e", "node_modules"))
	return []pairing{
		{"full", "of codex exec, both unsandboxed", []string{"--sandbox", "danger-full-access"}},
		{"confined", "both confined", []string{"-c", "default_permissions=p", "-c", profile}},
		{"confined", "confined, of codex exec in its usual sandbox", []string{"--sandbox", "workspace-write"}},
	}
}

// codexShare compares the time from a prompt to the real Codex's first request
// with that of `codex exec` run directly.
func codexShare(ctx context.Context, l lab) (sample, error) {
	model, err := l.useRealAgent("codex")
	if err != nil {
		return sample{}, err
	}
	defer model.Close()
	ways := pairings()
	direct, through := make([]delays, len(ways)), make([]delays, len(ways))
	s, err := l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
		for range codexPairs {
			for i, way := range ways {
				session, err := c.create(l.dir, "mode", "codex", "access", way.access)
				if err != nil {
					return 0, err
				}
				codex := exec.CommandContext(ctx, testenv.Program("codex"), append([]string{"exec", "--json", "--skip-git-repo-check"}, way.args...)...)
				codex.Dir, codex.Env, codex.Stdin = l.dir, l.env, strings.NewReader("Hello.")
				err = errors.Join(model.time(&direct[i], codex.Run), model.time(&through[i], func() error {
					_, err := c.call("session/prompt", prompt(session, "Hello."), nil)
					return err
				}))
				if err != nil {
					return 0, err
				}
			}
		}
		return through[0].at(0.5), nil
	})
	for i, way := range ways {
		s.figures = append(s.figures, ratio(way.what, through[i].at(0.5), direct[i].at(0.5)))
	}
	return s, err
}
