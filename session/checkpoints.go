package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"acpbridge/history"
	"acpbridge/internal/git/checkpoint"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/process"
	"acpbridge/internal/text"
	"acpbridge/internal/workspace"
)

const (
	// checkpointTimeout is how long a checkpoint may hold up a turn. Git would wait forever on a named pipe.
	checkpointTimeout = time.Minute
	// checkpointGrace is how long one may hold up a turn that has been stopped.
	checkpointGrace = 5 * time.Second
)

var errCheckpointSlow = errors.New("git took too long")

// Checkpoints is for Bridge's own server. It returns [Config.Checkpoints].
func (h *Hub) Checkpoints() *checkpoint.Store { return h.config().Checkpoints }

// A checkpointRun saves the files around a turn. Like the run that it is part of,
// it begins again after a restart. Without a checkpoint, the turn still goes on.
type checkpointRun struct{ *run }

// before saves the files that an agent is about to work on, unless the turn already has.
func (r checkpointRun) before() {
	o, t := r.owner, r.turn
	if o.hub.Checkpoints() == nil {
		return
	}
	var where history.Session
	var saved string
	o.do(func() { where, saved = o.record.place(), t.Checkpointed })
	if saved == where.Dir {
		return
	}
	if saved != "" { // a delegation has moved the session
		r.after()
		o.do(func() { r.setDir("", "") })
	}
	ctx, cancel := context.WithTimeoutCause(r.ctx, checkpointTimeout, errCheckpointSlow)
	defer cancel()
	var c checkpoint.Checkpoint
	var commit string
	repo, err := o.hub.openRepository(ctx, &where)
	if err == nil {
		var finding sync.WaitGroup
		var notFound error
		finding.Go(func() { commit, notFound = findCommit(ctx, repo, "HEAD") })
		c, err = r.take(ctx, repo, checkpoint.Before)
		finding.Wait()
		err = cmp.Or(err, notFound)
	}
	if errors.Is(err, gitrun.ErrNoRepository) || errors.Is(err, process.ErrMissing) || err != nil && r.ctx.Err() != nil {
		return
	}
	o.do(func() {
		if err != nil {
			r.noticeOnce("failure", "Bridge could not save a checkpoint, so this turn's changes cannot be reviewed or rewound. "+text.Sentence(err.Error()))
			return
		}
		t.Commit = commit
		r.setDir(where.Dir, c.Tree)
		r.noticeOnce("failure", "")
		r.noticeOnce("left out", describeLeftOut(c.LeftOut))
		if others := o.hub.neighbors.enter(o.id, o.record.Title, repo.Top, repo.Dir); len(others) > 0 {
			r.noticeOnce("shared", describeSharing(others))
		}
	})
}

// resume makes a turn that an earlier server began known to its neighbors again.
func (r checkpointRun) resume() {
	o := r.owner
	var where history.Session
	var title string
	o.do(func() { where.Dir, where.Worktree, title = r.turn.Checkpointed, o.record.Worktree, o.record.Title })
	if where.Dir == "" {
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, checkpointGrace)
	defer cancel()
	if repo, err := o.hub.openRepository(ctx, &where); err == nil { // or the turn's end reports it
		o.hub.neighbors.enter(o.id, title, repo.Top, repo.Dir)
	}
}

// after saves the files as the turn leaves them, however it ends, and logs how they have changed.
func (r checkpointRun) after() {
	o, t := r.owner, r.turn
	defer o.hub.neighbors.leave(o.id)
	var where history.Session
	o.do(func() {
		if !t.ChangesLogged && !errors.Is(o.ending, ErrNotFound) {
			where.Dir, where.Worktree = t.Checkpointed, o.record.Worktree
		}
	})
	if where.Dir == "" || o.hub.Checkpoints() == nil {
		return
	}
	ctx, cancel := r.outliving()
	defer cancel()
	var c checkpoint.Checkpoint
	var changes []checkpoint.Change
	repo, err := o.hub.openRepository(ctx, &where)
	if err == nil {
		c, err = r.take(ctx, repo, checkpoint.After)
	}
	if err == nil {
		changes, err = r.changesUpTo(ctx, repo, c.Tree)
	}
	o.do(func() {
		if t.ChangesLogged = true; err != nil {
			o.log.notice("Bridge could not tell which files this turn changed. %s", text.Sentence(err.Error()))
			return
		}
		r.noticeOnce("left out", describeLeftOut(c.LeftOut))
		logChanges(&o.log.journal, t.ID, where.Dir, changes, o.hub.neighbors.leave(o.id))
	})
}

