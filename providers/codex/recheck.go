package codex

import (
	"context"
	"path/filepath"
	"reflect"

	"acpbridge/internal/driver/project"
	"acpbridge/internal/driver/stamp"
	"acpbridge/session"
)

// startFiles is what a start of Codex takes from the files of the user and the project.
type startFiles struct {
	settings object    // which Bridge derives from them
	stamps   stamp.Set // of those that Codex reads itself, once for each thread that it opens
}

func (s *sandbox) startFiles() startFiles {
	stamps, instructions := stamp.Set{}, s.userConfig().instructionNames()
	add := func(instructionDir, configDir string) {
		for _, name := range instructions {
			stamps.Add(filepath.Join(instructionDir, name))
		}
		stamps.Add(filepath.Join(configDir, "config.toml"))
		stamps.Add(filepath.Join(configDir, "hooks.json"))
		stamps.AddDir(filepath.Join(configDir, "rules"))
	}
	add(s.cli.home(), s.cli.home())
	for _, dir := range project.New(s.spec, s.grant.MayRead).Dirs {
		add(dir, filepath.Join(dir, ".codex"))
	}
	return startFiles{s.settings(), stamps}
}

// finishStart waits for a turn, and fails if the files are then no longer as Codex found them.
func (s *sandbox) finishStart(ctx context.Context, host *session.Host, died <-chan struct{}, found startFiles) error {
	current := func() bool { return found.stamps.Unchanged() && reflect.DeepEqual(found.settings, s.settings()) }
	if err := host.Recheck(ctx, died, current); err != nil {
		return err
	}
	s.announceLeftOut(host)
	return nil
}
