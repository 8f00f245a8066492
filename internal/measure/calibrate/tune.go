package calibrate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/spec"
)

// The kinds of change that tuning tries.
const (
	TryThreshold = "threshold"
	TryExamples  = "examples"
	TryWording   = "wording"
)

// A Tuner looks for a judge that agrees more with the labels. Each criterion's candidates
// race on their own. The leaders then go through the gate together, as the spec that
// would be written, so that the sealed labels are used once.
type Tuner struct {
	// Batch must be one of checks.
	Batch  batch.Batch
	Models *spec.Models
	// Kinds are those of the changes to try.
	Kinds []string
	// Teacher names the model that rewords criteria. The default is the judge.
	Teacher  string
	Looks    gate.Looks
	Progress func(stage string, done, total int)
	Note     func(note string)

	// runs holds a func() (hone.Result, error) for each spec and row.
	runs sync.Map
	batch.Watch
}

// Tune writes nothing; see [Tuning.Rubric].
func (t *Tuner) Tune(ctx context.Context, source *cases.Source) (Tuning, error) {
	ctx, release := hone.WithLedger(ctx, t.Batch.Ledger)
	defer release()
	targets, splits, err := t.readLabels(source)
	if err != nil {
		return Tuning{}, err
	}
	t.Looks.Series = t.Batch.Series.Seed()
	if err := gate.CanWin(t.Looks, splits); err != nil {
		return Tuning{}, err
	}
	t.Note(fmt.Sprintf("Labels: %s.", splits.Counts()))
	t.Batch.Series.EndPass() // Candidates that differ only in a threshold share their replies.

	r := Tuning{Cases: splits.Counts(), Candidates: []Candidate{}, Criteria: []Tuned{}, ExamplesFrom: []string{}}
	for _, target := range targets {
		if err = t.race(ctx, target, splits, &r); err != nil {
			break
		}
	}
	if err != nil || len(r.leaders) == 0 {
		return t.end(r, err)
	}
	tuned, err := t.Batch.Recipe.Spec.Extend(extension(r.leaders...))
	if err == nil {
		err = t.decide(ctx, splits, t.asking(t.Batch.Recipe.Spec), t.asking(tuned), tuned.Hash(), &r)
	}
	return t.end(r, err)
}

// race adds the variant of a target that leads on the validation labels, unless that is
// the target as it is.
func (t *Tuner) race(ctx context.Context, present variant, all gate.Splits[label], r *Tuning) error {
	splits := gate.Splits[label]{Train: about(present.id, all.Train), Validation: about(present.id, all.Validation)}
	if !hasBothVerdicts(splits.Train) || len(splits.Validation) == 0 {
		t.Note(fmt.Sprintf("%s is left as it is: it needs more labels, of both pass and fail.", present.id))
		return nil
	}
	variants, err := t.propose(ctx, present, splits.Train)
	if err != nil || len(variants) == 0 {
		return err
	}
	g := gate.Gate[label]{Holder: t.candidate(present), Splits: splits, Jobs: t.Batch.Jobs}
	g.OnStep = func(s gate.Step) { t.Progress(present.id+", "+s.Candidate, s.Done, s.Total) }
	var challengers []gate.Candidate[label]
	for _, v := range variants {
		challengers = append(challengers, t.candidate(v))
	}
	leader, err := g.Race(ctx, challengers...)
	for _, standing := range g.Standings() {
		r.Candidates = append(r.Candidates, Candidate{present.id, standing})
	}
	at := slices.IndexFunc(variants, func(v variant) bool { return v.name == leader })
	if err != nil || at < 0 {
		return err
	}
	// Once it is picked, the validation labels too can say where its threshold belongs.
	winner := variants[at]
	if winner.threshold != 0 {
		raced := splits.Validation[:g.Standings()[at+1].Tried]
		winner, _, err = t.fit(ctx, winner, slices.Concat(winner.fittedOn, raced), splits.Train)
	}
	r.leaders = append(r.leaders, winner)
	return err
}

func (t *Tuner) candidate(v variant) gate.Candidate[label] {
	return gate.Candidate[label]{Name: v.name, Try: func(ctx context.Context, l label) (gate.Outcome, error) {
		s, err := t.judge(ctx, v, l)
		return s.outcome(), err
	}}
}

// A judging gives a label's draft a verdict.
type judging func(context.Context, label) (judgement, error)

func (t *Tuner) asking(s *spec.Spec) judging {
	return func(ctx context.Context, l label) (judgement, error) { return t.evaluate(ctx, s, l) }
}

