package codex

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"acpbridge/acp"
	"acpbridge/internal/driver/access"
	"acpbridge/internal/driver/lines"
	"acpbridge/internal/driver/prompt"
	"acpbridge/internal/process"
	"acpbridge/session"
)

// An execAgent runs one turn with `codex exec`.
type execAgent struct {
	*sandbox
	host   *access.Host
	skills []acp.Command
	closed context.Context
	cancel context.CancelFunc

	running sync.Mutex // held by Prompt, so that Close can wait for it
	// waiting is the run that was started with the agent, until a turn takes it. It has loaded
	// itself and its settings, but opens no thread before it has read its prompt.
	waiting *process.Process
	command []string // its command line
}

func (c *CLI) startExec(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
	box, err := c.newSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	a := &execAgent{sandbox: box, host: box.grant.Explaining(host, access.Quirks{HidesDirs: true})}
	a.closed, a.cancel = context.WithCancel(context.Background())
	found := box.startFiles()
	if program, err := a.execProgram(nil); err == nil {
		a.waiting, _ = process.Start(program) // the turn tries again, and says what is wrong
		a.command = program.Command
	}
	if err := box.finishStart(ctx, host, nil, found); err != nil {
		a.Close()
		return nil, err
	}
	a.skills = c.commands(spec)
	host.Update(acp.Commands{Commands: a.skills})
	return a, nil
}

// startRun returns a `codex exec` that waits for its prompt. The one that was started ahead
// will not do if it has died, or if images or a change in the project call for other arguments.
func (a *execAgent) startRun(images []prompt.Image) (*process.Process, error) {
	program, err := a.execProgram(images)
	if err != nil {
		return nil, err
	}
	if p := a.waiting; p != nil && slices.Equal(program.Command, a.command) {
		select {
		case <-p.Done():
		default:
			a.waiting = nil
			return p, nil
		}
	}
	a.dropWaiting()
	return process.Start(program)
}

func (a *execAgent) dropWaiting() {
	if a.waiting != nil {
		a.waiting.Close()
		a.waiting = nil
	}
}

func (a *execAgent) execProgram(images []prompt.Image) (process.Spec, error) {
	args, err := a.arguments(images)
	return a.loggingMCPFailures(a.program()).With(args...), err
}

func (a *execAgent) Done() <-chan struct{} { return nil }

func (a *execAgent) Close() {
	a.cancel()
	a.running.Lock()
	defer a.running.Unlock()
	a.dropWaiting()
	a.close()
}

func (a *execAgent) Prompt(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	a.running.Lock()
	defer a.running.Unlock()
	defer a.grant.WatchTurn(a.host.Update)()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.closed, cancel)()
	if asksToCompact(blocks, a.host.Update) {
		return a.compact(ctx)
	}
	blocks = mentionSkill(blocks, a.skills)
	if a.spec.Plan {
		return planUntilApproved(ctx, a.host, blocks, a.planTurn)
	}
	return a.runTurn(ctx, blocks, newExecRun())
}

// runTurn runs `codex exec` once.
func (a *execAgent) runTurn(ctx context.Context, blocks []acp.ContentBlock, run *execRun) (acp.StopReason, error) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	text, images := prompt.Split(blocks)
	run.omissions.dir = a.spec.Dir
	tail := &threadTail{cli: a.cli, omissions: run.omissions, report: a.host.Update, meter: meter{host: a.host.Host, limits: true}}
	tail.follow(a.spec.Thread, true)
	defer tail.close()
	p, err := a.startRun(images)
	if err != nil {
		return "", err
	}
	defer p.Close()
	helpers.Go(func() {
		<-ctx.Done()
		p.Stop(syscall.SIGINT, syscall.SIGTERM) // on SIGINT, Codex notes in the thread that the turn was aborted
	})
	if err := p.Finish(text); err != nil {
		return "", err
	}

	watchLogin := sync.OnceFunc(func() {
		helpers.Go(func() {
			if a.loggedOut(ctx) && !run.answered.Load() {
				abort(errLoggedOut)
			}
		})
	})
	output := a.watch(run, tail, p)
	events := lines.NewReader(name, p.Stdout())
	events.ReportTo(a.host.Update)
	for line, err := events.Read(); err == nil && ctx.Err() == nil; line, err = events.Read() {
		if err := output.take(line); err != nil {
			output.finish()
			return "", err
		}
		if run.thread != "" && !run.answered.Load() && (run.retry != "" || !a.cli.authorized.Load()) {
			watchLogin()
		}
	}
	output.finish()
	return a.outcome(ctx, run, p)
}

// loggingMCPFailures has Codex log what [execRun.mcpFailures] looks for. Its
// commands inherit the variable, so it is set only if there are MCP servers.
func (a *execAgent) loggingMCPFailures(program process.Spec) process.Spec {
	if len(a.spec.MCPServers) == 0 && len(a.userConfig().MCPServers) == 0 {
		return program
	}
	return program.WithEnv("RUST_LOG=" + cmp.Or(program.Getenv("RUST_LOG"), "error") + "," + mcpLogFilter)
}

func (a *execAgent) outcome(ctx context.Context, run *execRun, p *process.Process) (acp.StopReason, error) {
	a.cli.authorized.Store(run.answered.Load())
	switch {
	case ctx.Err() != nil:
		<-p.Done()
		return "", context.Cause(ctx)
	case run.completed:
		if usage, ok := a.cli.contextUse(run.thread); ok {
			usage.Meta.Tokens = run.tokens
			a.host.Update(usage)
		}
		return acp.EndTurn, nil
	case run.failure != "" && !run.answered.Load() && a.loggedOut(ctx):
		return "", errLoggedOut
	case run.failure != "":
		return "", failed(run.failure)
	}
	err := p.Explain(name)
	if a.spec.Thread != "" && run.thread == "" {
		return "", resumeError(err)
	}
	return "", err
}

// loggedOut reports whether Codex is known to lack a login that it needs.
func (a *execAgent) loggedOut(ctx context.Context) bool {
	if a.install.Program.Getenv("CODEX_API_KEY") != "" { // which only `codex exec` reads
		return false
	}
	server, err := connect(ctx, a.install.Program, nil)
	if err != nil {
		return false
	}
	defer server.Close()
	return errors.Is(checkLogin(ctx, server), errLoggedOut)
}

// arguments returns the command line. A resumed thread remembers neither its
// directory nor its sandbox, and takes them only before the word "resume".
func (a *execAgent) arguments(images []prompt.Image) ([]string, error) {
	args := []string{"exec", "--json", "--cd", a.spec.Dir, "--skip-git-repo-check"}
	if a.spec.Access == session.Full {
		args = append(args, "--sandbox", "danger-full-access")
	}
	settings := a.settings()
	settings["features.goals"] = false // a goal would outlast this run, and nothing would work on it or show it
	args, err := appendSettings(args, settings)
	if err != nil {
		return nil, err
	}
	if a.spec.Thread != "" {
		args = append(args, "resume", a.spec.Thread)
	}
	for i, image := range images {
		data, err := base64.StdEncoding.DecodeString(image.Data)
		if err != nil {
			return nil, fmt.Errorf("image %d is not base64: %w", i+1, err)
		}
		file := filepath.Join(a.grant.Temp, fmt.Sprintf("image-%d", i+1)) // Codex goes by the content
		if err := os.WriteFile(file, data, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--image="+file)
	}
	return append(args, "--", "-"), nil
}
