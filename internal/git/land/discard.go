package land

import (
	"context"
	"fmt"
	"os"
	"slices"

	"acpbridge/internal/api"
	"acpbridge/internal/git/gitrun"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/text"
)

// Discard puts the files at or below paths back as they are in the last commit,
// and deletes those that it lacks. It first saves them for [Work.Restore].
func (w Work) Discard(ctx context.Context, paths []string) (api.GitStepResult, error) {
	return w.step(ctx, nil, func(r *repo, ctx context.Context) (none api.GitStepResult, _ error) {
		if len(paths) == 0 {
			return none, reqerr.Invalidf(`name the files to discard, or "." for all`)
		}
		if r.head == "" {
			return none, reqerr.Invalidf("the repository has no commit yet to go back to; make the first one, or have the agent delete the files")
		}
		changes, err := r.settledChanges(ctx)
		if err != nil {
			return none, err
		}
		r.pairMoves(ctx, changes)
		chosen, _, err := r.choose(changes, paths)
		if err != nil {
			return none, err
		}
		var note string
		if nested := pathsOf(chosen, isRepository); len(nested) > 0 {
			note = fmt.Sprintf(" Left %s alone: Bridge discards nothing in another repository.", listFiles(nested))
		}
		if chosen = slices.DeleteFunc(chosen, isRepository); len(chosen) == 0 {
			return none, reqerr.Invalidf("there is nothing to discard.%s", note)
		}
		names, committed := pathsOf(chosen, nil), pathsOf(chosen, func(c change) bool { return c.head.exists() })
		if err := r.checkFilters(ctx, committed); err != nil {
			return none, err
		}
		id, err := r.replace(ctx, replacement{paths: names, written: committed, saved: chosen}, func(ctx context.Context, d *draft, _ *os.Root) error {
			versions := map[string]version{}
			for _, c := range chosen {
				versions[c.path] = c.head
			}
			if err := d.setIndex(ctx, versions); err != nil {
				return err
			}
			_, err := d.feed(ctx, gitrun.Input(committed), "checkout-index", "--force", "--index", "-z", "--stdin")
			return err
		})
		return api.GitStepResult{UndoID: id, Summary: fmt.Sprintf("Discarded the changes to %s.%s To undo: /git restore %s", listFiles(names), note, id)}, err
	})
}

// Restore brings back what a discard removed, on disk and in the index. Changes
// made to those files since are saved in the same way, so it can be undone too.
func (w Work) Restore(ctx context.Context, id string) (api.GitStepResult, error) {
	return w.step(ctx, nil, func(r *repo, ctx context.Context) (none api.GitStepResult, _ error) {
		files, err := r.load(ctx, id)
		if err != nil {
			return none, err
		}
		changes, err := r.settledChanges(ctx)
		if err != nil {
			return none, err
		}
		var plan replacement
		versions := map[string]version{}
		for _, f := range files {
			plan.paths, versions[f.name()] = append(plan.paths, f.name()), f.index
			if f.onDisk {
				plan.written = append(plan.written, f.name())
			}
		}
		if plan.saved, err = r.present(ctx, plan.paths, changes); err != nil {
			return none, err
		}
		result := api.GitStepResult{Summary: "Restored " + listFiles(plan.paths) + "."}
		result.UndoID, err = r.replace(ctx, plan, func(ctx context.Context, d *draft, root *os.Root) error {
			for _, f := range files {
				if err := f.write(root); err != nil {
					return err
				}
			}
			return d.setIndex(ctx, versions)
		})
		if result.UndoID != "" {
			result.Summary += fmt.Sprintf(" That replaced later changes to %s. To undo: /git restore %s", text.Count(len(plan.saved), "file"), result.UndoID)
		}
		return result, err
	})
}

// present returns the state of those paths whose content no commit holds: the
// changed ones, and the ones that git ignores.
func (r *repo) present(ctx context.Context, paths []string, changes []change) ([]change, error) {
	out, err := r.git(ctx, "ls-files", "-z")
	wanted, tracked := setOf(paths), setOf(gitrun.Fields(out))
	changes = slices.DeleteFunc(changes, func(c change) bool { return !wanted[c.path] })
	changed := setOf(pathsOf(changes, nil))
	for _, name := range paths {
		if info, err := os.Lstat(r.top + "/" + name); err == nil && !info.IsDir() && !tracked[name] && !changed[name] {
			changes = append(changes, change{path: name})
		}
	}
	return changes, err
}

// A replacement says which files a discard or a restore is about to change.
type replacement struct {
	paths   []string // all of them
	written []string // those that will exist afterwards
	saved   []change // those whose content would be lost
}

// replace saves and removes files, and has write put others in their place. It
// returns the id of what it saved, if anything.
func (r *repo) replace(ctx context.Context, plan replacement, write func(context.Context, *draft, *os.Root) error) (id string, _ error) {
	root, err := os.OpenRoot(r.top)
	if err != nil {
		return "", err
	}
	defer root.Close()
	accounted := setOf(plan.paths)
	for _, name := range plan.written {
		if found := obstacles(root, name, accounted); len(found) > 0 {
			return "", reqerr.Invalidf("%s cannot be put back without deleting %s; move or discard that first", listFiles([]string{name}), listFiles(found))
		}
	}
	d, err := r.draft(ctx)
	if err != nil {
		return "", err
	}
	defer d.close()
	if len(plan.saved) > 0 {
		if id, err = r.save(ctx, root, plan.saved); err != nil {
			return "", err
		}
	}
	ctx = context.WithoutCancel(ctx)
	for _, name := range plan.paths {
		if err == nil {
			err = remove(root, name, r.prefix)
		}
	}
	if err == nil {
		err = write(ctx, d, root)
	}
	if err == nil {
		err = d.publish(ctx, plan.paths)
	}
	if err != nil && id != "" {
		return "", reqerr.Invalidf("%v; the files were saved first, and /git restore %s brings them back", err, id)
	}
	return id, err
}

// settledChanges is changes, but refuses a checkout that is in the middle of something.
func (r *repo) settledChanges(ctx context.Context) ([]change, error) {
	if err := r.run.CheckNoOperation(); err != nil {
		return nil, err
	}
	changes, err := r.changes(ctx)
	if err != nil {
		return nil, err
	}
	return changes, r.checkResolved(nil, changes)
}

func isRepository(c change) bool { return c.repository }
