package calibrate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/spec"
)

// DefaultBase is trained in minutes on a CPU.
const DefaultBase = "HuggingFaceTB/SmolLM2-135M-Instruct"

// even is the threshold of a judge whose probabilities can be taken as they are.
const even = 0.5

// judgeShares leave little for validation, since there is one candidate. The sealed labels also fit the bounds.
var judgeShares = gate.Shares{Train: 50, Validation: 10}

// A Trainer teaches a small local model to decide the labelled criteria. It is the [finetune.Cases] of that.
type Trainer struct {
	*Tuner
	// Base is a repository, or the absolute path of a folder.
	Base string
	// Large is the long form of the judge that decides all else.
	Large map[string]any
	// Escalates has Large decide what the small judge is unsure of. Otherwise that must beat the spec's judge.
	Escalates bool
	// Limit is the share of verdicts that escalating may add as false passes.
	Limit float64

	splits  gate.Splits[label]
	record  escalation.Record
	session *train.Session
}

// Split reads the labels, or says that there are too few. It spends nothing.
func (t *Trainer) Split(source *cases.Source) error {
	s := t.Batch.Recipe.Spec
	if isPairs(source) || s.Code() != nil {
		return errors.New("--adapter needs texts that are labelled pass or fail, and not pairs or coding tasks")
	}
	all, err := t.labelsIn(source)
	if err != nil {
		return err
	}
	ids := s.Criteria()
	for i, l := range all {
		if l.id == wholeDraft && len(ids) == 1 {
			all[i].id = ids[0]
		}
		all[i].traits.Part = cmp.Or(l.traits.Part, judgeShares.PartOf(gate.Key(l.traits.Group)))
	}
	trainable := s.Trainable()
	t.splits = gate.Split(slices.DeleteFunc(all, func(l label) bool { return trainable[l.id] == "" }))
	t.record = escalation.Record{}
	var lacking error
	for _, id := range slices.Sorted(maps.Keys(trainable)) {
		if why := t.lacks(id); why == "" {
			t.record[id] = escalation.Criterion{Wording: trainable[id], Threshold: even, Bound: escalation.Bound{Above: 1}}
		} else if trainable[id] != "" {
			lacking = errors.Join(lacking, errors.New(id+" "+why))
		}
	}
	if len(t.record) == 0 {
		return cmp.Or(lacking, errors.New("no criterion can be learned; it must be a plain sentence for the spec's judge, with no `score` or `at`"))
	} else if lacking != nil {
		t.Note("Left to the judge as it is: " + lacking.Error() + ".")
	}
	for _, part := range []*[]label{&t.splits.Train, &t.splits.Validation, &t.splits.Sealed} {
		*part = slices.DeleteFunc(*part, func(l label) bool { return t.record[l.id].Wording == "" })
	}
	if err := t.splits.Enough(); err != nil {
		return fmt.Errorf("the labels are %w", err)
	}
	t.Looks.Series = t.Batch.Series.Seed()
	return gate.CanWin(t.Looks, t.splits)
}

// lacks says why a criterion's labels are too few, if they are.
func (t *Trainer) lacks(id string) string {
	const fewestOfEach = 5
	learned, sealed := about(id, t.splits.Train), len(about(id, t.splits.Sealed))
	if needed := escalation.Needed(t.Limit); t.Escalates && sealed < needed {
		share := float64(100-judgeShares.Train-judgeShares.Validation) / 100
		return fmt.Sprintf("has %s, and it takes %d to show that false passes stay under %g%%; give about %.0f more verdicts",
			report.Count(sealed, "sealed verdict"), needed, 100*t.Limit, 10*math.Ceil(1.2*float64(needed-sealed)/share/10))
	}
	if passes := countPasses(learned); min(passes, len(learned)-passes) < fewestOfEach {
		return fmt.Sprintf("has %d passes and %d fails to learn from, and needs %d of each; some hundreds of labels do far better",
			passes, len(learned)-passes, fewestOfEach)
	}
	return ""
}

