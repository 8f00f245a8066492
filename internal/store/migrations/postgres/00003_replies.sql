-- +goose Up
ALTER TABLE steps
    ADD COLUMN reply_key TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN series TEXT NOT NULL DEFAULT '',
    ADD COLUMN recorded BIGINT NOT NULL DEFAULT 0;
CREATE INDEX steps_by_reply ON steps (reply_key, recorded) WHERE reply_key != '';
