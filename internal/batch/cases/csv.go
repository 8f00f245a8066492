package cases

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/textio"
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
	s.Columns, s.Separator = best.columns, best.separator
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
	reader.LazyQuotes = true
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
	return reader
}

func withoutBlankEnd(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// csvRecords finds where each row ends by itself, so that a faulty quotation
// mark costs one row and does not swallow the rest.
func (s *Source) csvRecords(r *bufio.Reader, l layout, yield func(record, error) bool) error {
	lines := &lineReader{reader: r}
	for {
		first, err := lines.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if lines.number <= l.line {
			continue
		}
		rec := record{where: s.at(lines.number), keys: l.columns, values: make([]string, len(l.columns))}
		cells, problem, err := readRow(first, lines, l.separator)
		if err != nil {
			return err
		}
		cells = withoutBlankEnd(cells)
		if len(cells) > len(l.columns) {
			problem = fmt.Errorf("it has %d cells under %d columns; put text that holds a %q in quotation marks",
				len(cells), len(l.columns), l.separator)
		}
		copy(rec.values, cells)
		if rec.err = problem; problem == nil && (len(cells) == 0 || slices.Equal(cells, l.columns) && len(cells) > 1) {
			continue // a blank row, or the header again where files were joined
		}
		if !yield(rec, nil) {
			return nil
		}
	}
}

var errOpenQuote = errors.New(`a quoted cell does not end where it should; close it with ", and write "" for a quotation mark inside it`)

// readRow parses the row that starts on the line first.
func readRow(first string, lines *lineReader, separator rune) (cells []string, problem, err error) {
	taken, size := []string{first}, len(first)
	state := quoting{separator: separator, atStart: true}
	for state.feed(first); state.open && !state.faulty && size <= textio.MaxSize; {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		taken, size = append(taken, line), size+len(line)
		state.feed(line)
	}
	if state.open || state.faulty {
		lines.putBack(taken[1:])
		taken, problem = taken[:1], errOpenQuote
	}
	reader := newCSVReader(strings.NewReader(strings.Join(taken, "")), separator)
	reader.LazyQuotes = true // for 5" in a cell that is not quoted
	cells, _ = reader.Read() // With lazy quotes, only an empty line is an error.
	return cells, problem, nil
}

// quoting follows whether a row is inside a quoted cell.
type quoting struct {
	separator                     rune
	atStart, open, closed, faulty bool
}

func (q *quoting) feed(line string) {
	for _, r := range line {
		switch {
		case q.open:
			q.open, q.closed = r != '"', r == '"'
		case r == '"' && (q.atStart || q.closed):
			q.open, q.atStart, q.closed = true, false, false
		case r == q.separator, r == '\n':
			q.atStart, q.closed = true, false
		case q.closed:
			q.faulty = true
			return
		case r != ' ':
			q.atStart = false
		}
	}
}