// outliving returns a context that ends a little after the turn's.
func (r checkpointRun) outliving() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	timer := time.AfterFunc(checkpointTimeout, func() { cancel(errCheckpointSlow) })
	stop := context.AfterFunc(r.ctx, func() { timer.Reset(checkpointGrace) })
	return ctx, func() { stop(); timer.Stop(); cancel(nil) }
}

func (r checkpointRun) take(ctx context.Context, repo *gitrun.Repo, m checkpoint.Moment) (checkpoint.Checkpoint, error) {
	return r.owner.hub.Checkpoints().Take(ctx, repo, checkpoint.Ref(r.owner.id, r.request.ID, m))
}

func (r checkpointRun) changesUpTo(ctx context.Context, repo *gitrun.Repo, after string) ([]checkpoint.Change, error) {
	var before string
	r.owner.do(func() { before = r.turn.BeforeTree })
	changes, err := r.owner.hub.Checkpoints().Diff(ctx, repo, before, after)
	return slices.DeleteFunc(changes, func(c checkpoint.Change) bool {
		if c.Status != checkpoint.Deleted {
			return false
		}
		info, err := os.Lstat(filepath.Join(repo.Dir, c.Path))
		return err == nil && info.Mode()&fs.ModeDir == 0 // it is there, but now ignored or too large
	}), err
}

// setDir records which directory the turn's checkpoints are of. It runs in the owner's goroutine.
func (r checkpointRun) setDir(dir, tree string) {
	o, t := r.owner, r.turn
	t.Checkpointed, t.BeforeTree, t.ChangesLogged = dir, tree, false
	o.log.saveTurn(t.stored())
	if dirs := o.record.CheckpointDirs; dir != "" && !slices.Contains(dirs, dir) {
		o.record.edit().CheckpointDirs = append(slices.Clip(dirs), dir)
	}
}

// noticeOnce logs a notice, unless it is empty or the same as the last on its subject.
// It runs in the owner's goroutine.
func (r checkpointRun) noticeOnce(subject, notice string) {
	o := r.owner
	if o.record.Told[subject] == notice {
		return
	}
	told := map[string]string{}
	maps.Copy(told, o.record.Told)
	if told[subject] = notice; notice != "" {
		o.log.notice("%s", notice)
	}
	o.record.edit().Told = told
}

// prepareCheckpoint reads a session's files ahead of a turn, whose checkpoint then reads only what has changed since.
func (h *Hub) prepareCheckpoint(ctx context.Context, where *history.Session) {
	if h.Checkpoints() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkpointTimeout)
	defer cancel()
	if repo, err := h.openRepository(ctx, where); err == nil {
		_, _ = h.Checkpoints().Take(ctx, repo, "") // the turn reports what is wrong
	}
}

// openRepository opens the repository that a session works in.
func (h *Hub) openRepository(ctx context.Context, where *history.Session) (*gitrun.Repo, error) {
	place, err := h.config().place(where)
	if err != nil {
		return nil, err
	}
	return gitrun.Open(ctx, place)
}

// dropCheckpoints removes a deleted session's checkpoints from each repository that it has worked in.
func (h *Hub) dropCheckpoints(s *history.Session) {
	if h.Checkpoints() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkpointTimeout)
	defer cancel()
	dirs := append(slices.Clip(s.CheckpointDirs), s.Dir)
	if s.Worktree != nil { // which may be gone, and shares its refs
		dirs = []string{s.Worktree.Repository}
		dirs = append(dirs, slices.DeleteFunc(slices.Clone(s.CheckpointDirs), func(dir string) bool { return workspace.Within(s.Worktree.Root, dir) })...)
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		for !workspace.Exists(dir) { // its repository may still be there
			dir = filepath.Dir(dir)
		}
		repo, err := h.openRepository(ctx, &history.Session{Dir: dir})
		if err == nil {
			err = checkpoint.Drop(ctx, repo, s.ID)
		}
		if err != nil && !errors.Is(err, gitrun.ErrNoRepository) && !errors.Is(err, process.ErrMissing) {
			slog.Warn("cannot remove a session's checkpoints", "session", s.ID, "dir", dir, "err", err)
		}
	}
}
