package learn

import (
	"cmp"
	"context"
	"iter"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// markedWrong returns, for each case of the saved runs, the drafts that a person has marked as failing.
func (l *Learner) markedWrong(ctx context.Context, r reader) (map[string][]string, error) {
	wrong := map[string][]string{}
	if l.Runner.Store == nil {
		return wrong, nil
	}
	for label, err := range l.labels(ctx) {
		if err != nil {
			return nil, err
		}
		if label.Outcome != hone.Fail {
			continue
		}
		run, err := l.Runner.Store.Get(ctx, label.Run)
		if err != nil {
			return nil, err
		}
		if label.Round <= len(run.Rounds) { // A run that is being resumed has fewer.
			_, in := runner.RequestOf(run)
			key := gate.Key(r.newCase(run.ID, in).traits.Text)
			wrong[key] = append(wrong[key], gate.Key(run.Rounds[label.Round-1].Output))
		}
	}
	return wrong, nil
}

func (l texts) savedCases(ctx context.Context) ([]*Case, error) {
	r := newReader(l.Recipe.Spec)
	wrong, err := l.markedWrong(ctx, r)
	if err != nil {
		return nil, err
	}
	labels := map[string][]store.Label{}
	for label, err := range l.labels(ctx) {
		if err != nil {
			return nil, err
		}
		labels[label.Run] = append(labels[label.Run], label)
	}
	var all []*Case
	byKey := map[string]*Case{}
	for run, err := range l.savedRuns(ctx) {
		if err != nil {
			return nil, err
		}
		_, in := runner.RequestOf(run)
		if !in.Chat.IsPlain() { // A schema or a tool was the caller's, and is no part of the spec.
			continue
		}
		if in, err = l.Runner.Restore(ctx, in); err != nil {
			return nil, err
		}
		in.Draft = "" // It is first drafts that are measured.
		c := r.newCase(run.ID, in.Under(l.Vars))
		if (runner.Job{Recipe: l.Recipe, Input: c.Input}).Validate() != nil {
			continue
		}
		key := gate.Key(c.traits.Text)
		if byKey[key] == nil {
			c.wrong, byKey[key], all = wrong[key], c, append(all, c)
		}
		for _, a := range answersOf(run.Result, labels[run.ID]) {
			byKey[key].offer(a)
		}
	}
	return all, nil
}

// answersOf returns a run's passing draft, and any draft that a person has marked.
func answersOf(result hone.Result, labels []store.Label) []answer {
	var answers []answer
	for _, round := range result.Rounds {
		a := answer{output: round.Output, rank: firstDraft, judged: map[string]hone.Outcome{}}
		for _, v := range round.Criteria {
			a.judged[v.ID] = v.Outcome
		}
		if memory.IsCorrection(result) {
			a.rank = corrected
		}
		for _, label := range labels {
			if label.Round == round.N {
				a.rank, a.judged[label.Criterion] = marked, label.Outcome
			}
		}
		if a.rank == marked || result.Passed && round.N == result.BestRound {
			answers = append(answers, a)
		}
	}
	return answers
}

// recipes returns the specs whose saved runs are learned from.
func (l *Learner) recipes() []runner.Recipe {
	if l.adapting == nil || l.adapting.earlier.learned == nil {
		return []runner.Recipe{l.Recipe}
	}
	return []runner.Recipe{*l.adapting.earlier.learned, l.Recipe}
}

// NoteSources records that learning is from the saved runs, so that what it stores is removed with any of them.
func (l *Learner) NoteSources(ctx context.Context) (err error) {
	if code := l.Recipe.Spec.Code(); code != nil {
		root, rootErr := l.Bench.Root(ctx, *code)
		err = cmp.Or(rootErr, l.Series.NoteSource(runner.RepositoryName(root)))
	}
	for _, recipe := range l.recipes() {
		err = cmp.Or(err, l.Series.NoteSource(recipe.Spec.Name()))
	}
	return err
}

func (l *Learner) labels(ctx context.Context) iter.Seq2[store.Label, error] {
	return func(yield func(store.Label, error) bool) {
		for _, recipe := range l.recipes() {
			for label, err := range runner.Labels(ctx, l.Runner.Store, recipe.Spec) {
				if !yield(label, err) {
					return
				}
			}
		}
	}
}

func (l *Learner) savedRuns(ctx context.Context) iter.Seq2[store.Run, error] {
	return func(yield func(store.Run, error) bool) {
		for _, recipe := range l.recipes() {
			filter := store.Filter{Spec: recipe.Spec.Name(), Kinds: []store.Kind{store.Loop}, Limit: mostSavedRuns}
			for run, err := range l.Runner.Store.List(ctx, filter) {
				if (err != nil || runner.MadeBy(recipe, run)) && !yield(run, err) {
					return
				}
			}
		}
	}
}

// hasCodingRuns reports whether `hone code` has been run with the spec.
func (l *Learner) hasCodingRuns(ctx context.Context) bool {
	for run, err := range l.Runner.Store.List(ctx, store.Filter{Kinds: []store.Kind{store.Code}, Limit: mostSavedRuns}) {
		if path, _ := runner.RequestOf(run); err == nil && runner.Scope(path) == runner.Scope(l.Recipe.Path) {
			return true
		}
	}
	return false
}
