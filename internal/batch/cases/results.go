package cases

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const outputColumn = "output"

// isResult reports whether a JSON object is a row that a batch wrote.
func isResult(object gjson.Result) bool {
	return object.Get("case").Exists() && object.Get("vars").IsObject() && object.Get(outputColumn).Exists()
}

// resultRecord gives the variables of a result, its case as the id, and its output as the draft.
func resultRecord(where string, result gjson.Result) record {
	r := objectRecord(where, result.Get("vars"))
	for _, pair := range [][2]string{{idColumn, "case"}, {draftColumn, outputColumn}} {
		at := slices.Index(r.keys, pair[0])
		if at < 0 {
			at, r.keys, r.values = len(r.keys), append(r.keys, pair[0]), append(r.values, "")
		}
		r.values[at] = result.Get(pair[1]).String()
	}
	return r
}

// ResultColumn returns where a batch's results have this field, or -1. If the batch's cases
// had a column of that name, it put hone_ before its own.
func (s *Source) ResultColumn(name string) int {
	found := -1
	for ; ; name = "hone_" + name {
		at := slices.IndexFunc(s.Columns, func(column string) bool { return strings.EqualFold(column, name) })
		if at < 0 {
			return found
		}
		found = at
	}
}

// outputColumn returns the column that holds a batch's outputs, if the Options ask for them.
func (s *Source) outputColumn() string {
	if at := s.ResultColumn(outputColumn); at >= 0 && s.options.ReadsResults {
		return s.Columns[at]
	}
	return ""
}

var (
	formulaStart = regexp.MustCompile(`^(\s*[=+\-@]|[\t\r])`)
	signedNumber = regexp.MustCompile(`^[+-]?\d[\d.,]*$`)
)

// Escaped returns a cell as a spreadsheet will show it, and not run it as a formula.
func Escaped(cell string) string {
	if formulaStart.MatchString(cell) && !signedNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// Unescaped undoes [Escaped].
func Unescaped(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && Escaped(rest) == cell {
		return rest
	}
	return cell
}
