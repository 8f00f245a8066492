package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/queue"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
)

type batchFlags struct {
	caseFlags
	output, format string
	check, remote  bool
	minPass        float64
}

func (a *app) batchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch SPEC CASES",
		Short: "Make one run for each row of a spreadsheet or a JSON Lines file, or each file in a folder",
		Long: "Make one run for each case. Columns are variables; `id` names the case, `rubric` adds criteria " +
			"and `draft` gives a first draft.\n" +
			"If a batch is left unfinished, the same command reuses its replies, and --cache reuses those of " +
			"any saved run. Checks and context always run anew.",
		Example: "  hone batch support.yaml tickets.csv --map message='Ticket text' -o replies.csv\n" +
			"  hone batch support.yaml replies.jsonl --check --min-pass 95 -o report.xml",
		Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.settleOutput(a.json); err != nil {
				return err
			}
			kind := store.Loop
			if f.check {
				kind = store.Check
			}
			b, source, err := a.openCases(cmd, &f.caseFlags, args, kind, nil)
			if err != nil {
				return err
			}
			if f.check && !source.HasDrafts() {
				return fmt.Errorf("%s has no column \"draft\" or \"output\" for --check to evaluate; rename one, "+
					"or give --map draft=COLUMN", args[1])
			}
			if f.remote {
				if a.runner.Queue, err = queue.NewQueue(a.runner.Store); err != nil {
					return err
				}
				if !cmd.Flags().Changed("jobs") {
					b.Jobs = remoteJobs
				}
				a.notef("The runs go to workers whose folder has this very spec, %s (%s).", b.Recipe.Spec.Name(),
					b.Recipe.Hash)
			}
			return a.runBatch(cmd.Context(), &f, b, source)
		},
	}
	a.addLoop(cmd, &f.specFlags)
	f.addCases(cmd)
	addAgent(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the rows to this `FILE`")
	cmd.Flags().StringVar(&f.format, "format", "",
		"jsonl, json, csv, xlsx or junit; the default goes by the file's ending, else jsonl")
	cmd.Flags().BoolVar(&f.check, "check", false, "only evaluate each case's draft")
	cmd.Flags().Float64Var(&f.minPass, "min-pass", 100, "exit with 1 if less than this `PERCENT` of all rows pass")
	cmd.Flags().BoolVar(&f.remote, "remote", false, "have hone worker processes make the runs; needs --db")
	for _, local := range []string{"writer", "agent", "judge", "escalate", "criterion", "total-tokens", "total-cost", "no-save"} {
		cmd.MarkFlagsMutuallyExclusive("remote", local)
	}
	return cmd
}

// remoteJobs is the default number of runs in the queue at once.
const remoteJobs = 500

func (f *batchFlags) settleOutput(asJSON bool) error {
	if f.output == "-" {
		f.output = ""
	}
	byExtension := map[string]string{"csv": "csv", "tsv": "csv", "xml": "junit", "json": "json", "xlsx": "xlsx", "xlsm": "xlsx"}
	f.format = cmp.Or(f.format, byExtension[extension(f.output)])
	if asJSON && f.output == "" {
		f.format = cmp.Or(f.format, "json")
	}
	f.format = cmp.Or(f.format, "jsonl")
	switch {
	case !slices.Contains([]string{"jsonl", "json", "csv", "xlsx", "junit"}, f.format):
		return fmt.Errorf("there is no format %q; use jsonl, json, csv, xlsx or junit", f.format)
	case f.format == "xlsx" && f.output == "", slices.Contains([]string{"xls", "ods", "numbers"}, extension(f.output)):
		return errors.New("for a workbook, give -o a file that ends in .xlsx")
	case !(f.minPass >= 0 && f.minPass <= 100):
		return errors.New("--min-pass is a percentage from 0 to 100")
	}
	return nil
}

var errNothingNew = errors.New("no case got a draft")

