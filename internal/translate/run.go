package translate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/translate/passage"
)

// progress counts the passages that have been dealt with.
type progress struct {
	mu          sync.Mutex
	done, total int
	watch       batch.Watch
}

// Run gives the book's paragraphs their translations. mode is that of new notes. It is no error if the budget runs out.
func (t *Translator) Run(ctx context.Context, mode fs.FileMode) (r Report, err error) {
	ctx, release := hone.WithLedger(ctx, t.Batch.Ledger)
	defer release()
	r = Report{Language: t.Language, Notes: t.NotesPath, Passages: []Outcome{}}
	keep := func(outcomes []Outcome) error {
		r.Passages = append(r.Passages, outcomes...)
		return nil
	}
	chapter := func(ctx context.Context, pieces []piece) ([]Outcome, error) { return t.chapter(ctx, pieces, nil) }
	err = t.read(ctx, mode)
	if _, missing := os.Stat(t.NotesPath); missing != nil {
		r.Notes = ""
	}
	if err == nil {
		err = pool.Run(ctx, t.Batch.Jobs, pool.Slice(t.chapters), chapter, keep)
	}
	if err == nil {
		var labels []Outcome
		labels, err = t.chapter(ctx, t.labels, t.headingTerms())
		r.Passages = append(r.Passages, labels...)
		t.copyLabels()
	}
	if errors.Is(err, batch.ErrBudget) {
		err = nil
	}
	r.OutOfBudget, r.Usage = t.Batch.Ledger.Exhausted(), t.Batch.Ledger.Usage()
	r.Passed = len(r.Passages) > 0 && !slices.ContainsFunc(r.Passages, func(o Outcome) bool { return !o.Passed })
	return r, err
}

func (t *Translator) chapter(ctx context.Context, pieces []piece, headings []check.Term) (all []Outcome, err error) {
	var before []*book.Paragraph
	for _, p := range pieces {
		outcomes, err := t.translate(ctx, p, before, headings)
		if err != nil {
			return nil, err
		}
		all, before = append(all, outcomes...), p.paragraphs
		t.mu.Lock()
		t.done++
		t.OnProgress("translating", t.done, t.total)
		t.mu.Unlock()
	}
	return all, nil
}

// translate goes through a piece one paragraph at a time if no draft of the whole can be put in the book.
func (t *Translator) translate(ctx context.Context, p piece, before []*book.Paragraph, headings []check.Term) ([]Outcome, error) {
	job := t.job(p, before, headings)
	result, err := t.run(ctx, job)
	if err != nil {
		return nil, err
	}
	isSound, isAlone := !passage.IsMisshapen(result), len(p.paragraphs) == 1
	drafts := passage.Paragraphs(result.Output)
	if !isSound && isAlone {
		drafts = []string{job.Passage.Salvage(p.text(), result.Output)}
	}
	isUsable := isSound || isAlone && drafts[0] != ""
	if isUsable && !result.Passed {
		refused, err := t.isRefusal(ctx, job, result)
		// Without an answer, a draft of several paragraphs in the right sizes is taken for a translation.
		isUsable = !refused && (err == nil || !isAlone)
	}
	if isUsable {
		for i, paragraph := range p.paragraphs {
			paragraph.Translation = drafts[i]
		}
	}
	if isUsable || isAlone || !runner.Settled(result) && result.Cause != hone.CauseRefusal {
		return []Outcome{outcomeOf(p, result, isUsable)}, context.Cause(ctx)
	}
	return t.oneByOne(ctx, p, before, headings)
}

func (t *Translator) oneByOne(ctx context.Context, p piece, before []*book.Paragraph, headings []check.Term) (all []Outcome, err error) {
	var sources, drafts []string
	for i, paragraph := range p.paragraphs {
		one := p
		one.first, one.paragraphs = p.first+i, p.paragraphs[i:i+1]
		outcomes, err := t.translate(ctx, one, before, headings)
		if err != nil {
			return nil, err
		}
		if all, before = append(all, outcomes...), one.paragraphs; paragraph.Translation != "" {
			sources, drafts = append(sources, paragraph.Text), append(drafts, paragraph.Translation)
		}
	}
	if problem := (passage.Passage{Language: t.Language}).Disputes(sources, drafts); problem != "" {
		for i, paragraph := range p.paragraphs {
			paragraph.Translation, all[i].Translation, all[i].Passed = "", "", false
			all[i].Faults = append(all[i].Faults, "with the paragraphs around it, the translation "+problem)
		}
	}
	return all, nil
}

// run takes a passage that has passed as it is. One that has not goes on from its saved replies, beside the
// same earlier translation as then, so that a correction there does not make it new.
func (t *Translator) run(ctx context.Context, job runner.Job) (hone.Result, error) {
	saved, found := t.Batch.Series.Saved(ctx, job)
	if _, in := runner.RequestOf(saved); saved.Passed {
		return saved.Result, nil
	} else if len(saved.Rounds) > 0 || saved.Cause == hone.CauseRefusal {
		job.Input = in
	}
	if !found && t.Batch.Ledger.Exhausted() {
		return hone.Result{Stop: hone.StopBudget, Cause: hone.CauseOuterLimit, Error: "the budget ran out before this passage"}, nil
	}
	result, err := t.Batch.Series.Run(ctx, runner.Place{}, job)
	if err = errors.Join(context.Cause(ctx), err); err != nil || result.Cause == hone.CauseRefusal { // A book may have many refusals in a row.
		return result, err
	}
	return result, t.watch.Add(batch.Row{Result: result})
}

// isRefusal asks only about a draft that the judge has not passed.
func (t *Translator) isRefusal(ctx context.Context, job runner.Job, result hone.Result) (refused bool, err error) {
	loop, err := job.Loop(ctx, t.Models)
	if err != nil || loop.Judge == nil {
		return false, err
	}
	isInDoubt := func(c hone.Criterion) bool {
		return !slices.ContainsFunc(result.Criteria, func(v hone.Verdict) bool { return v.ID == c.ID && v.Outcome == hone.Pass })
	}
	if !slices.ContainsFunc(loop.Rubric.Judged(), isInDoubt) {
		return false, nil
	}
	err = t.Batch.Series.Do(ctx, "refusal "+result.ID, func(ctx context.Context) (err error) {
		refused, err = passage.IsRefusal(ctx, loop, result.Output)
		return err
	})
	return refused, err
}
