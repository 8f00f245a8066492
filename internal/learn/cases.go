package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/spec"
)

// answerColumn holds a case's right answer.
const answerColumn = "output"

// Columns are those that a file of cases may have besides the spec's variables. None is needed,
// and one that the spec uses as a variable means nothing more.
var Columns = map[string]bool{answerColumn: false, gate.SplitColumn: false, gate.GroupColumn: false}

// Cases are held in memory, so their number is limited.
const (
	mostCases     = 100_000
	mostSavedRuns = 10_000
)

// A Case is an input, and what is known of its answers.
type Case struct {
	// Name is the row's id or number, or the id of a saved run.
	Name string
	runner.Input
	traits gate.Traits
	// shown holds the variables that the writer is shown. Only these go into an example.
	shown map[string]string
	// attached says that one of those is an image or a PDF, for which shown has its digest.
	attached bool
	// offered are answers that may be right. None is used until it has met the rubric.
	offered []answer
	// wrong holds the drafts that a person has marked as failing.
	wrong []string

	// task is set for a coding task, and invalid says why it cannot be run.
	task    *coding.Case
	invalid error
	// mistake is the latest first try at it that failed.
	mistake coding.Attempt
	// isOutOfReach says that the writer is not shown the code that its solution changes.
	isOutOfReach bool
}

// Traits implements [gate.Case].
func (c *Case) Traits() gate.Traits { return c.traits }

// A rank says where an answer came from. The lower is the better example.
type rank int

const (
	marked rank = iota
	corrected
	given
	taught
	firstDraft
)

// origins word the ranks, in a learned spec and in an adapter's cases.
var origins = map[rank]string{
	marked: "marked by a person", corrected: "a corrected failure", given: "the answer that came with the case",
	taught: "the teacher's answer", firstDraft: "a first draft that passed",
}

func rankOf(origin string) rank {
	for r, words := range origins {
		if words == origin {
			return r
		}
	}
	return given
}

// An answer is an output for a case.
type answer struct {
	of     *Case
	output string
	rank   rank
	// judged holds the verdicts that it already has, with a person's in place of the judge's.
	judged map[string]hone.Outcome
	// unsourced counts its figures that its case does not have, and onTopic the words that it does.
	unsourced, onTopic int
	// loop is the one whose rubric it has met.
	loop *hone.Loop
	// attempt is the answer to a coding task, and turn has it as a reply to the writer's first request.
	attempt coding.Attempt
	turn    coding.Turn
}

// untaughtFirst puts the cases that an adapter has learned after the others.
func untaughtFirst(a, b *Case) int {
	isTaught := map[bool]int{true: 1}
	return isTaught[a.traits.Taught] - isTaught[b.traits.Taught]
}

func (c *Case) isMarkedWrong(draft string) bool { return slices.Contains(c.wrong, gate.Key(draft)) }

// canBeShown is false for a case that is more than text in variables, as a conversation or an image is.
func (c *Case) canBeShown() bool {
	return !c.attached && (c.Chat == nil || len(c.Chat.History) == 0 && c.Chat.Last == "")
}

// A reader makes cases for one spec.
type reader struct {
	spec *spec.Spec
	// shown are the variables that the writer sees, and hidden those that it does not.
	shown, hidden []string
}

func newReader(s *spec.Spec) reader {
	r := reader{spec: s, shown: s.ShownVariables()}
	for _, name := range slices.Sorted(maps.Keys(s.Variables())) {
		if !slices.Contains(r.shown, name) {
			r.hidden = append(r.hidden, name)
		}
	}
	return r
}

func (r reader) newCase(name string, in runner.Input) *Case {
	if r.spec.Code() != nil {
		return r.newTask(name, in)
	}
	c := &Case{Name: name, Input: in, shown: map[string]string{}}
	names := r.shown
	if r.spec.ReadsAnyVariable() {
		names = slices.Concat(names, slices.DeleteFunc(slices.Collect(maps.Keys(in.Vars)), func(name string) bool {
			_, isSpecial := Columns[name]
			return isSpecial || name == "id" || slices.Contains(r.hidden, name)
		}))
	}
	for _, name := range names {
		if value, ok := spec.Value(in.Vars, name); attach.Is(value) {
			c.shown[name], c.attached = attach.Digest(attach.Reference(value)), true
		} else if ok {
			c.shown[name] = value
		}
	}
	texts := valuesOf(c.shown)
	if in.Chat != nil {
		for _, turn := range in.Chat.History {
			texts = append(texts, turn.Content)
		}
		texts = append(texts, in.Chat.Last)
	}
	c.traits.Text, c.traits.Values = strings.Join(texts, "\n"), texts
	// What a hidden criterion compares with is often the answer itself.
	for _, name := range slices.Concat([]string{answerColumn}, r.hidden) {
		if value, _ := spec.Value(in.Vars, name); !slices.Contains(r.shown, name) && !attach.Is(value) {
			c.offer(answer{output: value, rank: given})
		}
	}
	return c
}

