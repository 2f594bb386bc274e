-- +goose Up

-- What the agent in each terminal was doing, a row for each change. Terminals
-- themselves end with Bridge, and their output is never stored.
CREATE TABLE terminal_states (
    num         INTEGER PRIMARY KEY,
    terminal    TEXT    NOT NULL,
    at          INTEGER NOT NULL,
    agent       TEXT    NOT NULL,
    state       TEXT    NOT NULL,
    description TEXT    NOT NULL,
    rule        TEXT    NOT NULL
) STRICT;
CREATE INDEX terminal_states_by_terminal ON terminal_states (terminal);
