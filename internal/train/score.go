package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Score is how a student did on one split.
type Score struct {
	Correct  int            `json:"correct"`
	Total    int            `json:"total"`
	PassRate stats.Estimate `json:"pass_rate"`

	misses []Miss
}

// A Miss is an item that was answered wrongly.
type Miss struct {
	Split  string `json:"split"`
	Where  string `json:"where"`
	Prompt string `json:"prompt"`
	Answer string `json:"answer"`
	Output string `json:"output"`
	Why    string `json:"why"`

	item item
}

// A marked is a reply, and why it is wrong if it is.
type marked struct{ Output, Why string }

// score has the student answer a split. It is nil if there is no such split.
func (s *student) score(ctx context.Context, split string) (*Score, error) {
	items := s.splits[split]
	if len(items) == 0 {
		return nil, nil
	}
	replies, err := step(ctx, s.folder, split, []any{s.identity(), s.Standard, s.Vars, items}, func(ctx context.Context) ([]marked, error) {
		if err := s.start(ctx); err != nil {
			return nil, err
		}
		return each(ctx, s.training, s.label+": "+split, items, func(ctx context.Context, it item) (marked, error) {
			return s.answer(ctx, split, it, llm.Request{})
		})
	})
	if err != nil {
		return nil, err
	}
	score := &Score{Total: len(items)}
	for i, it := range items {
		if replies[i].Why != "" {
			score.misses = append(score.misses,
				Miss{split, it.where, it.prompt(), it.answer(), replies[i].Output, replies[i].Why, it})
		}
	}
	score.Correct = score.Total - len(score.misses)
	score.PassRate = stats.Rate(score.Correct, score.Total)
	return score, nil
}

func (s *student) answer(ctx context.Context, split string, it item, req llm.Request) (marked, error) {
	resp, err := s.ask(ctx, it.prompt(), req)
	if err != nil {
		return marked{}, err
	}
	// A wordy base model that failed retention for that would hide any forgetting.
	if resp.Finish == llm.CutOff && split != retentionSplit {
		return marked{resp.Text, "it was cut off at the student's max_tokens"}, nil
	}
	why, err := s.fault(ctx, split, it, resp.Text)
	return marked{resp.Text, why}, err
}

func (t *training) job(kind store.Kind, s *spec.Spec, it item, draft string) runner.Job {
	return runner.Job{
		Kind: kind, Recipe: runner.Recipe{Spec: s},
		Input: runner.Input{Vars: it.Vars, Rubric: it.Rubric, Draft: draft}.Under(t.Vars),
	}
}

func (t *training) scoringOf(split string) *spec.Spec {
	if split == retentionSplit {
		return t.RetentionScoring
	}
	return t.Scoring
}

// fault says why text fails an item's rubric, or returns "". A reply that could
// not be judged is an error, and never a score.
func (t *training) fault(ctx context.Context, split string, it item, text string) (string, error) {
	result, err := t.run(ctx, t.job(store.Check, t.scoringOf(split), it, text))
	if err != nil || result.Passed {
		return "", err
	}
	var reasons []string
	for _, v := range result.Criteria {
		switch v.Outcome {
		case hone.Fail:
			reasons = append(reasons, v.ID+": "+report.Verdict(v))
		case hone.Error:
			return "", failure{hone.StopJudgeError, fmt.Errorf("%s: %s could not be decided: %s", it.where, v.ID, v.Reason)}
		}
	}
	return cmp.Or(strings.Join(reasons, "; "), "it does not pass"), nil
}

// run makes a run within the training's limits. One that was cut short is an error.
func (t *training) run(ctx context.Context, job runner.Job) (hone.Result, error) {
	ctx, release := hone.WithLedger(ctx, t.ledger)
	defer release()
	result, err := t.Runner.Run(ctx, job)
	if err == nil && !runner.Settled(result) {
		err = failure{result.Stop, errors.New(result.Error)}
	}
	return result, err
}

// each calls do for several inputs at once, each on its own branch of the journal.
func each[In, Out any](
	ctx context.Context, t *training, label string, inputs []In, do func(context.Context, In) (Out, error),
) ([]Out, error) {
	indexes := make([]int, len(inputs))
	for i := range indexes {
		indexes[i] = i
	}
	outputs := make([]Out, 0, len(inputs))
	err := pool.Run(ctx, t.Jobs, pool.Slice(indexes), func(ctx context.Context, i int) (Out, error) {
		return do(hone.WithBranch(ctx, strconv.Itoa(i)), inputs[i])
	}, func(output Out) error {
		outputs = append(outputs, output)
		t.Progress(label, len(outputs), len(inputs), "")
		return nil
	})
	return outputs, err
}
