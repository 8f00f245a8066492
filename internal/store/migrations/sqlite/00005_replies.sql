-- +goose Up
-- A digest of the request and the model, or '' for a step that no other run may reuse.
ALTER TABLE steps ADD COLUMN reply_key TEXT NOT NULL DEFAULT '';
-- The seed of the batch that the run is part of.
ALTER TABLE steps ADD COLUMN series TEXT NOT NULL DEFAULT '';
-- Microseconds since 1970.
ALTER TABLE steps ADD COLUMN recorded BIGINT NOT NULL DEFAULT 0;
CREATE INDEX steps_by_reply ON steps (reply_key, recorded) WHERE reply_key != '';
