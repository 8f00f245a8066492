package learn

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

func TestMain(m *testing.M) { fakeapi.Main(m) }

// The trainer makes an adapter that holds all the rows that it and its forerunners were given. Its last weight depends on them.
const copyingTrainer = `test ! -e broken -a ! -e up && cp model/adapter/* "$HONE_ADAPTER" && cat "$HONE_TRAIN_DATA" >> trained.log &&
	cat ${HONE_PREVIOUS_ADAPTER:+"$HONE_PREVIOUS_ADAPTER/rows"} "$HONE_TRAIN_DATA" > "$HONE_ADAPTER/rows" &&
	cd "$HONE_ADAPTER" && cksum rows | dd of=adapter_model.safetensors bs=1 count=4 seek=$(($(wc -c < adapter_model.safetensors) - 4)) conv=notrunc`

// rowsOf returns what the model of a call has been trained on.
func rowsOf(c call) string {
	rows, _ := os.ReadFile(filepath.Join(c.model, "rows")) // The base has none.
	return string(rows)
}

// learnsTopics gets a ticket right at once only if it was trained on its topic. Otherwise it must be told.
func learnsTopics(c call) string {
	_, _, topic := ticket(c.prompt)
	switch {
	case topic == "":
		return "It is blue."
	case c.model == "teacher", strings.Contains(rowsOf(c), ": "+topic), strings.Contains(c.prompt, "match it"):
		return goodReply(c)
	}
	return "Hello."
}

func newLocalProject(t *testing.T, answer func(call) string) *project {
	if runtime.GOOS == "windows" {
		t.Skip("the trainer is a shell command")
	}
	p := newProject(t, replies, answer)
	must(0, os.CopyFS(p.path("model"), os.DirFS("../local/gguf/testdata/llama")))
	t.Chdir(p.dir)
	fakeapi.UseAsEngine(t, p.url)
	t.Cleanup(p.runner.Models.Close)
	p.write("general.csv", "prompt,answer\nWhat colour is the sky?,blue\n")
	p.write("spec.yaml", `
system: Be brief.
prompt: Ticket {{ticket}} from {{name}} on {{topic}}.
rubric: [{id: form, regex: '^Re \d+', feedback: match it}]
limits: {rounds: 2}
writer: {model: local/./model, max_tokens: 77}
`)
	p.writeCases(0, "", "cards", "fees")
	return p
}

// writeCases writes 60 tickets, from a number on. A split other than "" is given to them all.
func (p *project) writeCases(first int, split string, topics ...string) {
	rows := "ticket,name,topic,split\n"
	for i := first; i < first+60; i++ {
		rows += fmt.Sprintf("%d,%c%cmir,%s,%s\n", 5000+i, 'A'+i%26, 'a'+i/26, topics[i%len(topics)], split)
	}
	p.write("cases.csv", rows)
}

// learnAdapter does as the command does, from cases.csv if that is there, and else from the saved runs.
func (p *project) learnAdapter(teacher string) (r Report, splits gate.Splits[*Case], err error) {
	l := p.learner(hone.Limits{})
	l.Teacher = teacher
	output := p.path("spec.learned.yaml")
	must(0, l.LearnAdapter(AdapterOptions{
		Output: output, Retention: p.path("general.csv"), Trainer: cmp.Or(p.trainer, spec.Trainer{Command: copyingTrainer}),
		Base: p.base, Student: p.student, Folder: p.path("work"), Progress: func(string, int, int, string) {},
	}))
	if source, err := cases.Open(p.path("cases.csv"), cases.Options{}); err == nil {
		splits = must(l.SplitFile(p.Context(), source))
	} else {
		splits = must(l.SplitSavedRuns(p.Context()))
	}
	end := must(l.OpenTraining(p.Context()))
	if r, err = l.Learn(p.Context(), splits); err == nil && r.Winner != nil {
		err = l.Save(&r, output, "cases")
	}
	if must(0, end(err == nil)); err == nil {
		must(0, l.Series.End())
	}
	return r, splits, err
}

func (p *project) mustLearnAdapter(teacher string) (Report, gate.Splits[*Case]) {
	p.Helper()
	r, splits, err := p.learnAdapter(teacher)
	if err != nil {
		p.Fatal(err)
	}
	return r, splits
}

func (p *project) text(name string) string { return string(must(os.ReadFile(p.path(name)))) }

// runSpec makes a saved run of a ticket.
func (p *project) runSpec(name string, number int, topic string) hone.Result {
	vars := map[string]string{"ticket": fmt.Sprint(number), "name": fmt.Sprintf("Z%cmir", 'a'+number%26), "topic": topic}
	return must(p.runner.Run(p.Context(), runner.Job{
		Kind: store.Loop, Recipe: must(runner.Load(p.path(name), spec.Overrides{})), Input: runner.Input{Vars: vars},
	}))
}

func (p *project) wantUntrained(heldOut ...[]*Case) {
	p.Helper()
	for _, c := range slices.Concat(heldOut...) {
		if strings.Contains(p.text("trained.log"), "Ticket "+c.Vars["ticket"]) {
			p.Errorf("the held-out ticket %s was trained on", c.Vars["ticket"])
		}
	}
}

