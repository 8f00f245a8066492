-- +goose Up
-- The model that replied, if the step is a call, and the step's branch of the run.
ALTER TABLE steps ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE steps ADD COLUMN branch TEXT NOT NULL DEFAULT '';

-- The result's stop, or '' until the run ends.
ALTER TABLE runs ADD COLUMN stop TEXT NOT NULL DEFAULT '';
UPDATE runs SET stop = coalesce(json_extract(result, '$.stop'), '') WHERE json_valid(result);
