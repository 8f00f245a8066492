-- +goose Up
-- The images and PDFs that runs were given. Requests and steps name them by digest, their SHA-256.
CREATE TABLE attachments (
    digest TEXT PRIMARY KEY,
    data   BLOB NOT NULL
);

CREATE TABLE run_attachments (
    run    TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (run, digest)
);
CREATE INDEX runs_by_attachment ON run_attachments (digest);
