-- +goose Up
-- The tables of ../sqlite, which says what the columns mean.
CREATE TABLE runs (
    id        TEXT COLLATE "C" PRIMARY KEY,
    created   BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    spec      TEXT NOT NULL,
    request   TEXT NOT NULL,
    owner     TEXT NOT NULL,
    result    TEXT NOT NULL,
    pending   BOOLEAN NOT NULL DEFAULT FALSE,
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    rowid     BIGINT GENERATED ALWAYS AS IDENTITY
);
CREATE INDEX runs_by_age ON runs (created);
CREATE INDEX runs_pending ON runs (created) WHERE pending;
CREATE INDEX runs_cancelled ON runs (id) WHERE cancelled;

CREATE TABLE steps (
    run     TEXT COLLATE "C" NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    n       INTEGER NOT NULL,
    key     TEXT NOT NULL,
    kind    TEXT NOT NULL,
    round   INTEGER NOT NULL,
    input   TEXT NOT NULL,
    output  TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (run, n)
);

CREATE TABLE batches (
    key  TEXT PRIMARY KEY,
    seed TEXT NOT NULL
);

CREATE TABLE corrections (
    run    TEXT COLLATE "C" PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    system TEXT NOT NULL,
    prompt TEXT NOT NULL,
    author TEXT NOT NULL
);

CREATE TABLE lessons (
    id       INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope    TEXT NOT NULL,
    gist     TEXT NOT NULL,
    text     TEXT NOT NULL,
    task     TEXT NOT NULL,
    attempt  TEXT NOT NULL,
    why      TEXT NOT NULL,
    fix      TEXT NOT NULL,
    rounds   INTEGER NOT NULL,
    learned  INTEGER NOT NULL DEFAULT 1,
    recalled INTEGER NOT NULL DEFAULT 0,
    helped   INTEGER NOT NULL DEFAULT 0,
    -- A tsvector holds at most 1 MB.
    words    TSVECTOR GENERATED ALWAYS AS (to_tsvector('english', left(text || ' ' || task, 100000))) STORED,
    UNIQUE (scope, gist)
);
CREATE INDEX lessons_by_words ON lessons USING GIN (words);

CREATE TABLE lesson_inputs (
    scope TEXT NOT NULL,
    input TEXT NOT NULL,
    PRIMARY KEY (scope, input)
);

CREATE TABLE labels (
    run       TEXT COLLATE "C" NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round     INTEGER NOT NULL,
    criterion TEXT NOT NULL,
    verdict   TEXT NOT NULL,
    PRIMARY KEY (run, round, criterion)
);
