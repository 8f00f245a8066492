-- +goose Up
CREATE TABLE attachments (
    digest TEXT PRIMARY KEY,
    data   BYTEA NOT NULL
);

CREATE TABLE run_attachments (
    run    TEXT COLLATE "C" NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (run, digest)
);
CREATE INDEX runs_by_attachment ON run_attachments (digest);
