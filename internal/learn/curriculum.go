package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/spec"
)

// How many training cases a round practises on: of those without an answer, and of those with one.
// A coder practises on more of the second, since it is taught its mistakes.
const mostOpen, mostAnswered, mostSolved = 100, 24, 100

// A curriculum holds what an adapter is taught: a verified answer for each training case that has one.
type curriculum struct {
	*Learner
	cases   []*Case
	answers map[*Case]answer
	// trained holds the answer that each case was last trained on.
	trained map[*Case]answer
	// practised counts a case's first drafts, and failing says that the last one failed.
	practised map[*Case]int
	failing   map[*Case]bool
	// rejected holds each case's latest first draft that failed.
	rejected map[*Case]string
	// student is the spec's writer.
	student hone.Writer
	// tooLong holds the names of the cases of which a row does not fit the trainer's device.
	tooLong map[string]bool
}

func newCurriculum(l *Learner, cases []*Case, trained []answer) *curriculum {
	c := &curriculum{
		Learner: l, cases: cases, answers: map[*Case]answer{}, trained: map[*Case]answer{},
		practised: map[*Case]int{}, failing: map[*Case]bool{}, rejected: map[*Case]string{}, tooLong: map[string]bool{},
	}
	c.noteTrained(trained)
	return c
}

// addKnown keeps, for each case, the best of its offered answers that meets today's rubric.
func (c *curriculum) addKnown(ctx context.Context, writer *Change) error {
	for _, of := range c.cases {
		if writer.adapter != "" && !of.traits.Taught && of.task == nil { // Trained on its own passes, an adapter gets worse.
			of.offered = slices.DeleteFunc(of.offered, func(a answer) bool { return a.rank == firstDraft })
		}
	}
	answers, err := c.knownAnswers(ctx, writer, c.cases, mostKnownAnswers)
	for _, a := range answers {
		c.answers[a.of] = a
	}
	before := len(c.cases)
	c.cases = slices.DeleteFunc(slices.Clone(c.cases), func(of *Case) bool {
		_, answered := c.answers[of]
		return of.isOutOfReach && !answered && !of.traits.Taught
	})
	if n := before - len(c.cases); n > 0 {
		c.Note(fmt.Sprintf("Left out %s, since the writer is not shown all the code that the solution changes.", report.Count(n, "training task")))
	}
	return err
}

// practise has the writer draft some of the cases, finds answers for those that it fails, and returns
// the number that it failed. An adapter is not trained on its own passes, so the teacher answers those too.
func (c *curriculum) practise(ctx context.Context, writer *Change) (failures int, err error) {
	var unanswered []*Case
	err = c.tryAll(ctx, &stage{name: "First drafts", change: writer, overrides: firstDraftOnly}, c.toPractise(), func(t trial) {
		if t.loop != nil {
			c.student = t.loop.Writer
		}
		if c.adapting.session.MostTokens() > 0 && !c.fits(c.openingOf(t)) { // No teacher is paid for it.
			c.cases = slices.DeleteFunc(c.cases, func(of *Case) bool { return of == t.of && !of.traits.Taught })
			return
		}
		known, answered := c.answers[t.of]
		// A task's own solution serves only where no model has found one.
		answered = answered && (t.of.task == nil || known.rank != given || t.isGood() && writer.adapter != "")
		c.practised[t.of]++
		switch c.failing[t.of] = t.hasFailed(); {
		case c.failing[t.of]:
			c.rejected[t.of], t.of.mistake = t.Output, t.First
			if failures++; !answered {
				unanswered = append(unanswered, t.of)
			}
		case answered || !t.isTeachable():
		case writer.adapter == "":
			c.answers[t.of] = t.answer(firstDraft)
		default:
			unanswered = append(unanswered, t.of)
		}
	})
	if err == nil && c.Teacher != "" && len(unanswered) > 0 {
		restore := c.adapting.yieldToTeacher(ctx)
		unanswered, err = c.mend(ctx, "The teacher", writer, unanswered, c.Teacher, taught)
		restore()
	}
	if err == nil {
		failed := slices.DeleteFunc(unanswered, func(of *Case) bool { return !c.failing[of] || c.answers[of].of != nil })
		_, err = c.mend(ctx, "Mending failures", writer, failed, "", corrected)
	}
	return failures, err
}