func (a *app) runBatch(ctx context.Context, f *batchFlags, b batch.Batch, source *cases.Source) error {
	progress := a.newMeter("", source.Total)
	var failure error
	err := a.withOutput(f, func(w io.Writer) error {
		var output batch.Output
		// Earlier results are not replaced by the first rows of an outage.
		const mostHeld = 1000
		var held []batch.Row
		earlier, _ := os.Stat(f.output)
		holding := earlier != nil && earlier.Mode().IsRegular() && earlier.Size() > 0
		write := func(rows ...batch.Row) (err error) {
			if output == nil {
				output, err = newOutput(f, w, b, source)
			}
			for i := 0; i < len(rows) && err == nil; i++ {
				err = textio.ExplainWrite(f.output, output.Write(rows[i]))
			}
			return err
		}
		failure = b.Run(ctx, source.All, func(row batch.Row) error {
			if f.output == "" {
				a.notes.Settle()
			}
			defer progress.add(row)
			if held = append(held, row); holding && row.Output == "" && !runner.Settled(row.Result) && len(held) < mostHeld {
				return nil
			}
			rows := held
			holding, held = false, nil
			return write(rows...)
		})
		if holding {
			return errNothingNew
		} else if err := write(); err != nil {
			return err
		}
		return cmp.Or(output.Close(), failure)
	})
	if errors.Is(err, errNothingNew) {
		err = nil
		a.notes.Linef("No case got a draft, so %s is as it was.", f.output)
	}
	if err := a.endCases(ctx, b, progress.Tally, cmp.Or(failure, err)); err != nil {
		return err
	}
	tally := progress.Tally
	switch {
	case fallsShort(tally.Passed, tally.Rows, f.minPass):
		a.status = exitNotPassed
	case tally.Unsettled == tally.Rows, b.Ledger.Exhausted() && tally.Unsettled > tally.Bad:
		a.noteUnscored(tally.Rows-tally.Unsettled, tally.Unsettled)
	}
	tally.Usage.Seconds = time.Since(progress.started).Seconds()
	parts := []string{fmt.Sprintf("%d of %d passed (%s)", tally.Passed, tally.Rows, report.Percent(tally.Rate()))}
	if tally.Bad > 0 {
		parts = append(parts, fmt.Sprintf("%d could not be run", tally.Bad))
	}
	if tally.Unsettled > tally.Bad {
		parts = append(parts, fmt.Sprintf("%d cut short", tally.Unsettled-tally.Bad))
	}
	a.notef("%s · %s", strings.Join(parts, " · "), report.Usage(tally.Usage))
	if f.output == "" {
		return nil
	}
	return a.print(tally, func() {})
}

// withOutput has fill write the rows. JSON Lines reach their file one by one;
// any other format appears whole, or not at all.
func (a *app) withOutput(f *batchFlags, fill func(io.Writer) error) error {
	switch {
	case f.output == "":
		return fill(a.out)
	case f.format != "jsonl":
		return textio.WriteAtomic(f.output, a.files.mode(), fill)
	}
	if empty, err := os.OpenFile(f.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, a.files.mode()); err == nil {
		_ = empty.Close() // It is made here for its mode.
	}
	file, err := textio.OpenLines(f.output)
	if err != nil {
		return err
	}
	err = fill(file)
	return cmp.Or(err, file.Close())
}

func newOutput(f *batchFlags, w io.Writer, b batch.Batch, source *cases.Source) (batch.Output, error) {
	switch f.format {
	case "json":
		return batch.JSONList(w), nil
	case "xlsx":
		return batch.Workbook(w, source)
	case "junit":
		return batch.JUnit(w, b.Recipe.Spec.Name())
	case "csv":
		sheet := batch.SheetFor(source)
		if extension(f.output) == "tsv" {
			sheet.Separator = '\t'
		}
		return batch.CSV(w, sheet), nil
	}
	return batch.JSONLines(w), nil
}