func TestAnAdapterLearnsThePromptsThatTheLoopSends(t *testing.T) {
	p := newLocalProject(t, learnsTopics)
	r, splits := p.mustLearnAdapter(p.model("teacher"))
	if r.Learned == nil || r.Test.Before != 0 || r.Test.After != len(splits.Sealed) || len(r.Adapter.Rounds) != 1 {
		t.Fatalf("%+v", r)
	}
	p.wantUntrained(splits.Validation, splits.Sealed)
	rows := gjson.Get(p.text("trained.log"), `..#(kind=="train")#`).Array()
	if len(rows) != len(splits.Train) {
		t.Errorf("%d rows for %d cases", len(rows), len(splits.Train))
	}
	for _, row := range rows {
		asked := call{model: "base", system: row.Get("messages.0.content").Str, prompt: row.Get("messages.1.content").Str}
		wasSent := func(c call) bool {
			return c.model == asked.model && c.system == asked.system && c.prompt == asked.prompt
		}
		if !slices.ContainsFunc(p.calls, wasSent) || strings.Contains(asked.prompt, "match it") ||
			row.Get("messages.2.content").Str != goodReply(asked) || row.Get("author").Str != origins[taught] ||
			row.Get("rejected").Str != "Hello." {
			t.Errorf("this is not the writer's first prompt, its draft and the teacher's answer: %s", row)
		}
	}

	// The learned spec keeps the writer's settings, and works wherever its folder is moved.
	moved := filepath.Join(t.TempDir(), "moved")
	must(0, os.CopyFS(moved, os.DirFS(p.dir)))
	must(0, os.RemoveAll(p.path("spec.learned.adapters")))
	p.dir = moved
	if result := p.runSpec("spec.learned.yaml", 1, "fees"); len(result.Rounds) != 1 || !result.Passed ||
		!strings.Contains(p.text("spec.learned.yaml"), "max_tokens: 77") {
		t.Errorf("%+v from\n%s", result, p.text("spec.learned.yaml"))
	}
}

func TestLearningGoesOnFromTheLastAdapterWithItsRuns(t *testing.T) {
	p := newLocalProject(t, learnsTopics)
	p.writeCases(0, "", "cards")
	_, first := p.mustLearnAdapter("")

	// A file that would move the held-out cases moves none, and leaves nothing to gain.
	p.writeCases(0, "train", "cards")
	r, again := p.mustLearnAdapter("")
	if r.Learned != nil || again.Counts() != first.Counts() || !strings.Contains(r.Conclusion, "already passes") {
		t.Fatalf("%v, and at first %v: %s", again.Counts(), first.Counts(), r.Conclusion)
	}

	must(0, os.Remove(p.path("cases.csv")))
	for number := range 40 {
		p.runSpec("spec.learned.yaml", 7000+number, "loans")
	}
	r, second := p.mustLearnAdapter("")
	if r.Learned == nil || r.Test.Before != len(first.Sealed) || r.Test.After != len(second.Sealed) {
		t.Fatalf("%+v", r)
	}
	p.wantUntrained(first.Validation, first.Sealed, second.Validation, second.Sealed)
	if round := r.Adapter.Rounds[0]; round.New != len(second.Train)-len(first.Train) || round.Rows != len(second.Train) {
		t.Errorf("%+v for %v, after %v", round, second.Counts(), first.Counts())
	}
	if !strings.HasPrefix(p.text("spec.learned.adapters/2/rows"), p.text("spec.learned.adapters/1/rows")) {
		t.Error("the second adapter did not go on from the first")
	}

	// The line that the header gives goes back.
	const last, now = "adapter: spec.learned.adapters/1/adapter.gguf", "adapter: spec.learned.adapters/2/adapter.gguf"
	learned := p.text("spec.learned.yaml")
	if !strings.Contains(learned, "`"+last+"`") || !strings.Contains(p.text("spec.learned.yaml.bak"), last) {
		t.Fatal(learned)
	}
	rounds := len(p.runSpec("spec.learned.yaml", 1, "loans").Rounds)
	p.write("spec.learned.yaml", strings.Replace(learned, now, last, 1))
	if back := len(p.runSpec("spec.learned.yaml", 1, "loans").Rounds); rounds != 1 || back != 2 {
		t.Errorf("%d rounds with the second adapter, and %d with the first", rounds, back)
	}
}

