// Package upload runs, as a batch, a file of cases that was uploaded on a page.
package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/store"
)

// The limits on a file.
const (
	MostBytes = 1_000_000
	MostRows  = 2000
)

// The names of a batch's files in the store.
const (
	casesFile   = "cases"
	resultsFile = "results"
)

// Limits are the most that one start of a batch may spend. Cost counts only models with a known price.
type Limits struct {
	Tokens int
	Cost   float64
}

// DefaultLimits are those of a server that was given no others.
var DefaultLimits = Limits{Tokens: 2_000_000, Cost: 5}

// Uploads is safe for concurrent use.
type Uploads struct {
	Limits
	host  *server.Host
	store *store.Store
	slots chan struct{}
}

const mostAtOnce = 2

// New returns the uploads of a host.
func New(h *server.Host, limits Limits) *Uploads {
	return &Uploads{limits, h, h.Runner.Store, make(chan struct{}, mostAtOnce)}
}

// Add saves a file as a batch that waits to be started, and returns its id.
func (u *Uploads) Add(specName, fileName, encoding string, data []byte) (string, error) {
	fileName = report.Clip(cmp.Or(path.Base(strings.ReplaceAll(fileName, `\`, "/")), "cases.csv"), 120)
	if len(data) > MostBytes {
		return "", fmt.Errorf("%s is larger than %s; split it, or run it with `hone batch`", fileName, report.Bytes(MostBytes))
	}
	recipe, err := u.host.Get(specName)
	if err != nil {
		return "", err
	}
	r := activity.Record{
		Activity: store.Activity{ID: runner.IDFor(""), Kind: activity.Batch, Spec: specName, Created: time.Now()},
		Title:    fileName, Upload: &activity.Upload{FileName: fileName},
	}
	if !r.Upload.IsWorkbook() {
		r.Upload.Encoding = encoding
	}
	f, err := open(recipe, *r.Upload, data)
	if err != nil {
		return "", err
	}
	f.close()
	if err := r.Save(u.store); err != nil {
		return "", err
	}
	return r.ID, u.store.SaveFile(r.ID, casesFile, data)
}

// A file is an upload that has been put on disk, where cases are read from.
type file struct {
	*cases.Source
	path, name string
}

func open(recipe runner.Recipe, up activity.Upload, data []byte) (f file, err error) {
	ending := strings.ToLower(path.Ext(up.FileName))
	if !slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers", ".json", ".jsonl"}, ending) {
		ending = ".csv"
	}
	f.name = up.FileName
	if f.path, err = proc.TempFile("hone-upload-*"+ending, string(data)); err != nil {
		return f, err
	}
	// No variable is demanded here, since the page asks for those that have no column.
	options := cases.Options{
		Variables: recipe.For(store.Loop).Spec.Variables(), Map: up.Columns,
		ReadsAnyColumn: recipe.Spec.ReadsAnyVariable(), ReadsResults: up.Check, Layout: up.Layout, ShowsChoices: true,
		Samples: slices.Sorted(maps.Keys(runner.DefaultsFor(recipe.Spec, nil))),
	}
	for name := range options.Variables {
		options.Variables[name] = false
	}
	if f.Source, err = cases.Open(f.path, options); err == nil && f.Total > MostRows {
		err = fmt.Errorf("%s has %d rows, and an upload may have %d; split it, or run it with `hone batch`",
			f.name, f.Total, MostRows)
	}
	if err != nil {
		f.close()
	}
	return f, f.named(err)
}

func (f file) close() { _ = os.Remove(f.path) } // The next process sweeps what is left.

// inPageWords takes the flags out of a message.
var (
	inPageWords = strings.NewReplacer("as in --encoding windows-1252", "under “Encoding”", "give --map messages=", "choose no column for it")
	varAdvice   = regexp.MustCompile(`, or give --var \S+ for such rows`)
)

// named puts the name that the user knows in place of the temporary path.
func (f file) named(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(varAdvice.ReplaceAllString(inPageWords.Replace(strings.ReplaceAll(err.Error(), f.path, f.name)), ""))
}

func (f file) all(yield func(cases.Case, error) bool) {
	for c, err := range f.All {
		c.Where, c.Err = strings.ReplaceAll(c.Where, f.path, f.name), f.named(c.Err)
		if !yield(c, f.named(err)) {
			return
		}
	}
}

func (u *Uploads) reopen(ctx context.Context, r activity.Record) (runner.Recipe, file, error) {
	recipe, err := u.host.Get(r.Spec)
	if err != nil {
		return recipe, file{}, err
	}
	data, err := u.store.File(ctx, r.ID, casesFile)
	if err != nil {
		return recipe, file{}, err
	}
	f, err := open(recipe, *r.Upload, data)
	return recipe, f, err
}

// A Preview is what a person needs in order to start a batch.
type Preview struct {
	Columns []string
	// Rows are the first few of Total.
	Rows      [][]string
	Total     int
	Variables []Variable
	// Special gives the column that is taken for the id, the draft, the rubric and the messages, if any is.
	Special map[string]string
	Header  cases.Header
	Sheet   string
	Sheets  []string
	// BadRows says what is wrong with the first few rows that cannot be run, of Bad.
	BadRows []string
	Bad     int
}

// A Variable is one of the spec's, and the column of the same name if there is one.
type Variable struct {
	Name, Column, Default string
	Needed                bool
}

// Preview reads the file of a batch that has not been started.
func (u *Uploads) Preview(ctx context.Context, r activity.Record) (Preview, error) {
	recipe, f, err := u.reopen(ctx, r)
	if err != nil {
		return Preview{}, err
	}
	defer f.close()
	p := Preview{Columns: f.Columns, Total: f.Total, Special: map[string]string{}, Header: f.Header, Sheet: f.Sheet, Sheets: f.Sheets}
	for _, name := range []string{"id", "draft", "rubric", cases.MessagesColumn} {
		p.Special[name] = f.Column(name)
	}
	variables := recipe.For(store.Loop).Spec.Variables()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if column := f.Column(name); column != "" || !f.Has(name) { // An object's column fills its fields.
			p.Variables = append(p.Variables, Variable{name, column, recipe.Spec.Default(name), variables[name]})
		}
	}
	const mostShown = 3
	for c, err := range f.all {
		if c.Err != nil {
			p.Bad++
		}
		switch {
		case err != nil:
			return p, err
		case c.Err != nil && len(p.BadRows) < mostShown:
			p.BadRows = append(p.BadRows, fmt.Sprintf("%s: %v", c.Where, c.Err))
		case c.Err == nil && len(p.Rows) < mostShown:
			p.Rows = append(p.Rows, c.Cells)
		}
	}
	return p, nil
}

// SetLayout reads the file of a batch that has not been started in another way, if that works.
func (u *Uploads) SetLayout(ctx context.Context, r activity.Record, layout cases.Layout) error {
	r.Upload.Layout = layout
	_, f, err := u.reopen(ctx, r)
	if err != nil {
		return err
	}
	f.close()
	if err := u.store.ClaimActivity(r.Activity); err != nil {
		return err
	}
	return r.Save(u.store)
}
