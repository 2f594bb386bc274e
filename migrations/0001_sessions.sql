-- +goose Up

CREATE TABLE sessions (
    num        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT    NOT NULL UNIQUE,
    cwd        TEXT    NOT NULL,
    title      TEXT    NOT NULL,
    mode       TEXT    NOT NULL,
    created_at INTEGER NOT NULL, -- Unix milliseconds, as is every time here
    updated_at INTEGER NOT NULL,
    -- While a turn, a queue or a tool call is open: the seq from which the log
    -- must be read to close it after a crash. Otherwise 0.
    open_from  INTEGER NOT NULL,
    settings   TEXT    NOT NULL  -- JSON: options, MCP servers, agents' threads, the plan
) STRICT;
CREATE INDEX sessions_recent ON sessions (updated_at, num);
CREATE INDEX sessions_by_cwd ON sessions (cwd, updated_at, num);
CREATE INDEX sessions_open ON sessions (num) WHERE open_from > 0;

-- The log. Its key is sessions.num << 32 | seq, so that a session's rows lie
-- together in order and need no index. A chunk of text is stored as that text
-- alone, any other update as its JSON.
CREATE TABLE updates (
    key     INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    kind    INTEGER NOT NULL, -- history.Kind
    message INTEGER NOT NULL, -- for a chunk, the seq at which its message began
    body    TEXT    NOT NULL
) STRICT;

-- The whole of each update that stands abridged in the log, under the same key.
CREATE TABLE originals (
    key  INTEGER PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- Every turn's latest state. Those that have not ended are the prompt queue.
CREATE TABLE turns (
    id        TEXT    PRIMARY KEY,
    session   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    prompt_id TEXT,
    state     TEXT    NOT NULL,
    mode      TEXT    NOT NULL,
    seq       INTEGER NOT NULL, -- of the update that recorded this state
    record    TEXT    NOT NULL  -- JSON, as in that update
) STRICT;
CREATE UNIQUE INDEX turns_by_prompt ON turns (session, prompt_id);
CREATE INDEX turns_open ON turns (session, seq) WHERE state <> 'ended';
