package learn

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/spec"
)

// A call is a request to a scripted model.
type call struct {
	model, system, prompt string
	// asked and answered are the earlier turns.
	asked, answered []string
}

func (c call) isForGuidance() bool { return strings.Contains(c.prompt, askForGuidance) }

var ticketPattern = regexp.MustCompile(`Ticket (\d+) from (\w+) on (\w+)`)

// ticket returns the number, the customer and the topic of a prompt.
func ticket(prompt string) (number, name, topic string) {
	if m := ticketPattern.FindStringSubmatch(prompt); m != nil {
		return m[1], m[2], m[3]
	}
	return "", "", ""
}

const replies = `
prompt: Ticket {{ticket}} from {{name}} on {{topic}}.
rubric:
  - {id: form, regex: '^Re \d+'}
`

func goodReply(c call) string {
	number, _, topic := ticket(c.prompt)
	return "Re " + number + ": " + topic
}

// A project is a spec, its cases and a store, with scripted models.
type project struct {
	*testing.T
	dir, url string
	runner   *runner.Runner
	mu       sync.Mutex
	calls    []call
	// These are for a writer on its own server.
	base    string
	student spec.Student
	trainer spec.Trainer
}

var topics = []string{"cards", "loans", "fees", "limits"}

func newProject(t *testing.T, text string, answer func(call) string) *project {
	p := &project{T: t, dir: t.TempDir()}
	server := httptest.NewServer(fakeapi.Server{Answer: func(request fakeapi.Call) fakeapi.Reply {
		c := call{model: request.JSON.Get("model").Str}
		for _, m := range request.JSON.Get("messages").Array() {
			switch content := m.Get("content").String(); m.Get("role").Str {
			case "system":
				c.system = content
			case "assistant":
				c.asked, c.answered = append(c.asked, c.prompt), append(c.answered, content)
			default:
				c.prompt = content
			}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.calls = append(p.calls, c)
		switch reply := answer(c); reply {
		case "!400":
			return fakeapi.Reply{Status: 400, Text: "broken"}
		case tooLong:
			return fakeapi.Reply{Status: 400, Text: "the request exceeds the available context size"}
		default:
			return fakeapi.Reply{Text: reply}
		}
	}})
	t.Cleanup(server.Close)
	p.url = server.URL
	p.write("spec.yaml", text+"limits: {rounds: 2}\nwriter: "+p.model("writer")+"\njudge: "+p.model("judge")+"\n")
	rows := "ticket,name,topic,team\n"
	for i := range 60 {
		name := fmt.Sprintf("%c%cmir", 'A'+i%26, 'a'+i/26)
		rows += fmt.Sprintf("%d,%s,%s,team%d\n", 5000+i, name, topics[i%4], i%4)
	}
	p.write("cases.csv", rows)
	saved := must(store.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { saved.Close() })
	p.runner = &runner.Runner{Store: saved, Models: &spec.Models{}}
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *project) model(name string) string {
	return fmt.Sprintf("{model: openai/%s, base_url: %q}", name, p.url+"/v1")
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	if err := os.WriteFile(p.path(name), []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p *project) learner(limits hone.Limits) *Learner {
	return &Learner{
		Batch: batch.Batch{
			Recipe: must(runner.Load(p.path("spec.yaml"), spec.Overrides{})), Jobs: 4,
			Ledger: hone.NewLedger(p.Context(), "learning", limits),
			Series: must(p.runner.Begin(p.Context(), runner.SeriesOptions{Identity: "learn"})),
		},
		Runner: p.runner, Progress: func(string, int, int, int) {}, Note: func(note string) { p.Log(note) },
	}
}

func (p *project) splits(l *Learner) gate.Splits[*Case] {
	return must(l.SplitFile(p.Context(), must(cases.Open(p.path("cases.csv"), cases.Options{}))))
}

func (p *project) learn(teacher string) (*Learner, Report) {
	l := p.learner(hone.Limits{})
	l.Teacher = teacher
	return l, must(l.Learn(p.Context(), p.splits(l)))
}

func (p *project) wantWinner(r Report, name string) {
	p.Helper()
	if r.Winner == nil || !strings.Contains(r.Winner.Name, name) || r.Test.After != r.Test.Total {
		p.Fatalf("want %q to win every case, and got: %s %+v", name, r.Conclusion, r.Candidates)
	}
}

func TestHiddenAnswersBecomeExamplesForOtherCasesOnly(t *testing.T) {
	const routing = "prompt: Ticket {{ticket}} from {{name}} on {{topic}}.\nrubric: [{equals: '{{team}}', hidden: true}]\n"
	p := newProject(t, routing, func(c call) string {
		_, _, topic := ticket(c.prompt)
		if n := len(c.asked); n > 0 && strings.Contains(c.asked[n-1], topic) {
			return c.answered[n-1]
		}
		return "unknown"
	})
	l, r := p.learn("")
	if r.Winner == nil || r.Winner.nearest == 0 {
		t.Fatalf("got: %s %+v", r.Conclusion, r.Candidates)
	}

	splits := p.splits(l)
	for _, c := range p.calls {
		for _, heldOut := range slices.Concat(splits.Validation, splits.Sealed) {
			isOf := func(prompt string) bool { return strings.Contains(prompt, "Ticket "+heldOut.Vars["ticket"]) }
			if slices.ContainsFunc(c.asked, isOf) || c.isForGuidance() && isOf(c.prompt) {
				t.Fatalf("held-out case %s was learned from: %+v", heldOut.Name, c)
			}
		}
		own, _, _ := strings.Cut(c.prompt, "Right answers to the most similar")
		if !c.isForGuidance() && strings.Contains(c.system+own, "team") {
			t.Fatalf("a case was shown its answer: %+v", c)
		}
	}

	// The file gives the very spec that was tested, and holds no hidden variable.
	if err := l.Save(&r, p.path("out.yaml"), "cases"); err != nil {
		t.Fatal(err)
	}
	vars := splits.Sealed[0].Vars
	got, want := must(spec.Load(p.path("out.yaml"))).ExamplesFor(vars), r.Winner.applied.ExamplesFor(vars)
	if fmt.Sprint(got) != fmt.Sprint(want) || len(got[0].Vars) != 3 {
		t.Errorf("the file shows %v, and the winner %v", got, want)
	}
}

func TestATeachersAnswersAreUsedOnlyIfTheyPass(t *testing.T) {
	p := newProject(t, replies, func(c call) string {
		if _, _, topic := ticket(c.prompt); c.model == "teacher" && topic != "fees" || len(c.answered) > 0 {
			return goodReply(c)
		}
		return "Wrong."
	})
	_, r := p.learn(p.model("teacher"))
	p.wantWinner(r, "by the teacher")
	for _, c := range p.calls {
		if slices.Contains(c.answered, "Wrong.") || c.isForGuidance() && c.model != "teacher" {
			t.Fatalf("got %+v", c)
		}
	}
}

func TestGuidanceKeepsNothingOfOneCase(t *testing.T) {
	p := newProject(t, replies, func(c call) string {
		switch number, name, _ := ticket(c.prompt); {
		case c.isForGuidance():
			return fmt.Sprintf("Here it is:\n1. Start with Re and the {{number}}, in 12 words.\n2. Ticket %s needs care. Greet %s kindly.\n%s",
				number, name, strings.Repeat("Go on and on", 20))
		case strings.Contains(c.system, "Start with Re"):
			return goodReply(c)
		}
		return "Wrong."
	})
	l, r := p.learn("")
	p.wantWinner(r, "guidance")
	if err := l.Save(&r, p.path("out.yaml"), "cases"); err != nil {
		t.Fatal(err)
	}
	if got := must(spec.Load(p.path("out.yaml"))).Guidance(); got != `Start with Re and the \{{number}}, in 12 words.` {
		t.Errorf("the guidance is %q", got)
	}
}

// mendsThen is a writer that passes when it revises, and else does as it is told once it has examples.
func mendsThen(revised, withExamples func(call) string) func(call) string {
	return func(c call) string {
		switch {
		case len(c.answered) > 0:
			return withExamples(c)
		case strings.Contains(c.prompt, "Wrong.") && !c.isForGuidance():
			return revised(c)
		}
		return "Wrong."
	}
}

func TestAWinByCopyingIsNoWin(t *testing.T) {
	bland := func(c call) string {
		number, _, _ := ticket(c.prompt)
		return "Re " + number + ": thank you for writing, we will look into it very soon."
	}
	if _, r := newProject(t, replies, mendsThen(bland, bland)).learn(""); r.Winner != nil || len(r.Candidates) < 3 {
		t.Errorf("got: %s %+v", r.Conclusion, r.Candidates)
	}
}

func TestACandidateThatCarriesADetailIsRefused(t *testing.T) {
	for detail, carry := range map[string]func(number, name string) string{
		"a number": func(number, _ string) string { return "see " + number },
		"a name":   func(_, name string) string { return name + " knows" },
	} {
		p := newProject(t, replies, mendsThen(goodReply, func(c call) string {
			if _, _, topic := ticket(c.prompt); topic != "fees" {
				return goodReply(c)
			}
			number, name, _ := ticket(c.asked[0])
			return goodReply(c) + ". " + carry(number, name)
		}))
		_, r := p.learn("")
		if r.Winner != nil || !strings.Contains(fmt.Sprint(r.Conclusion, r.Candidates), "drafts leaked, against 0") {
			t.Errorf("%s: got: %s %+v", detail, r.Conclusion, r.Candidates)
		}
	}
}

func TestAFigureThatEveryAnswerHasIsNoLeak(t *testing.T) {
	signed := func(c call) string { return goodReply(c) + ". Call 0800 123456." }
	p := newProject(t, replies, mendsThen(signed, signed))
	_, r := p.learn("")
	p.wantWinner(r, "example")
}

func TestLearningResumesWithoutPayingTwice(t *testing.T) {
	whole := newProject(t, replies, mendsThen(goodReply, goodReply))
	_, want := whole.learn("")
	whole.wantWinner(want, "example")
	if want.RepaidAfter == nil || want.WholeRuns.Before.Passed != want.WholeRuns.Cases {
		t.Errorf("a run takes one call in place of two, and yet: %+v", want.WholeRuns)
	}

	p := newProject(t, replies, mendsThen(goodReply, goodReply))
	l := p.learner(hone.Limits{Tokens: 6000})
	if r := must(l.Learn(t.Context(), p.splits(l))); !r.OutOfBudget || r.Winner != nil || r.Usage.Tokens() > 6000 {
		t.Fatalf("got %+v", r)
	}
	if _, r := p.learn(""); r.Test != want.Test || len(p.calls) != len(whole.calls) {
		t.Errorf("got %+v in %d calls, want %+v in %d", r.Test, len(p.calls), want.Test, len(whole.calls))
	}
}

func TestAWriterThatIsDownIsAnErrorAndNoVerdict(t *testing.T) {
	p := newProject(t, replies, func(call) string { return "!400" })
	l := p.learner(hone.Limits{})
	if _, err := l.Learn(t.Context(), p.splits(l)); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}

func TestMarkedAndCorrectedRunsComeFirstAndAPassMarkedWrongIsNeverUsed(t *testing.T) {
	p := newProject(t, replies, func(c call) string {
		if _, _, topic := ticket(c.prompt); topic == "cards" {
			return goodReply(c)
		}
		return mendsThen(goodReply, goodReply)(c)
	})
	l := p.learner(hone.Limits{})
	train := p.splits(l).Train
	runOf := map[string]hone.Result{}
	for _, c := range slices.Concat(train, p.splits(l).Validation, p.splits(l).Sealed) {
		runOf[c.Name] = must(p.runner.Run(t.Context(), runner.Job{Recipe: l.Recipe, Input: c.Input}))
	}
	mark := func(c *Case, outcome hone.Outcome) hone.Result {
		run := runOf[c.Name]
		if err := p.runner.Store.SetLabel(store.Label{Run: run.ID, Round: run.BestRound, Criterion: "form", Outcome: outcome}); err != nil {
			t.Fatal(err)
		}
		return run
	}
	right, wrong := mark(train[len(train)-1], hone.Pass), mark(train[0], hone.Fail)

	p.calls = nil
	splits := must(l.SplitSavedRuns(t.Context()))
	found := must(l.gather(t.Context(), &Change{}, splits.Train))
	if len(found.answers) != len(train)-1 || found.answers[0].of.Name != right.ID || found.answers[1].rank != corrected {
		t.Errorf("got %+v", found.answers)
	}
	p.learn("") // The mark holds for a file of cases too, where the writer gives that answer again.
	must(l.Learn(t.Context(), splits))
	for _, c := range p.calls {
		if slices.Contains(c.answered, wrong.Output) {
			t.Fatalf("%q is shown as an example", wrong.Output)
		}
	}
}

func TestAGivenAnswerMustMeetTheRubric(t *testing.T) {
	p := newProject(t, replies+"  - {id: kind, judge: Is kind.}\n", func(c call) string {
		verdict := "pass"
		if strings.Contains(c.prompt, "Re 1: go away") {
			verdict = "fail"
		}
		return fmt.Sprintf(`{"kind": {"quote": "", "reason": "so it is", "verdict": %q, "fix": ""}}`, verdict)
	})
	l := p.learner(hone.Limits{})
	var train []*Case
	for _, output := range []string{"Not in form.", "Re 1: go away", "Re 1: gladly"} {
		vars := map[string]string{"ticket": "1", "name": "Ann", "topic": "fees", "output": output}
		train = append(train, newReader(l.Recipe.Spec).newCase(output, runner.Input{Vars: vars}))
	}
	var found gathered
	if err := l.addKnownAnswers(t.Context(), &Change{}, train, &found); err != nil {
		t.Fatal(err)
	}
	if len(found.answers) != 1 || found.answers[0].output != "Re 1: gladly" || len(p.calls) != 2 {
		t.Errorf("got %+v after %d calls", found.answers, len(p.calls))
	}
}

func TestAnswersThatRecurCanBeListedWithoutTheirCases(t *testing.T) {
	const routing = "prompt: Ticket {{topic}} {{ticket}}.\nrubric: [{equals: '{{team}}', hidden: true}]\n"
	listed := regexp.MustCompile(`nearest first:\n- (\w+)`)
	p := newProject(t, routing, func(c call) string {
		if m := listed.FindStringSubmatch(c.prompt); m != nil && len(c.asked) == 0 && strings.Count(c.prompt, "Ticket") == 1 {
			return m[1]
		}
		return "unknown"
	})
	l, r := p.learn("")
	if r.Winner == nil {
		t.Fatalf("got: %s %+v", r.Conclusion, r.Candidates)
	}
	if err := l.Save(&r, p.path("out.yaml"), "cases"); err != nil {
		t.Fatal(err)
	}
	loop := must(must(spec.Load(p.path("out.yaml"))).Loop(t.Context(), p.runner.Models, map[string]string{
		"topic": "limits", "ticket": "7", "team": "team3",
	}))
	if result := must(loop.Run(t.Context())); !result.Passed || result.BestRound != 1 {
		t.Errorf("got %+v", result)
	}
}
