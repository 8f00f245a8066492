-- +goose Up
CREATE TABLE runs (
    id      TEXT PRIMARY KEY,
    -- Milliseconds since 1970.
    created BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    spec    TEXT NOT NULL,
    -- What is needed to run it again, as JSON. It holds no key.
    request TEXT NOT NULL,
    -- The process at work on it, or '' once that has let go.
    owner   TEXT NOT NULL,
    -- The result as JSON; only its rounds until the run ends.
    result  TEXT NOT NULL
);
CREATE INDEX runs_by_age ON runs (created);

CREATE TABLE steps (
    run     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    n       INTEGER NOT NULL,
    key     TEXT NOT NULL,
    kind    TEXT NOT NULL,
    round   INTEGER NOT NULL,
    input   TEXT NOT NULL,
    output  TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run, n)
);

-- Batches that have rows left to do. The ids of their runs derive from seed.
CREATE TABLE batches (
    key  TEXT PRIMARY KEY,
    seed TEXT NOT NULL
);
