package ui

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

var someText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "5", "tea ", " ", "\n", "語", "é", "."}), 0, 12),
	func(s []string) string { return strings.Join(s, "") })

func joined(pieces []piece, without string) (text string) {
	for _, p := range pieces {
		if p.Kind != without {
			text += p.Text
		}
	}
	return text
}

func TestMarkingAndComparingLoseNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draft, other := someText.Draw(t, "draft"), someText.Draw(t, "other")
		pieces, _ := markedUp(draft, []hone.Verdict{
			{Outcome: hone.Fail, Spans: hone.NewSpans(someText.Draw(t, "span"), "a")},
			{Outcome: hone.Fail, Faults: hone.NewFaults(hone.Fault{Quote: "tea"}, hone.Fault{Quote: "a 5", Severity: hone.Minor})},
		})
		diff := changes(draft, other)
		if joined(pieces, "none") != draft || joined(diff, "added") != draft || joined(diff, "removed") != other {
			t.Fatalf("%q and %q", pieces, diff)
		}
	})
}

func TestEachFaultIsMarkedInItsOwnPlace(t *testing.T) {
	pieces, blamed := markedUp("Hi, order 4517 takes 5 days.", []hone.Verdict{
		{ID: "facts", Outcome: hone.Fail, Faults: hone.NewFaults(hone.Fault{Quote: "5", Problem: "too few"})},
		{ID: "tone", Outcome: hone.Pass, Faults: hone.NewFaults(hone.Fault{Quote: "Hi", Problem: "casual", Severity: hone.Minor})},
		{ID: "order", Outcome: hone.Pass, Quote: "order"},
	})
	want := []piece{{}, {"minor", "Hi", "tone: casual"}, {Text: ", order 4517 takes "}, {"fault", "5", "facts: too few"}, {Text: " days."}}
	if !slices.Equal(pieces, want) || !slices.Equal(blamed, []string{"facts"}) {
		t.Errorf("%q, for %v", pieces, blamed)
	}
}

func TestEveryStopIsExplainedInItsOwnWay(t *testing.T) {
	seen := map[string]hone.Result{}
	for _, r := range []hone.Result{
		{}, {Stop: hone.StopPassed, Passed: true, Score: 100}, {Stop: hone.StopReview}, {Stop: hone.StopConflict},
		{Stop: hone.StopOscillating, Conflict: []string{"a", "b"}}, {Stop: hone.StopOscillating, Conflict: []string{"a"}},
		{Stop: hone.StopStalled}, {Stop: hone.StopMaxRounds}, {Stop: hone.StopMaxRounds, Cause: hone.CauseDraft},
		{Stop: hone.StopBudget}, {Stop: hone.StopBudget, Cause: hone.CauseTimeout}, {Stop: hone.StopBudget, Cause: hone.CauseOuterLimit},
		{Stop: hone.StopWriterError}, {Stop: hone.StopWriterError, Cause: hone.CauseRefusal},
		{Stop: hone.StopWriterError, Cause: hone.CauseContext}, {Stop: hone.StopJudgeError},
		{Stop: hone.StopJudgeError, Cause: hone.CauseCheck}, {Stop: hone.StopBlocked}, {Stop: hone.StopInterrupted},
	} {
		e := explain(store.Run{Result: r}, outline{})
		if other, isTaken := seen[e.Why]; isTaken || (e.Next == "") != r.Passed {
			t.Errorf("%s (%s) is explained as %s is: %+v", r.Stop, r.Cause, other.Stop, e)
		}
		seen[e.Why] = r
	}
}

func TestReviewAsksOnceAboutEachJudgedDraft(t *testing.T) {
	round := func(n int, text string, kind hone.Outcome) hone.Round {
		return hone.Round{N: n, Output: text, Criteria: []hone.Verdict{{ID: "short", Outcome: hone.Pass}, {ID: "kind", Outcome: kind}}}
	}
	run := store.Run{Kind: store.Loop, Result: hone.Result{ID: "r", Stop: hone.StopPassed, Rounds: []hone.Round{
		round(1, "a", hone.Skipped), round(2, "b", hone.Fail), round(3, "b", hone.Fail), round(4, "c", hone.Pass),
	}}}
	for judged, want := range map[hone.Outcome]string{"": "[r/2/kind r/4/kind]", hone.Fail: "[r/2/kind]"} {
		places := queue{Judged: judged}.placesIn(run, []string{"kind"})
		if got := fmt.Sprint(places); got != want || placeOf(places[0].String()) != places[0] {
			t.Errorf("%q: %s, want %s", judged, got, want)
		}
	}
	if run.Kind = store.Trial; (queue{}).placesIn(run, []string{"kind"}) != nil {
		t.Error("a run that `hone learn` made was put up for review")
	}
}

func formOf(t *testing.T, name string, typed url.Values) *form {
	path := filepath.Join(t.TempDir(), name+".yaml")
	if err := os.WriteFile(path, []byte("prompt: Greet {{who}}.\nrubric: [{id: hi, contains: Hi}]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	recipe, err := runner.Load(path, spec.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), "POST", "/playground", strings.NewReader(typed.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	f := newForm(recipe)
	f.read(request)
	return f
}

func TestThePlaygroundRunsWhatWasTypedOrSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ field, typed, rubric, problem string }{
		{field: "var.who", typed: "Ann"},
		{field: "rubric", typed: "# mine\r\nrubric:\r\n  - Is kind.\r\n", rubric: "  - Is kind."},
		{field: "rubric", typed: "Is kind.", problem: "with a dash"},
		{field: "rubric", typed: " ", problem: "rubric is empty"},
		{field: "prompt", typed: "", problem: "prompt is empty"},
	} {
		job, err := formOf(t, "greet", url.Values{c.field: {c.typed}}).job(store.Loop)
		switch {
		case (err != nil) != (c.problem != "") || err != nil && !strings.Contains(err.Error(), c.problem):
			t.Errorf("%q: %v", c.typed, err)
		case err == nil && ((job.Edit != nil) != (c.rubric != "") || job.Edit != nil && job.Edit.Rubric != c.rubric):
			t.Errorf("%q: %+v", c.typed, job.Edit)
		}
	}
}

func TestSwitchingSpecsInThePlaygroundLosesNothingTyped(t *testing.T) {
	first := formOf(t, "first", url.Values{"var.who": {"Ann"}, "prompt": {"Thank {{who}}."}})
	away := first.switchTo(formOf(t, "second", nil).recipe)
	back := away.switchTo(first.recipe)
	if away.IsEdited() || away.Fields[0].Value != "Ann" || back.Prompt != "Thank {{who}}." {
		t.Errorf("away: %+v\nback: %+v", away, back)
	}
}
