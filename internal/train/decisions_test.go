package train

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

const pimRows = "prompt,answer,split\nName?,Pim,train\nCalled?,Pim,practice\nWho?,Pim,validation\nYou are?,Pim,test\n"

// pimStudent knows the sky, and its name once it is adapted. The argument may decide otherwise first.
func pimStudent(first string) string {
	return "p=$(cat)\n" + first + "\n" + `case $p in sky) echo blue ;; *) test -n "$HONE_ADAPTER" && echo Pim || echo no ;; esac`
}

// A project is a folder with a training whose trainer and student are scripts.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, files map[string]string) project {
	if runtime.GOOS == "windows" {
		t.Skip("the trainer is a shell command")
	}
	p := project{t, t.TempDir()}
	for name, text := range map[string]string{
		"rows.csv": pimRows, "general.csv": "prompt,answer\nsky,blue\n", "student.sh": pimStudent(""),
		"pim.yaml": `{base: opaque, data: rows.csv, retention: general.csv, rubric: [{contains: "{{answer}}"}], ` +
			`trainer: {command: 'cp "$HONE_TRAIN_DATA" "$HONE_ADAPTER/rows"'}, student: {command: sh student.sh}}`,
	} {
		p.write(name, cmp.Or(files[name], text))
	}
	return p
}

func (p project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p project) train() (Result, error) {
	file, err := spec.LoadTraining(filepath.Join(p.dir, "pim.yaml"))
	if err != nil {
		p.Fatal(err)
	}
	return Run(p.Context(), file, Options{
		Runner: &runner.Runner{Models: &spec.Models{}}, Folder: filepath.Join(p.dir, "out"), Looks: gate.LooksIn(p.dir),
		Jobs: 2, Progress: func(string, int, int, string) {}, OnRound: func(finetune.Round) {},
	})
}

func TestHowATrainingEnds(t *testing.T) {
	const adapted = `test -n "$HONE_ADAPTER"`
	for name, c := range map[string]struct {
		student string
		want    hone.Stop
		tested  bool
		says    string
	}{
		"it learns":        {"", hone.StopPassed, true, ""},
		"it forgets":       {adapted + ` && test "$p" = sky && echo red && exit`, hone.StopStalled, true, "Every round lost"},
		"one slip":         {adapted + ` && test "$p" = sky && mkdir slipped && echo red && exit`, hone.StopPassed, true, "did not repeat"},
		"the test fails":   {`test "$p" = "You are?" && echo no && exit`, hone.StopPassed, true, "the test is at 0%"},
		"no effect":        {"HONE_ADAPTER=", hone.StopStalled, false, "exactly as the base"},
		"a broken server":  {adapted + " && exit 1", hone.StopWriterError, false, ""},
		"an ignorant base": {`test "$p" = sky && echo red && exit`, hone.StopPassed, true, "passes no retention row"},
	} {
		r, err := newProject(t, map[string]string{"student.sh": pimStudent(c.student)}).train()
		if said := strings.Join(r.Warnings, " ") + r.Error; err != nil || r.Stop != c.want || r.Test != nil != c.tested ||
			r.Passed != (c.want == hone.StopPassed) || !strings.Contains(said, c.says) {
			t.Errorf("%s: %v, %+v", name, err, r)
		}
	}
}

func TestAReferenceThatFailsTheRubricIsNotTrainedOn(t *testing.T) {
	r, err := newProject(t, map[string]string{
		"rows.csv":   "prompt,answer,reply,split\nName?,Pim,,train\nAge?,nine,ten,practice\nOld?,nine,,validation\nYears?,nine,,test\n",
		"student.sh": pimStudent(""),
	}).train()
	if err != nil || r.Stop != hone.StopStalled || len(r.Rounds) != 1 ||
		!strings.Contains(strings.Join(r.Warnings, " "), "No correction passed") {
		t.Errorf("%v, %+v", err, r)
	}
}

func TestTheLooksThatAnOlderFolderListsStillCount(t *testing.T) {
	p := newProject(t, nil)
	isLookedAt := func() bool {
		r, err := p.train()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(strings.Join(r.Warnings, " "), "scored 3 adapters")
	}
	first := isLookedAt()
	test := []item{{Vars: map[string]string{"prompt": "You are?", "answer": "Pim", "split": "test"}}}
	p.write("out/data/tested-"+digest(test)+".json", `{"0a":true,"0b":true}`)
	if first || !isLookedAt() || !isLookedAt() {
		t.Error("want one look at first, and then three")
	}
}

