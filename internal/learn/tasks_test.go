package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

var faulty = regexp.MustCompile(`    return a - (\d+)\n`)

// editOf replaces the faulty line of a prompt, with this operator.
func editOf(c call, operator string) string {
	n := faulty.FindStringSubmatch(c.prompt)[1]
	return fmt.Sprintf("calc.py\n```\n<<<<<<< SEARCH\n    return a - %s\n=======\n    return a %s %[1]s\n>>>>>>> REPLACE\n```", n, operator)
}

// withRepository gives a project a long file of sums, and 14 tasks that each turn one into a difference.
func (p *project) withRepository(keys string) *project {
	for _, tool := range []string{"git", "python3"} {
		if _, err := exec.LookPath(tool); err != nil {
			testkit.Missing(p, tool)
		}
	}
	must(0, os.Mkdir(p.path("repo"), 0o700))
	code, tests, tasks := "", "import unittest, calc\nclass Sums(unittest.TestCase):\n", ""
	for n := 100; n < 200; n++ {
		code += fmt.Sprintf("def add_%d(a):\n    return a + %[1]d\n\n", n)
	}
	for i, split := range slices.Concat(slices.Repeat([]string{"train", "validation"}, 3), slices.Repeat([]string{"test"}, 8)) {
		n := 100 + i
		patch := func(from, to string) string {
			return fmt.Sprintf("diff --git a/calc.py b/calc.py\n--- a/calc.py\n+++ b/calc.py\n@@ -%d,3 +%[1]d,3 @@\n"+
				" def add_%d(a):\n-    return a %s %[2]d\n+    return a %[4]s %[2]d\n \n", 3*i+1, n, from, to)
		}
		tests += fmt.Sprintf("    def test_%d(self):\n        self.assertEqual(calc.add_%[1]d(2), %d)\n", n, n+2)
		vars := coding.Case{
			ID: fmt.Sprint("task", n), Problem: fmt.Sprint("Fix failure ", n), Fault: patch("+", "-"), Solution: patch("-", "+"),
			Group: fmt.Sprint("calc.py:add_", n),
		}.Vars()
		vars["split"] = split
		tasks += string(must(json.Marshal(vars))) + "\n"
	}
	p.write("repo/calc.py", code)
	p.write("repo/test_calc.py", tests)
	p.write("tasks.jsonl", tasks)
	p.write("spec.yaml", "code: {repo: repo, test: python3 -m unittest, no_sandbox: true}\njudge: none\nlimits: {rounds: 1}\n"+keys)
	commit := exec.CommandContext(p.Context(), "sh", "-c", "git init -q && git add . && git -c user.name=u -c user.email=u@example.com commit -qm Start")
	commit.Dir = p.path("repo")
	must(0, commit.Run())
	p.Setenv("HONE_HOME", p.TempDir())
	return p
}

func (p *project) learnTasks(teacher string, adapter *AdapterOptions) Report {
	l := p.learner(hone.Limits{})
	l.Teacher, l.Bench, l.Jobs = teacher, &coding.Bench{}, 2
	defer l.Bench.Close()
	if adapter != nil {
		must(0, l.LearnAdapter(*adapter))
	}
	splits := must(l.SplitFile(p.Context(), must(cases.Open(p.path("tasks.jsonl"), cases.Options{OtherID: coding.CaseID}))))
	end := must(l.OpenTraining(p.Context()))
	r := must(l.Learn(p.Context(), splits))
	if r.Winner != nil {
		must(0, l.Save(&r, p.path("spec.learned.yaml"), "tasks"))
	}
	must(0, end(true))
	return r
}

// trainCoder has a coder that multiplies until it is trained. forgets makes it fail all exercises from then on.
func trainCoder(t *testing.T, forgets bool) (*project, Report) {
	all := generalTasks
	t.Cleanup(func() { generalTasks = all })
	generalTasks = []byte(`{kept: [{head: one(), body: return 1, calls: [["", "1"]]}], rehearsed: [{head: two(), body: return 2, calls: [["", "2"]]}]}`)
	p := newLocalProject(t, func(c call) string {
		switch isTrained := rowsOf(c) != ""; {
		case strings.Contains(c.prompt, "solution.py") && strings.Contains(c.prompt, "calc.py"):
			t.Errorf("an exercise is set in the user's repository: %s", c.prompt)
		case strings.Contains(c.prompt, "solution.py") && (!isTrained || !forgets):
			return "```\ndef one():\n    return 1\n```"
		case !faulty.MatchString(c.prompt):
			return "It is blue."
		case isTrained:
			return editOf(c, "+")
		}
		return editOf(c, "*")
	}).withRepository("writer: {model: local/./model, small: true}\n")
	return p, p.learnTasks("", &AdapterOptions{
		Output: p.path("spec.learned.yaml"), Retention: p.path("general.csv"), Trainer: spec.Trainer{Command: copyingTrainer},
		Rounds: 1, Folder: p.path("work"), Progress: func(string, int, int, string) {},
	})
}

