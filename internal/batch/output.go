package batch

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/textio"
)

// An Output writes rows in one format. It is whole once it is closed.
type Output interface {
	Write(Row) error
	Close() error
}

// JSONLines writes each row as it comes.
func JSONLines(w io.Writer) Output { return jsonLines{textio.NewJSONEncoder(w)} }

type jsonLines struct{ *json.Encoder }

func (o jsonLines) Write(row Row) error { return o.Encode(row) }
func (o jsonLines) Close() error        { return nil }

// JSONList writes one JSON document.
func JSONList(w io.Writer) Output { return &jsonList{w: w} }

type jsonList struct {
	w      io.Writer
	before string
}

func (o *jsonList) Write(row Row) error {
	_, err := io.WriteString(o.w, cmp.Or(o.before, "["))
	o.before = ","
	return cmp.Or(err, textio.NewJSONEncoder(o.w).Encode(row))
}

func (o *jsonList) Close() error {
	closing := "]\n"
	if o.before == "" {
		closing = "[]\n"
	}
	_, err := io.WriteString(o.w, closing)
	return err
}

// ResultColumns are those that a sheet adds to the cases' own.
var ResultColumns = []string{
	"output", "passed", "stop", "score", "failed", "rounds", "tokens", "cost_usd", "error", "run", "rubric_digest",
}

// RubricDigest is the same for rows that had the same criteria, pass mark and judge, and empty if those are not known.
func (r Row) RubricDigest() string {
	if r.Standard == nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Append(nil, r.Standard.Criteria, r.Standard.Pass, r.Standard.Judge))
	return fmt.Sprintf("r%x", sum[:5]) // The letter keeps a spreadsheet from reading a number.
}

// A Sheet is the form of a CSV file of results.
type Sheet struct {
	// Columns are the cases' own.
	Columns   []string
	Separator rune
	// HasByteOrderMark makes Excel read the file as UTF-8.
	HasByteOrderMark bool
}

// SheetFor returns a form that opens well in the program that saved the cases.
func SheetFor(source *cases.Source) Sheet {
	sheet := Sheet{Columns: source.Columns, Separator: ',', HasByteOrderMark: source.HasByteOrderMark || source.Workbook != nil}
	if source.Separator == ';' {
		sheet.Separator = ';'
	}
	return sheet
}

// CSV writes the cases' columns and then the result's.
func CSV(w io.Writer, sheet Sheet) Output {
	buffer := bufio.NewWriter(w) // The CSV writer shares it, and so reports its errors.
	if sheet.HasByteOrderMark {
		_, _ = buffer.WriteString("\ufeff")
	}
	o := &csvOutput{Writer: csv.NewWriter(buffer), header: slices.Concat(sheet.Columns, resultHeader(sheet.Columns))}
	o.Comma = sheet.Separator
	return o
}

// resultHeader puts hone_ before a name that is taken.
func resultHeader(own []string) (names []string) {
	for _, name := range ResultColumns {
		for slices.ContainsFunc(own, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			name = "hone_" + name
		}
		names = append(names, name)
	}
	return names
}

type csvOutput struct {
	*csv.Writer
	header []string
}

// cells has one for each of the ResultColumns.
func (r Row) cells() []string {
	cost := ""
	if r.Usage.CostUSD != nil {
		cost = strconv.FormatFloat(*r.Usage.CostUSD, 'f', 6, 64)
	}
	return []string{
		r.Output, strconv.FormatBool(r.Passed), string(r.Stop), fmt.Sprint(r.Score), strings.Join(report.Failed(r.Result), " "),
		strconv.Itoa(len(r.Rounds)), strconv.Itoa(r.Usage.Tokens()), cost, r.Error, r.ID, r.RubricDigest(),
	}
}

func (o *csvOutput) Write(row Row) error { return o.write(slices.Concat(row.Case.Cells, row.cells())) }

func (o *csvOutput) write(cells []string) error {
	if header := o.header; header != nil {
		o.header = nil
		if err := o.write(header); err != nil {
			return err
		}
	}
	for i, cell := range cells {
		cells[i] = cases.Escaped(cell)
	}
	return o.Writer.Write(cells)
}

func (o *csvOutput) Close() error {
	o.Flush()
	return o.Error()
}
