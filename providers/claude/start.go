package claude

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/driver/access"
	"acpbridge/internal/driver/stamp"
	"acpbridge/session"
)

// A greeting is Claude Code's answer to initialize.
type greeting struct {
	Commands commandList
	Models   []model
}

func (c *CLI) start(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
	box, err := newSandbox(ctx, c.program, spec)
	if err != nil {
		return nil, err
	}
	found, own := readProject(box), stampUserFiles(userDir(c.program))
	project, err := found.load(box)
	if err != nil {
		box.close()
		return nil, err
	}
	conn, hello, err := launch(ctx, box, project)
	if err != nil {
		project.close()
		box.close()
		return nil, err
	}
	conn.output.ReportTo(host.Update)
	a := newAgent(conn, box, project, box.grant.Explaining(host, access.Quirks{OwnLoopback: true}))
	a.position.files = c.transcripts
	err = a.prepare(ctx, hello)
	go a.read()
	if err == nil {
		err = host.Recheck(ctx, a.Done(), func() bool { return own.Unchanged() && found.isCurrent(box) })
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	if project != nil && spec.Thread == "" {
		if leftOut := project.files.Notice(name); leftOut != "" {
			host.Update(acp.Notice(leftOut))
		}
	}
	if len(box.opened) > 0 {
		host.Update(acp.Notice("Claude Code's own settings also open these paths to its commands: " + strings.Join(box.opened, ", ")))
	}
	if c.learnModels(hello.Models) {
		host.ModelsChanged()
	}
	return a, nil
}

// stampUserFiles notes the user's own settings and instructions, which Claude Code reads as it starts.
func stampUserFiles(dir string) stamp.Set {
	files := stamp.Set{}
	files.Add(filepath.Join(dir, "settings.json"))
	files.Add(filepath.Join(dir, "CLAUDE.md"))
	files.AddDir(filepath.Join(dir, "rules"))
	return files
}

// prepare makes the last requests of the start, and tells the session what it should know.
func (a *agent) prepare(ctx context.Context, hello greeting) (err error) {
	a.setCommands(hello.Commands)
	if a.failedServers, err = addServers(ctx, a.conn, a.box.MCPServers, a.host.Host); err != nil {
		return err
	}
	if a.box.Thread != "" {
		return a.resume(ctx)
	}
	return nil
}

// launch returns a Claude Code that is ready for a prompt, and known to obey box.
func launch(ctx context.Context, box *sandbox, project *untrusted) (*conn, greeting, error) {
	for {
		var hello greeting
		conn, err := connect(project.adjust(box.command()))
		if err != nil {
			return nil, hello, err
		}
		again := false
		err = conn.startupCall(ctx, project.initialize(), &hello)
		if err == nil && box.Access != session.Full {
			again, err = verifySandbox(ctx, conn, box)
		}
		if err == nil && !again {
			return conn, hello, nil
		}
		if conn.close(); err != nil {
			return nil, hello, err
		}
	}
}

// verifySandbox checks that the sandbox is in force, because Claude Code ignores
// settings that it does not understand. It reports whether another start is
// needed, with rules that counter the exemptions in the user's settings.
func verifySandbox(ctx context.Context, conn *conn, box *sandbox) (again bool, err error) {
	found, err := about.Inspect(ctx, box.program)
	if err != nil {
		return false, err
	}
	if !found.CanConfine() {
		return false, cannotConfine("version %s is too old; upgrade to %s or later with %s", found.Version, about.OldestConfining, about.InstallCommand())
	}
	var settings struct{ Effective effective }
	if err := conn.startupCall(ctx, object{"subtype": "get_settings"}, &settings); err != nil {
		return false, err
	}
	actual := settings.Effective
	if !actual.Sandbox.Enabled || actual.Sandbox.Filesystem.Disabled {
		return false, cannotConfine("its managed settings turn the sandbox off; have them changed")
	}
	before := box.settings()
	box.excluded, box.opened = actual.Sandbox.ExcludedCommands, actual.opened(box.granted())
	return !reflect.DeepEqual(before, box.settings()), nil
}

// effective is the sum of Bridge's settings and the user's.
type effective struct {
	Permissions struct{ Allow, AdditionalDirectories []string }
	Sandbox     struct {
		Enabled          bool
		ExcludedCommands []string
		Filesystem       struct {
			Disabled              bool
			AllowRead, AllowWrite []string
		}
	}
}

// opened returns the paths that are open to commands, except Bridge's own.
func (e effective) opened(own []string) []string {
	paths := slices.Concat(e.Permissions.AdditionalDirectories, e.Sandbox.Filesystem.AllowRead, e.Sandbox.Filesystem.AllowWrite)
	for _, rule := range e.Permissions.Allow {
		if path, ok := strings.CutPrefix(rule, "Edit("); ok {
			paths = append(paths, strings.TrimSuffix(path, ")"))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(own, path) })
}

var errThreadGone = fmt.Errorf("%s %w its conversation, which it no longer has", name, session.ErrLostThread)

// refusedStart returns the error for a Claude Code that gave a reason not to start.
func refusedStart(reason string) error {
	if strings.HasPrefix(reason, "No conversation found") {
		return errThreadGone
	}
	if cause, ok := strings.CutPrefix(reason, "Sandbox required but unavailable: "); ok {
		cause, _, _ = strings.Cut(cause, " · ") // its own advice follows, which does not apply
		return cannotConfine("%s; on Linux, install the packages bubblewrap and socat", cause)
	}
	return fmt.Errorf("%s did not start: %s", product, reason)
}