func TestACoderIsTaughtItsMistakesOnThePromptsThatItWasSent(t *testing.T) {
	p, r := trainCoder(t, false)
	if r.Learned == nil || r.Test != (gate.Test{After: 8, Total: 8}) || r.Adapter.Rounds[0].Coding.Correct != 1 ||
		!slices.Equal(r.Tasks.Mistakes, []Mistake{{"a wrong change in the right place", 8, 0}}) || r.Tasks.Sources["faults"] != r.Test {
		t.Fatalf("%+v\n%+v", r, r.Tasks)
	}
	log := p.text("trained.log")
	firsts, repairs := gjson.Get(log, `..#(kind=="train")#`).Array(), gjson.Get(log, `..#(kind=="correction")#`).Array()
	if len(firsts) != 3 || len(repairs) != 3 || !strings.Contains(gjson.Get(log, `..#(parent=="two()").kind`).Str, "replay") {
		t.Fatalf("the rows are:\n%s", log)
	}
	for i, row := range firsts {
		asked := call{prompt: row.Get("messages.0.content").Str}
		if !slices.ContainsFunc(p.calls, func(c call) bool { return c.prompt == asked.prompt }) || strings.Count(asked.prompt, "def ") != 1 ||
			row.Get("messages.1.content").Str != editOf(asked, "+") || row.Get("rejected").Str != editOf(asked, "*") ||
			!slices.Contains([]string{"task100", "task102", "task104"}, row.Get("parent").Str) {
			t.Errorf("this is not a training task's prompt, solution and failed reply: %s", row)
		}
		told := regexp.MustCompile(`(?s)\+    return a \* .*AssertionError: 2\d\d !=`)
		if !told.MatchString(repairs[i].Get("messages.0.content").Str) || repairs[i].Get("messages.1.content").Str != editOf(asked, "+") {
			t.Errorf("this is not the attempt, how it failed and the fix: %s", repairs[i])
		}
	}
}

func TestACoderThatForgetsGeneralCodingIsRefused(t *testing.T) {
	if _, r := trainCoder(t, true); r.Learned != nil || !r.Adapter.Rounds[0].Forgot || r.Sealed != nil {
		t.Errorf("%+v", r)
	}
}

func TestGuidanceIsWrittenFromCausesAndImproved(t *testing.T) {
	p := newProject(t, replies, func(c call) string {
		switch {
		case strings.Contains(c.prompt, `"cause" is one sentence`):
			return `{"cause": "It multiplied.", "rule": "Do not multiply."}`
		case strings.Contains(c.prompt, "It had these notes"):
			return "Notes:\n- Always add."
		case strings.Contains(c.prompt, "Rule: Do not multiply."):
			return "- Take care."
		case strings.Contains(c.system, "Always add"), c.model == "teacher":
			return editOf(c, "+")
		}
		return editOf(c, "*")
	})
	p.withRepository("writer: " + strings.Replace(p.model("writer"), "}", ", small: true}", 1) + "\n")
	r := p.learnTasks(p.model("teacher"), nil)
	if r.Learned == nil || r.Sealed.Candidate != "guidance (version 2)" || !strings.HasSuffix(p.text("spec.learned.guidance.md"), "\n- Always add.\n") {
		t.Fatalf("%+v", r)
	}
	if !slices.ContainsFunc(p.calls, func(c call) bool {
		return len(c.answered) > 0 && strings.Contains(c.answered[0], "=======\n    return a + 10")
	}) {
		t.Error("no past fix was tried as an example")
	}
}

