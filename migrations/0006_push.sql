-- +goose Up

-- Where each device takes Web Push messages, and the keys to encrypt them with.
-- A browser that is paired again has the same endpoint, and must not be told twice.
CREATE TABLE push_subscriptions (
    device     TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
    endpoint   TEXT NOT NULL UNIQUE,
    public_key TEXT NOT NULL,
    secret     TEXT NOT NULL
) STRICT;

-- The one VAPID key, to which every subscription is bound: a P-256 scalar.
CREATE TABLE push_key (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    private_key BLOB    NOT NULL
) STRICT;
