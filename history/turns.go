package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"acpbridge/acp"
)

// A Turn is the latest state of a turn.
type Turn struct {
	acp.Turn
	Mode string // the mode that it runs in
	Seq  int64  // of the update that recorded the state
}

func (w *writer) saveTurn(log Log, t Turn) error {
	record, err := json.Marshal(t.Turn)
	if err != nil {
		return err
	}
	return w.exec(`INSERT INTO turns VALUES (?, ?, nullif(?, ''), ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
		SET state = excluded.state, mode = excluded.mode, seq = excluded.seq, record = excluded.record`,
		t.ID, log, t.PromptID, t.State, t.Mode, t.Seq, string(record))
}

// OpenTurns returns a session's turns that have not ended, in the log's order.
func (s *Store) OpenTurns(ctx context.Context, log Log) ([]Turn, error) {
	return s.turns(ctx, `session = ? AND state <> 'ended' ORDER BY seq`, log)
}

// TurnByPrompt returns the turn that a client's prompt id names, or [ErrNotFound].
func (s *Store) TurnByPrompt(ctx context.Context, log Log, promptID string) (Turn, error) {
	return one(s.turns(ctx, `session = ? AND prompt_id = ?`, log, promptID))
}

func (s *Store) turns(ctx context.Context, where string, args ...any) ([]Turn, error) {
	all, err := collect(ctx, s.reader, func(rows *sql.Rows) (t Turn, err error) {
		var record []byte
		if err := rows.Scan(&t.Mode, &t.Seq, &record); err != nil {
			return t, err
		}
		err = json.Unmarshal(record, &t.Turn)
		return t, err
	}, `SELECT mode, seq, record FROM turns WHERE `+where, args...)
	if err != nil {
		return nil, fmt.Errorf("read turns: %w", err)
	}
	return all, nil
}
