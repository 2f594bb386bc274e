package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// keptStates bounds the stored states of all terminals together: months of use.
const keptStates = 100_000

// A TerminalState is a change in what a terminal's agent is doing.
type TerminalState struct {
	Terminal    string `json:"-"`
	At          int64  `json:"at"`              // Unix milliseconds
	Agent       string `json:"agent,omitempty"` // "" once there is none
	State       string `json:"state,omitempty"`
	Description string `json:"description,omitempty"`
	Rule        string `json:"rule,omitempty"`
}

// SaveState stores a change, and forgets the oldest if there are too many.
func (s *Store) SaveState(t TerminalState) error {
	w := s.writer
	err := w.transact(func() error {
		if err := w.exec(`INSERT INTO terminal_states VALUES (NULL, ?, ?, ?, ?, ?, ?)`, t.Terminal, t.At, t.Agent, t.State, t.Description, t.Rule); err != nil {
			return err
		}
		return w.exec(`DELETE FROM terminal_states WHERE num <= last_insert_rowid() - ?`, keptStates)
	})
	if err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	return nil
}

// States returns a terminal's latest changes, oldest first.
func (s *Store) States(ctx context.Context, terminal string, limit int) ([]TerminalState, error) {
	states, err := collect(ctx, s.reader, func(rows *sql.Rows) (TerminalState, error) {
		t := TerminalState{Terminal: terminal}
		err := rows.Scan(&t.At, &t.Agent, &t.State, &t.Description, &t.Rule)
		return t, err
	}, `SELECT at, agent, state, description, rule FROM terminal_states WHERE terminal = ? ORDER BY num DESC LIMIT ?`, terminal, limit)
	if err != nil {
		return nil, fmt.Errorf("read history: %w", err)
	}
	slices.Reverse(states)
	return states, nil
}
