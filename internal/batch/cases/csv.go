package cases

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleSize is how much of a file is looked at to find its header.
const sampleSize = 256 << 10

// A layout is one way to read a CSV file.
type layout struct {
	separator rune
	// line is that of the header.
	line    int
	columns []string
	// known counts the columns that were asked for.
	known int
}

var separatorHint = regexp.MustCompile(`^"?sep=(.)"?\n`)

// chooseLayout takes as the header the row that names the most variables. If
// none does, it takes the first of the widest, which passes over a title.
func (s *Source) chooseLayout(sample string) {
	sample = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(sample)
	separators := ",;\t|"
	hint := separatorHint.FindStringSubmatch(sample)
	if hint != nil {
		separators, sample = hint[1], "\n"+sample[len(hint[0]):]
	}
	var best layout
	for _, separator := range separators {
		l := s.options.findHeader(sample, separator)
		if best.columns == nil || l.known > best.known || l.known == best.known && len(l.columns) > len(best.columns) {
			best = l
		}
	}
	s.Columns, s.Separator, s.isSheet = best.columns, best.separator, true
	s.records = func(yield func(record, error) bool) {
		if err := s.read(func(r *bufio.Reader) error { return s.csvRecords(r, best, yield) }); err != nil {
			yield(record{}, err)
		}
	}
}

func (o Options) findHeader(sample string, separator rune) layout {
	const mostRowsAbove = 20
	wanted := map[string]bool{}
	for _, column := range o.wanted() {
		wanted[loose(column)] = true
	}
	best := layout{separator: separator}
	var widths []layout
	reader := newCSVReader(strings.NewReader(sample), separator)
	for len(widths) < mostRowsAbove {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		if cells = withoutBlankEnd(cells); len(cells) == 0 {
			continue
		}
		l := layout{separator: separator, columns: cells}
		l.line, _ = reader.FieldPos(0)
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); wanted[loose(cells[i])] {
				l.known++
			}
		}
		if widths = append(widths, l); l.known > best.known {
			best = l
		}
	}
	if best.known > 0 || widths == nil {
		return best
	}
	// A row that is wider than most is a faulty one, and no header.
	sorted := slices.SortedFunc(slices.Values(widths), func(a, b layout) int { return len(a.columns) - len(b.columns) })
	usual := len(sorted[len(sorted)/2].columns)
	return widths[slices.IndexFunc(widths, func(l layout) bool { return len(l.columns) >= usual })]
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	reader.LazyQuotes = true // As for 5" in a cell that is not quoted.
	return reader
}

func withoutBlankEnd(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (s *Source) csvRecords(r *bufio.Reader, l layout, yield func(record, error) bool) error {
	rows := &rowReader{lineReader: lineReader{reader: r}, separator: l.separator, width: len(l.columns)}
	isResults := s.outputColumn() != ""
	for {
		first, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if rows.number <= l.line {
			continue
		}
		rec := record{where: s.at(rows.number), keys: l.columns, values: make([]string, len(l.columns))}
		var cells []string
		if cells, rec.err, err = rows.row(first); err != nil {
			return err
		}
		// The header comes again where files were joined.
		if rec.err == nil && (len(cells) == 0 || slices.Equal(cells, l.columns) && len(cells) > 1) {
			continue
		}
		for i := range copy(rec.values, cells) {
			if isResults {
				rec.values[i] = Unescaped(cells[i])
			}
		}
		if !yield(rec, nil) {
			return nil
		}
	}
}
