package runner

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/store"
)

// Lessons says what a job does with the lessons of its spec or repository.
type Lessons int

// The choices.
const (
	// AsSpecified recalls and learns for code, and for a spec that asks to.
	AsSpecified Lessons = iota
	// RecallOnly is AsSpecified without learning or keeping outcomes.
	RecallOnly
	// LearnOnly is AsSpecified without recalling.
	LearnOnly
	NoLessons
)

const mostRecalled = 3

// scope returns whose lessons the job uses, or "" for none.
func (rn *Runner) scope(job Job) string {
	switch {
	case rn.Store == nil, job.Lessons == NoLessons:
		return ""
	case job.Repository != nil:
		return job.Repository.Root
	case job.Spec.Lessons():
		return Scope(job.Path)
	}
	return ""
}

// Scope returns the name under which a spec file's lessons are kept.
func Scope(path string) string {
	path, _ = filepath.Abs(path)
	real, _ := filepath.EvalSymlinks(path)
	return cmp.Or(real, path)
}

// Taught reports whether a recipe's lessons came, in part, from this input.
func (rn *Runner) Taught(ctx context.Context, recipe Recipe, in Input) (bool, error) {
	return rn.Store.HasInput(ctx, Scope(recipe.Path), inputDigest(in))
}

func inputDigest(in Input) string {
	vars := maps.Clone(in.Vars)
	delete(vars, "id")
	return digest(vars)
}

// runAndLearn runs the loop with its lessons, and keeps what it corrects.
func (rn *Runner) runAndLearn(ctx context.Context, job Job, loop *hone.Loop) (hone.Result, error) {
	scope, documents := rn.scope(job), loop.ContextFor(hone.ForWriter)
	var recalled []store.Lesson
	if scope != "" && job.Lessons != LearnOnly {
		var err error
		if recalled, err = hone.Effect(ctx, "lessons", scope, func() ([]store.Lesson, error) { return rn.recallFor(ctx, job, scope, loop.Task) }); err != nil {
			return hone.Result{}, err
		}
	}
	if len(recalled) > 0 {
		loop.Context = append(loop.Context, hone.Source{
			Document: learn.Document(recalled), For: hone.ForWriter, Aside: true,
		})
	}
	result, err := loop.Run(ctx)
	if job.Repository != nil {
		result.Branch = job.Repository.Branch(result)
	}
	if err != nil || rn.Store == nil || !Settled(result) || WhollyReused(result) {
		return result, err
	}
	c := store.Correction{
		System: loop.System, Prompt: hone.Brief{Context: documents, Task: loop.Task}.Prompt(),
		Result: result,
	}
	if len(c.Failures()) > 0 {
		c.Author = result.Rounds[result.BestRound-1].Writer
		rn.Store.AddCorrection(c)
	}
	if scope == "" || job.Lessons == RecallOnly {
		return result, nil
	}
	for _, l := range recalled {
		err = cmp.Or(err, rn.Store.NoteOutcome(l.ID, learn.Helped(l, result)))
	}
	for _, l := range learn.Distil(c, loop.Rubric, job.Vars, job.Repository != nil) {
		l.Scope, l.Task = scope, loop.Task
		err = cmp.Or(err, rn.Store.AddLesson(l), rn.Store.NoteInput(scope, inputDigest(job.Input)))
	}
	return result, err
}

// Recall returns the few lessons of a scope that bear most on a task.
func (rn *Runner) Recall(ctx context.Context, scope, task string) ([]store.Lesson, error) {
	return rn.recallMore(ctx, nil, scope, task, func(store.Lesson) bool { return true })
}

// recallFor is Recall for a job. A spec's tasks share a rubric, but those of a
// repository may share only their phrasing, which must not recall what hone learned.
func (rn *Runner) recallFor(ctx context.Context, job Job, scope, task string) ([]store.Lesson, error) {
	if job.Repository == nil {
		return rn.Recall(ctx, scope, task)
	}
	const recentRuns = 50
	var others []string
	for run, err := range rn.Store.List(ctx, store.Filter{Spec: job.name(), Kinds: []store.Kind{store.Code}, Limit: recentRuns}) {
		if err != nil {
			return nil, err
		}
		_, in := RequestOf(run)
		others = append(others, in.Vars["task"])
	}
	recalled, err := rn.Recall(ctx, scope, learn.Subject(task, others))
	if err != nil {
		return nil, err
	}
	addedByHand := func(l store.Lesson) bool { return l.Rounds == 0 }
	return rn.recallMore(ctx, recalled, scope, task, addedByHand)
}

func (rn *Runner) recallMore(
	ctx context.Context, recalled []store.Lesson, scope, query string, wanted func(store.Lesson) bool,
) ([]store.Lesson, error) {
	for l, err := range rn.Store.SearchLessons(ctx, scope, query) {
		if err != nil || len(recalled) == mostRecalled {
			return recalled, err
		}
		if !l.Retired && wanted(l) && !slices.ContainsFunc(recalled, func(had store.Lesson) bool { return had.ID == l.ID }) {
			// The other fields hold another run's text.
			recalled = append(recalled, store.Lesson{ID: l.ID, Text: l.Text, Rounds: l.Rounds})
		}
	}
	return recalled, nil
}
