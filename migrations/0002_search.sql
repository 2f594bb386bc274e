-- +goose Up

ALTER TABLE sessions ADD COLUMN tags TEXT NOT NULL DEFAULT '[]'; -- JSON

-- The search index. A row is a passage: a message or a tool call, or a piece of
-- a long one. Its rowid is updates.key << 4 | piece, for the update in which it
-- begins; a session's title and tags stand at seq 0.
CREATE VIRTUAL TABLE passages USING fts5 (
    text, kind UNINDEXED, at UNINDEXED,
    tokenize = 'unicode61 remove_diacritics 2', columnsize = 0
);

-- How far each session's log is indexed.
CREATE TABLE indexed (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    -- The last passage of the latest message, which may still grow.
    message INTEGER NOT NULL,
    passage INTEGER NOT NULL
) STRICT;
