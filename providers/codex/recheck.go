package codex

import (
	"context"
	"os"
	"path/filepath"
	"reflect"

	"acpbridge/internal/driver/project"
	"acpbridge/session"
)

// A projectState is what a start of Codex takes from the project's files.
type projectState struct {
	settings object               // which Bridge derives from them
	files    map[string]fileStamp // which Codex reads itself, once for each thread that it opens
}

func (s *sandbox) projectState() projectState {
	state := projectState{settings: s.settings(), files: map[string]fileStamp{}}
	names := append(s.userConfig().instructionNames(), ".codex/config.toml", ".codex/hooks.json")
	for _, dir := range project.New(s.spec, s.grant.MayRead).Dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			state.files[path] = stampOf(path)
		}
		rules, _ := os.ReadDir(filepath.Join(dir, ".codex/rules")) // most projects have none
		for _, rule := range rules {
			path := filepath.Join(dir, ".codex/rules", rule.Name())
			state.files[path] = stampOf(path)
		}
	}
	return state
}

// finishStart waits for a turn, and fails if the project is then no longer as Codex found it.
func (s *sandbox) finishStart(ctx context.Context, host *session.Host, died <-chan struct{}, found projectState) error {
	if err := host.Recheck(ctx, died, func() bool { return reflect.DeepEqual(found, s.projectState()) }); err != nil {
		return err
	}
	s.announceLeftOut(host)
	return nil
}
