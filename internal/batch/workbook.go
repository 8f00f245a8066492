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
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/hone/hone/internal/batch/cases"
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
	// prefix is that of the sheet's tags, such as "x:".
	prefix string
}

// start copies all files but the sheet, and opens that.
func (o *workbook) start(data []byte, sheet string) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	name, err := fileOf(archive, sheet)
	for _, f := range archive.File {
		if err == nil && f.Name != name {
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

// fileOf follows the package's relationships to the workbook, and the workbook's to the sheet.
func fileOf(archive *zip.Reader, sheet string) (string, error) {
	type entry struct {
		ID     string `xml:"Id,attr"`
		Link   string `xml:"id,attr"`
		Name   string `xml:"name,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	}
	find := func(name string, test func(entry) bool) entry {
		var list struct {
			Links  []entry `xml:"Relationship"`
			Sheets []entry `xml:"sheets>sheet"`
		}
		if f, err := archive.Open(name); err == nil {
			_ = xml.NewDecoder(f).Decode(&list) // What cannot be read is not found.
		}
		all := append(list.Links, list.Sheets...)
		if at := slices.IndexFunc(all, test); at >= 0 {
			return all[at]
		}
		return entry{}
	}
	book := strings.TrimPrefix(find("_rels/.rels", func(e entry) bool { return strings.HasSuffix(e.Type, "/officeDocument") }).Target, "/")
	id := find(book, func(e entry) bool { return e.Name == sheet }).Link
	target := find(path.Join(path.Dir(book), "_rels", path.Base(book)+".rels"), func(e entry) bool { return e.ID == id }).Target
	if name, isAbsolute := strings.CutPrefix(target, "/"); isAbsolute {
		return name, nil
	} else if target == "" {
		return "", fmt.Errorf("the workbook does not say where its sheet %q is; save it again", sheet)
	}
	return path.Join(path.Dir(book), target), nil
}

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
	_, err := o.rest.WriteTo(o.sheet)
	return cmp.Or(err, o.sheet.Flush(), o.out.Close())
}
