package session

import (
	"cmp"
	"context"
	"errors"

	"acpbridge/history"
	"acpbridge/internal/git/checkpoint"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/workspace"
)

// sessionFiles is a session's directory, and its checkpoints, for one operation.
type sessionFiles struct {
	store   *checkpoint.Store
	repo    *gitrun.Repo
	session string
}

func (h *Hub) openFiles(ctx context.Context, s *history.Session) (files sessionFiles, err error) {
	if files.store, files.session = h.Checkpoints(), s.ID; files.store == nil {
		return files, reqerr.Invalidf("this server takes no checkpoints")
	}
	files.repo, err = h.openRepository(ctx, s)
	return files, err
}

// find returns the tree of a turn's checkpoint, or [checkpoint.ErrNotFound].
func (f sessionFiles) find(ctx context.Context, turn string, m checkpoint.Moment) (string, error) {
	return checkpoint.Find(ctx, f.repo, checkpoint.Ref(f.session, turn, m))
}

// present returns a tree of the files as they are. No ref holds it.
func (f sessionFiles) present(ctx context.Context) (string, error) {
	taken, err := f.store.Take(ctx, f.repo, "")
	return taken.Tree, err
}

// before returns the tree of the files as they were before a turn.
func (f sessionFiles) before(ctx context.Context, t history.Turn) (string, error) {
	if cameWithoutFiles(t) {
		return "", reqerr.Invalidf("that turn ran outside this session, and has no checkpoint")
	}
	if t.Checkpointed == "" {
		return "", checkpoint.ErrNotFound
	}
	if err := f.checkDir(t.Checkpointed); err != nil {
		return "", err
	}
	return f.find(ctx, t.ID, checkpoint.Before)
}

// checkDir refuses a tree of another directory, since it is right only below that one.
func (f sessionFiles) checkDir(dir string) error {
	if dir != f.repo.Dir {
		return reqerr.Invalidf("the session worked in %s then, and has moved to %s since", dir, f.repo.Dir)
	}
	return nil
}

// filesToRestore returns the tree that a rewind puts back, or "" if it leaves the files alone.
// An [ErrInvalid] says why the files cannot go back.
func (h *Hub) filesToRestore(ctx context.Context, p past, plan rewindPlan) (files sessionFiles, tree string, err error) {
	turn, needed := plan.turn, plan.undone.Replaced != ""
	if !plan.isUndo() {
		turn, needed = p.firstPrompt(turn)
	}
	if !needed {
		return files, "", nil
	}
	switch files, err = h.openFiles(ctx, &p.record); {
	case err != nil:
		return files, "", err
	case plan.isUndo():
		tree, err = plan.undone.Replaced, files.checkDir(plan.undone.Dir)
	default:
		tree, err = files.before(ctx, turn)
	}
	return files, tree, cmp.Or(err, files.repo.CheckNoOperation()) // git would take restored files for its outcome
}

// checkNobodyWorksIn refuses to change files under another session's running turn.
func (h *Hub) checkNobodyWorksIn(s *history.Session) error {
	for _, other := range h.Working() {
		if other.ID != s.ID && (workspace.Within(other.Dir, s.Dir) || workspace.Within(s.Dir, other.Dir)) {
			return reqerr.Invalidf("the session “%s” is running a turn among the same files; wait for it or cancel it", other.Title)
		}
	}
	return nil
}

// editedOutside returns the paths that changed between turns, from the tree start to the tree
// present. If start is "", it begins with the first turn.
func (f sessionFiles) editedOutside(ctx context.Context, turns []PastTurn, start, present string) (map[string]bool, error) {
	edited := map[string]bool{}
	compare := func(from, to string) error {
		if from == "" {
			return nil
		}
		changes, err := f.store.Diff(ctx, f.repo, from, to)
		for _, c := range changes {
			edited[c.Path], edited[c.From] = true, true
		}
		return err
	}
	for _, t := range turns {
		var after string
		before, err := f.find(ctx, t.ID, checkpoint.Before)
		if err == nil {
			after, err = f.find(ctx, t.ID, checkpoint.After)
		}
		if err == nil {
			start, err = after, compare(start, before)
		} else if start == "" {
			start = before
		}
		// Nothing shows what a turn without its checkpoints did, so that counts as the person's.
		if err != nil && !errors.Is(err, checkpoint.ErrNotFound) {
			return nil, err
		}
	}
	return edited, compare(start, present)
}
