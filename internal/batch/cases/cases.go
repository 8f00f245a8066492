// Package cases reads the rows that a batch runs: CSV, a workbook, JSON Lines or a folder.
// But for a workbook, it holds one row at a time.
package cases

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/textio/attach"
)

// The columns that mean something besides a variable.
const (
	idColumn     = "id"
	rubricColumn = "rubric"
	draftColumn  = "draft"
)

var specialColumns = []string{idColumn, rubricColumn, draftColumn, MessagesColumn}

// A Case is one row.
type Case struct {
	// Name is the row's id, or else its Number, from 1.
	Name   string
	Number int
	// Repeat counts the earlier rows that ask the same, each of which is a sample of its own.
	Repeat int
	// Where is its file and line.
	Where string
	// Row is its number in a workbook's sheet.
	Row int
	// Vars has no blank cell.
	Vars   map[string]string
	Rubric string
	Draft  string
	// IsFile is set for a file in a folder, whose text, image or PDF is {{input}}.
	IsFile bool
	// Cells are the row's values in the order of [Source.Columns].
	Cells []string
	// Err says why the row cannot be run.
	Err error
}

// Options say what the rows are read for.
type Options struct {
	// Variables are matched to columns whatever their case and spacing. One
	// that maps to true must have a column.
	Variables map[string]bool
	// Samples are the variables for which the spec has a value of its own. That must not stand in for a blank cell.
	Samples []string
	// Map gives the column of a variable, where the names differ. "" gives it none.
	Map map[string]string
	Layout
	// ShowsChoices says that a person will see the sheet and the header, so a doubt about them is no error.
	ShowsChoices bool
	// OtherID is a column that names the cases where there is no id.
	OtherID string
	// Withheld are columns that are left blank in a case's Cells.
	Withheld []string
	// ReadsAnyColumn says that the columns besides Variables can also change what is asked.
	ReadsAnyColumn bool
	// ReadsResults takes the outputs of a batch as drafts.
	ReadsResults bool
	// Plain reads a table that holds no cases, so only the columns in Map mean something.
	Plain bool
}

