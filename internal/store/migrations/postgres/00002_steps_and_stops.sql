-- +goose Up
ALTER TABLE steps ADD COLUMN model TEXT NOT NULL DEFAULT '', ADD COLUMN branch TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN stop TEXT NOT NULL DEFAULT '';
-- The JSON operators refuse a result whose text holds \u0000.
UPDATE runs SET stop = coalesce(substring(result FROM '"stop":"([a-z_]*)"'), '');
