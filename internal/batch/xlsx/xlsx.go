// Package xlsx finds the files of a sheet in a workbook, without reading the sheet.
package xlsx

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A Sheet has the path of its file, and its tables.
type Sheet struct {
	File   string
	Tables []Table
}

// A Table is a range that is sorted as one.
type Table struct {
	File  string `xml:"-"`
	Range Range  `xml:"ref,attr"`
	// Totals counts the last rows, which sum the others up.
	Totals int `xml:"totalsRowCount,attr"`
	// Type is set for one that is filled from elsewhere.
	Type    string `xml:"tableType,attr"`
	Columns []struct {
		ID int `xml:"id,attr"`
	} `xml:"tableColumns>tableColumn"`
}

// A Range is written as "A1:C4".
type Range string

// Bounds returns zeros for what is no range.
func (r Range) Bounds() (top, right, bottom int) {
	first, last, _ := strings.Cut(string(r), ":")
	_, top, _ = excelize.CellNameToCoordinates(first)
	right, bottom, _ = excelize.CellNameToCoordinates(last)
	return max(top, 0), max(right, 0), max(bottom, 0)
}

// Until returns the range with another last column.
func (r Range) Until(right int) Range {
	first, _, _ := strings.Cut(string(r), ":")
	_, _, bottom := r.Bounds()
	if last, err := excelize.CoordinatesToCellName(right, bottom); err == nil {
		return Range(first + ":" + last)
	}
	return r
}

// Find follows the package's relationships to the workbook, the workbook's to the sheet, and the sheet's to its tables.
func Find(archive fs.FS, name string) (s Sheet, err error) {
	type named struct {
		Name string `xml:"name,attr"`
		Link string `xml:"id,attr"`
	}
	for _, book := range linksOf(archive, "", "/officeDocument") {
		var list struct {
			Sheets []named `xml:"sheets>sheet"`
		}
		decode(archive, book.Target, &list)
		for _, sheet := range linksOf(archive, book.Target, "/worksheet") {
			if slices.Contains(list.Sheets, named{name, sheet.ID}) {
				s.File = sheet.Target
			}
		}
	}
	if s.File == "" {
		return s, fmt.Errorf("the workbook does not say where its sheet %q is; save it again", name)
	}
	for _, each := range linksOf(archive, s.File, "/table") {
		table := Table{File: each.Target}
		decode(archive, table.File, &table)
		s.Tables = append(s.Tables, table)
	}
	return s, nil
}

type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// linksOf returns a file's links of one kind, with paths from the package's top.
func linksOf(archive fs.FS, file, kind string) []link {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(file)
	decode(archive, path.Join(folder, "_rels", name+".rels"), &list)
	for i, l := range list.Links {
		if !path.IsAbs(l.Target) {
			l.Target = path.Join(folder, l.Target)
		}
		list.Links[i].Target = strings.TrimPrefix(l.Target, "/")
	}
	return slices.DeleteFunc(list.Links, func(l link) bool { return !strings.HasSuffix(l.Type, kind) })
}

// decode finds nothing in a file that cannot be read.
func decode(archive fs.FS, file string, into any) {
	if f, err := archive.Open(file); err == nil {
		_ = xml.NewDecoder(f).Decode(into)
		_ = f.Close()
	}
}
