-- +goose Up
-- pending is set from when a run is accepted until it ends, whatever becomes of its owner.
ALTER TABLE runs ADD COLUMN pending BOOLEAN NOT NULL DEFAULT FALSE;
-- cancelled asks its owner to stop.
ALTER TABLE runs ADD COLUMN cancelled BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX runs_pending ON runs (created) WHERE pending;
CREATE INDEX runs_cancelled ON runs (id) WHERE cancelled;

-- What a person says a verdict should have been.
CREATE TABLE labels (
    run       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round     INTEGER NOT NULL,
    criterion TEXT NOT NULL,
    verdict   TEXT NOT NULL,
    PRIMARY KEY (run, round, criterion)
);
