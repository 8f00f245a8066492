package ui

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/measure/compare"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server/upload"
	"github.com/hone/hone/internal/store"
)

// batchChoices offers the newest batches that have runs.
func (s site) batchChoices(r *http.Request, first string) ([]choice, error) {
	const mostOffered = 1000
	records, err := s.records(r, activity.Batch, time.Now().Add(time.Hour), mostOffered)
	offered, zone := []choice{{Text: first}}, zoneOf(r)
	for _, record := range records {
		if record.Series != "" {
			offered = append(offered, choice{Value: record.ID, Text: batchName(record) + " · " + when(record.Created.In(zone))})
		}
	}
	return offered, err
}

func batchName(r activity.Record) string {
	if r.Upload != nil {
		return clip(60, r.Spec+" on "+r.Title)
	}
	return clip(60, strings.TrimPrefix(r.Title, "hone batch "))
}

func (s site) upload(r *http.Request) (view, error) {
	id, refusal := s.addUpload(r)
	if refusal == nil {
		return redirect("/batches/" + id), nil
	}
	v, err := s.activities(r, activity.Batch)
	v.Refusal, v.Refresh = refusal, 0
	return v, err
}

func (s site) addUpload(r *http.Request) (string, error) {
	file, header, err := r.FormFile("file")
	if err != nil {
		return "", errors.New("choose a workbook or a CSV file to upload")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, upload.MostBytes+1))
	if err != nil {
		return "", err
	}
	return s.uploads.Add(r.FormValue("spec"), header.Filename, r.FormValue("encoding"), data)
}

var errInTerminal = errors.New("this was started in a terminal; stop it there, and go on with it by the same command")

func (s site) uploaded(r *http.Request) (activity.Record, error) {
	record, err := s.record(r, r.PathValue("id"))
	if err == nil && record.Upload == nil {
		err = errInTerminal
	}
	return record, err
}

func (s site) startBatch(r *http.Request) (view, error) {
	record, err := s.uploaded(r)
	if err != nil {
		return view{}, err
	}
	here := redirect("/batches/" + record.ID)
	if record.Upload.Started && !viewOf(record, time.UTC).IsUnfinished { // The form was sent twice.
		return here, nil
	}
	tokens, _ := strconv.Atoi(cmp.Or(typed(r, "tokens"), strconv.Itoa(s.uploads.Tokens)))
	if !record.Upload.Started {
		record.Upload.Check, record.Upload.Columns = r.FormValue("mode") == "check", map[string]string{}
		for key, values := range r.PostForm {
			if name, ok := strings.CutPrefix(key, "column."); ok {
				record.Upload.Columns[name] = strings.TrimSpace(values[0])
			}
		}
		if r.PostForm.Has("header_row") { // It is read as it was shown, whatever columns were chosen.
			record.Upload.Sheet = r.FormValue("sheet")
			record.Upload.HeaderRow, _ = strconv.Atoi(r.FormValue("header_row"))
		}
	}
	if err := s.uploads.Start(r.Context(), record, tokens); !errors.Is(err, store.ErrRunning) {
		return here, err
	}
	return here, nil
}

func (s site) setLayout(r *http.Request) (view, error) {
	record, err := s.uploaded(r)
	if err != nil || record.Upload.Started {
		return redirect("/batches/" + record.ID), err
	}
	layout := cases.Layout{Sheet: r.FormValue("sheet"), Encoding: record.Upload.Encoding}
	if layout.Sheet == r.FormValue("shown") {
		layout.HeaderRow, _ = strconv.Atoi(r.FormValue("header_row"))
	}
	return redirect("/batches/" + record.ID), s.uploads.SetLayout(r.Context(), record, layout)
}

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".yaml": "application/yaml", ".zip": "application/zip",
}

func (s site) download(file func(*http.Request) (name string, data []byte, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, data, err := file(r)
		if err != nil {
			s.render(w, r, view{}, err)
			return
		}
		w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		_, _ = w.Write(data) // The browser may have gone.
	}
}

