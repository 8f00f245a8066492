package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/spec"
)

// A bland answer can meet a rubric. So a reader checks what is taught against its task, and a winner's answers against the spec's own.

// A Preference counts the sealed cases by the answer that the reader chose, where both sides had one that passed.
type Preference struct {
	Before int `json:"before"`
	After  int `json:"after"`
	Ties   int `json:"ties"`
	// Unscored counts the cases in which its reply was of no use, or changed with the order.
	Unscored int    `json:"unscored,omitempty"`
	Judge    string `json:"judge"`
}

// findReader takes the spec's judge, or the teacher if there is none or only a small one. A coding task has its tests.
func (l *Learner) findReader(ctx context.Context) error {
	var specs []*spec.Spec
	if l.Recipe.Spec.NamesJudge() {
		specs = append(specs, l.Recipe.Spec)
	}
	if l.Teacher != "" {
		teaching, err := l.Recipe.Spec.With(spec.Overrides{Judge: l.Teacher, Dir: l.Recipe.Overrides.Dir})
		if specs = append(specs, teaching); err != nil {
			return err
		}
	}
	for i := 0; i < len(specs) && !l.isCoding(); i++ {
		reader, about, err := l.Runner.Models.Comparer(ctx, specs[i])
		if errors.Is(err, spec.ErrCannotCompare) {
			continue
		}
		if l.reader, l.readerName = reader, about.Name; err != nil || !small.Is(about) {
			return err
		}
	}
	return nil
}

// read makes the reader's calls of that name. A reply that cannot be used is counted, and is no error.
func (l *Learner) read(ctx context.Context, name string, ask func(context.Context) error) error {
	var failure error
	err := l.Series.Do(ctx, name, func(ctx context.Context) error {
		failure = ask(ctx)
		return context.Cause(ctx)
	})
	switch {
	case err != nil || failure == nil:
		return err
	case errors.Is(failure, hone.ErrBudget):
		return batch.ErrBudget
	case errors.Is(failure, judge.ErrUnusable), gate.IsTooLong(hone.Result{Error: failure.Error()}):
		l.unread.Add(1)
		return nil
	}
	return fmt.Errorf("%w, since the answers could not be read: %w", batch.ErrOutage, failure)
}

var onTask = hone.Criterion{ID: "on-task", Text: "Does what the task asks, and makes sense as an answer to this very task."}

// isOffTask reports whether the reader fails a teacher's answer that has met the rubric.
func (l *Learner) isOffTask(ctx context.Context, t trial) (is bool, err error) {
	isKnown := slices.ContainsFunc(t.of.offered, func(a answer) bool { return a.rank == given && gate.Key(a.output) == gate.Key(t.Output) })
	if l.reader == nil || !t.isGood() || isKnown {
		return false, nil
	}
	s := judge.Background(t.loop)
	s.Task, s.Draft, s.Criteria = strings.TrimSpace(s.System+"\n\n"+s.Task), t.Output, hone.Rubric{onTask}
	err = l.read(ctx, "on task "+t.of.traits.Text, func(ctx context.Context) error {
		verdicts, err := l.reader.Evaluate(ctx, s)
		is = len(verdicts) > 0 && verdicts[0].Outcome == hone.Fail
		return err
	})
	if is {
		l.offTask.Add(1)
	}
	return is, err
}

// notePass keeps a change's first answer to a case that passes.
func (l *Learner) notePass(t trial) {
	if l.reader != nil && t.isGood() {
		l.passes.LoadOrStore(tried{t.change, t.of}, t)
	}
}

// prefer compares the answers of up to mostCompared sealed cases. It returns why the challenger is refused, if it is.
func (l *Learner) prefer(ctx context.Context, holder, challenger *Change, sealed []*Case) (p *Preference, refusal string, err error) {
	const mostCompared = 40
	var pairs [][2]trial
	for _, c := range sealed {
		before, hasBefore := l.passes.Load(tried{holder, c})
		after, hasAfter := l.passes.Load(tried{challenger, c})
		if hasBefore && hasAfter && len(pairs) < mostCompared {
			pairs = append(pairs, [2]trial{before.(trial), after.(trial)})
		}
	}
	if pairs == nil {
		return nil, "", nil
	}
	ask := func(ctx context.Context, pair [2]trial) (chosen judge.Preference, err error) {
		err = l.read(ctx, "preference "+pair[0].of.traits.Text, func(ctx context.Context) (err error) {
			chosen, err = judge.Prefer(ctx, l.reader, judge.Background(pair[0].loop), pair[0].Output, pair[1].Output)
			return err
		})
		return chosen, err
	}
	var tally stats.Tally
	unscored := 0
	err = pool.Run(ctx, l.Jobs, pool.Slice(pairs), ask, func(chosen judge.Preference) error {
		c := pairs[tally.Pairs().Cases()][0].of
		if chosen.Split || chosen.Better == "" {
			unscored++
		}
		tally.Add(gate.Key(c.traits.Group), chosen.Better == judge.First, chosen.Better == judge.Second)
		l.Progress("Comparing answers", tally.Pairs().Cases(), -1, len(pairs))
		return nil
	})
	counts := tally.Pairs()
	p = &Preference{Before: counts.OnlyA, After: counts.OnlyB, Ties: counts.Neither - unscored, Unscored: unscored, Judge: l.readerName}
	if counts.Worse() {
		refusal = "its answers are worse: " + p.String()
	}
	return p, refusal, err
}

func (p Preference) String() string {
	text := fmt.Sprintf("where both passed, %s preferred the new answer in %s and the old one in %d, with %s",
		p.Judge, report.Count(p.After, "case"), p.Before, report.Count(p.Ties, "tie"))
	if p.Unscored > 0 {
		text += fmt.Sprintf(". In %d more it made no firm choice, so only the rubric vouches for those", p.Unscored)
	}
	return text
}

func (l *Learner) noteReading() {
	if n := int(l.offTask.Load()); n > 0 {
		l.Note(fmt.Sprintf("Left out %s by the teacher that met the rubric, but not the task.", report.Count(n, "answer")))
	}
	if n := int(l.unread.Load()); n > 0 {
		l.Note(fmt.Sprintf("%s gave no usable opinion on %s, so only the rubric vouches for those.", l.readerName, report.Count(n, "answer")))
	}
}
