package cases

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/gob"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/hone/hone/internal/batch/xlsx"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

// mostUnpacked bounds a workbook's files together.
const mostUnpacked = 200 << 20

// openWorkbook reads the sheet once, which is slow, and keeps its text compressed.
func (s *Source) openWorkbook() (err error) {
	if s.options.Encoding != "" {
		return fmt.Errorf("%s is a workbook, which has no other encoding; leave out --encoding", s.path)
	}
	scratch, err := proc.TempDir("hone-workbook-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	f, err := s.unpack(scratch)
	if err != nil {
		return err
	}
	defer f.Close()
	header, err := s.chooseSheet(f)
	if err != nil {
		return err
	}
	s.TotalsRow = s.totalsRow()
	var kept bytes.Buffer
	packer, _ := flate.NewWriter(&kept, flate.BestSpeed) // The level is valid, and a buffer never fails.
	rows, count := gob.NewEncoder(packer), 0
	for row, err := range s.rowsOf(f, s.Sheet) {
		if err != nil {
			return err
		}
		if s.Width = max(s.Width, len(row.Cells)); s.Width > mostColumns {
			return fmt.Errorf("%s has over %d columns; keep those that the spec uses", s.path, mostColumns)
		}
		isCase := row.Number > header.Number && row.Number != s.TotalsRow
		if isCase && (len(row.Cells) == 1 || !slices.Equal(newRow(0, row.Cells).Cells, header.Cells)) {
			_, count = rows.Encode(row), count+1
		}
	}
	// The library reads blanks where it could not write its own files.
	if err := cmp.Or(packer.Close(), os.WriteFile(filepath.Join(scratch, "room"), make([]byte, 64<<10), 0o600)); err != nil {
		return fmt.Errorf("%s cannot be unpacked: %w", s.path, err)
	}
	if header.Number > 0 { // A column without a name is still the user's.
		header.Cells = append(slices.Clip(header.Cells), make([]string, s.Width-len(header.Cells))...)
	}
	s.records = func(yield func(record, error) bool) {
		rows := gob.NewDecoder(flate.NewReader(bytes.NewReader(kept.Bytes())))
		for range count {
			var row Row
			err := rows.Decode(&row)
			r := record{where: fmt.Sprintf("%s, row %d", s.path, row.Number), row: row.Number, keys: s.Columns, values: make([]string, s.Width)}
			if copy(r.values, row.Cells); !yield(r, err) {
				return
			}
		}
	}
	return s.useHeader(header)
}

// totalsRow returns the number of the row that the sheet's one table declares as its totals, or 0.
func (s *Source) totalsRow() (number int) {
	archive, _ := zip.NewReader(bytes.NewReader(s.Workbook), int64(len(s.Workbook))) // It has been opened before.
	if sheet, _ := xlsx.Find(archive, s.Sheet); len(sheet.Tables) == 1 && sheet.Tables[0].Totals > 0 {
		_, _, number = sheet.Tables[0].Range.Bounds()
	}
	return number
}

// unpack puts the larger files in scratch.
func (s *Source) unpack(scratch string) (f *excelize.File, err error) {
	tooLarge := fmt.Errorf("%s unpacks to over %d MB; split it, or save its sheet as CSV", s.path, mostUnpacked>>20)
	if info, err := os.Stat(s.path); err == nil && info.Size() > mostUnpacked {
		return nil, tooLarge
	}
	if s.Workbook, err = os.ReadFile(s.path); err != nil {
		return nil, textio.ExplainRead(s.path, err)
	}
	archive, err := zip.NewReader(bytes.NewReader(s.Workbook), int64(len(s.Workbook)))
	if err == nil {
		var size uint64
		for _, entry := range archive.File {
			if size += min(entry.UncompressedSize64, mostUnpacked+1); size > mostUnpacked {
				return nil, tooLarge
			}
		}
		// A short date follows the reader's region, so it is given the one form that is the same everywhere.
		f, err = excelize.OpenReader(bytes.NewReader(s.Workbook),
			excelize.Options{UnzipSizeLimit: mostUnpacked, UnzipXMLSizeLimit: 8 << 20, TmpDir: scratch, ShortDatePattern: "yyyy-mm-dd"})
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a workbook (%w); save it again as .xlsx, without a password", s.path, err)
	}
	return f, nil
}

// rowsOf yields the rows that are not blank, with their values as the sheet shows them.
func (s *Source) rowsOf(f *excelize.File, sheet string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		rows, err := f.Rows(sheet)
		if err == nil {
			defer rows.Close()
		}
		digits := wholeNumbers{f: f, sheet: sheet}
		defer digits.close()
		for number := 1; err == nil && rows.Next(); number++ {
			var cells []string
			if cells, err = rows.Columns(); err == nil {
				err = digits.restore(number, cells)
			}
			if err == nil && len(withoutBlankEnd(cells)) > 0 && !yield(Row{number, withoutBlankEnd(cells)}, nil) {
				return
			}
		}
		if err == nil {
			err = rows.Error()
		}
		if err != nil {
			yield(Row{}, fmt.Errorf("%s: the sheet %q cannot be read (%w); save it again", s.path, sheet, err))
		}
	}
}

