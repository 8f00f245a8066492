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

var separatorHint = regexp.MustCompile(`^"?sep=(.)"?\n`)

// chooseSeparator takes the one under which the header names the most variables, or else is widest.
func (s *Source) chooseSeparator(sample string) error {
	sample = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(sample)
	separators := ",;\t|"
	hint := separatorHint.FindStringSubmatch(sample)
	if hint != nil {
		separators, sample = hint[1], "\n"+sample[len(hint[0]):]
	}
	var best Header
	for i, separator := range separators {
		var rows []Row
		for reader := newCSVReader(strings.NewReader(sample), separator); s.options.wantsMore(rows); {
			cells, err := reader.Read()
			if err != nil {
				break
			}
			if line, _ := reader.FieldPos(0); len(withoutBlankEnd(cells)) > 0 {
				rows = append(rows, newRow(line, cells))
			}
		}
		if h := s.options.headerAmong(rows); i == 0 || h.known > best.known || h.known == best.known && len(h.Cells) > len(best.Cells) {
			best, s.Separator = h, separator
		}
	}
	s.records = func(yield func(record, error) bool) {
		if err := s.read(func(r *bufio.Reader) error { return s.csvRecords(r, yield) }); err != nil {
			yield(record{}, err)
		}
	}
	return s.useHeader(best)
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

func (s *Source) csvRecords(r *bufio.Reader, yield func(record, error) bool) error {
	columns := s.Header.Cells
	rows := &rowReader{lineReader: lineReader{reader: r}, separator: s.Separator, width: len(columns)}
	isResults := s.outputColumn() != ""
	for {
		first, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if rows.number <= s.Header.Number {
			continue
		}
		rec := record{where: s.at(rows.number), keys: columns, values: make([]string, len(columns))}
		var cells []string
		if cells, rec.err, err = rows.row(first); err != nil {
			return err
		}
		// The header comes again where files were joined.
		if rec.err == nil && (len(cells) == 0 || slices.Equal(cells, columns) && len(cells) > 1) {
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
