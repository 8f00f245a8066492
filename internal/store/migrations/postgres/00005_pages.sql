-- +goose Up
CREATE TABLE outlines (
    run     TEXT COLLATE "C" PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    outline TEXT NOT NULL
);

ALTER TABLE labels ADD COLUMN judged TEXT NOT NULL DEFAULT '';

CREATE TABLE entries (
    n        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run      TEXT COLLATE "C" NOT NULL UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
    created  BIGINT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1,
    indexed_revision INTEGER NOT NULL DEFAULT 0,
    spec     TEXT NOT NULL DEFAULT '',
    version  TEXT NOT NULL DEFAULT '',
    counts   TEXT NOT NULL DEFAULT '[]',
    passed   INTEGER NOT NULL DEFAULT 0,
    tokens   BIGINT NOT NULL DEFAULT 0,
    cost     BIGINT NOT NULL DEFAULT 0,
    unpriced INTEGER NOT NULL DEFAULT 0,
    words    TSVECTOR NOT NULL DEFAULT ''
);
INSERT INTO entries (run, created) SELECT id, created FROM runs WHERE kind != 'calls' ORDER BY created, rowid;
CREATE INDEX entries_by_age ON entries (created, n);
CREATE INDEX entries_stale ON entries (n) WHERE indexed_revision < revision;
CREATE INDEX entries_by_words ON entries USING GIN (words);

CREATE TABLE totals (
    spec     TEXT NOT NULL,
    tag      TEXT COLLATE "C" NOT NULL,
    version  TEXT NOT NULL,
    runs     BIGINT NOT NULL,
    passed   BIGINT NOT NULL,
    tokens   BIGINT NOT NULL,
    cost     BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    earliest BIGINT NOT NULL,
    latest   BIGINT NOT NULL,
    PRIMARY KEY (spec, tag, version)
);
CREATE INDEX totals_by_tag ON totals (tag);

-- +goose StatementBegin
CREATE FUNCTION hone_note_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO entries (run, created) VALUES (NEW.id, NEW.created);
    ELSE
        UPDATE entries SET revision = revision + 1 WHERE run = NEW.id;
    END IF;
    RETURN NULL;
END $$;

-- It adds entries to the totals, or with a sign of -1 takes them out. The lock keeps two
-- servers from each holding a total that the other waits for.
CREATE FUNCTION hone_count(counted entries[], sign integer) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(1752133223, 0);
    INSERT INTO totals AS t
    SELECT spec, tag, version, sign * count(*), sign * sum(passed), sign * sum(tokens), sign * sum(cost),
        sign * sum(unpriced), min(created), max(created)
    FROM unnest(counted), json_array_elements_text(counts::json) AS tag GROUP BY spec, tag, version
    ON CONFLICT (spec, tag, version) DO UPDATE SET runs = t.runs + excluded.runs, passed = t.passed + excluded.passed,
        tokens = t.tokens + excluded.tokens, cost = t.cost + excluded.cost, unpriced = t.unpriced + excluded.unpriced,
        earliest = least(t.earliest, excluded.earliest), latest = greatest(t.latest, excluded.latest);
$$;

CREATE FUNCTION hone_entries_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT sum(indexed_revision) FROM old_entries) != (SELECT sum(indexed_revision) FROM new_entries) THEN
        PERFORM hone_count(ARRAY(SELECT e::entries FROM old_entries e), -1);
        PERFORM hone_count(ARRAY(SELECT e::entries FROM new_entries e), 1);
    END IF;
    RETURN NULL;
END $$;

-- An array has a limit on its size, so a large removal is counted in parts.
CREATE FUNCTION hone_entries_removed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM hone_count(array_agg(e::entries), -1) FROM old_entries e WHERE indexed_revision > 0 GROUP BY n / 2000;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER run_added AFTER INSERT ON runs
    FOR EACH ROW WHEN (NEW.kind != 'calls') EXECUTE FUNCTION hone_note_run();
CREATE TRIGGER run_changed AFTER UPDATE OF result ON runs
    FOR EACH ROW WHEN (NEW.stop != '' OR OLD.stop != '') EXECUTE FUNCTION hone_note_run();
CREATE TRIGGER entries_changed AFTER UPDATE ON entries REFERENCING OLD TABLE AS old_entries NEW TABLE AS new_entries
    FOR EACH STATEMENT EXECUTE FUNCTION hone_entries_changed();
CREATE TRIGGER entries_removed AFTER DELETE ON entries REFERENCING OLD TABLE AS old_entries
    FOR EACH STATEMENT EXECUTE FUNCTION hone_entries_removed();

CREATE TABLE activities (
    id        TEXT COLLATE "C" PRIMARY KEY,
    created   BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    spec      TEXT NOT NULL,
    series    TEXT NOT NULL,
    owner     TEXT NOT NULL,
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    state     TEXT NOT NULL
);
CREATE INDEX activities_by_age ON activities (kind, created);
CREATE INDEX activities_by_series ON activities (series);
CREATE INDEX activities_cancelled ON activities (id) WHERE cancelled;

CREATE TABLE activity_files (
    activity TEXT COLLATE "C" NOT NULL REFERENCES activities (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    data     BYTEA NOT NULL,
    PRIMARY KEY (activity, name)
);