// openingOf returns a trial's first request as a row with no answer.
func (c *curriculum) openingOf(t trial) finetune.Row {
	req := t.Request
	if student, is := c.student.(hone.ModelWriter); is && t.loop != nil && t.of.task == nil {
		req, _ = firstRequest(*t.loop, student) // Making its row reports the error.
	}
	return finetune.Row{Messages: finetune.Chat(req, ""), Parent: t.of.Name}
}

// fits reports whether a row can be trained on, and notes its case if not.
func (c *curriculum) fits(row finetune.Row) bool {
	fits := c.adapting.session.Fits(row)
	if !fits {
		c.tooLong[row.Parent] = true
	}
	return fits
}

// toPractise picks the cases that have been drafted least often, and of those first the ones that no adapter has learned.
func (c *curriculum) toPractise() []*Case {
	var open, answered []*Case
	byTries := func(a, b *Case) int {
		return cmp.Or(c.practised[a]-c.practised[b], untaughtFirst(a, b))
	}
	for _, of := range slices.SortedStableFunc(slices.Values(c.cases), byTries) {
		if _, has := c.answers[of]; has {
			answered = append(answered, of)
		} else {
			open = append(open, of)
		}
	}
	most := mostAnswered
	if c.adapting.SolutionsOnly {
		most = 0
	} else if c.isCoding() {
		most = mostSolved
	}
	return slices.Concat(open[:min(len(open), mostOpen)], answered[:min(len(answered), most)])
}

// mend gives the cases whole runs, by another model if one is named, and returns those that still fail.
func (c *curriculum) mend(
	ctx context.Context, name string, writer *Change, cases []*Case, model string, r rank,
) (left []*Case, err error) {
	err = c.tryAll(ctx, &stage{name: name, change: writer, overrides: spec.Overrides{Writer: model}}, cases, func(t trial) {
		if t.isTeachable() {
			c.answers[t.of] = t.answer(r)
		} else {
			left = append(left, t.of)
		}
	})
	return left, err
}

// chosen returns the answers to train on. The writer's own first drafts are at most half of
// a large set, since they teach it little and make its replies more alike.
func (c *curriculum) chosen() []answer {
	const alwaysKept = 16
	var own, others []answer
	for _, of := range c.cases {
		if a, has := c.answers[of]; has && a.rank == firstDraft && !c.failing[of] {
			own = append(own, a)
		} else if has {
			others = append(others, a)
		}
	}
	slices.SortStableFunc(own, betterExample)
	return append(others, own[:min(len(own), max(len(others), alwaysKept))]...)
}

// noteTrained records that the adapter has been trained on these answers, and returns all that it has been.
func (c *curriculum) noteTrained(answers []answer) []answer {
	for _, a := range answers {
		c.trained[a.of] = a
	}
	var all []answer
	for _, of := range c.cases {
		if a, has := c.trained[of]; has {
			all = append(all, a)
		}
	}
	return all
}

// isNew reports whether the adapter has yet to learn an answer.
func (c *curriculum) isNew(a answer) bool {
	return c.failing[a.of] || c.trained[a.of].output != a.output
}

// rows puts each answer after the messages that ask the student for a first draft of its case.
func (texts) rows(_ context.Context, c *curriculum, _ *Change, answers []answer) ([]finetune.Row, error) {
	student, _ := c.student.(hone.ModelWriter)
	if student.Model == nil {
		return nil, fmt.Errorf("no run could start: %s", c.lastError.Load())
	}
	rows := make([]finetune.Row, len(answers))
	for i, a := range answers {
		req, err := firstRequest(*a.loop, student)
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", a.of.Name, err)
		}
		rows[i] = finetune.Row{
			Messages: finetune.Chat(req, a.output), Kind: "train", Parent: a.of.Name, Author: origins[a.rank], New: c.isNew(a),
		}
		if draft := c.rejected[a.of]; draft != a.output { // A judge may have passed it once and failed it once.
			rows[i].Rejected = draft
		}
	}
	return rows, nil
}