// A Layout says where in a file the cases are. A zero field is found out, but for the encoding.
type Layout struct {
	Sheet     string `json:"sheet,omitempty"`
	HeaderRow int    `json:"header_row,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
}

// A Source is an opened file or folder of cases.
type Source struct {
	// Columns are the names as they were written.
	Columns []string
	// Separator is that of a CSV file, or a comma.
	Separator rune
	// HasByteOrderMark is set for a file that starts with one, as Excel's do.
	HasByteOrderMark bool
	// Total is the number of rows.
	Total  int
	Header Header
	// Workbook is the file, if it is one. Sheet is one of its Sheets, and Width the columns that this has values in.
	Workbook []byte
	Sheet    string
	Sheets   []string
	Width    int
	// TotalsRow is that of the sheet's table, if it has one. It is no case.
	TotalsRow int

	encoding encoding.Encoding
	path     string
	isFolder bool
	isSheet  bool
	options  Options
	// names holds the variable that each column fills.
	names   map[string]string
	records iter.Seq2[record, error]
}

// A record is a row as it was read.
type record struct {
	where string
	row   int
	// keys and values are as long as each other.
	keys, values []string
	err          error
}

// Open reads through the cases once, to count them and to refuse a file that
// cannot be used before anything is spent on it.
func Open(path string, options Options) (*Source, error) {
	s := &Source{path: path, options: options, Separator: ',', names: map[string]string{}}
	if err := s.chooseFormat(); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, column := range s.Columns {
		seen[column] = true
	}
	var firstErr error
	for r, err := range s.records {
		if err != nil {
			return nil, err
		}
		if s.Total++; firstErr == nil && r.err != nil {
			firstErr = fmt.Errorf("%s: %w", r.where, r.err)
		}
		if s.encoding != nil && slices.ContainsFunc(r.values, func(cell string) bool { return strings.ContainsRune(cell, utf8.RuneError) }) {
			return nil, fmt.Errorf("%s has bytes that are not %s; %w", r.where, options.Encoding, ErrEncoding)
		}
		for _, key := range r.keys {
			if !seen[key] {
				seen[key], s.Columns = true, append(s.Columns, key)
			}
		}
		if len(s.Columns) > mostColumns {
			return nil, fmt.Errorf("%s has over %d columns; keep those that the spec uses", path, mostColumns)
		}
	}
	switch {
	case s.Total == 0 && !options.Plain:
		return nil, fmt.Errorf("%s has no cases; give one to a row, under a header if it is CSV", path)
	case s.Columns == nil && firstErr != nil:
		return nil, firstErr
	}
	return s, s.nameColumns()
}

const mostColumns = 1000

func (s *Source) chooseFormat() error {
	info, err := os.Stat(s.path)
	ext := strings.ToLower(filepath.Ext(s.path))
	switch {
	case err != nil:
		return textio.ExplainRead(s.path, err)
	case info.IsDir():
		s.records, s.isFolder = s.folder, true
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe or a device, and cases are read twice; save them to a file", s.path)
	case ext == ".xlsx", ext == ".xlsm":
		return s.openWorkbook()
	case slices.Contains([]string{".xls", ".ods", ".numbers"}, ext):
		return fmt.Errorf("%s is a kind of workbook that hone cannot read; save it as .xlsx", s.path)
	case s.options.Sheet != "":
		return fmt.Errorf("%s is no workbook, and has no sheets; leave out --sheet", s.path)
	}
	if s.HasByteOrderMark = textio.HasByteOrderMark(s.path); s.options.Encoding != "" && !s.HasByteOrderMark {
		if s.encoding, err = htmlindex.Get(s.options.Encoding); err != nil {
			return fmt.Errorf("there is no encoding %q; name one such as windows-1252, macintosh, shift_jis or gbk", s.options.Encoding)
		}
		s.HasByteOrderMark = true // The program that saved it would read results in that encoding too.
	}
	var start []byte
	err = s.read(func(r *bufio.Reader) error {
		start, err = io.ReadAll(io.LimitReader(r, sampleSize))
		return err
	})
	switch first := strings.TrimSpace(string(start)); {
	case err != nil:
		return err
	case strings.HasPrefix(first, "[") && strings.HasPrefix(strings.TrimSpace(first[1:]), "{"):
		s.records = s.jsonArray
	case strings.HasPrefix(first, "{"), ext == ".jsonl", ext == ".ndjson", ext == ".json":
		s.records = s.jsonLines
	default:
		return s.chooseSeparator(string(start))
	}
	if s.options.HeaderRow > 0 {
		return fmt.Errorf("%s is JSON, and has no header; leave out --header-row", s.path)
	}
	return nil
}

// read hands use the file as UTF-8.
func (s *Source) read(use func(*bufio.Reader) error) error {
	f, err := os.Open(s.path)
	if err != nil {
		return textio.ExplainRead(s.path, err)
	}
	defer f.Close()
	text := textio.NewReader(f)
	if s.encoding != nil {
		text = s.encoding.NewDecoder().Reader(f)
	}
	switch err = use(bufio.NewReader(text)); {
	case errors.Is(err, errTooLong):
		return fmt.Errorf("%s: %w", s.path, err)
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return fmt.Errorf("%s is not UTF-8 text; %w", s.path, ErrEncoding)
	}
	return textio.ExplainRead(s.path, err)
}

// ErrEncoding is wrapped by the error for a file whose encoding is not the one that was named.
var ErrEncoding = errors.New("save it as .xlsx or as CSV UTF-8, or name its encoding, as in --encoding windows-1252")

func (s *Source) at(line int) string { return s.path + ":" + strconv.Itoa(line) }

// All yields the cases in order. An error is for the file, and is the last.
func (s *Source) All(yield func(Case, error) bool) {
	number, seed, seen := 0, maphash.MakeSeed(), map[uint64]int32{}
	for r, err := range s.records {
		number++
		c := s.caseOf(r, number)
		asked := s.digest(seed, c)
		c.Repeat = int(seen[asked])
		seen[asked]++
		if !yield(c, err) || err != nil {
			return
		}
	}
}

// digest is the same for cases that differ only in what no model is shown.
func (s *Source) digest(seed maphash.Seed, c Case) uint64 {
	sum := maphash.Comparable(seed, [3]string{c.Rubric, c.Draft})
	for name, value := range c.Vars {
		_, named := s.options.Variables[name]
		if named || name != idColumn && (s.names[name] != "" || s.options.ReadsAnyColumn || s.isFolder) {
			sum += maphash.Comparable(seed, [3]string{2: value, 1: name})
		}
	}
	return sum
}

func (s *Source) caseOf(r record, number int) Case {
	c := Case{
		Name: strconv.Itoa(number), Number: number, Where: r.where, Row: r.row, Vars: map[string]string{},
		IsFile: s.isFolder, Cells: r.values, Err: r.err,
	}
	cell := func(column string) string {
		if at := slices.Index(r.keys, column); at >= 0 && strings.TrimSpace(r.values[at]) != "" {
			return r.values[at]
		}
		return ""
	}
	if !slices.Equal(r.keys, s.Columns) {
		c.Cells = make([]string, len(s.Columns))
		for i, column := range s.Columns {
			c.Cells[i] = cell(column)
		}
	}
	for _, name := range s.options.Withheld {
		if at := slices.Index(s.Columns, cmp.Or(s.names[name], name)); at >= 0 && at < len(c.Cells) {
			c.Cells = slices.Clone(c.Cells)
			c.Cells[at] = ""
		}
	}
	if s.isFolder {
		c.Cells = []string{r.values[0], attach.Reference(r.values[1])} // Results do not repeat an image.
	}
	for i, key := range r.keys {
		if strings.TrimSpace(r.values[i]) != "" && strings.TrimSpace(key) != "" {
			c.Vars[key] = s.unpadded(r.values[i])
		}
	}
	maps.DeleteFunc(c.Vars, func(name, _ string) bool { return s.options.isOff(name) })
	for name, column := range s.names {
		if delete(c.Vars, name); loose(column) == loose(name) {
			delete(c.Vars, column)
		}
	}
	for name, column := range s.names {
		_, isVariable := s.options.Variables[name]
		switch value := cell(column); {
		case value == "":
		case name == rubricColumn:
			c.Rubric = value
		case name == draftColumn:
			if c.Draft = value; isVariable {
				c.Vars[name] = value
			}
		default:
			if c.Vars[name] = s.unpadded(value); name == idColumn {
				c.Name = strings.TrimSpace(value)
			}
		}
	}
	c.Err = cmp.Or(c.Err, s.validate(c))
	return c
}

// formulaError matches what a spreadsheet shows for a formula that has failed.
var formulaError = regexp.MustCompile(`^#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)$`)

func (s *Source) validate(c Case) error {
	for _, name := range slices.Sorted(maps.Keys(s.options.Variables)) {
		if s.isSheet && formulaError.MatchString(c.Vars[name]) {
			return fmt.Errorf("its %q is %s; mend the formula", s.names[name], c.Vars[name])
		}
	}
	blank := "blank"
	if s.Workbook != nil {
		blank = "blank, merged into another cell or a formula with no saved result"
	}
	for _, name := range s.options.Samples {
		holder := name
		for s.names[holder] == "" && strings.Contains(holder, ".") {
			holder = holder[:strings.LastIndexByte(holder, '.')]
		}
		if column := s.names[holder]; column != "" && c.Vars[holder] == "" {
			return fmt.Errorf("its %q is %s, and the spec's own value is only an example; fill it in, or give --var %s=VALUE for such rows",
				column, blank, name)
		}
	}
	if _, isVariable := s.options.Variables[MessagesColumn]; !isVariable && s.names[MessagesColumn] != "" && c.Vars[MessagesColumn] != "" {
		_, _, err := Conversation(c.Vars[MessagesColumn])
		return err
	}
	return nil
}

// unpadded drops the spaces around a value of one line, which nobody can see
// in a sheet. A longer text keeps its indentation, and JSON means what it says.
func (s *Source) unpadded(value string) string {
	if !s.isSheet || strings.Contains(value, "\n") {
		return value
	}
	return strings.TrimSpace(value)
}
