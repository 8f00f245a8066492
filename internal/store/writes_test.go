package store

import (
	"errors"
	"fmt"
	"testing"
)

func TestAFailingStatementFailsNoOtherInItsGroup(t *testing.T) {
	s := must(Open(t.Context(), t.TempDir()))
	defer s.Close()
	var group []*write
	for _, key := range []string{"a", "a", "b", "b", "c"} {
		group = append(group, &write{query: `INSERT INTO batches VALUES ($1, '')`, args: []any{key}, done: make(chan error, 1)})
	}
	s.db.(*sqliteDB).commitAll(append([]*write{}, group...))
	var failed []bool
	for _, each := range group {
		failed = append(failed, <-each.done != nil)
	}
	equal(t, "failed", fmt.Sprint(failed), "[false true false true false]")
	equal(t, "rows", must(first[int](t.Context(), s, `SELECT count(*) FROM batches`)), 3)
}

func TestAFormerOwnerCannotAbandonARun(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		defer s.Close()
		former := must(s.Create(newRun("r", "one")))
		run := must(s.Get(ctx, "r"))
		run.Running = false
		owner := must(s.Claim(ctx, run))
		former.Abandon()
		equal(t, "the new owner's write", owner.Record(ctx, step("k")), nil)

		must(s.Create(newRun("unstarted", "one"))).Abandon()
		check(owner.Record(ctx, step("l"))) // This waits for the write before it.
		_, err := s.Get(ctx, "unstarted")
		equal(t, "removed by its owner", errors.Is(err, ErrNotFound), true)
	})
}
