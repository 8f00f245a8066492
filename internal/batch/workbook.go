package batch

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/batch/xlsx"
)

// Workbook writes the source's own workbook with the results beside its columns. Cases of another format get a new one.
//
// It copies the file and adds cells to the sheet's XML. To load and save it would take memory for every cell, and might lose what the library does not know.
func Workbook(w io.Writer, source *cases.Source) (Output, error) {
	o := &workbook{out: zip.NewWriter(w), width: source.Width, headerRow: source.Header.Number}
	data, sheet, header := source.Workbook, source.Sheet, resultHeader(source.Columns)
	if data == nil {
		empty := excelize.NewFile()
		defer empty.Close()
		buffer, err := empty.WriteToBuffer()
		if err != nil {
			return nil, err
		}
		data, sheet, header, o.headerRow, o.isNew = buffer.Bytes(), empty.GetSheetName(0), slices.Concat(source.Columns, header), 1, true
	}
	o.header = header
	if err := o.start(data, sheet); err != nil {
		return nil, err
	}
	return o, o.add(o.headerRow, header, len(header))
}

type workbook struct {
	out *zip.Writer
	// The sheet is read from rest, a tag at a time, and written to sheet.
	rest  *bufio.Reader
	sheet *bufio.Writer
	// width is that of the user's columns, and row the number of the last that was read.
	width, headerRow, row int
	isNew                 bool
	// header names the columns that are added.
	header []string
	// prefix is that of the sheet's tags, such as "x:".
	prefix string
}

// start writes all files but the sheet, and opens that.
func (o *workbook) start(data []byte, sheet string) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	parts, err := xlsx.Find(archive, sheet)
	name, written := parts.File, map[string]bool{parts.File: true}
	for _, table := range parts.Tables {
		if top, right, _ := table.Range.Bounds(); err == nil && top == o.headerRow && right == o.width && table.Type == "" {
			text, readErr := o.widened(archive, table)
			entry, createErr := o.out.Create(table.File)
			if written[table.File], err = true, cmp.Or(readErr, createErr); err == nil {
				_, err = io.WriteString(entry, text)
			}
		}
	}
	for _, f := range archive.File {
		if err == nil && !written[f.Name] {
			err = o.out.Copy(f)
		}
	}
	if err != nil {
		return err
	}
	old, err := archive.Open(name) // It is in memory, and needs no closing.
	if err != nil {
		return err
	}
	entry, err := o.out.Create(name)
	o.rest, o.sheet = bufio.NewReader(old), bufio.NewWriter(entry)
	return err
}

// widened returns a table's file with the results as further columns, so that they are sorted with their rows.
func (o *workbook) widened(archive fs.FS, table xlsx.Table) (string, error) {
	data, err := fs.ReadFile(archive, table.File)
	id := 0
	for _, column := range table.Columns {
		id = max(id, column.ID)
	}
	text := columnCount.ReplaceAllString(o.widenRanges(string(data)), fmt.Sprintf(`${1}"%d"`, len(table.Columns)+len(o.header)))
	var added strings.Builder
	for i, name := range o.header {
		fmt.Fprintf(&added, `<${1}tableColumn id="%d" name="%s"/>`, id+i+1, name)
	}
	return columnsEnd.ReplaceAllString(text, added.String()+"$0"), err
}

// widenRanges has the tables, filters and sorts of the cases take in the results.
func (o *workbook) widenRanges(text string) string {
	return rangeTag.ReplaceAllStringFunc(text, func(tag string) string {
		m := rangeTag.FindStringSubmatch(tag)
		if top, _, _ := xlsx.Range(m[2]).Bounds(); top == o.headerRow || top == o.headerRow+1 {
			return m[1] + string(xlsx.Range(m[2]).Until(o.width+len(o.header)))
		}
		return tag
	})
}

var (
	rangeTag    = regexp.MustCompile(`(<(?:\w+:)?(?:table|autoFilter|sortState)\s(?:[^<>]*\s)?ref=["'])([A-Z0-9:]+)`)
	columnCount = regexp.MustCompile(`(tableColumns\s+count=)["']\d+["']`)
	columnsEnd  = regexp.MustCompile(`</(\w+:)?tableColumns>`)
)

var (
	sheetTag  = regexp.MustCompile(`<(/?)(\w+:)?(row|c|dimension|sheetData)\b([^<>]*)>$`)
	reference = regexp.MustCompile(`\sr=["']([A-Z]*)(\d+)["']`)
	spans     = regexp.MustCompile(`\sspans=["'][^"']*["']`)
)

