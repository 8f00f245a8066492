package compare

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/judge"
)

// sideOf has a case for each letter: 1 or 2 for the round that passed, f for a
// failure, e for an outage and x for a bad row.
func sideOf(endings string) *Side {
	s := &Side{}
	for i, ending := range endings {
		row := batch.Row{Name: "c" + strconv.Itoa(i)}
		switch ending {
		case '1', '2':
			row.BestRound = int(ending - '0')
			row.Passed, row.Stop, row.Rounds = true, hone.StopPassed, make([]hone.Round, row.BestRound)
		case 'f':
			row.Stop, row.Rounds = hone.StopMaxRounds, make([]hone.Round, 2)
		case 'e':
			row.Stop, row.Cause, row.Error = hone.StopWriterError, hone.CauseWriter, "down"
		}
		s.Add(row)
	}
	return s
}

// A and B are the same spec: each case has its own chance of passing, and each side its own luck.
func TestEqualSpecsAreCalledWorseAtMostOnceInTwenty(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	chances := map[string]func() float64{
		"even": func() float64 { return 0.5 }, "high": func() float64 { return 0.9 }, "mixed": random.Float64,
	}
	for _, name := range []string{"even", "high", "mixed"} {
		for _, cases := range []int{5, 12, 30, 100} {
			const trials = 600
			worse := 0
			for range trials {
				var endings [2][]byte
				for range cases {
					chance := chances[name]()
					for side := range endings {
						ending := byte('f')
						if random.Float64() < chance {
							ending = '1'
						}
						endings[side] = append(endings[side], ending)
					}
				}
				if !New(sideOf(string(endings[0])), sideOf(string(endings[1])), Gate{}).Passed {
					worse++
				}
			}
			t.Logf("%s chances, %d cases: worse in %d of %d", name, cases, worse, trials)
			if worse > trials/20 || cases == 100 && worse == 0 {
				t.Errorf("%s chances, %d cases: worse in %d of %d", name, cases, worse, trials)
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	n := strings.Repeat
	for _, c := range []struct {
		a, b   string
		gate   Gate
		want   Verdict
		passed bool
		says   string
	}{
		{n("1", 30), n("1", 24) + n("f", 6), Gate{}, Worse, false, "24 of 30 cases passed against A's 30"},
		{n("f", 8), n("2", 8), Gate{}, Better, true, "+100.0 points"},
		{n("1", 30), n("2", 30), Gate{}, TooFewCases, true, "first drafts are worse (0 passed against 30)"},
		{n("1", 30), n("2", 30), Gate{FirstDraft: true}, Worse, false, "0 of 30 first drafts"},
		{n("1", 10), n("1", 8) + "ff", Gate{}, TooFewCases, true, "about 37 cases to show a difference of 20 points"},
		{n("1", 10), n("1", 8) + "ff", Gate{MaxDrop: new(20.0)}, TooFewCases, true, ""},
		{n("1", 10), n("1", 8) + "ff", Gate{MaxDrop: new(19.9)}, Dropped, false, "19.9 points allowed"},
		{n("1", 30), n("1", 24) + n("f", 6), Gate{MaxDrop: new(50.0)}, Worse, false, ""},
		{n("1", 200), n("1", 200), Gate{MaxDrop: new(0.0)}, Same, true, ""},
		// Errors hide no loss, on either side, but one of them or some bad rows do not close the gate.
		{n("1", 30), n("1", 20) + n("e", 10), Gate{}, Incomplete, false, "10 cases could not be scored"},
		{n("1", 20) + n("e", 10), n("1", 20) + n("f", 10), Gate{}, Incomplete, false, ""},
		{n("1", 30), n("1", 20) + n("x", 10), Gate{}, Incomplete, false, ""},
		{n("1", 30), n("1", 29) + "e", Gate{}, TooFewCases, true, "29 of 29"},
		{"11" + n("x", 10), "11" + n("x", 10), Gate{}, Incomplete, false, "2 of 2"},
		{n("1", 30) + "x", n("1", 30) + "x", Gate{}, TooFewCases, true, "30 of 30"},
		// Nor do missing rows.
		{n("1", 200), n("1", 10), Gate{MaxDrop: new(0.0)}, Incomplete, false, "B lacks 190 of A's cases"},
		{n("f", 10), n("1", 200), Gate{}, Incomplete, false, "A lacks 190 of B's"},
		{n("1", 200), n("f", 10), Gate{}, Worse, false, ""},
		{n("1", 11), n("1", 10), Gate{Common: true}, TooFewCases, true, "10 of 10"},
		{"ee", "11", Gate{}, Incomplete, false, "No case"},
	} {
		r := New(sideOf(c.a), sideOf(c.b), c.gate)
		if r.Verdict != c.want || r.Passed != c.passed || !strings.Contains(r.Conclusion, c.says) {
			t.Errorf("%s against %s: got %+v", c.b, c.a, r.Decision)
		}
	}
}

func TestCasesArePairedWhereverTheyStand(t *testing.T) {
	side := func(hasIDs bool, messages ...string) *Side {
		s := &Side{}
		for i, message := range messages {
			row := batch.Row{Name: strconv.Itoa(i + 1), Vars: map[string]string{"message": message}}
			if row.Stop, row.Passed = hone.StopPassed, message[0] == 'p'; hasIDs {
				row.Name = message[:2]
			}
			s.Add(row)
		}
		return s
	}
	r := New(side(true, "p1", "f2", "p3", "p5"), side(true, "f4", "p3", "f2 edited", "p1"), Gate{})
	if r.Final.Pairs != (stats.Pairs{Both: 2, Neither: 1}) ||
		!slices.Equal(slices.Concat(r.OnlyInA, r.OnlyInB, r.Changed), []string{"p5", "f4", "f2"}) {
		t.Errorf("by id: got %+v", r)
	}
	if err := side(true, "p1", "f2", "p1 again").Validate(); err == nil || !strings.Contains(err.Error(), `"p1"`) {
		t.Errorf("one id twice: got %v", err)
	}
	r = New(side(false, "p1", "f2"), side(false, "f0", "p1", "f2"), Gate{})
	if r.Final.Pairs != (stats.Pairs{Both: 1, Neither: 1}) || !slices.Equal(r.OnlyInB, []string{"1"}) {
		t.Errorf("by content: got %+v", r)
	}
}

func mustRead(t *testing.T, path string) *Side {
	t.Helper()
	s, err := Read(path, cases.Layout{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// The first release wrote both files for the same runs. Its cases had a column named output.
func TestReleasedResults(t *testing.T) {
	text, err := os.ReadFile("testdata/released.csv")
	if err != nil {
		t.Fatal(err)
	}
	resaved := filepath.Join(t.TempDir(), "resaved.csv")
	asExcel := strings.NewReplacer(",", ";", "true", "TRUE", "false", "FALSE", "\n", "\r\n")
	if err := os.WriteFile(resaved, []byte("\ufeff"+asExcel.Replace(string(text))), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/released.jsonl", "testdata/released.csv", resaved} {
		b := mustRead(t, path)
		r := New(mustRead(t, "testdata/released.jsonl"), b, Gate{})
		ownCriteria := New(b, b, Gate{}).Criteria
		final := stats.Pairs{Both: 2, Neither: 1}
		if r.FirstDraft.Pairs != (stats.Pairs{Both: 1, Neither: 2}) || r.Final.Pairs != final ||
			r.Criteria[0].Final.Pairs != final || ownCriteria[0].Final.Pairs != final ||
			*r.B.TokensPerPass != 163.5 || r.Rubrics.Differ || r.Rubrics.Known ||
			b.outcomes[2].final.text != "- Hi" {
			t.Errorf("%s: got %+v", path, r)
		}
	}
}

func TestDamagedResultsAreReadOrRefusedByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results")
	rapid.Check(t, func(t *rapid.T) {
		text, err := os.ReadFile("testdata/released." + rapid.SampledFrom([]string{"csv", "jsonl"}).Draw(t, "format"))
		if err != nil {
			t.Fatal(err)
		}
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		to := min(len(text), from+rapid.IntRange(0, 30).Draw(t, "length"))
		patch := rapid.SampledFrom([]string{"", ",", "\n", `"`, "null", "-1", "[", "1e99"}).Draw(t, "patch")
		if err := os.WriteFile(path, slices.Concat(text[:from], []byte(patch), text[to:]), 0o600); err != nil {
			t.Fatal(err)
		}
		if s, err := Read(path, cases.Layout{}); err == nil {
			New(s, s, Gate{}).Page()
		} else if !strings.Contains(err.Error(), path) {
			t.Fatal(err)
		}
	})
}

// grouped is sideOf with each letter standing for a group of cases that end alike.
func grouped(endings string, size int) *Side {
	var all strings.Builder
	for _, ending := range endings {
		all.WriteString(strings.Repeat(string(ending), size))
	}
	s := sideOf(all.String())
	for i, o := range s.outcomes {
		o.vars = map[string]string{"Group": strconv.Itoa(i / size)}
	}
	return s
}

func TestGroupsAreTheUnit(t *testing.T) {
	r := New(grouped("111f", 10), grouped("ffff", 10), Gate{})
	if r.Verdict != Incomplete || !strings.Contains(r.Conclusion, "4 groups, of which B won 0 and lost 3") {
		t.Errorf("three lost groups: %+v", r.Decision)
	}
	for _, after := range []string{"ffff1", "fff111"} {
		if r := New(grouped(strings.Repeat("1", len(after)), 24), grouped(after, 24), Gate{}); r.Verdict != Incomplete {
			t.Errorf("%s: %+v", after, r.Decision)
		}
	}
	for _, endings := range [][2]string{{"111f", "111f"}, {"1f1f1", "f11f1"}} {
		if r := New(grouped(endings[0], 10), grouped(endings[1], 10), Gate{}); r.Verdict != TooFewCases {
			t.Errorf("%s: %+v", endings, r.Decision)
		}
	}
	if r := New(grouped("111111f", 10), grouped("fffffff", 10), Gate{}); r.Verdict != Worse {
		t.Errorf("six lost groups: %+v", r.Decision)
	}
	b := grouped("ffff", 10)
	b.readsGroup = true
	if r := New(grouped("111f", 10), b, Gate{}); r.Verdict != Worse {
		t.Errorf("the spec's own variable: %+v", r.Decision)
	}

	const trials = 600
	random, worse := rand.New(rand.NewPCG(5, 6)), 0
	side := func() *Side {
		endings := make([]byte, 15)
		for i := range endings {
			endings[i] = "1f"[random.IntN(2)]
		}
		return grouped(string(endings), 8)
	}
	for range trials {
		if !New(side(), side(), Gate{}).Passed {
			worse++
		}
	}
	t.Logf("worse in %d of %d", worse, trials)
	if worse > trials/20 {
		t.Errorf("an equal spec was called worse in %d of %d", worse, trials)
	}
}

func TestAPreferenceCanFailBButNotPassIt(t *testing.T) {
	for _, c := range []struct {
		b, choices string
		want       Verdict
	}{
		{"11111111", "aaaaaatt", Worse}, {"11111111", "aaabbttt", TooFewCases}, {"11111111", "aaeeeett", Incomplete}, {"ffffff11", "bbbbbbbb", Worse},
	} {
		b := sideOf(c.b)
		for i, letter := range c.choices {
			b.outcomes[i].choice.Better = map[rune]judge.Choice{'a': judge.First, 'b': judge.Second, 't': judge.Tie}[letter]
			if letter == 'e' {
				b.outcomes[i].choice.err = judge.ErrUnusable
			}
		}
		r := New(sideOf("11111111"), b, Gate{Prefer: true})
		if p := r.Preference; r.Verdict != c.want || p.A != strings.Count(c.choices, "a") || p.B != strings.Count(c.choices, "b") || p.Ties != strings.Count(c.choices, "t") {
			t.Errorf("%+v: %+v, %+v", c, r.Decision, p)
		}
	}
}