// wholeNumbers gives back the digits of a number, such as an order's, that the sheet shows as 4.00123E+11.
type wholeNumbers struct {
	f     *excelize.File
	sheet string
	// raw is opened for the first such number, and has read up to row.
	raw *excelize.Rows
	row int
}

var rounded = regexp.MustCompile(`^-?\d(\.\d+)?E\+[01]\d$`)

func (w *wholeNumbers) restore(number int, cells []string) (err error) {
	if !slices.ContainsFunc(cells, rounded.MatchString) {
		return nil
	} else if w.raw == nil {
		if w.raw, err = w.f.Rows(w.sheet); err != nil {
			return err
		}
	}
	for w.row < number && w.raw.Next() {
		w.row++
	}
	values, err := w.raw.Columns(excelize.Options{RawCellValue: true})
	for i := range min(len(cells), len(values)) {
		if value, err := strconv.ParseFloat(values[i], 64); err == nil && values[i] != cells[i] && rounded.MatchString(cells[i]) {
			cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	return err
}

func (w *wholeNumbers) close() {
	if w.raw != nil {
		_ = w.raw.Close()
	}
}

// chooseSheet takes the one that is asked for, or else the only one that has rows, or that has the most of the columns.
func (s *Source) chooseSheet(f *excelize.File) (best Header, err error) {
	isTied := false
	for _, name := range f.GetSheetList() {
		isAsked := strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(s.options.Sheet))
		if isVisible, _ := f.GetSheetVisible(name); !isVisible && !isAsked {
			continue
		}
		var first []Row
		for row, err := range s.rowsOf(f, name) {
			if err != nil && isAsked {
				return best, err
			} else if err != nil || !s.options.wantsMore(first) { // A chart is a sheet without rows.
				break
			}
			first = append(first, newRow(row.Number, row.Cells))
		}
		if first == nil && !isAsked {
			continue
		}
		s.Sheets = append(s.Sheets, name)
		switch h := s.options.headerAmong(first); {
		case s.options.Sheet != "" && !isAsked:
		case s.Sheet == "" || h.known > best.known:
			s.Sheet, best, isTied = name, h, false
		case h.known == best.known:
			isTied = true
		}
	}
	switch {
	case s.Sheet == "" && s.options.Sheet != "":
		err = fmt.Errorf("%s has no sheet %q; its sheets are %.300s", s.path, s.options.Sheet, fmt.Sprintf("%q", s.Sheets))
	case s.Sheet == "":
		err = fmt.Errorf("%s has no cases; give one to a row, under a header", s.path)
	case isTied && !s.options.ShowsChoices:
		err = fmt.Errorf("%s has the sheets %.300s; say which holds the cases with --sheet, or keep only that one", s.path, fmt.Sprintf("%q", s.Sheets))
	}
	return best, err
}
