package main

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"acpbridge/internal/testenv"
	"acpbridge/internal/testmodel"
)

// codexPairs is how often each way is timed in one run. Codex's own start varies by a tenth.
const codexPairs = 7

// codexShare compares the time from a prompt to the real Codex's first request
// with that of `codex exec` run directly, without a sandbox and with one.
func codexShare(ctx context.Context, l lab) (sample, error) {
	model, asked := testmodel.Start(), make(chan time.Time, 1)
	defer model.Close()
	model.Otherwise(func(string) testmodel.Reply {
		asked <- time.Now()
		return testmodel.Reply{testmodel.Say("OK.")}
	})
	var err error
	if l.env, err = testenv.Home(filepath.Join(l.dir, "home"), model.URL); err != nil {
		return sample{}, err
	}
	l.env = append(l.env, "TMPDIR="+l.dir)
	l.agents = map[string]string{"codex": testenv.Agents()["codex"], "claude": testenv.Command("absent"), "agents.gemini": testenv.Command("absent")}
	timed := func(into *delays, turn func() error) error {
		began := time.Now()
		if err := turn(); err != nil || len(asked) == 0 {
			return errors.Join(errors.New("Codex asked its model nothing"), err)
		}
		*into = append(*into, (<-asked).Sub(began))
		return nil
	}

	var direct, through [2]delays
	s, err := l.visit(ctx, lab.startBridge, func(c *caller) (_ time.Duration, err error) {
		for range codexPairs {
			for i, level := range [][2]string{{"full", "danger-full-access"}, {"confined", "workspace-write"}} {
				session, err := c.create(l.dir, "mode", "codex", "access", level[0])
				if err != nil {
					return 0, err
				}
				codex := exec.CommandContext(ctx, testenv.Program("codex"), "exec", "--json", "--skip-git-repo-check", "--sandbox", level[1], "-")
				codex.Dir, codex.Env, codex.Stdin = l.dir, l.env, strings.NewReader("Hello.")
				err = errors.Join(timed(&direct[i], codex.Run), timed(&through[i], func() error {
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
	s.figures = []figure{
		ratio("of codex exec, both unsandboxed", through[0].at(0.5), direct[0].at(0.5)),
		ratio("confined, of codex exec in its own sandbox", through[1].at(0.5), direct[1].at(0.5)),
	}
	return s, err
}