// Train writes no spec; see [Tuning.Judge].
func (t *Trainer) Train(ctx context.Context, session *train.Session) (Tuning, error) {
	ctx, release := hone.WithLedger(ctx, t.Batch.Ledger)
	defer release()
	t.Note(fmt.Sprintf("Labels: %s.", t.splits.Counts()))
	t.session = session
	t.Batch.Series.EndPass()
	r := Tuning{Cases: t.splits.Counts(), Candidates: []Candidate{}, Criteria: []Tuned{}, ExamplesFrom: []string{}, escalates: t.Escalates}
	loop := finetune.Loop{Cases: t, Trainer: session, Target: 100, MostRounds: 1, Patience: 1, OnRound: func(finetune.Round) error { return nil }}
	rounds, _, err := loop.Run(ctx, finetune.Adapter{})
	if err == nil && len(rounds) == 0 {
		err = errors.New("no labelled draft fits " + t.Base + "; name a model with a longer context with --base")
	}
	if err == nil {
		err = t.contest(ctx, rounds[0], &r)
	}
	return t.end(r, err)
}

// judgedBy returns the spec with only the trained criteria, and the base with an adapter, or none, as its judge.
func (t *Trainer) judgedBy(a finetune.Adapter) (*spec.Spec, error) {
	settings := map[string]any{"model": "local/" + t.Base}
	if a.Folder != "" {
		settings["adapter"] = filepath.Join(a.Folder, train.GGUFFile)
	}
	long, _ := json.Marshal(settings) // Strings always encode.
	return t.trained().Extend(spec.Extension{Judge: string(long)})
}

func (t *Trainer) trained() *spec.Spec {
	return t.Batch.Recipe.Spec.Only(slices.Sorted(maps.Keys(t.record))...)
}

// Correct implements [finetune.Cases]. A row is the very request that the trained judge will be sent.
func (t *Trainer) Correct(ctx context.Context, from finetune.Adapter) (rows []finetune.Row, err error) {
	recipe := t.Batch.Recipe
	if recipe.Spec, err = t.judgedBy(from); err != nil {
		return nil, err
	}
	rowOf := func(ctx context.Context, l label) ([]finetune.Row, error) {
		in := runner.Input{Vars: l.Vars, Draft: l.Draft}.Under(t.Batch.Vars).Conversing(recipe.Spec)
		loop, err := runner.Job{Kind: store.Check, Recipe: recipe, Input: in}.Loop(ctx, t.Models)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Where, err)
		}
		s := judge.Background(loop)
		s.Draft = l.Draft
		at := slices.IndexFunc(loop.Rubric, func(c hone.Criterion) bool { return c.ID == l.id })
		if at < 0 { // Its `when` does not hold.
			return nil, nil
		}
		answer := map[bool]string{true: "Yes", false: "No"}[l.pass]
		return []finetune.Row{{
			Messages: finetune.Chat(judge.TrainedRequest(s, loop.Rubric[at]), answer), Kind: "train", Parent: l.Name, Author: "label", New: true,
		}}, nil
	}
	err = pool.Run(ctx, t.Batch.Jobs, pool.Slice(t.splits.Train), rowOf, func(some []finetune.Row) error {
		rows = append(rows, some...)
		return nil
	})
	return slices.DeleteFunc(rows, func(row finetune.Row) bool { return !t.session.Fits(row) }), err
}

// Score implements [finetune.Cases]. It also fits the thresholds, since a short training
// can rank drafts well and still lean to one verdict.
func (t *Trainer) Score(ctx context.Context, a finetune.Adapter) (finetune.Scores, error) {
	if err := t.record.Write(a.Folder); err != nil {
		return finetune.Scores{}, err
	}
	samples, err := t.samplesOf(ctx, a, "validation labels", t.splits.Validation)
	if err != nil {
		return finetune.Scores{}, err
	}
	agreed := 0
	for id, c := range t.record {
		own := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.id != id })
		c.Threshold = thresholdFor(own, about(id, t.splits.Train))
		a := agreementOf(id, decidedAt(own, c.Threshold))
		t.record[id], agreed = c, agreed+a.Labels-a.FalsePasses-a.FalseFails
	}
	return finetune.Scores{Validation: finetune.NewScore(agreed, len(t.splits.Validation))}, nil
}

// thresholdFor moves the threshold only for a clear gain, since the validation labels are few.
func thresholdFor(samples []sample, train []label) float64 {
	const clearGain = 0.2
	if threshold, kappa := bestThreshold(samples, train); threshold != 0 && kappa-weightedKappa(decidedAt(samples, even), train) >= clearGain {
		return threshold
	}
	return even
}

