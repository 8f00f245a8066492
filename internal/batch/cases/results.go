package cases

import (
	"regexp"
	"slices"
	"strings"
)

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

var escapedFormula = regexp.MustCompile(`^'(\s*[=+\-@]|[\t\r])`)

// Unescaped returns a cell without the mark that keeps a spreadsheet from running it.
func Unescaped(cell string) string {
	if escapedFormula.MatchString(cell) {
		return cell[1:]
	}
	return cell
}
