-- +goose Up
-- What a run was asked, as JSON: its task, and the wording of its criteria.
CREATE TABLE outlines (
    run     TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    outline TEXT NOT NULL
);

-- The verdict that the label is about, or '' for a label from before this column.
ALTER TABLE labels ADD COLUMN judged TEXT NOT NULL DEFAULT '';

-- The index of the runs. A run only notes that it has changed; a server fills in the rest.
CREATE TABLE entries (
    -- The order in which the runs were made.
    n        INTEGER PRIMARY KEY,
    run      TEXT NOT NULL UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
    created  BIGINT NOT NULL,
    -- revision counts the run's changes, and indexed_revision is the one that the columns below describe.
    revision INTEGER NOT NULL DEFAULT 1,
    indexed_revision INTEGER NOT NULL DEFAULT 0,
    spec     TEXT NOT NULL DEFAULT '',
    version  TEXT NOT NULL DEFAULT '',
    -- The totals that it counts towards, as a JSON list of tags, and what it adds to each.
    counts   TEXT NOT NULL DEFAULT '[]',
    passed   INTEGER NOT NULL DEFAULT 0,
    tokens   BIGINT NOT NULL DEFAULT 0,
    -- Billionths of a dollar. unpriced is 1 if the cost is not known.
    cost     BIGINT NOT NULL DEFAULT 0,
    unpriced INTEGER NOT NULL DEFAULT 0,
    -- What finds it, with spaces between.
    words    TEXT NOT NULL DEFAULT ''
);
INSERT INTO entries (run, created) SELECT id, created FROM runs WHERE kind != 'calls' ORDER BY created, rowid;
CREATE INDEX entries_by_age ON entries (created);
CREATE INDEX entries_stale ON entries (n) WHERE indexed_revision < revision;
CREATE VIRTUAL TABLE entry_words USING fts5 (
    words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);

-- The sums of the entries that count towards each tag. earliest and latest outlast a removed run.
CREATE TABLE totals (
    spec     TEXT NOT NULL,
    tag      TEXT NOT NULL,
    version  TEXT NOT NULL,
    runs     BIGINT NOT NULL,
    passed   BIGINT NOT NULL,
    tokens   BIGINT NOT NULL,
    cost     BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    earliest BIGINT NOT NULL,
    latest   BIGINT NOT NULL,
    PRIMARY KEY (spec, tag, version)
) WITHOUT ROWID;
CREATE INDEX totals_by_tag ON totals (tag);

-- +goose StatementBegin
CREATE TRIGGER run_added AFTER INSERT ON runs WHEN new.kind != 'calls' BEGIN
    INSERT INTO entries (run, created) VALUES (new.id, new.created);
END;
CREATE TRIGGER run_changed AFTER UPDATE OF result ON runs WHEN new.stop != '' OR old.stop != '' BEGIN
    UPDATE entries SET revision = revision + 1 WHERE run = new.id;
END;
CREATE TRIGGER entry_indexed AFTER UPDATE OF indexed_revision ON entries BEGIN
    DELETE FROM entry_words WHERE old.indexed_revision > 0 AND rowid = old.n;
    INSERT INTO entry_words (rowid, words) VALUES (new.n, new.words);
    UPDATE totals SET runs = runs - 1, passed = passed - old.passed, tokens = tokens - old.tokens,
        cost = cost - old.cost, unpriced = unpriced - old.unpriced
    WHERE spec = old.spec AND version = old.version AND tag IN (SELECT value FROM json_each(old.counts));
    INSERT INTO totals
    SELECT new.spec, value, new.version, 1, new.passed, new.tokens, new.cost, new.unpriced, new.created, new.created
    FROM json_each(new.counts) WHERE TRUE
    ON CONFLICT DO UPDATE SET runs = runs + 1, passed = passed + excluded.passed, tokens = tokens + excluded.tokens,
        cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced,
        earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest);
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries WHEN old.indexed_revision > 0 BEGIN
    DELETE FROM entry_words WHERE rowid = old.n;
    UPDATE totals SET runs = runs - 1, passed = passed - old.passed, tokens = tokens - old.tokens,
        cost = cost - old.cost, unpriced = unpriced - old.unpriced
    WHERE spec = old.spec AND version = old.version AND tag IN (SELECT value FROM json_each(old.counts));
END;
-- +goose StatementEnd

-- Batches, comparisons, learning and trainings, so that pages can show them.
CREATE TABLE activities (
    id        TEXT PRIMARY KEY,
    created   BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    spec      TEXT NOT NULL,
    -- The seed that its runs have in their requests, if it has runs.
    series    TEXT NOT NULL,
    -- As for a run.
    owner     TEXT NOT NULL,
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    -- How far it has come, as JSON.
    state     TEXT NOT NULL
);
CREATE INDEX activities_by_age ON activities (kind, created);
CREATE INDEX activities_by_series ON activities (series);
CREATE INDEX activities_cancelled ON activities (id) WHERE cancelled;

-- An activity's report, and the cases and results of an uploaded batch.
CREATE TABLE activity_files (
    activity TEXT NOT NULL REFERENCES activities (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    data     BLOB NOT NULL,
    PRIMARY KEY (activity, name)
);
