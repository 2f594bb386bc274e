package history

import (
	"context"
	"fmt"

	"acpbridge/acp"
	"acpbridge/internal/storage/database"
)

// A Thread is what a session knows about one of its agents.
type Thread struct {
	// CostUSD is the running total that the agent last reported, if it reports nothing finer.
	CostUSD  float64       `json:"costUsd,omitempty"`
	ID       string        `json:"id,omitempty"`   // the agent's own id for the conversation
	Name     string        `json:"name,omitempty"` // what the agent's interface called it at the last import
	Seen     int64         `json:"seen,omitempty"` // the last Seq before another agent took over
	Model    string        `json:"model,omitempty"`
	Effort   string        `json:"effort,omitempty"`
	Commands []acp.Command `json:"commands,omitempty"`
	Imported Bookmark      `json:"imported,omitzero"`

	Position string `json:"position,omitempty"` // the agent's own name for the end of the thread, if it is known
	// Origin is set in place of ID after a rewind or a fork, until the copy is made.
	Origin Origin `json:"origin,omitzero"`
	// MovedFrom is the directory in which the thread worked before a fork, until the agent has been told.
	MovedFrom string `json:"movedFrom,omitempty"`
}

// A Bookmark says how far the agent's own file of a thread has been read. It
// counts from a prompt, so that a reader can resume that turn with the calls
// that are open in it, and can find its place again in a file that was rewritten.
type Bookmark struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`   // of the file, if it was read to its end
	Offset int64  `json:"offset"` // of the latest prompt
	At     int64  `json:"at"`     // that prompt's time, in Unix milliseconds
	Lines  int64  `json:"lines"`  // read from there on

	// Former is the thread's position before its present one, if no prompt has been read since it moved.
	Former string `json:"former,omitempty"`
}

func (s *Session) saveThreads(tx *database.Tx) error {
	for agent, t := range s.Threads {
		if t.ID == "" {
			continue
		}
		err := tx.Exec(`INSERT INTO threads VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET session = excluded.session WHERE session IS NULL`, agent, t.ID, s.Log)
		if err != nil {
			return err
		}
	}
	return nil
}

// SessionOf returns the id of the session that has had an agent's thread, "" if
// that session was deleted, or [ErrNotFound].
func (s *Store) SessionOf(ctx context.Context, agent, thread string) (string, error) {
	ids, err := database.Column[string](ctx, s.db,
		`SELECT coalesce(s.id, '') FROM threads t LEFT JOIN sessions s ON s.num = t.session AND NOT s.removed WHERE agent = ? AND t.id = ?`, agent, thread)
	if err != nil {
		return "", fmt.Errorf("read threads: %w", err)
	}
	return one(ids, nil)
}
