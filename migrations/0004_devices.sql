-- +goose Up

-- The paired devices. A token is stored only as its SHA-256.
CREATE TABLE devices (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    token_hash BLOB    NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    seen_at    INTEGER NOT NULL -- when it last connected, or 0
) STRICT;