// copyRow copies the sheet up to the end of a row, and leaves that open.
func (o *workbook) copyRow(number int) error {
	for isDropped := false; ; {
		text, err := o.rest.ReadString('>')
		if err != nil {
			return fmt.Errorf("the workbook has no row %d: %w", number, err)
		}
		m := sheetTag.FindStringSubmatch(text)
		if m == nil {
			m = make([]string, 5)
		}
		isEnd, name, at := m[1] != "", m[3], reference.FindStringSubmatch(m[4])
		switch {
		case name == "dimension": // It is optional, and would now be wrong.
			continue
		case name == "sheetData" && o.isNew:
			if !isEnd && !strings.HasSuffix(m[4], "/") {
				_, err = o.rest.ReadString('>')
			}
			o.row = -1
			_, _ = o.sheet.WriteString("<sheetData>") // Close reports a failure.
			return err
		case name == "row" && !isEnd:
			if o.row, o.prefix, text = o.row+1, m[2], spans.ReplaceAllString(text, ""); at != nil {
				_, _ = fmt.Sscan(at[2], &o.row) // It is digits.
			}
		case name == "row" && o.row == number:
			return nil
		case name == "c" && !isEnd && at != nil && o.row == number: // A blank cell may have a style, and lie where a result goes.
			column, _ := excelize.ColumnNameToNumber(at[1])
			isDropped = column > o.width
		}
		if !isDropped {
			_, _ = o.sheet.WriteString(text)
		}
	}
}

// add puts cells after a row's own. The first few are always text, and in the others a number is one.
func (o *workbook) add(number int, cells []string, texts int) error {
	if o.row >= 0 {
		if err := o.copyRow(number); err != nil {
			return err
		}
	}
	if o.isNew {
		fmt.Fprintf(o.sheet, `<row r="%d">`, number)
	}
	for i, cell := range cells {
		name, err := excelize.CoordinatesToCellName(o.width+i+1, number)
		if err != nil {
			return errors.New("a workbook has room for about a million rows; write CSV or JSON Lines")
		}
		switch {
		case cell == "":
		case i >= texts && numericColumns[ResultColumns[i-texts]]:
			fmt.Fprintf(o.sheet, `<%[1]sc r="%[2]s"><%[1]sv>%[3]s</%[1]sv></%[1]sc>`, o.prefix, name, cell)
		default:
			fmt.Fprintf(o.sheet, `<%[1]sc r="%[2]s" t="inlineStr"><%[1]sis><%[1]st xml:space="preserve">%[3]s</%[1]st></%[1]sis></%[1]sc>`,
				o.prefix, name, inCell(cell))
		}
	}
	_, err := o.sheet.WriteString("</" + o.prefix + "row>")
	return err
}

var numericColumns = map[string]bool{"score": true, "rounds": true, "tokens": true, "cost_usd": true}

// cellEscape matches what XML cannot hold, and what would be taken for the escape of that.
var cellEscape = regexp.MustCompile(`[\x00-\x08\x0b-\x1f]|_x[0-9A-Fa-f]{4}_`)

// inCell says so where a text is too long for a cell.
func inCell(text string) string {
	const cut = "… [cut to fit a cell; the run has all of it]"
	if units := utf16.Encode([]rune(text)); len(units) > excelize.TotalCellChars {
		text = string(utf16.Decode(units[:excelize.TotalCellChars-len(cut)])) + cut
	}
	var escaped strings.Builder
	text = cellEscape.ReplaceAllStringFunc(text, func(found string) string { return fmt.Sprintf("_x%04X_", found[0]) + found[1:] })
	_ = xml.EscapeText(&escaped, []byte(text)) // A builder never fails.
	return escaped.String()
}

func (o *workbook) Write(row Row) error {
	if o.isNew {
		o.headerRow++
		return o.add(o.headerRow, slices.Concat(row.Case.Cells, row.cells()), len(row.Case.Cells))
	}
	return o.add(row.Case.Row, row.cells(), 0)
}

func (o *workbook) Close() error {
	if o.isNew {
		_, _ = o.sheet.WriteString("</sheetData>")
	}
	for {
		text, err := o.rest.ReadString('>')
		if _, _ = o.sheet.WriteString(o.widenRanges(text)); errors.Is(err, io.EOF) {
			return cmp.Or(o.sheet.Flush(), o.out.Close())
		} else if err != nil {
			return err
		}
	}
}
