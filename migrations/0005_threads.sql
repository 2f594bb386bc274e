-- +goose Up

-- Every thread of an agent's that a session has had, so that an import knows
-- where it belongs. The row outlives the session: what a person has deleted
-- comes back only when asked for by name.
CREATE TABLE threads (
    agent   TEXT NOT NULL,
    id      TEXT NOT NULL,
    session INTEGER REFERENCES sessions ON DELETE SET NULL,
    PRIMARY KEY (agent, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX threads_by_session ON threads (session);

-- When a turn ran, which tells it from others in its agent's own transcript. 0 until then.
ALTER TABLE turns ADD COLUMN started_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN ended_at INTEGER NOT NULL DEFAULT 0;
