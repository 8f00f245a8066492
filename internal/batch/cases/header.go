package cases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// mostRowsAbove is how far down a header is looked for.
const mostRowsAbove = 20

// A Row is one of the first of a sheet that are not blank.
type Row struct {
	// Number counts from 1: a sheet's rows, or a CSV file's lines.
	Number int
	Cells  []string
}

// Text is the start of the row, for a person to know it by.
func (r Row) Text() string {
	return report.Clip(strings.Join(slices.DeleteFunc(slices.Clone(r.Cells), func(cell string) bool { return cell == "" }), " | "), 70)
}

func (r Row) filled() int {
	return len(slices.DeleteFunc(slices.Clone(r.Cells), func(cell string) bool { return cell == "" }))
}

// A Header is the row that names a sheet's columns, and what else it might have been.
type Header struct {
	Row
	// First are the sheet's first rows, and Above those of them that are left out.
	First, Above []Row
	// Rival is a later row that may be the header instead. Its Number is 0 if there is no doubt.
	Rival Row
	// known counts the columns that were asked for.
	known int
}

// newRow trims a row's cells. It has none if it is blank.
func newRow(number int, cells []string) Row {
	cells = slices.Clone(withoutBlankEnd(cells))
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return Row{number, cells}
}

// wantsMore reports whether the rows so far may not yet hold the header.
func (o Options) wantsMore(rows []Row) bool {
	return len(rows) < mostRowsAbove || rows[len(rows)-1].Number < o.HeaderRow
}

// headerAmong takes the first row that is as wide as the table, and so passes over a title. A word in a cell
// may be data, so a later row wins only if it plainly names the variables.
func (o Options) headerAmong(rows []Row) (h Header) {
	if len(rows) == 0 {
		return h
	}
	// A row that is wider than most is a faulty one.
	usual := len(slices.SortedFunc(slices.Values(rows), func(a, b Row) int { return len(a.Cells) - len(b.Cells) })[len(rows)/2].Cells)
	at := slices.IndexFunc(rows, func(r Row) bool {
		return len(r.Cells) >= usual && (r.filled() > 1 || usual == 1 || o.countIn(r).all > 0)
	})
	at = max(at, 0)
	named := at
	for i, r := range rows {
		if own, best := o.countIn(r), o.countIn(rows[named]); own.all > best.all || own.all == best.all && i < named && own.all > 0 {
			named = i
		}
	}
	switch found := o.countIn(rows[named]); {
	case o.HeaderRow > 0:
		if at = slices.IndexFunc(rows, func(r Row) bool { return r.Number == o.HeaderRow }); at < 0 {
			return Header{First: rows}
		}
	case named <= at:
		at = named
	case found.variables > 1, found.all == rows[named].filled() && found.variables == len(o.variables()) && found.all > 1,
		found.variables > 0 && rows[named].Number > rows[named-1].Number+1 && named == at+1 && rows[at].filled() <= 2:
		at = named
	case o.countIn(rows[at]).variables == 0:
		h.Rival = rows[named]
	}
	h.Row, h.First, h.Above, h.known = rows[at], rows, rows[:at], o.countIn(rows[at]).all
	return h
}

// variables returns the columns that are asked for, but for the special ones, which are common words.
func (o Options) variables() map[string]bool {
	names := map[string]bool{}
	for name, column := range o.wanted() {
		if _, isMapped := o.Map[name]; column != "" && (isMapped || !slices.Contains(specialColumns, name)) {
			names[loose(column)] = true
		}
	}
	return names
}

// A count is of a row's different cells that name a column which is asked for.
type count struct{ all, variables int }

func (o Options) countIn(r Row) (n count) {
	variables, seen := o.variables(), map[string]bool{}
	for _, cell := range r.Cells {
		if name := loose(cell); seen[name] {
			continue
		} else if seen[name] = true; variables[name] {
			n.all, n.variables = n.all+1, n.variables+1
		} else if !o.Plain && slices.Contains(specialColumns, name) {
			n.all++
		}
	}
	return n
}

// useHeader refuses one that is in doubt, unless a person is going to see it.
func (s *Source) useHeader(h Header) error {
	s.Header, s.Columns, s.isSheet = h, h.Cells, true
	switch {
	case s.options.HeaderRow > 0 && h.Number == 0:
		return fmt.Errorf("%s has nothing in row %d; give --header-row the number of the row that names the columns", s.path, s.options.HeaderRow)
	case h.Rival.Number > 0 && !s.options.ShowsChoices:
		return fmt.Errorf("%s: the header may be row %d (%s) or row %d (%s); say which with --header-row, or remove any rows above it",
			s.path, h.Number, h.Text(), h.Rival.Number, h.Rival.Text())
	}
	return nil
}

// Choices says what was left out in reading the file, if anything was.
func (s *Source) Choices() (notes []string) {
	if len(s.Sheets) > 1 && s.options.Sheet == "" {
		notes = append(notes, fmt.Sprintf("%s: the sheet %q is read; --sheet chooses another.", s.path, s.Sheet))
	}
	if above := s.Header.Above; len(above) > 0 && s.options.HeaderRow == 0 {
		notes = append(notes, fmt.Sprintf("%s: the header is row %d (%s), which leaves out %s above it (%s); --header-row chooses another.",
			s.path, s.Header.Number, s.Header.Text(), report.Count(len(above), "row"), above[0].Text()))
	}
	if s.TotalsRow > 0 {
		notes = append(notes, fmt.Sprintf("%s: row %d is the table's totals, and is left out.", s.path, s.TotalsRow))
	}
	return notes
}