// results returns an upload's file with its results so far, or else one made from a batch's runs.
func (s site) results(r *http.Request) (name string, data []byte, err error) {
	record, err := s.record(r, r.PathValue("id"))
	if err != nil {
		return "", nil, err
	}
	if up, ending := record.Upload, path.Ext(r.URL.Path); up != nil {
		data, err = s.uploads.Results(r.Context(), record, ending == ".xlsx", func() (map[int]batch.Row, error) { return s.rowsByNumber(r, record) })
		return strings.TrimSuffix(up.FileName, path.Ext(up.FileName)) + "-results" + ending, data, err
	}
	name = record.Spec + "-results.csv"
	rows, err := s.rowsOfBatch(r, record)
	if err != nil {
		return "", nil, err
	}
	names := map[string]bool{}
	for _, row := range rows {
		for name := range row.Vars {
			names[name] = true
		}
	}
	columns := slices.Sorted(maps.Keys(names))
	var file bytes.Buffer
	output := batch.CSV(&file, batch.Sheet{Columns: columns, Separator: ',', HasByteOrderMark: true})
	for _, row := range rows {
		for _, column := range columns {
			row.Case.Cells = append(row.Case.Cells, row.Vars[column])
		}
		err = cmp.Or(err, output.Write(row))
	}
	err = cmp.Or(err, output.Close())
	return name, file.Bytes(), err
}

// rowsOfBatch returns a row for each of a batch's cases that has been run, in their order.
func (s site) rowsOfBatch(r *http.Request, record activity.Record) (rows []batch.Row, err error) {
	byNumber, err := s.rowsByNumber(r, record)
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		rows = append(rows, byNumber[number])
	}
	if err == nil && rows == nil {
		err = fmt.Errorf("%s has no finished run", batchName(record))
	}
	return rows, err
}

// tagsOf selects an activity's runs. A batch's are only those of the spec as it was when it was last started.
func tagsOf(record activity.Record) []string {
	tags := []string{tagSeries + cmp.Or(record.Series, "none")}
	if record.Kind == activity.Batch && record.Version != "" {
		tags = append(tags, tagVersion+record.Version)
	}
	return tags
}

func (s site) rowsByNumber(r *http.Request, record activity.Record) (map[int]batch.Row, error) {
	const mostRows = 10_000
	if behind, err := s.index.catchUp(r.Context()); behind > 0 || err != nil {
		return nil, cmp.Or(err, errors.New("the runs are still being indexed; try again in a minute"))
	}
	if record.Tally.Rows > mostRows {
		return nil, fmt.Errorf("%s has more than %s rows; use the file that its command wrote", batchName(record), number(mostRows))
	}
	runs, _, err := s.store.Search(r.Context(), store.Search{Tags: tagsOf(record), Limit: 2 * mostRows})
	rows := map[int]batch.Row{}
	for _, run := range slices.Backward(runs) {
		if job := runner.JobOf(run); run.Stop != "" && run.Stop != hone.StopInterrupted && run.Cause != hone.CauseOuterLimit {
			number := cmp.Or(job.Reuse.Row, len(rows)+1) // An earlier release kept no number.
			rows[number] = batch.Row{Name: cmp.Or(job.Vars["id"], strconv.Itoa(number)), Vars: job.Vars, Result: run.Result, Standard: record.Standard}
		}
	}
	return rows, err
}

// compareBatches calls no model. It saves the report, so that it is listed with the others.
func (s site) compareBatches(r *http.Request) (view, error) {
	if a, b := r.FormValue("a"), r.FormValue("b"); a == "" || b == "" || a == b {
		return view{}, errors.New("choose two different batches")
	}
	var sides [2]compare.Side
	for i, field := range []string{"a", "b"} {
		record, err := s.record(r, r.FormValue(field))
		if err != nil {
			return view{}, err
		}
		rows, err := s.rowsOfBatch(r, record)
		if err != nil {
			return view{}, err
		}
		sides[i].Name = batchName(record)
		for _, row := range rows {
			sides[i].Add(row)
		}
		if err := sides[i].Validate(); err != nil {
			return view{}, err
		}
	}
	if sides[0].Name == sides[1].Name {
		sides[0].Name, sides[1].Name = sides[0].Name+" (A)", sides[1].Name+" (B)"
	}
	comparison := compare.New(&sides[0], &sides[1], compare.Gate{})
	if comparison.Cases+len(comparison.Unscored) == 0 {
		return view{}, errors.New("these batches have no case in common; run both on the same rows, with the same ids")
	}
	report, id := comparison.Page(), runner.IDFor("comparison "+r.FormValue("a")+" "+r.FormValue("b"))
	tracker := activity.Begin(s.store, activity.Record{Activity: store.Activity{ID: id, Kind: activity.Comparison}, Title: report.Title})
	tracker.Report(report)
	tracker.End(nil)
	return redirect("/comparisons/" + id), nil
}
