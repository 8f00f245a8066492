-- +goose Up
-- What is needed, besides its rounds, to train on a run that corrected a failure.
CREATE TABLE corrections (
    run    TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    system TEXT NOT NULL,
    prompt TEXT NOT NULL,
    -- The model that wrote the draft that passed.
    author TEXT NOT NULL
);

CREATE TABLE lessons (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The absolute path of a spec or repository.
    scope    TEXT NOT NULL,
    -- A digest of the text, less what does not tell two lessons apart.
    gist     TEXT NOT NULL,
    text     TEXT NOT NULL,
    -- Where it was first learned: the task, the failed draft, why, the draft that passed, and in which round.
    task     TEXT NOT NULL,
    attempt  TEXT NOT NULL,
    why      TEXT NOT NULL,
    fix      TEXT NOT NULL,
    rounds   INTEGER NOT NULL,
    learned  INTEGER NOT NULL DEFAULT 1,
    recalled INTEGER NOT NULL DEFAULT 0,
    helped   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, gist)
);
CREATE VIRTUAL TABLE lesson_words USING fts5 (text, task, content = lessons, content_rowid = id, tokenize = 'porter unicode61');

-- +goose StatementBegin
CREATE TRIGGER lesson_added AFTER INSERT ON lessons BEGIN
    INSERT INTO lesson_words (rowid, text, task) VALUES (new.id, new.text, new.task);
END;
CREATE TRIGGER lesson_removed AFTER DELETE ON lessons BEGIN
    INSERT INTO lesson_words (lesson_words, rowid, text, task) VALUES ('delete', old.id, old.text, old.task);
END;
-- +goose StatementEnd

-- Digests of the inputs that lessons came from, which an evaluation leaves out.
CREATE TABLE lesson_inputs (
    scope TEXT NOT NULL,
    input TEXT NOT NULL,
    PRIMARY KEY (scope, input)
);
