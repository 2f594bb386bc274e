package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"acpbridge/internal/testkit/testenv"
)

const (
	// warmRounds is how often each way is timed in one run.
	warmRounds = 3
	// typingTime is how long a short prompt takes to write, once its agent has been started.
	typingTime = time.Second
)

// plainCodex runs Codex in its usual sandbox.
var plainCodex = []string{"exec", "--json", "--skip-git-repo-check", "--sandbox", "workspace-write"}

// warmStart compares the time from Send to a mode's first request, in a new session at
// the default access whose agent was warmed, with that of the plain program started cold.
func warmStart(mode, table string, plain ...string) func(context.Context, lab) (sample, error) {
	return func(ctx context.Context, l lab) (sample, error) {
		model, err := l.useRealAgent(table)
		if err != nil {
			return sample{}, err
		}
		defer model.Close()
		places := []struct {
			what, dir          string
			direct, warm, cold delays
		}{
			{what: "in a repository with instructions", dir: filepath.Join(l.dir, "repository")},
			{what: "in an empty folder", dir: filepath.Join(l.dir, "folder")},
		}
		if err := errors.Join(l.makeProject(ctx), os.Mkdir(places[1].dir, 0o700)); err != nil {
			return sample{}, err
		}
		s, err := l.visit(ctx, lab.startBridge, func(c *caller) (time.Duration, error) {
			for range warmRounds {
				for i := range places {
					p := &places[i]
					agent := exec.CommandContext(ctx, testenv.Executable(table), plain...)
					agent.Dir, agent.Env, agent.Stdin = p.dir, l.env, strings.NewReader("Hello.")
					err := errors.Join(model.time(&p.direct, agent.Run),
						c.timeFirstTurn(model, &p.warm, p.dir, mode, c.warm),
						c.timeFirstTurn(model, &p.cold, p.dir, mode, func(string) error { return nil }))
					if err != nil {
						return 0, err
					}
				}
			}
			return places[0].warm.at(0.5), nil
		})
		for _, p := range places {
			s.figures = append(s.figures, ratio("the plain program "+p.what, p.warm.at(0.5), p.direct.at(0.5)), ratio("there, cold", p.cold.at(0.5), p.direct.at(0.5)))
		}
		return s, err
	}
}

// makeProject makes a small repository with instructions for both agents.
func (l lab) makeProject(ctx context.Context) error {
	dir := filepath.Join(l.dir, "repository")
	err := os.Mkdir(dir, 0o700)
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte("Be brief.\n"), 0o600))
	}
	return errors.Join(err, l.git(ctx, "", "init"), l.git(ctx, "", "add", "."),
		l.git(ctx, "", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Begin"))
}

// timeFirstTurn makes a session, prepares it, and times its first prompt. It leaves no agent running.
func (c *caller) timeFirstTurn(model timedModel, into *delays, dir, mode string, prepare func(session string) error) error {
	session, err := c.create(dir, "mode", mode)
	if err == nil {
		err = prepare(session)
	}
	if err != nil {
		return err
	}
	err = model.time(into, func() error {
		_, err := c.call("session/prompt", prompt(session, "Hello."), nil)
		return err
	})
	_, notStopped := c.call("_bridge/session/stop", object{"sessionId": session}, nil)
	return errors.Join(err, notStopped)
}

// warm does as the page does while a person types.
func (c *caller) warm(session string) error {
	var result struct{ Started bool }
	if _, err := c.call("_bridge/session/warm", object{"sessionId": session}, &result); err != nil || !result.Started {
		return errors.Join(errors.New("no agent was warmed"), err)
	}
	time.Sleep(typingTime)
	return nil
}