// decide puts the judge with all of the leaders against the holder. hash is that of its spec.
func (t *Tuner) decide(ctx context.Context, splits gate.Splits[label], holder, tuned judging, hash string, r *Tuning) error {
	// A criterion that did not change says nothing of the change, and would only cost calls.
	unchanged := func(l label) bool { return !r.changes(l.id) }
	splits.Validation = slices.DeleteFunc(slices.Clone(splits.Validation), unchanged)
	splits.Sealed = slices.DeleteFunc(slices.Clone(splits.Sealed), unchanged)

	var mu sync.Mutex
	seen := map[string][]sample{}
	whole := func(name string, judge judging) gate.Candidate[label] {
		return gate.Candidate[label]{Name: name, Try: func(ctx context.Context, l label) (gate.Outcome, error) {
			judged, err := judge(ctx, l)
			mu.Lock()
			defer mu.Unlock()
			if judged.scored {
				seen[name] = append(seen[name], judged.sample)
			}
			return judged.outcome(), err
		}}
	}
	g := gate.Gate[label]{Holder: whole(asItIs, holder), Splits: splits, Looks: t.Looks, Jobs: t.Batch.Jobs}
	if seed := t.Batch.Series.Seed(); seed != "" {
		g.ID = seed + hash
	}
	g.OnStep = func(s gate.Step) { t.Progress(stages[s.Part]+", "+s.Candidate, s.Done, s.Total) }
	leader, err := g.Race(ctx, whole("tuned", tuned))
	if err != nil {
		return err
	}
	if r.Training != nil {
		for _, standing := range g.Standings() {
			r.Candidates = append(r.Candidates, Candidate{"all", standing})
		}
	}
	clear(seen)
	decision, err := g.Decide(ctx, leader)
	if err == nil {
		r.score(decision, seen[asItIs], seen["tuned"])
	}
	return err
}

var stages = map[gate.Part]string{gate.Validation: "all changes together", gate.Sealed: "sealed labels"}

// A judgement is a verdict, if there was one, beside its label.
type judgement struct {
	sample
	scored bool
	result hone.Result
}

func (j judgement) outcome() gate.Outcome {
	return gate.Outcome{Passed: j.label == j.verdict, Unscored: !j.scored, Usage: j.result.Usage}
}

// judge asks about the variant's criteria alone. The judge is not told the threshold, so
// one probability serves every threshold.
func (t *Tuner) judge(ctx context.Context, v variant, l label) (judgement, error) {
	threshold := v.threshold
	v.threshold = 0
	s, err := t.Batch.Recipe.Spec.Extend(extension(v))
	if err != nil {
		return judgement{}, err
	}
	if v.id != wholeDraft {
		s = s.Only(v.ids()...)
	}
	j, err := t.evaluate(ctx, s, l)
	if threshold != 0 && j.confidence != nil {
		j.verdict = *j.confidence >= threshold
	}
	return j, err
}

// judgeAll is judge for each of the labels. It leaves out those that get no verdict.
func (t *Tuner) judgeAll(ctx context.Context, v variant, labels []label) ([]sample, error) {
	judge := func(ctx context.Context, l label) (judgement, error) { return t.judge(ctx, v, l) }
	return t.judgeEach(ctx, v.id+", "+v.name+", on the labels to learn from", labels, judge)
}

func (t *Tuner) judgeEach(ctx context.Context, stage string, labels []label, judge judging) (samples []sample, err error) {
	done := 0
	err = pool.Run(ctx, t.Batch.Jobs, pool.Slice(labels), judge, func(j judgement) error {
		if done++; j.scored {
			samples = append(samples, j.sample)
		}
		t.Progress(stage, done, len(labels))
		return nil
	})
	return samples, err
}

// evaluate puts a label's draft to a spec, once however many labels the draft has.
func (t *Tuner) evaluate(ctx context.Context, s *spec.Spec, l label) (judgement, error) {
	key := fmt.Sprint(s.Hash(), "/", l.Number)
	run, _ := t.runs.LoadOrStore(key, sync.OnceValues(func() (hone.Result, error) { return t.run(ctx, s, l.Case) }))
	result, err := run.(func() (hone.Result, error))()
	judged, scored := sampleOf(result, l.id, l.pass)
	judged.row = l.Number
	return judgement{judged, scored, result}, err
}

// run returns an error only if the other drafts would fail too.
func (t *Tuner) run(ctx context.Context, s *spec.Spec, c cases.Case) (hone.Result, error) {
	b := t.Batch
	b.Recipe.Spec, b.Recipe.Hash = s, s.Hash()
	row, err := b.RunCase(ctx, c)
	if err != nil {
		return hone.Result{}, err
	}
	if so := t.Tally(); so.Rows > so.Unsettled && gate.IsTooLong(row.Result) {
		return row.Result, nil // The judge works, so this is no outage. The variant fails this label.
	}
	if err = t.Add(*row); row.Cause == hone.CauseOuterLimit {
		err = batch.ErrBudget
	}
	return row.Result, err
}
