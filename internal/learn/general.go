package learn

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/batch/pool"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

//go:embed general.yaml
var generalTasks []byte

// An exercise is a small Python function to write.
type exercise struct {
	Head, Doc, Body string
	// Calls are its arguments and the value that it returns for them. The first few may be Shown in its comment.
	Calls [][2]string
	Shown int
}

func (e exercise) task() coding.Case {
	name, _, _ := strings.Cut(e.Head, "(")
	doc := e.Doc
	for _, call := range e.Calls[:e.Shown] {
		doc += fmt.Sprintf("\n>>> %s(%s)\n%s", name, call[0], call[1])
	}
	if e.Shown > 0 {
		doc += "\n"
	}
	stub := fmt.Sprintf("def %s:\n    \"\"\"%s\"\"\"\n", e.Head, strings.ReplaceAll(doc, "\n", "\n    "))
	test := "import unittest\nfrom solution import " + name + "\nclass Exercise(unittest.TestCase):\n    def test_it(self):\n"
	for _, call := range e.Calls {
		test += fmt.Sprintf("        self.assertEqual(%s(%s), %s)\n", name, call[0], call[1])
	}
	return coding.Case{
		ID: name, Problem: "Implement " + name + " in solution.py.",
		Fault: rewriting("solution.py", "", stub), Tests: rewriting("test_solution.py", "", test),
		Solution: rewriting("solution.py", stub, stub+"    "+strings.ReplaceAll(e.Body, "\n", "\n    ")+"\n"),
	}
}

// rewriting returns a patch that replaces all of a file, or adds it.
func rewriting(name, before, after string) string {
	patch := fmt.Sprintf("diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1,%d", name, strings.Count(before, "\n"))
	if before == "" {
		patch = fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0", name)
	}
	patch += fmt.Sprintf(" +1,%d @@\n", strings.Count(after, "\n"))
	for line := range strings.Lines(before) {
		patch += "-" + line
	}
	for line := range strings.Lines(after) {
		patch += "+" + line
	}
	return patch
}

// A general is the [finetune.Trainer] of a coder, which must also keep its skill at code outside the repository.
type general struct {
	*train.Session
	// tasks runs the exercises with the user's writer.
	tasks
	kept, rehearsed []*Case
	base            *Change
	baseRight       []bool
	// last is the score of the adapter that was measured last.
	last *finetune.Score
}

func findPython() (string, error) {
	for _, name := range []string{"python3", "python"} {
		if _, err := exec.LookPath(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("an adapter's skill at general coding is checked with small Python tasks; put python3 on PATH")
}

func (a *adapting) newGeneral(ctx context.Context) (*general, error) {
	var exercises struct{ Kept, Rehearsed []exercise }
	dir := filepath.Join(a.Folder, "general")
	python, err := findPython()
	if err = cmp.Or(err, yaml.Unmarshal(generalTasks, &exercises), workspace.MakeEmpty(ctx, dir)); err != nil {
		return nil, err
	}
	s, err := spec.Parse("general coding", fmt.Sprintf("{judge: none, code: {repo: %q, test: %s -m unittest, lessons: 'off', no_sandbox: %t}}",
		spec.Literal(dir), python, a.Recipe.Spec.Code().NoSandbox))
	if err != nil {
		return nil, err
	}
	l := &Learner{Batch: a.Batch, Runner: a.Runner, Bench: a.Bench, Progress: a.Learner.Progress, Note: a.Note, adapting: a}
	l.Recipe, l.Vars = runner.Recipe{Spec: s, Hash: s.Hash(), Overrides: spec.Overrides{Dir: a.Recipe.Overrides.Dir}}, nil
	g := &general{Session: a.session, tasks: tasks{l}, base: a.with("no adapter", "", nil)}
	for i, e := range slices.Concat(exercises.Kept, exercises.Rehearsed) {
		c := newReader(s).newTask(e.Head, runner.Input{Vars: e.task().Vars()})
		if i < len(exercises.Kept) {
			g.kept = append(g.kept, c)
		} else {
			g.rehearsed = append(g.rehearsed, c)
		}
	}
	return g, nil
}

// begin scores the model without an adapter, and returns rows on which an adapter is to stay as that is.
func (g *general) begin(ctx context.Context) (score *finetune.Score, replay []finetune.Row, err error) {
	if g.baseRight, err = g.answer(ctx, g.base, g.kept, 0); err != nil {
		return nil, nil, err
	}
	const copies, weight = 8, 2 // They are then about half of the replay rows. With fewer, a small coder forgets.
	g.ReplayWeight = weight
	verify := func(ctx context.Context, c *Case) (*answer, error) { return g.verify(ctx, g.base, c, true) }
	err = pool.Run(ctx, g.tasks.Jobs, pool.Slice(g.rehearsed), verify, func(a *answer) error {
		if a != nil {
			row := finetune.Row{Messages: finetune.Chat(a.turn.Request, a.turn.Reply), Kind: "replay", Parent: a.of.Name, Author: "base"}
			replay = append(replay, slices.Repeat([]finetune.Row{row}, copies)...)
		}
		return nil
	})
	return scoreOf(g.baseRight), replay, err
}

func scoreOf(right []bool) *finetune.Score {
	return finetune.NewScore(len(slices.DeleteFunc(slices.Clone(right), func(r bool) bool { return !r })), len(right))
}

// answer says which exercises a writer passes at the first try. Each pass is a new sample.
func (g *general) answer(ctx context.Context, writer *Change, cases []*Case, pass int) (right []bool, err error) {
	passed := 0
	try := func(ctx context.Context, c *Case) (trial, error) {
		return g.run(ctx, writer, c, attempt{Overrides: firstDraftOnly, pass: pass})
	}
	err = pool.Run(ctx, g.tasks.Jobs, pool.Slice(cases), try, func(t trial) error {
		if !runner.Settled(t.Result) {
			return fmt.Errorf("the check of general coding failed at %s: %s", t.of.Name, t.Error)
		}
		if right = append(right, t.Passed); t.Passed {
			passed++
		}
		g.tasks.Progress("General coding, "+writer.Name, len(right), passed, len(cases))
		return nil
	})
	return right, err
}

// MeasureRetention implements [finetune.Trainer].
func (g *general) MeasureRetention(ctx context.Context, a finetune.Adapter) (*finetune.Score, bool, error) {
	trained := g.adapting.changes[a.Name]
	adapted := g.adapting.with(trained.Name, trained.adapter, nil) // A change serves one spec.
	right, err := g.answer(ctx, adapted, g.kept, 0)
	if err != nil {
		return nil, false, err
	}
	g.last = scoreOf(right)
	forgotCode, err := gate.Forgot(gate.Answers{Base: g.baseRight, Adapted: right}, train.Tolerance, func(asked []int) (again gate.Answers, err error) {
		for writer, answers := range map[*Change]*[]bool{adapted: &again.Adapted, g.base: &again.Base} {
			seen := map[int]int{}
			for _, at := range asked {
				seen[at]++
				one, err := g.answer(ctx, writer, g.kept[at:at+1], seen[at])
				if *answers = append(*answers, one...); err != nil {
					return again, err
				}
			}
		}
		return again, nil
	})
	if err != nil {
		return nil, false, err
	}
	score, forgot, err := g.Session.MeasureRetention(ctx, a)
	return score, forgot || forgotCode, err
}
