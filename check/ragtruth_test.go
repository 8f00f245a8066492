package check_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/testkit"
)

// testRows reads a JSON Lines file of public data, or skips the test.
func testRows[Row any](t *testing.T, name string) []Row {
	t.Helper()
	data, err := os.ReadFile(testkit.Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	var rows []Row
	for line := range bytes.Lines(data) {
		var row Row
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		t.Fatal(name + " is empty")
	}
	return rows
}

type ragtruthRow struct {
	SourceID                   int `json:"source_id"`
	Task, Source, Draft, Label string
}

var (
	digitRun   = regexp.MustCompile(`\d+`)
	longNumber = regexp.MustCompile(`\b[1-9]\d+\b`)
	listNumber = regexp.MustCompile(`(?m)^\s*\d+[.)]`)
)

// hasNewDigits is the control: a search for digits that the source lacks, list numbers aside.
func hasNewDigits(row ragtruthRow) bool {
	known := digitRun.FindAllString(row.Source, -1)
	return slices.ContainsFunc(digitRun.FindAllString(listNumber.ReplaceAllString(row.Draft, ""), -1),
		func(digits string) bool { return !slices.Contains(known, digits) })
}

func hasNewFigures(row ragtruthRow) bool {
	return verdict(check.Figures(row.Source), row.Draft).Outcome == hone.Fail
}

type tally struct{ caught, unfaithful, falseAlarms, faithful int }

func tallyOf(rows []ragtruthRow, flags func(ragtruthRow) bool) (n tally) {
	for _, row := range rows {
		flagged := 0
		if flags(row) {
			flagged = 1
		}
		if row.Label == "fail" {
			n.caught, n.unfaithful = n.caught+flagged, n.unfaithful+1
		} else {
			n.falseAlarms, n.faithful = n.falseAlarms+flagged, n.faithful+1
		}
	}
	return n
}

// The rules were developed on the sources with an even id, so the odd ones decide.
func TestFiguresBeatASearchForDigitsOnRAGTruth(t *testing.T) {
	groups := map[string][]ragtruthRow{}
	for _, row := range testRows[ragtruthRow](t, "ragtruth/responses.jsonl") {
		name := row.Task + []string{", even ids", ", odd ids"}[row.SourceID%2]
		groups[name] = append(groups[name], row)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		t.Logf("%s: figures %+v, digits %+v", name, tallyOf(groups[name], hasNewFigures), tallyOf(groups[name], hasNewDigits))
	}
	unseen := slices.Concat(groups["qa, odd ids"], groups["summary, odd ids"])
	own, control := tallyOf(unseen, hasNewFigures), tallyOf(unseen, hasNewDigits)
	if own.caught-own.falseAlarms <= control.caught-control.falseAlarms {
		t.Errorf("figures %+v are no better than digits %+v", own, control)
	}
	if n := tallyOf(groups["qa, odd ids"], hasNewFigures); 20*n.falseAlarms > n.faithful {
		t.Errorf("%+v: over 5%% of faithful answers fail", n)
	}
}

// Few unfaithful answers invent a figure, so this plants one in each faithful answer that has some.
func TestFiguresCatchAChangedNumberInRAGTruth(t *testing.T) {
	var planted []ragtruthRow
	for _, row := range testRows[ragtruthRow](t, "ragtruth/responses.jsonl") {
		row.Draft = listNumber.ReplaceAllString(row.Draft, "-")
		places := longNumber.FindAllStringIndex(row.Draft, -1)
		if row.Label == "fail" || row.SourceID%2 == 0 || places == nil || hasNewFigures(row) {
			continue
		}
		start, end := places[len(places)-1][0], places[len(places)-1][1]
		n, _ := strconv.Atoi(row.Draft[start:end])
		if other := strconv.Itoa(n + 1); !strings.Contains(row.Source, other) {
			row.Draft, row.Label = row.Draft[:start]+other+row.Draft[end:], "fail"
			planted = append(planted, row)
		}
	}
	n := tallyOf(planted, hasNewFigures)
	t.Logf("caught %d of %d", n.caught, n.unfaithful)
	if n.unfaithful == 0 || 100*n.caught < 95*n.unfaithful {
		t.Error("under 95% of changed numbers are caught")
	}
}
