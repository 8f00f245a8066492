package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
)

// trainable identifies a criterion that a judge can be trained on. It is "" for any other.
func (e entry) trainable() string {
	if e.kind != "judge" || e.fields["score"] != nil || e.fields["at"] != nil {
		return ""
	}
	r := reader{origin: e.origin}
	return shortDigest([]any{r.raw(cmp.Or(e.fields["judge"], e.node)), r.raw(e.fields["reference"])})
}

// Trainable returns a digest of each criterion that the spec's judge decides, by id. It is "" for one that no
// judge can be trained on, as with a scale or claims.
func (s *Spec) Trainable() map[string]string {
	wordings := map[string]string{}
	for _, e := range s.rubric {
		if e.isJudged() && e.by == nil {
			wordings[e.id] = e.trainable()
		}
	}
	return wordings
}

// gatesOf returns one for each criterion that a judge was trained on as it is now worded, or nil if it was trained on none.
func (s *Spec) gatesOf(c *modelConfig) (map[string]escalation.Gate, error) {
	record, err := escalation.Read(c.adapter)
	if record == nil {
		return nil, err
	}
	folder, _ := home.Folder() // Without one, the checks are kept where hone runs.
	gates := map[string]escalation.Gate{}
	for _, e := range s.rubric {
		if known, has := record[e.id]; has && known.Wording == e.trainable() {
			gates[e.id] = escalation.NewGate(known, folder, c.large().options.Name)
		}
	}
	return gates, nil
}

// large returns the judge that has the last word.
func (c *modelConfig) large() *modelConfig { return cmp.Or(c.escalate, c) }

// evaluatorOf returns a judge as it is to be asked, and the models that it calls.
func (m *Models) evaluatorOf(ctx context.Context, s *Spec, config *modelConfig) (hone.Evaluator, []opened, error) {
	model, config, err := m.open(config, "HONE_JUDGE")
	if err != nil {
		return nil, nil, err
	}
	model.describe(ctx)
	gates, err := s.gatesOf(config)
	small := judge.Trained{Model: model.Model, Thresholds: map[string]float64{}}
	for id, gate := range gates {
		small.Thresholds[id] = gate.Threshold
	}
	switch {
	case err != nil:
		return nil, nil, err
	case config.escalate == nil && gates == nil:
		evaluator, err := config.asEvaluator(model.Model)
		return evaluator, []opened{model}, err
	case config.escalate == nil:
		return &trainedJudge{small, gates}, []opened{model}, nil
	case gates == nil:
		return nil, nil, fmt.Errorf("%s: `escalate` goes with a judge that `hone calibrate --tune --adapter` has trained, "+
			"since that fits its bounds; train one, or name the large judge alone", config.where)
	}
	large, needed, err := m.evaluatorOf(ctx, s, config.escalate)
	if err != nil {
		return nil, nil, err
	}
	cascade := &judge.Cascade{Small: small, Large: large, LargeName: needed[0].Info().Name, Gates: map[string]judge.Gate{}}
	for id, gate := range gates {
		cascade.Gates[id] = gate
	}
	return cascade, append(needed, model), nil
}

// A trainedJudge has no larger one to turn to.
type trainedJudge struct {
	judge.Trained
	gates map[string]escalation.Gate
}

// NamesJudge reports whether the spec or the environment has chosen a judge, or some criterion needs one.
func (s *Spec) NamesJudge() bool {
	return s.judge != nil || os.Getenv("HONE_JUDGE") != "" || len(s.Trainable()) > 0
}

// ErrCannotCompare matches the error for a judge that was made for something else.
var ErrCannotCompare = errors.New("cannot choose between two answers; name another with --judge")

// Comparer returns the spec's judge, or the one that it escalates to, ready to choose between answers.
func (m *Models) Comparer(ctx context.Context, s *Spec) (judge.Comparer, llm.Info, error) {
	config, err := chosen(s.judge, "HONE_JUDGE")
	if err != nil {
		return nil, llm.Info{}, modelError{err}
	}
	_, needed, err := m.evaluatorOf(ctx, s, config.large())
	if err == nil {
		err = needed[0].start(ctx)
	}
	var evaluator hone.Evaluator
	if err == nil { // A local model's real size is known only now.
		evaluator, _, err = m.evaluatorOf(ctx, s, config.large())
	}
	if err != nil {
		return nil, llm.Info{}, modelError{err}
	}
	comparer, can := evaluator.(judge.Comparer)
	if !can {
		return nil, llm.Info{}, fmt.Errorf("%s %w", needed[0].Info().Name, ErrCannotCompare)
	}
	return comparer, needed[0].Info(), nil
}

// LargeJudge returns the long form of the judge that has the last word, with absolute paths, and the folder that its
// command runs in, if it is one. escalates says that a small judge comes before it.
func (s *Spec) LargeJudge() (settings map[string]any, dir string, escalates bool, err error) {
	c, err := chosen(s.judge, "HONE_JUDGE")
	if err != nil {
		return nil, "", false, err
	}
	if c.large().provider == "command" {
		dir = c.large().dir
	}
	return c.large().settings(), dir, c.escalate != nil, nil
}

// JudgeOf names the model that has the last word on a criterion. It is "" for a check.
func (s *Spec) JudgeOf(id string) string {
	e := s.entryOf(id)
	c, err := chosen(cmp.Or(e.by, s.judge), "HONE_JUDGE")
	if err != nil || !e.isJudged() {
		return ""
	}
	return cmp.Or(c.large().options.Name, c.large().command)
}

// trainingNotes say on which criteria a trained judge decides nothing, and why.
func (s *Spec) trainingNotes(c *modelConfig) (notes []string, err error) {
	gates, err := s.gatesOf(c)
	for _, e := range s.rubric {
		gate, known := gates[e.id]
		switch {
		case gates == nil || !e.isJudged() || e.by != nil && e.by != c || gate.Alone:
		case !known && c.escalate == nil:
			return nil, untrained(e.id)
		case !known && e.trainable() != "":
			notes = append(notes, e.id+" always goes to the large judge, since this one was not trained on it as it is worded")
		case known && c.escalate != nil && gate.Doubt() != "":
			notes = append(notes, e.id+" now goes to the large judge, since "+gate.Doubt()+"; train this one again")
		}
	}
	return notes, err
}

func untrained(id string) error {
	return fmt.Errorf("it was not trained on %s as that is worded; give it an `escalate`, or train it again if that is a plain criterion", id)
}