func TestAnAdapterIsNotTrainedOnItsOwnPasses(t *testing.T) {
	for _, isTaught := range []bool{false, true} {
		t.Run(fmt.Sprint("with a teacher ", isTaught), func(t *testing.T) {
			p := newLocalProject(t, learnsTopics)
			p.writeCases(0, "", "cards")
			p.mustLearnAdapter("")
			must(0, os.Remove(p.path("cases.csv")))
			for number := range 25 {
				p.runSpec("spec.learned.yaml", 7000+number, "loans")
				p.runSpec("spec.learned.yaml", 8000+number, "cards")
			}
			teacher := ""
			if isTaught {
				teacher = p.model("teacher")
			}
			p.mustLearnAdapter(teacher)
			rows := gjson.Get(p.text("trained.log"), `..#(messages.1.content%"Ticket 80*")#.author`).Array()
			isOwn := func(author gjson.Result) bool { return author.Str != origins[taught] }
			if len(rows) > 0 != isTaught || slices.ContainsFunc(rows, isOwn) {
				t.Errorf("the cases that it passed were trained on as %v", rows)
			}
		})
	}
}

func TestAnotherRoundTrainsOnWhatStillFails(t *testing.T) {
	p := newLocalProject(t, func(c call) string {
		isFirstAdapter := !strings.Contains(rowsOf(c), `"new":false`)
		if _, _, topic := ticket(c.prompt); topic == "fees" && c.model != "base" && isFirstAdapter {
			return "Hello."
		}
		return learnsTopics(c)
	})
	r, splits := p.mustLearnAdapter("")
	fees := len(slices.DeleteFunc(splits.Train, func(c *Case) bool { return c.Vars["topic"] != "fees" }))
	if rounds := r.Adapter.Rounds; len(rounds) != 2 || rounds[1].New != fees || r.Test.After != r.Test.Total {
		t.Fatalf("%d cases on fees; %+v: %s", fees, rounds, r.Conclusion)
	}
}

func TestAnAdapterThatWinsTheWrongWayIsNotKept(t *testing.T) {
	const canned = ": we are sorry to hear that, and will look into it at once"
	firstAnswer := func(c call) string { return gjson.Get(rowsOf(c), "..0.messages.2.content").Str }
	for want, adapted := range map[string]func(call) string{
		"points of retention": goodReply,
		"carried": func(c call) string {
			return strings.Fields(firstAnswer(c))[0] + " " + strings.Fields(firstAnswer(c))[1] + " blue"
		},
		"no candidate beat": func(c call) string { return goodReply(c) + canned + ", blue" },
	} {
		t.Run(want, func(t *testing.T) {
			p := newLocalProject(t, func(c call) string {
				if reply := learnsTopics(c); c.model == "base" && strings.HasPrefix(reply, "Re") {
					return reply + canned
				} else if c.model == "base" {
					return reply
				}
				return adapted(c)
			})
			r, _ := p.mustLearnAdapter("")
			_, err := os.Stat(p.path("spec.learned.adapters"))
			if said := fmt.Sprint(r.Conclusion, r.Candidates); r.Learned != nil || err == nil || !strings.Contains(said, want) {
				t.Error(said)
			}
		})
	}
}

func TestAFailedTrainingCostsNoCallTwice(t *testing.T) {
	p := newLocalProject(t, learnsTopics)
	p.write("broken", "")
	if _, _, err := p.learnAdapter(p.model("teacher")); !train.IsFailure(err) {
		t.Fatal(err)
	}
	must(0, os.Remove(p.path("broken")))
	p.calls = nil
	r, _ := p.mustLearnAdapter(p.model("teacher"))
	askedAgain := func(c call) bool { return c.model == "teacher" || c.model == "base" && c.system != "Be brief." }
	if r.Learned == nil || slices.ContainsFunc(p.calls, askedAgain) {
		t.Errorf("%s\n%+v", r.Conclusion, p.calls)
	}
}

func TestNoTeacherIsPaidForACaseThatTheTrainersDeviceCannotHold(t *testing.T) {
	p := newLocalProject(t, learnsTopics)
	p.write("nvidia-smi", "#!/bin/sh\necho 0, GPU-a, 580.1, 8.9, 1500, 1500, Card")
	must(0, os.Chmod(p.path("nvidia-smi"), 0o700))
	t.Setenv("PATH", p.dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	p.write("model/config.json", regexp.MustCompile(`"max_position_embeddings": *\d+`).ReplaceAllString(p.text("model/config.json"), `"max_position_embeddings": 900000`))
	p.write("spec.yaml", strings.Replace(p.text("spec.yaml"), "Be brief.", strings.Repeat("Be brief. ", 25_000), 1))
	p.trainer = spec.Trainer{Python: "false", Rank: 16}
	r, _ := p.mustLearnAdapter(p.model("teacher"))
	if !strings.Contains(r.Conclusion, "has room to train on") || slices.ContainsFunc(p.calls, func(c call) bool { return c.model == "teacher" && strings.Contains(c.prompt, "Ticket") }) {
		t.Error(r.Conclusion)
	}
}

func TestASplitMayNotDivideAGroup(t *testing.T) {
	p := newLocalProject(t, learnsTopics)
	p.write("cases.csv", "ticket,name,topic,split,group\n1,Ann,fees,train,a\n2,Bob,fees,test,A\n")
	_, err := p.learner(hone.Limits{}).SplitFile(p.Context(), must(cases.Open(p.path("cases.csv"), cases.Options{})))
	if !strings.Contains(fmt.Sprint(err), "divides the group") {
		t.Error(err)
	}
}