func TestNoFunctionIsBothLearnedAndScoredAndHistoryGoesByTime(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50 {
		var all []*Case
		functions := map[*Case][]string{}
		function := func() string { return fmt.Sprint("a.py:f", random.IntN(80)) }
		for i := range 60 {
			task := coding.Case{Problem: fmt.Sprint("Task ", i), Fault: fmt.Sprint("+", i), Group: function()}
			if i%2 == 0 {
				task.Fault, task.Group, task.Created = "", fmt.Sprint("commit", i), time.Unix(random.Int64N(1e9), 0).Format(time.RFC3339)
			}
			c := reader{}.newTask(fmt.Sprint(i), runner.Input{Vars: task.Vars()})
			if all = append(all, c); task.Fault == "" {
				functions[c] = []string{function(), function()}
			}
			if random.IntN(20) == 0 {
				c.traits.Taught, c.traits.Part = true, gate.Train
			}
		}
		placeTasks(all, functions)
		kept := withoutShared(all, functions)
		for _, trained := range all {
			if trained.traits.Taught && (trained.traits.Part != gate.Train || !slices.Contains(kept, trained)) {
				t.Fatalf("%+v was learned, and is now %d", trained.task, trained.traits.Part)
			}
			for _, held := range kept {
				if !slices.Contains(kept, trained) || trained.traits.Part != gate.Train || held.traits.Part == gate.Train {
					continue
				}
				isShared := func(name string) bool { return name == held.task.Group || slices.Contains(functions[held], name) }
				if isShared(trained.task.Group) || slices.ContainsFunc(functions[trained], isShared) ||
					!held.date().IsZero() && trained.date().After(held.date()) {
					t.Fatalf("%+v %v is learned, and %+v %v scored", trained.task, functions[trained], held.task, functions[held])
				}
			}
		}
	}
}

func TestEachExerciseIsSolvedByItsBody(t *testing.T) {
	var exercises struct{ Kept, Rehearsed []exercise }
	must(0, yaml.Unmarshal(generalTasks, &exercises))
	script := ""
	for _, e := range slices.Concat(exercises.Kept, exercises.Rehearsed) {
		script += fmt.Sprintf("def %s:\n    %s\n", e.Head, strings.ReplaceAll(e.Body, "\n", "\n    "))
		for _, call := range e.Calls {
			script += fmt.Sprintf("assert %s(%s) == %s, %[1]q\n", e.task().ID, call[0], call[1])
		}
	}
	python, err := findPython()
	if err != nil {
		testkit.Missing(t, "python3")
	}
	if out, err := exec.CommandContext(t.Context(), python, "-c", script).CombinedOutput(); err != nil || len(exercises.Kept) != 30 {
		t.Errorf("%v: %s", err, out)
	}
}

func TestNotesAreWholeItemsWithinTheLimit(t *testing.T) {
	reply := llm.Response{Text: "# Notes\nHere they are:\n1. Run `make`.\n* Run `make`.\n- Keep names short.\n- And th", Finish: llm.CutOff}
	for limit, want := range map[int]string{20: "- Run `make`.\n- Keep names short.", 4: "- Run `make`.", 1: ""} {
		if got := listIn(reply, limit); got != want {
			t.Errorf("within %d words: %q", limit, got)
		}
	}
}

func TestATrainingTaskWithNoSolutionCannotGiveASealedAnswerAway(t *testing.T) {
	p := newProject(t, replies, func(c call) string { return editOf(c, "+") })
	p.withRepository("writer: " + p.model("writer") + "\n")
	l := p.learner(hone.Limits{})
	l.Bench = &coding.Bench{}
	defer l.Bench.Close()
	source := must(cases.Open(p.path("tasks.jsonl"), cases.Options{OtherID: coding.CaseID}))
	all := must(l.readCases(p.Context(), source))
	sealed, twin := all[len(all)-1], *all[len(all)-1]
	twin.task, twin.traits = &coding.Case{Problem: "Mend it.", Fault: sealed.task.Fault}, gate.Traits{Text: "twin", Part: gate.Train}
	if splits := must(tasks{l}.split(p.Context(), append(all, &twin))); slices.Contains(splits.Train, &twin) {
		t.Error("a task with a sealed one's fault is learned from")
	}
	if !(tasks{l}).givesAway(p.Context(), &twin, sealed.task.Solution) || (tasks{l}).givesAway(p.Context(), all[0], all[0].task.Solution) {
		t.Error("only an answer that changes a sealed function gives it away")
	}
}

func TestACoderThatIsDownIsAnOutageThoughTheSolutionsPass(t *testing.T) {
	p := newProject(t, replies, func(call) string { return "!400" })
	l := p.withRepository("writer: " + p.model("writer") + "\n").learner(hone.Limits{})
	l.Bench = &coding.Bench{}
	defer l.Bench.Close()
	splits := must(l.SplitFile(p.Context(), must(cases.Open(p.path("tasks.jsonl"), cases.Options{}))))
	if _, err := l.Learn(p.Context(), splits); !errors.Is(err, batch.ErrOutage) {
		t.Errorf("the error is %v", err)
	}
}
