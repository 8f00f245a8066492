package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
)

// Read returns the side that `hone batch` saved as JSON Lines, JSON, CSV or a workbook.
func Read(path string, layout cases.Layout) (*Side, error) {
	source, err := cases.Open(path, cases.Options{Variables: map[string]bool{"passed": false, "stop": false}, Layout: layout})
	if err != nil {
		return nil, err
	}
	columns := map[string]int{}
	for _, name := range batch.ResultColumns {
		if at := source.ResultColumn(name); at >= 0 {
			columns[name] = at
		}
	}
	for _, name := range []string{"passed", "stop", "rounds"} {
		if _, found := columns[name]; !found {
			return nil, fmt.Errorf("%s is neither a spec (.yaml) nor the results of a batch, since it has no %q; "+
				"write results with `hone batch SPEC CASES -o results.jsonl`", path, name)
		}
	}
	side := &Side{Name: path}
	for c, err := range source.All {
		if err != nil {
			return nil, err
		}
		if c.Err != nil {
			return nil, fmt.Errorf("%s: %w", c.Where, c.Err)
		}
		r := &rowReader{columns: columns, cells: c.Cells}
		var row batch.Row
		if side.fromCSV = !strings.HasPrefix(r.cell("rounds"), "["); side.fromCSV {
			row = r.fromCSV(c, source.Columns)
			side.noteDigest(r.cell("rubric_digest"))
		} else {
			row = r.fromJSON(c, source.Columns)
		}
		if r.err != nil {
			return nil, fmt.Errorf("%s: %w; correct it, or run the batch again", c.Where, r.err)
		}
		side.Add(row)
	}
	return side, side.Validate()
}

// A rowReader reads the cells of one result. It keeps the first error.
type rowReader struct {
	columns map[string]int
	cells   []string
	err     error
}

func (r *rowReader) cell(name string) string {
	if at, found := r.columns[name]; found {
		return strings.TrimSpace(r.cells[at])
	}
	return ""
}

func (r *rowReader) refuse(name, wanted string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s is %.40q, and not %s", name, r.cell(name), wanted))
}

func (r *rowReader) passed() bool {
	passed, err := strconv.ParseBool(r.cell("passed"))
	if err != nil {
		r.refuse("passed", "true or false")
	}
	return passed
}

// groupedDigits matches a whole number as a spreadsheet may show it.
var groupedDigits = regexp.MustCompile(`^\d{1,3}([,.' \x{a0}\x{202f}]\d{3})+$`)

func (r *rowReader) whole(name string, most int) int {
	text := cmp.Or(strings.TrimSuffix(r.cell(name), ".0"), "0")
	if groupedDigits.MatchString(text) {
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		r.refuse(name, "a count")
		return 0
	}
	return n
}

func (r *rowReader) fromCSV(c cases.Case, header []string) batch.Row {
	const mostRounds, mostTokens = 10_000, 1 << 30
	row := batch.Row{Name: cases.Unescaped(c.Name), Vars: map[string]string{}, Result: hone.Result{
		Passed: r.passed(), Stop: hone.Stop(strings.ToLower(r.cell("stop"))), Error: r.cell("error"),
		Output: cases.Unescaped(r.cell("output")), Rounds: make([]hone.Round, r.whole("rounds", mostRounds)),
	}}
	row.Usage.Calls, row.Usage.InputTokens = len(row.Rounds), r.whole("tokens", mostTokens)
	if text := r.cell("cost_usd"); text != "" {
		cost, err := strconv.ParseFloat(strings.Replace(strings.TrimPrefix(text, "$"), ",", ".", 1), 64)
		if row.Usage.CostUSD = &cost; err != nil || !(cost >= 0 && cost < mostTokens) {
			r.refuse("cost_usd", "an amount")
		}
	}
	for id := range strings.FieldsSeq(r.cell("failed")) {
		row.Criteria = append(row.Criteria, hone.Verdict{ID: id, Outcome: hone.Fail})
	}
	isResult := map[int]bool{}
	for _, at := range r.columns {
		isResult[at] = true
	}
	for at, name := range header {
		if lower := strings.ToLower(name); slices.Contains([]string{"id", "draft", "rubric"}, lower) {
			name = lower
		}
		if value := cases.Unescaped(c.Cells[at]); !isResult[at] && name != "rubric" && strings.TrimSpace(value) != "" {
			row.Vars[name] = value
		}
	}
	return row
}

func (r *rowReader) fromJSON(c cases.Case, keys []string) batch.Row {
	row := batch.Row{Name: strconv.Itoa(c.Number), Vars: map[string]string{}, Result: hone.Result{
		Passed: r.passed(), Stop: hone.Stop(r.cell("stop")), Error: r.cell("error"), Output: r.cell("output"),
	}}
	values := map[string]any{
		"best_round": &row.BestRound, "criteria": &row.Criteria, "rounds": &row.Rounds, "usage": &row.Usage,
		"standard": &row.Standard,
	}
	for at, key := range keys {
		switch cell := c.Cells[at]; {
		case cell == "":
		case key == "case":
			row.Name = cell
		case key == "cause":
			row.Cause = hone.Cause(cell)
		case key == "vars":
			for name, value := range gjson.Parse(cell).ForEach {
				row.Vars[name.Str] = value.String()
			}
		case values[key] != nil && json.Unmarshal([]byte(cell), values[key]) != nil:
			r.err = cmp.Or(r.err, fmt.Errorf("its %q is not as a batch writes it", key))
		}
	}
	return row
}
