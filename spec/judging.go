package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
)

// judgingOptions are those that any judged criterion takes.
var judgingOptions = []string{"by", "threshold", "examples"}

func (e entry) isJudged() bool {
	r := reader{origin: e.origin}
	return e.kind == "judge" || r.isAboutClaims(e)
}

// ownJudge reads `by`, which may be nil.
func (r *reader) ownJudge(n *yaml.Node) *modelConfig {
	if n == nil {
		return nil
	}
	// Even a bare name picks an endpoint and spends its key, or downloads a model.
	if r.trusted(n, "a model"); r.data {
		return nil
	}
	mayBeSecret := lookup(n, "headers") != nil || lookup(n, "query") != nil || lookup(n, "body") != nil
	if r.name == criterionFlag && (mayBeSecret || mayHoldKey.MatchString(flatten(n))) {
		r.fail(n, "this criterion is saved with the run, and its model may hold a key; "+
			"use `headers_env` or `api_key_env`, or put the criterion in a spec")
	}
	return r.model(n)
}

// judging returns base with the threshold and examples among the fields, or nil if there is
// nothing to say. The model under `by` is opened later, by [Models.assignJudges].
func (r *reader) judging(base hone.Judging, f map[string]*yaml.Node) *hone.Judging {
	if f["threshold"] != nil && f["score"] != nil {
		r.fail(f["threshold"], "`score` has its own pass mark; remove `threshold`")
	}
	base.Threshold = r.constant(f["threshold"]).number(f["threshold"], positive, 1)
	for _, item := range items(f["examples"]) {
		base.Examples = append(base.Examples, r.judgedExample(item))
	}
	if !base.Claims && base.Threshold == 0 && base.Examples == nil {
		return nil
	}
	return &base
}

func (r *reader) judgedExample(n *yaml.Node) hone.JudgedExample {
	var f map[string]*yaml.Node
	if n.Kind == yaml.MappingNode {
		f = r.fields(n, "draft", "verdict", "why")
	}
	if isBlank(f["draft"]) || isBlank(f["verdict"]) {
		r.fail(n, "an example needs both, as in {draft: We regret it., verdict: pass}")
	}
	return hone.JudgedExample{
		Draft:   strings.TrimSpace(r.text(f["draft"])),
		Verdict: hone.Outcome(r.choice(f["verdict"], "pass", "fail")),
		Why:     strings.TrimSpace(r.text(f["why"])),
	}
}

// entryOf returns the criterion with this id as it was written, or else the zero entry.
func (s *Spec) entryOf(id string) entry {
	if at := slices.IndexFunc(s.rubric, func(e entry) bool { return e.id == id }); at >= 0 {
		return s.rubric[at]
	}
	return entry{}
}

// assignJudges gives each judged criterion of l its judge, and returns the models to start.
// The spec's judge is opened only if some criterion has none of its own.
func (m *Models) assignJudges(ctx context.Context, s *Spec, l *hone.Loop) ([]opened, error) {
	var needed []opened
	var shared hone.Evaluator // The criteria of one judge must have the very same, to be asked together.
	var sharedModels []opened
	for i, c := range l.Rubric {
		if c.Check != nil {
			continue
		}
		own := s.entryOf(c.ID).by
		evaluator, models := shared, sharedModels
		if own != nil || shared == nil {
			var err error
			if evaluator, models, err = m.evaluatorOf(ctx, s, cmp.Or(own, s.judge)); err != nil {
				return nil, err
			}
		}
		model := models[0]
		if err := model.readable(l, hone.ForJudge); err != nil {
			return nil, err
		}
		var judging hone.Judging // a copy, since loops share the spec's own
		if c.Judging != nil {
			judging = *c.Judging
		}
		if err := suits(evaluator, c.ID, judging); err != nil {
			return nil, fmt.Errorf("%s: %s judges %s, %w", model.config.where, model.Info().Name, c.ID, err)
		}
		if needed = append(needed, models...); own != nil {
			judging.By = evaluator
			l.Rubric[i].Judging = &judging
		} else {
			l.Judge, shared, sharedModels = evaluator, evaluator, models
		}
	}
	return needed, nil
}

// asEvaluator knows MiniCheck by its name, since it is of no use if asked in another way.
func (c *modelConfig) asEvaluator(model llm.Model) (hone.Evaluator, error) {
	isMiniCheck := strings.Contains(strings.ToLower(c.options.Name), "minicheck")
	yesNo := c.method == "yes-no" || c.method == "" && c.suitsYesNo(model.Info())
	switch {
	case c.method == "checker", isMiniCheck && c.method != "reasoned":
		return judge.Checker{Model: model, Threshold: c.threshold}, nil
	case yesNo && (c.provider == "anthropic" || c.provider == "command"):
		return nil, fmt.Errorf("%s: the method yes-no needs token probabilities, "+
			"which this model does not give; use `method: reasoned`", c.where)
	case yesNo:
		return judge.YesNo{Model: model, Threshold: c.threshold}, nil
	case c.threshold != 0:
		return nil, fmt.Errorf("%s: `threshold` goes with `method: yes-no`; add that or remove it", c.where)
	}
	return judge.Reasoned{Model: model}, nil
}

// suitsYesNo reports whether a model is too small to judge by reasoning, with which
// it passes nearly everything, and its server gives the probabilities to do without.
func (c *modelConfig) suitsYesNo(info llm.Info) bool {
	if c.options.Small != nil && !*c.options.Small {
		return false
	}
	return small.Is(info) && (info.Probabilities || c.provider == "local")
}

// suits reports a setting that the judge would have to ignore.
func suits(evaluator hone.Evaluator, id string, j hone.Judging) error {
	switch evaluator := evaluator.(type) {
	case *judge.Cascade:
		return suits(evaluator.Large, id, j)
	case *trainedJudge:
		if _, known := evaluator.gates[id]; !known {
			return fmt.Errorf("but %w", untrained(id))
		}
	}
	_, isChecker := evaluator.(judge.Checker)
	_, isReasoned := evaluator.(judge.Reasoned)
	switch {
	case isChecker && !j.Claims:
		return errors.New("but it only checks claims; give it as `by` of a `grounded: claims`")
	case isChecker && j.Examples != nil:
		return errors.New("but a trained checker takes no `examples`; remove them")
	case isReasoned && j.Threshold != 0:
		return errors.New("but its `threshold` goes with `method: yes-no`; give the judge that, or remove it")
	}
	return nil
}