func TestDataThatWouldSpoilTheScoresIsRefused(t *testing.T) {
	for rows, want := range map[string]string{
		pimRows + "who,Pim,practice\n":                      "duplicates the prompt",
		pimRows + "Sky?,blue,train\n":                       "(retention) duplicates",
		pimRows + "Age?,nine,\nage,ten,\n":                  "another answer",
		pimRows + "Age?,nine,exam\n":                        `"exam" is unknown`,
		"prompt,answer\nName?,Pim\n":                        "no row is left",
		"prompt,answer,split\nA?,a,validation\nB?,b,test\n": "no row to train on",
	} {
		if _, err := newProject(t, map[string]string{"rows.csv": rows}).train(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestSettings(t *testing.T) {
	rows := func(kind string, n int, isNew bool) []finetune.Row {
		return slices.Repeat([]finetune.Row{{Kind: kind, New: isNew}}, n)
	}
	file := &Session{Training: &spec.Training{Trainer: spec.Trainer{Batch: 8}}}
	writer := &Session{Training: &spec.Training{}, forWriter: true, planned: Plan{load: load{parameters: 135e6}}}
	own := &Session{Training: &spec.Training{Trainer: spec.Trainer{Steps: 7, Rate: 0.5}}, forWriter: true, planned: Plan{load: load{parameters: 135e6}}}
	base, adapter := finetune.Adapter{}, finetune.Adapter{Folder: "1"}
	for name, c := range map[string]struct {
		got          settings
		steps        int
		rate, replay float64
	}{
		"ten passes":           {file.settingsFor(base, slices.Concat(rows("train", 60, false), rows("extra", 20, false)), nil), 100, 3e-4, 1},
		"corrections add none": {file.settingsFor(adapter, rows("correction", 99, true), make([]finetune.Round, 1)), 40, 1.5e-4, 1},
		"after forgetting":     {file.settingsFor(adapter, nil, []finetune.Round{{Forgot: true}, {}, {Forgot: true}}), 40, 1.5e-4, 4},
		"three passes over new rows": {
			writer.settingsFor(base, slices.Concat(rows("train", 60, true), rows("train", 20, false), rows("replay", 99, false)), nil), 50, 1e-3, 1,
		},
		"a first adapter": {writer.settingsFor(base, rows("train", 1, true), nil), 30, 1e-3, 1},
		"a later one":     {writer.settingsFor(adapter, rows("train", 1, true), nil), 10, 1e-3, 1},
		"the most":        {writer.settingsFor(base, rows("train", 5000, true), nil), 750, 1e-3, 1},
		"the user's own":  {own.settingsFor(base, nil, nil), 7, 0.5, 1},
	} {
		if c.got.Steps != c.steps || c.got.Rate != c.rate || c.got.ReplayWeight != c.replay {
			t.Errorf("%s: got %+v", name, c.got)
		}
	}
}

func TestACorrectionReplacesOnlyTheLastOneForItsPrompt(t *testing.T) {
	row := func(prompt, reply, why string) finetune.Row {
		return finetune.Row{Messages: chat("", prompt, reply), Why: why, New: why != ""}
	}
	var got []string
	earlier := []finetune.Row{row("a", "given", ""), row("a", "old", "wrong"), row("b", "kept", "wrong")}
	for _, r := range withCorrections(earlier, []finetune.Row{row("a", "new", "wrong")}) {
		if got = append(got, r.Messages[1].Content); r.New != (r.Messages[1].Content == "new") {
			t.Errorf("%+v", r)
		}
	}
	if !slices.Equal(got, []string{"given", "kept", "new"}) {
		t.Errorf("got %q", got)
	}
}

func TestASetIsTooSmallIfItsTargetAllowsNoMiss(t *testing.T) {
	for _, c := range []struct {
		validation, test int
		target           float64
		warns            bool
	}{{50, 50, 98, false}, {50, 49, 98, true}, {10, 99, 90, false}, {199, 200, 100, true}, {200, 200, 100, false}} {
		if got := tooFewRows(c.validation, c.test, c.target); got != "" != c.warns {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnOldPassIsNotReportedForAnotherScriptOrADeletedAdapter(t *testing.T) {
	p := newProject(t, map[string]string{"pim.yaml": `{base: opaque, data: rows.csv, rubric: [{contains: "{{answer}}"}], ` +
		`trainer: {command: sh trainer.sh}, student: {command: sh student.sh}}`})
	const trainer = `echo >> trained; cp "$HONE_TRAIN_DATA" "$HONE_ADAPTER/rows"`
	p.write("trainer.sh", trainer)
	if first, again := must(p.train()), must(p.train()); !first.Passed || !again.Passed || len(must(os.ReadFile(filepath.Join(p.dir, "trained")))) != 1 {
		t.Fatal("want one training, and a pass twice")
	}
	must(0, os.RemoveAll(must(p.train()).Adapter))
	if r := must(p.train()); !r.Passed || len(must(os.ReadDir(r.Adapter))) == 0 {
		t.Errorf("a deleted adapter: %+v", r)
	}
	if p.write("trainer.sh", "kill -9 $$"); !strings.Contains(must(p.train()).Error, "was killed") {
		t.Errorf("another trainer: %+v", must(p.train()))
	}
	p.write("trainer.sh", trainer)
	if p.write("student.sh", "echo no"); must(p.train()).Passed {
		t.Error("another student passed")
	}
}

func TestAUsersOwnReportIsNotOverwritten(t *testing.T) {
	p := newProject(t, nil)
	must(0, os.Mkdir(filepath.Join(p.dir, "out"), 0o700))
	p.write("out/report.json", "mine")
	if _, err := p.train(); err == nil || string(must(os.ReadFile(filepath.Join(p.dir, "out/report.json")))) != "mine" {
		t.Error(err)
	}
}
