package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// Memory says what a job takes from the repository's past runs, and leaves for later ones.
type Memory struct {
	// Own shows the lessons that a person added and a coding spec's guidance, and Rules the lessons that were learned.
	// Examples shows past fixes: a coding spec's examples, or else the latest that passed.
	Own      bool `json:"own,omitempty"`
	Rules    bool `json:"rules,omitempty"`
	Examples bool `json:"examples,omitempty"`
	// Teach lets later jobs be shown this one's passes as examples.
	Teach bool `json:"teach,omitempty"`
	// Learn has a model state the cause and the rule of each corrected failure.
	Learn bool `json:"learn,omitempty"`
}

// Memories are the choices of --lessons.
var Memories = map[string]Memory{
	"fixes":    {Own: true, Examples: true, Teach: true},
	"on":       {Own: true, Rules: true, Examples: true, Teach: true, Learn: true},
	"recall":   {Own: true, Rules: true, Examples: true},
	"rules":    {Own: true, Rules: true},
	"examples": {Own: true, Examples: true},
	"own":      {Own: true},
	"learn":    {Teach: true, Learn: true},
	"off":      {},
}

// A reminder is what one prompt is shown of the past.
type reminder struct {
	Lessons []store.Lesson `json:"lessons,omitempty"`
	Fixes   []memory.Fix   `json:"fixes,omitempty"`
}

// recall returns what bears on an attempt. It is a step, so that a resumed run is shown the same.
// inHand is called only if the repository has something to remember.
func (t *task) recall(ctx context.Context, b hone.Brief, inHand func() []edit.File) (reminder, error) {
	wanted, s := t.job.Memory, t.runner.Store
	if s == nil || !wanted.Own && !wanted.Rules && !wanted.Examples {
		return reminder{Fixes: t.examples}, nil
	}
	r, err := hone.Effect(ctx, "lessons", b.Round, func() (r reminder, err error) {
		// On a stage, a past fix may be this very task's answer.
		if r.Lessons, err = t.pastLessons(ctx, s); err == nil && wanted.Examples && t.stage == nil && t.examples == nil {
			r.Fixes, err = t.pastFixes(ctx, s)
		}
		if err != nil || len(r.Lessons)+len(r.Fixes) == 0 {
			return r, err
		}
		at := memory.Situation{Task: b.Task, Error: t.state(b)}
		for _, f := range inHand() {
			at.Files = append(at.Files, edit.File{Path: t.Prefix + f.Path, Text: f.Text})
		}
		r = reminder{at.Lessons(r.Lessons), at.Fixes(r.Fixes)}
		for i := range r.Fixes {
			r.Fixes[i].Before, r.Fixes[i].After = t.filesOf(ctx, r.Fixes[i].Diff)
		}
		return r, nil
	})
	for _, l := range r.Lessons {
		t.recalled[l.ID] = l
	}
	r.Fixes = append(r.Fixes, t.examples...)
	return r, err
}

// takeExamples makes past fixes of a coding spec's examples, the nearest first.
func (t *task) takeExamples(ctx context.Context, examples []spec.Example) {
	for _, e := range slices.Backward(examples) {
		fix := memory.Fix{Task: e.Vars["task"], Diff: e.Output + "\n"}
		fix.Before, fix.After = t.filesOf(ctx, fix.Diff)
		t.examples = append(t.examples, fix)
	}
}

// pastLessons returns a person's own lessons and the latest learned ones, as far as the job wants them.
func (t *task) pastLessons(ctx context.Context, s *store.Store) (lessons []store.Lesson, err error) {
	const mostLearned = 500
	wanted := t.job.Memory
	for l, err := range s.Lessons(ctx, t.Root) {
		if err != nil {
			return nil, err
		}
		if own := l.Rounds == 0; !l.Retired && (own && wanted.Own || !own && wanted.Rules && len(lessons) < mostLearned) {
			lessons = append(lessons, l)
		}
	}
	return lessons, nil
}

// LongestExample is the most bytes of a change that is shown as a past fix.
const LongestExample = 2400

// pastFixes returns the short changes that passed in the repository's latest runs.
func (t *task) pastFixes(ctx context.Context, s *store.Store) (fixes []memory.Fix, err error) {
	const mostRuns = 200
	latest := store.Filter{Spec: runner.RepositoryName(t.Root), Kinds: []store.Kind{store.Code}, Stop: hone.StopPassed, Limit: mostRuns}
	for run, err := range s.List(ctx, latest) {
		if err != nil {
			return nil, err
		}
		var job Job
		_, input := runner.RequestOf(run)
		if json.Unmarshal(runner.PlanOf(run), &job) != nil || !job.Memory.Teach || len(run.Output) > LongestExample ||
			!strings.HasPrefix(job.Dir+"/", t.Root+"/") {
			continue
		}
		fixes = append(fixes, memory.Fix{Task: input.Vars["task"], Diff: run.Output})
	}
	return fixes, nil
}

// filesOf returns the whole files on each side of a diff, or nothing if they are long or Git no longer has them.
func (t *task) filesOf(ctx context.Context, diff string) (before, after []edit.File) {
	const longest = 2000
	size := 0
	for _, change := range workspace.Changes(diff) {
		name, isHere := strings.CutPrefix(change.Path, t.Prefix)
		old, text := t.Blob(ctx, change.Before), t.Blob(ctx, change.After)
		if size += len(text); !isHere || text == "" || size > longest {
			return nil, nil
		}
		if after = append(after, edit.File{Path: name, Text: text}); old != "" {
			before = append(before, edit.File{Path: name, Text: old})
		}
	}
	return before, after
}

// learn notes how the recalled lessons fared, and keeps a lesson from a corrected failure. It
// returns what that took.
func (t *task) learn(ctx context.Context, r hone.Result) (usage llm.Usage, err error) {
	w := t.checklist
	s := w.runner.Store
	if s == nil || !w.job.Memory.Learn || !runner.Settled(r) {
		return usage, nil
	}
	for _, l := range t.recalled {
		err = cmp.Or(err, s.NoteOutcome(l.ID, memory.PassedSooner(l, r)))
	}
	lesson, found := memory.CodeLesson(store.Correction{Prompt: t.item.Text, Result: r}, t.rubric, w.job.Vars)
	if !found {
		return usage, err
	}
	if t.teacher == nil && !w.job.Unjudged {
		t.teacher, _ = w.runner.Models.Judge(ctx, w.job.Recipe.Spec, "genuine") // Without one, the lesson keeps its plain form.
	}
	if t.teacher != nil {
		ledger := hone.NewLedger(ctx, "the run", Budget{t.limits.Tokens, t.limits.Cost, t.limits.Time}.less(r.Usage))
		ctx, cancel := hone.WithLedger(ctx, ledger)
		defer cancel()
		lesson, usage = memory.Explain(ctx, t.teacher, lesson, w.job.Vars)
	}
	lesson.Scope = t.Root
	return usage, cmp.Or(err, s.AddLesson(lesson))
}
