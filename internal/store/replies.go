package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/hone/hone"
)

// The steps of all runs are the one record of replies. A reply that is reused becomes
// a step of the run that took it, so it lasts as long as the newest such run.

// A Reuse says how a run's replies are filed, and which earlier ones it may take.
type Reuse struct {
	// Series is the seed of the batch that the run is part of.
	Series string `json:"series,omitempty"`
	// Sample keeps apart the runs that must each get their own reply to one request.
	Sample string `json:"sample,omitempty"`
	// Row is the number of its case.
	Row  int   `json:"row,omitempty"`
	From Reach `json:"from,omitempty"`
}

// A Reach says whose replies a run may take.
type Reach string

// The reaches. With any but FromRun, checks and context run anew.
const (
	// FromRun replays all of the run's own steps.
	FromRun    Reach = ""
	FromSeries Reach = "series"
	FromAll    Reach = "all"
)

// replyKey returns what a step's ReplyKey is saved as.
func (r Reuse) replyKey(key string) string {
	if key == "" || r.Sample == "" {
		return key
	}
	return key + "/" + r.Sample
}

// Reusing returns the journal as the loop is to use it.
func (j *Journal) Reusing(reuse Reuse) hone.Journal {
	if j.reuse = reuse; reuse.From == FromRun {
		return j
	}
	c := &cache{Journal: j}
	for _, step := range j.saved {
		c.noteContext(step)
		isReleasedCall := step.Model == "" && (step.Kind == "write" || step.Kind == "judge")
		if !isReleasedCall && step.Kind != "lessons" {
			delete(j.done, step.Key)
		}
	}
	return c
}

// A cache is a journal that finds replies by their ReplyKey. Of the run's own steps it
// replays only the lessons, and the calls of the first release, which have no such key.
type cache struct{ *Journal }

// Reply prefers the run's own reply, and then the newest.
func (c *cache) Reply(ctx context.Context, key string) (hone.Step, bool, error) {
	key = c.reuse.replyKey(key)
	for _, step := range slices.Backward(c.saved) {
		if step.ReplyKey == key {
			return step, true, nil
		}
	}
	const query = `SELECT output, seconds FROM steps WHERE reply_key = $1 AND reply_key != '' AND $2 IN ('', series)
		ORDER BY recorded DESC LIMIT 1`
	series := c.reuse.Series
	if c.reuse.From == FromAll {
		series = ""
	}
	read := func(row scanner) (step hone.Step, err error) {
		err = row.Scan((*[]byte)(&step.Output), &step.Seconds)
		return step, err
	}
	for step, err := range scan(ctx, c.store, query, []any{key, series}, read) {
		return step, err == nil, err
	}
	return hone.Step{}, false, nil
}

// Record leaves out a step that the run already ends with under that key.
func (c *cache) Record(ctx context.Context, step hone.Step) error {
	c.noteContext(step)
	for _, old := range slices.Backward(c.saved) {
		if old.Key != step.Key {
			continue
		}
		if old.ReplyKey == c.reuse.replyKey(step.ReplyKey) && bytes.Equal(old.Output, step.Output) {
			return nil
		}
		break
	}
	return c.Journal.Record(ctx, step)
}

// ForgetReplies keeps every reply so far from being reused, and returns their number.
// The runs stay whole.
func (s *Store) ForgetReplies() (int, error) {
	forgotten, err := s.db.exec(`UPDATE steps SET reply_key = '' WHERE reply_key != ''`)
	return int(forgotten), s.explain(err)
}
