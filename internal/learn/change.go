package learn

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/spec"
)

// A Change is what a candidate adds to the spec. One with only a name adds nothing.
type Change struct {
	Name     string
	guidance string
	// answers are its examples. If nearest is set, each case is shown only that many.
	answers []answer
	nearest int
	// outputsOnly shows the examples' outputs without their prompts.
	outputsOnly bool
	// public are the examples' words that other cases show to be no one's.
	public []string
	// resized returns a change of the same kind that shows n examples. It is nil if there are none.
	resized func(n int) *Change
	// writer, if set, is the spec's writer with adapter, which has been trained on some answers.
	writer, adapter string
	trained         *trainedOn

	once    sync.Once
	applied *spec.Spec
	err     error
}

// guidanceName names a version of the guidance, counted from 0.
func guidanceName(version int) string {
	if version == 0 {
		return "guidance"
	}
	return fmt.Sprintf("guidance (version %d)", version+1)
}

// usualExamples is how many a first candidate shows.
const usualExamples = 3

// firstChanges returns a candidate of each kind for which there is material.
func firstChanges(found gathered, guidance []string) []*Change {
	var changes []*Change
	for version, text := range guidance {
		changes = append(changes, &Change{Name: guidanceName(version), guidance: text})
	}
	if len(found.answers) > 0 {
		changes = append(changes, fixedExamples("", found.answers, usualExamples))
	}
	if len(found.taught) > 0 {
		changes = append(changes, fixedExamples(" by the teacher", found.taught, usualExamples))
	}
	all := slices.Clone(found.answers)
	for _, a := range found.taught {
		if !found.hasAnswer(a.of) {
			all = append(all, a)
		}
	}
	// With few answers, fixed examples do as well, and their prompt can be cached.
	if len(all) >= 3*usualExamples {
		changes = append(changes, nearestExamples(all, usualExamples))
	}
	if recur(all) && all[0].of.task == nil {
		changes = append(changes, nearestOutputs(all, usualExamples))
	}
	return changes
}

// recur reports whether the answers are few and repeat, as categories do.
func recur(answers []answer) bool {
	distinct := map[string]bool{}
	for _, a := range answers {
		distinct[a.output] = true
	}
	return len(distinct) > 1 && 2*len(distinct) <= len(answers)
}

// variations returns what might beat the change, given the standings that it leads: more
// examples if it still fails often and else fewer, and guidance too if that helped alone.
func (c *Change) variations(guidance []string, standings []gate.Standing) []*Change {
	if c.resized == nil {
		return nil
	}
	const goodEnough = 0.9
	rates := map[string]float64{}
	for _, s := range standings {
		rates[s.Name] = float64(s.Passed) / float64(max(s.Tried, 1))
	}
	variations := []*Change{c.resized(1)}
	if rates[c.Name] < goodEnough {
		variations[0] = c.resized(2 * usualExamples)
	}
	best := 0
	for version := range guidance {
		if rates[guidanceName(version)] > rates[guidanceName(best)] {
			best = version
		}
	}
	if rates[guidanceName(best)] > rates[standings[0].Name] {
		variations = append(variations, &Change{
			Name: c.Name + " and " + guidanceName(best), guidance: guidance[best],
			answers: c.answers, nearest: c.nearest, outputsOnly: c.outputsOnly,
		})
	}
	return variations
}

// fixedExamples shows every case the best n answers that differ from each other, the best last.
func fixedExamples(whose string, answers []answer, n int) *Change {
	c := &Change{resized: func(n int) *Change { return fixedExamples(whose, answers, n) }}
	for _, a := range answers {
		repeats := func(taken answer) bool {
			return gate.Key(taken.output) == gate.Key(a.output) || leak.NewOriginals(taken.output).CopiedBy(a.output, "") != nil
		}
		if len(c.answers) < fitting(answers, n) && !slices.ContainsFunc(c.answers, repeats) {
			c.answers = append(c.answers, a)
		}
	}
	slices.Reverse(c.answers)
	c.Name = report.Count(len(c.answers), "example") + whose
	return c
}

func nearestExamples(answers []answer, n int) *Change {
	n = min(fitting(answers, n), len(answers))
	return &Change{
		Name: fmt.Sprintf("the nearest %d of %d examples", n, len(answers)), answers: answers, nearest: n,
		resized: func(n int) *Change { return nearestExamples(answers, n) },
	}
}

func nearestOutputs(answers []answer, n int) *Change {
	return &Change{
		Name:    fmt.Sprintf("the outputs of the nearest %d of %d examples", n, len(answers)),
		answers: answers, nearest: n, outputsOnly: true,
		resized: func(n int) *Change { return nearestOutputs(answers, n) },
	}
}

// fitting lowers a number of examples to what a prompt can spare room for.
func fitting(answers []answer, n int) int {
	const mostBytes = 8000
	size := 1
	for _, a := range answers {
		size += len(a.of.traits.Text) + len(a.output)
	}
	return max(1, min(n, mostBytes*len(answers)/size))
}

// appliedTo returns base with the change. It is always given the same base.
func (c *Change) appliedTo(base *spec.Spec) (*spec.Spec, error) {
	c.once.Do(func() {
		if c.applied = base; c.addsText() {
			c.applied, c.err = base.Extend(c.extension(base))
		}
		if c.err == nil && c.public != nil {
			c.applied = c.applied.WithPublic(c.public)
		}
	})
	return c.applied, c.err
}

func (c *Change) extension(base *spec.Spec) spec.Extension {
	e := spec.Extension{Nearest: c.nearest, OutputsOnly: c.outputsOnly}
	if c.guidance != "" {
		e.Guidance = strings.TrimSpace(base.Guidance() + "\n" + spec.Literal(c.guidance))
	}
	for _, a := range c.answers {
		e.Examples = append(e.Examples, spec.Example{Vars: a.of.shown, Output: a.output})
	}
	return e
}

// addsText reports whether the change makes the prompt longer.
func (c *Change) addsText() bool { return c.guidance != "" || len(c.answers) > 0 }

// taughtAnswers returns the change's examples, or the answers that its adapter was trained on.
func (c *Change) taughtAnswers() []answer {
	if c.trained != nil {
		return c.trained.answers
	}
	return c.answers
}

// caseNames returns those of the cases whose text the change holds.
func (c *Change) caseNames() []string {
	names := []string{}
	for _, a := range c.taughtAnswers() {
		names = append(names, a.of.Name)
	}
	return names
}
