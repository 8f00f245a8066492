package calibrate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// table returns samples with these counts of right passes, false fails, false passes and right fails.
func table(counts ...int) (samples []sample) {
	for i, n := range counts {
		samples = append(samples, slices.Repeat([]sample{{id: "c", label: i < 2, verdict: i%2 == 0}}, n)...)
	}
	return samples
}

func TestKappa(t *testing.T) {
	if got := agreementOf("", table(20, 5, 10, 15)).kappa(); math.Abs(got-0.4) > 1e-9 {
		t.Errorf("got %g, want 0.4", got)
	}
	// These are the same rates among passes and among fails, with twice the fails.
	half := []label{{pass: true}, {pass: false}}
	if got := weightedKappa(table(20, 5, 20, 30), half); math.Abs(got-0.4) > 1e-9 {
		t.Errorf("weighted: got %g, want 0.4", got)
	}
}

func TestAJudgeCannotWinByPassingEverything(t *testing.T) {
	r := Tuning{leaders: []variant{{id: "c"}}}
	decision := gate.Decision{Won: true, Pairs: stats.Pairs{Both: 50, OnlyA: 10, OnlyB: 40}}
	r.score(decision, table(50, 40, 0, 10), table(90, 0, 10, 0))
	if r.Won || !strings.Contains(r.conclude(), "kappa is no higher") {
		t.Errorf("won: %t; %s", r.Won, r.conclude())
	}
}

func TestAChangeThatWinsOnlyBesideAnotherIsNamed(t *testing.T) {
	other := func(samples []sample) []sample {
		for i := range samples {
			samples[i].id = "other"
		}
		return samples
	}
	r := Tuning{leaders: []variant{{id: "c"}, {id: "other"}}}
	r.score(gate.Decision{Won: true, Pairs: stats.Pairs{OnlyB: 20}},
		append(table(8, 2, 2, 8), other(table(5, 5, 5, 5))...), append(table(9, 1, 4, 6), other(table(9, 1, 1, 9))...))
	if !r.Won || !strings.Contains(r.conclude(), "the kappa of c did not rise") {
		t.Errorf("won: %t; %s", r.Won, r.conclude())
	}
}

func TestEachThresholdPartsTwoNeighbours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfNDistinct(rapid.IntRange(0, 10_000), 2, 8, rapid.ID).Draw(t, "steps")
		slices.Sort(steps)
		var samples []sample
		for _, step := range steps {
			samples = append(samples, sample{confidence: new(float64(step) / 1e4)})
		}
		for i, threshold := range thresholdsBetween(samples) {
			if low, high := *samples[i].confidence, *samples[i+1].confidence; threshold <= low || threshold > high {
				t.Fatalf("%g does not part %g from %g", threshold, low, high)
			}
		}
	})
}

func TestTheReasonOfAMarkReachesItsLabel(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sp, err := spec.Parse("reply.yaml", "rubric: [{id: kind, judge: Is kind.}, {id: brief, judge: Is brief.}]")
	check(err)
	db, err := store.Open(t.Context(), t.TempDir())
	check(err)
	defer db.Close()
	result := hone.Result{ID: "run", Rounds: []hone.Round{{N: 1, Output: "No."}}}
	journal, err := db.Create(store.Run{Result: result, Spec: "reply", Request: []byte("{}")})
	check(err)
	check(journal.Finish(result))
	check(db.SetLabel(store.Label{Run: "run", Round: 1, Criterion: "kind", Outcome: hone.Fail, Why: "It is curt."}))
	check(db.SetLabel(store.Label{Run: "run", Round: 1, Criterion: "brief", Outcome: hone.Pass}))

	rows, err := Marked(t.Context(), db, sp)
	check(err)
	path := t.TempDir() + "/labels.jsonl"
	check(textio.WriteString(path, rows))
	source, err := cases.Open(path, cases.Options{Variables: Columns(sp.Criteria())})
	check(err)
	labels, err := (&Tuner{Batch: batch.Batch{Recipe: runner.Recipe{Spec: sp}}}).labelsIn(source)
	check(err)
	if len(labels) != 2 || labels[0].why != "" || labels[1].why != "It is curt." || labels[1].Vars["group"] != "run" {
		t.Errorf("got %+v", labels)
	}
}

// A guess that went by the labels would beat a strict judge that is right, and lose to a lenient one that knows nothing.
func TestAGuessLeansAsTheTrainedJudgeDoes(t *testing.T) {
	const drafts = 1000
	for _, share := range []float64{0, 0.3, 1} {
		var samples []sample
		for i := range drafts {
			samples = append(samples, sample{id: "kind", label: i%10 > 0, confidence: new(float64(i) / drafts)})
		}
		guessing, passes := guess(escalation.Record{"kind": {Threshold: 1 - share}}, samples), 0.0
		for i := range drafts {
			l := label{id: "kind", pass: true}
			l.Draft = strconv.Itoa(i)
			if j, _ := guessing(t.Context(), l); j.verdict {
				passes++
			}
		}
		if math.Abs(passes/drafts-share) > 0.05 {
			t.Errorf("a judge passed %g of the drafts, and the guess %g", share, passes/drafts)
		}
	}
}

func TestAChangeIsShownInPlainWords(t *testing.T) {
	shown := label{why: "It blames her."}
	shown.Draft = "You broke it."
	present := variant{id: "kind", parts: []map[string]any{{"id": "kind", "judge": "Is kind."}}, threshold: 0.28}
	pairs := Tuning{Won: true, leaders: []variant{withExamples(present, []label{shown})}}.changeSection().Pairs
	var got []string
	for _, pair := range pairs {
		got = append(got, pair.Sides[0].Body, pair.Sides[1].Body)
	}
	want := []string{
		"The judge is now shown 1 labelled draft.\nA draft now passes when the judge is at least 28% sure.", "Is kind.",
		"You broke it.", "fail\nIt blames her.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
