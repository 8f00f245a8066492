package cases

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone/internal/textio"
)

// A rowReader finds where each row of a CSV file ends, so that a faulty quotation mark
// costs one row: it swallows no other, and no line of its own passes for a row.
type rowReader struct {
	lineReader
	separator rune
	width     int
	// faultyUpTo is the line at which a quoted cell last went wrong. So would any that
	// is open at the end of a line before it, which therefore need not be read again.
	faultyUpTo int
}

var errOpenQuote = errors.New(`a quoted cell does not end where it should; ` +
	`close it with ", and write "" for a quotation mark inside it`)

// row parses the row that starts with the line first. problem is for that row alone.
func (r *rowReader) row(first string) (cells []string, problem, err error) {
	start := r.number
	lines, wellQuoted, err := r.quotedLines(first)
	if err != nil {
		return nil, nil, err
	}
	text := strings.Join(lines, "")
	if !wellQuoted {
		r.putBack(lines[1:])
		text, problem = first, errOpenQuote
	}
	if cells = r.parse(text); wellQuoted && len(cells) > r.width {
		problem = fmt.Errorf("it has %d cells under %d columns; put text that holds a %q in quotation marks",
			len(cells), r.width, r.separator)
	}
	if !strings.Contains(text, `"`) {
		return cells, problem, nil
	}
	if problem == nil {
		if closedEarly, err := r.closedEarly(text); !closedEarly {
			return cells, nil, err
		}
	}
	end := r.number
	if err = r.skipRest(text, wellQuoted, start+len(lines)-1); r.number > end {
		problem = fmt.Errorf("the row seems to go on to line %d, and %w", r.number, errOpenQuote)
	}
	return cells, problem, err
}

// closedEarly reports whether the next line is the end of a cell of the row in text: it
// closes a quotation that it did not open, and one of the two is too short to be a row.
func (r *rowReader) closedEarly(text string) (bool, error) {
	line, err := r.next()
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.putBack([]string{line})
	isEnd := strings.Count(line, `"`)%2 == 1 && r.endsCell(line) && !r.quoting(line).open && !r.startsRow(line)
	return isEnd && (!r.isFull(text) || !r.isFull(line)), nil
}

// quotedLines reads on while a quoted cell is open, and stops at a fault.
func (r *rowReader) quotedLines(first string) (lines []string, wellQuoted bool, err error) {
	start, size := r.number, len(first)
	lines, state := []string{first}, r.quoting(first)
	for ; state.open && !state.faulty; state.feed(lines[len(lines)-1]) {
		if start < r.faultyUpTo {
			return lines, false, nil
		}
		line, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, false, err
		}
		if lines, size = append(lines, line), size+len(line); size > textio.MaxSize {
			return nil, false, fmt.Errorf("the row on line %d lacks a closing quotation mark, or %w", start, errTooLong)
		}
	}
	if state.open || state.faulty {
		r.faultyUpTo = max(r.faultyUpTo, r.number)
		return lines, false, nil
	}
	return lines, true, nil
}

// skipRest passes over the lines that belong to a faulty row which starts with text. That
// is up to the last line that ends a quoted cell, before any that plainly starts a row.
// If the cell never ends, it is the lines that are too short to be rows.
func (r *rowReader) skipRest(text string, wellQuoted bool, faultLine int) error {
	const mostLinesPastFault = 100
	quotes, unclosed := strings.Count(text, `"`), !r.endsCell(text)
	var ahead []string
	for closed := !wellQuoted && !unclosed && quotes%2 == 0; !closed && r.number < faultLine+mostLinesPastFault; {
		line, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		ahead, quotes = append(ahead, line), quotes+strings.Count(line, `"`)
		if r.startsRow(line) {
			break
		}
		if r.endsCell(line) {
			ahead, unclosed, closed = nil, false, quotes%2 == 0
		} else if unclosed && len(ahead) == 1 && !r.isFull(line) {
			ahead = nil
		}
	}
	r.putBack(ahead)
	return nil
}

// endsCell reports whether a quotation mark in text comes last in a cell.
func (r *rowReader) endsCell(text string) bool {
	separator := string(r.separator)
	return strings.Contains(text, `"`+separator) || strings.Contains(text, "\"\n")
}

// startsRow reports whether the line's first quotation mark opens a cell of a likely row.
func (r *rowReader) startsRow(line string) bool {
	before, after, found := strings.Cut(line, `"`)
	if !found || after == "\n" || strings.HasPrefix(after, string(r.separator)) {
		return false
	}
	state := r.quoting(line)
	opens := strings.HasSuffix(before, string(r.separator)) || before == "" && !state.faulty
	return opens && (state.open || state.faulty || r.isFull(line))
}

func (r *rowReader) isFull(line string) bool {
	return strings.Count(line, string(r.separator)) >= r.width-1
}

func (r *rowReader) parse(text string) []string {
	reader := newCSVReader(strings.NewReader(text), r.separator)
	cells, _ := reader.Read() // With lazy quotes, only an empty line is an error.
	return withoutBlankEnd(cells)
}

// quoting follows whether a row is inside a quoted cell.
type quoting struct {
	separator                     rune
	atStart, open, closed, faulty bool
}

// quoting returns the state at the end of a row's first line.
func (r *rowReader) quoting(line string) quoting {
	state := quoting{separator: r.separator, atStart: true}
	state.feed(line)
	return state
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