// samplesOf leaves out the labels that get no verdict.
func (t *Trainer) samplesOf(ctx context.Context, a finetune.Adapter, stage string, labels []label) ([]sample, error) {
	s, err := t.judgedBy(a)
	if err != nil {
		return nil, err
	}
	return t.judgeEach(ctx, "the trained judge, on the "+stage, labels, func(ctx context.Context, l label) (judgement, error) {
		return t.evaluate(ctx, s, l)
	})
}

// contest puts the adapter to the gate. A judge that escalates need not beat the large one, but only a guess.
func (t *Trainer) contest(ctx context.Context, round finetune.Round, r *Tuning) error {
	trained, err := t.judgedBy(round.Adapter)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(t.record)) {
		r.leaders = append(r.leaders, variant{name: "trained", id: id})
	}
	const mostToFitOn = 5000
	sealed := sync.OnceValues(func() ([]sample, error) {
		return t.samplesOf(ctx, round.Adapter, "sealed labels", t.splits.Sealed[:min(len(t.splits.Sealed), mostToFitOn)])
	})
	holder := t.asking(t.trained())
	if t.Escalates {
		samples, err := sealed()
		if err != nil {
			return err
		}
		holder = guess(t.record, samples)
	}
	atThresholds := func(ctx context.Context, l label) (judgement, error) {
		j, err := t.evaluate(ctx, trained, l)
		j.verdict = j.passesBy(t.record[l.id])
		return j, err
	}
	r.Training = &Training{Base: t.Base, Rows: round.Rows, Steps: round.Steps, Seconds: round.Seconds, folder: round.Folder}
	if err := t.decide(ctx, t.splits, holder, atThresholds, trained.Hash(), r); err != nil || !r.Won {
		return err
	}
	samples, err := sealed()
	if err != nil {
		r.Won = false
		return err
	}
	return t.fitBounds(samples, round.Adapter, r)
}

// passesBy reports whether the trained judge passes a draft, at the threshold that was fitted for its criterion.
func (s sample) passesBy(c escalation.Criterion) bool {
	return s.confidence != nil && *s.confidence >= c.Threshold
}

// guess passes drafts at random, as often as the trained judge did. That is the chance agreement which kappa is
// measured from, so leaning to one verdict neither wins nor loses. It reads no label.
func guess(record escalation.Record, samples []sample) judging {
	passes, verdicts := map[string]float64{}, map[string]float64{}
	for _, s := range samples {
		if verdicts[s.id]++; s.passesBy(record[s.id]) {
			passes[s.id]++
		}
	}
	return func(_ context.Context, l label) (judgement, error) {
		chance := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(l.id + l.Draft))))
		return judgement{sample: sample{id: l.id, label: l.pass, verdict: chance.Float64()*verdicts[l.id] < passes[l.id]}, scored: true}, nil
	}
}

func (t *Trainer) fitBounds(samples []sample, a finetune.Adapter, r *Tuning) error {
	hasOthers := len(t.record) < len(t.Batch.Recipe.Spec.Trainable())
	decided := 0
	for id, c := range t.record {
		var own []escalation.Sample
		for _, s := range samples {
			if s.id == id && s.confidence != nil {
				own = append(own, escalation.Sample{Confidence: *s.confidence, Passes: s.label})
			}
		}
		c.Bound, c.Alone = escalation.Fit(own, t.Limit, c.Threshold), hasOthers && !t.Escalates
		t.record[id], decided = c, decided+c.Decided
	}
	r.Training.Bounds, r.Training.judge = t.record, map[string]any{"model": "local/" + t.Base}
	if hasOthers || t.Escalates {
		r.Training.judge["escalate"] = t.Large
	}
	r.Won = !t.Escalates || decided > 0
	return t.record.Write(a.Folder)
}

// end adds the cost and the conclusion.
func (t *Tuner) end(r Tuning, err error) (Tuning, error) {
	if r.OutOfBudget = errors.Is(err, batch.ErrBudget); r.OutOfBudget {
		err = nil
	}
	r.Usage = t.Batch.Ledger.Usage().Add(t.Batch.Ledger.Reused())
	r.Conclusion = r.conclude()
	return r, err
}