func (c *Case) offer(a answer) {
	if a.output = c.trim(a.output); a.output != "" {
		c.offered = append(c.offered, a)
	}
}

// trim takes the space off an answer's ends. In a patch, only the last line break is spare.
func (c *Case) trim(output string) string {
	if c.task != nil && strings.TrimSpace(output) != "" {
		return strings.TrimSuffix(output, "\n")
	}
	return strings.TrimSpace(output)
}

// valuesOf returns the values in the order of their names.
func valuesOf(vars map[string]string) (values []string) {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		values = append(values, vars[name])
	}
	return values
}

// SplitFile deals the rows of a file to their parts, or says that there are too few.
// It tells Note of each row that cannot be run, and spends nothing.
func (l *Learner) SplitFile(ctx context.Context, source *cases.Source) (gate.Splits[*Case], error) {
	all, err := l.readCases(ctx, source)
	if err != nil {
		return gate.Splits[*Case]{}, err
	}
	splits, err := l.splitWithEarlier(ctx, all)
	if err != nil {
		return splits, err
	}
	if err = splits.Enough(); err != nil && l.isCoding() {
		err = fmt.Errorf("%w. `hone tasks` makes more, and an adapter needs some hundreds", err)
	} else if err != nil && slices.ContainsFunc(all, (*Case).isPlaced) {
		err = fmt.Errorf("%w. The columns `split` and `group` decide where a case goes", err)
	}
	return splits, err
}

// SplitSavedRuns is SplitFile for the inputs of the spec's saved runs.
func (l *Learner) SplitSavedRuns(ctx context.Context) (gate.Splits[*Case], error) {
	all, err := l.kind().savedCases(ctx)
	if err != nil {
		return gate.Splits[*Case]{}, err
	}
	splits, err := l.splitWithEarlier(ctx, all)
	if err != nil {
		return splits, err
	}
	if len(all) == 0 && !l.isCoding() && l.hasCodingRuns(ctx) {
		return splits, errors.New("to learn from runs of `hone code`, the spec must say how to test; add `code: {test: …}` to it")
	}
	if err = splits.Enough(); err != nil {
		err = fmt.Errorf("the saved runs of %s give %w. Or name a file of cases", l.Recipe.Spec.Name(), err)
	}
	if err != nil && l.isCoding() {
		err = fmt.Errorf("%w, which `hone tasks` makes", err)
	}
	return splits, err
}

func (l *Learner) splitWithEarlier(ctx context.Context, all []*Case) (gate.Splits[*Case], error) {
	all, err := l.withEarlier(ctx, all)
	if err != nil {
		return gate.Splits[*Case]{}, err
	}
	return l.kind().split(ctx, all)
}

func (texts) split(_ context.Context, all []*Case) (gate.Splits[*Case], error) {
	return gate.Split(all), nil
}

func (c *Case) isPlaced() bool { return c.traits.Part != 0 || c.traits.Group != "" }

func (l *Learner) readCases(ctx context.Context, source *cases.Source) ([]*Case, error) {
	if source.Total > mostCases {
		return nil, fmt.Errorf("there are %d cases, and learning takes at most %d; give a sample", source.Total, mostCases)
	}
	r, variables := newReader(l.Recipe.Spec), l.Recipe.Spec.Variables()
	wrong, err := l.markedWrong(ctx, r)
	if err != nil {
		return nil, err
	}
	var all []*Case
	for row, err := range source.All {
		if err != nil {
			return nil, err
		}
		c := r.newCase(row.Name, runner.Input{Vars: row.Vars, Rubric: row.Rubric}.Under(l.Vars).Conversing(l.Recipe.Spec))
		if err := cmp.Or(row.Err, c.invalid, runner.Job{Recipe: l.Recipe, Input: c.Input}.Validate()); err != nil {
			l.Note(fmt.Sprintf("%s is left out: %s", row.Where, strings.TrimPrefix(err.Error(), row.Where+" ")))
			continue
		}
		if _, isVariable := variables[gate.SplitColumn]; !isVariable {
			if c.traits.Part, err = gate.ParsePart(row.Vars[gate.SplitColumn]); err != nil {
				return nil, fmt.Errorf("%s: %w", row.Where, err)
			}
		}
		if _, isVariable := variables[gate.GroupColumn]; !isVariable {
			c.traits.Group = row.Vars[gate.GroupColumn]
		}
		c.offer(answer{output: row.Draft, rank: given})
		c.wrong = wrong[gate.Key(c.traits.Text)]
		all = append(all, c)
	}
	if l.isCoding() { // A task's function is guarded as its group is, by leaving tasks out.
		return all, nil
	}
	given, err := gate.PartsOfGroups(all)
	for _, c := range all {
		c.traits.Part = cmp.Or(c.traits.Part, given[gate.Key(c.traits.Group)])
	}
	return all, err
}
