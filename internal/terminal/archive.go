package terminal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"acpbridge/internal/api"
	"acpbridge/internal/terminal/wire"
)

// The files of an archived terminal. Its info is written last, and shows that it is complete.
const outputFile, infoFile = "output", "info"

// An archive is the directory that keeps ended terminals until they are closed, each in one of
// its own. They are not in the database, so that no screen reaches a backup or outlasts its terminal.
type archive string

// keptOutput is what can still be read of an ended terminal.
type keptOutput struct {
	Screen wire.Output
	Lines  []string
	recording
}

// A recording is the recent output of a terminal, as it came.
type recording struct {
	Cast   string
	Replay []api.Output // from the first output to the exit code, or nil if the host no longer had all that
}

func (a archive) file(id, name string) string { return filepath.Join(string(a), id, name) }

// list returns the archived terminals, and removes what a crash has left of others.
func (a archive) list() (all []Info, _ error) {
	entries, err := os.ReadDir(string(a))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		var info Info
		switch err := a.read(entry.Name(), infoFile, &info); {
		case errors.Is(err, fs.ErrNotExist):
			a.remove(entry.Name())
		case err != nil || info.ID != entry.Name() || info.ExitCode == nil || len(info.Command) == 0:
			slog.Warn("cannot read an ended terminal; delete its directory", "path", a.file(entry.Name(), ""), "err", err)
		default:
			all = append(all, info)
		}
	}
	return all, nil
}

func (a archive) add(info Info, output *keptOutput) error {
	if err := os.MkdirAll(a.file(info.ID, ""), 0o700); err != nil {
		return err
	}
	if err := a.write(info.ID, outputFile, output); err != nil {
		return err
	}
	return a.update(info)
}

func (a archive) update(info Info) error {
	info.Command = info.Command[:1] // an argument may be a secret
	return a.write(info.ID, infoFile, info)
}

func (a archive) output(id string) (*keptOutput, error) {
	output := new(keptOutput)
	return output, a.read(id, outputFile, output)
}

// size returns the bytes that a terminal's output takes, which is 0 if it is not archived.
func (a archive) size(id string) int64 {
	if file, err := os.Stat(a.file(id, outputFile)); err == nil {
		return file.Size()
	}
	return 0
}

func (a archive) remove(id string) {
	if err := os.RemoveAll(a.file(id, "")); err != nil {
		slog.Warn("cannot remove an ended terminal", "err", err)
	}
}

func (a archive) read(id, name string, v any) error {
	content, err := os.ReadFile(a.file(id, name))
	if err != nil {
		return err
	}
	return json.Unmarshal(content, v)
}

func (a archive) write(id, name string, v any) error {
	draft, err := os.OpenFile(a.file(id, name+".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(v), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), a.file(id, name))
}
