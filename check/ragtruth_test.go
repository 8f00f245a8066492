package check_test

import (
	"bytes"
	"encoding/json"
	"os"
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

// The rules were developed on the sources with an even id. The floor is what they reach: most
// unfaithful answers invent no figure.
func TestFiguresCatchUnfaithfulAnswersOfRAGTruth(t *testing.T) {
	type tally struct{ caught, unfaithful, falseAlarms, faithful int }
	tallies := map[string]tally{}
	for _, row := range testRows[ragtruthRow](t, "ragtruth/responses.jsonl") {
		v := verdict(check.Figures(row.Source), row.Draft)
		failed := 0
		if v.Outcome == hone.Fail {
			failed = 1
		}
		half := []string{", even ids", ", odd ids"}[row.SourceID%2]
		for _, group := range []string{row.Task, row.Task + half} {
			n := tallies[group]
			if row.Label == "fail" {
				n.caught, n.unfaithful = n.caught+failed, n.unfaithful+1
			} else {
				n.falseAlarms, n.faithful = n.falseAlarms+failed, n.faithful+1
			}
			tallies[group] = n
		}
	}
	for _, group := range []string{"qa, even ids", "qa, odd ids", "qa", "summary"} {
		t.Logf("%s: %+v", group, tallies[group])
	}
	if n := tallies["qa"]; n.caught == 0 || 5*n.caught < n.unfaithful || 100*n.falseAlarms > 3*n.faithful {
		t.Errorf("%+v, want at least 20%% caught and at most 3%% false alarms", n)
	}
}
