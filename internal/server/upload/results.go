package upload

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
)

func (f file) output(w io.Writer, asWorkbook bool) (batch.Output, error) {
	if asWorkbook {
		return batch.Workbook(w, f.Source)
	}
	return batch.CSV(w, batch.SheetFor(f.Source)), nil
}

// unfinished returns the row of a case that has no result.
func unfinished(c cases.Case) batch.Row {
	if c.Err != nil {
		return batch.Row{Case: c, Result: hone.Result{Error: fmt.Sprintf("%s: %v", c.Where, c.Err)}}
	}
	return batch.Row{Case: c, Result: hone.Result{Error: "this row is waiting to be run"}}
}

// Results returns the user's file with the results so far. Until the batch has ended, those come from finished, by the case's number.
func (u *Uploads) Results(ctx context.Context, r activity.Record, asWorkbook bool, finished func() (map[int]batch.Row, error)) ([]byte, error) {
	if !r.Running && !r.Ended.IsZero() && asWorkbook == r.Upload.IsWorkbook() {
		if data, err := u.store.File(ctx, r.ID, resultsFile); data != nil || err != nil {
			return data, err
		}
	}
	rows, err := finished()
	if err != nil {
		return nil, err
	}
	_, f, err := u.reopen(ctx, r)
	if err != nil {
		return nil, err
	}
	defer f.close()
	var data bytes.Buffer
	output, err := f.output(&data, asWorkbook)
	if err != nil {
		return nil, err
	}
	for c, readErr := range f.all {
		row, isFinished := rows[c.Number]
		if row.Case = c; !isFinished {
			row = unfinished(c)
		}
		err = cmp.Or(err, readErr, output.Write(row))
	}
	err = cmp.Or(err, output.Close())
	return data.Bytes(), err
}
