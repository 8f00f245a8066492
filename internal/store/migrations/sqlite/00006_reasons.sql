-- +goose Up
-- Why the person says so.
ALTER TABLE labels ADD COLUMN why TEXT NOT NULL DEFAULT '';
