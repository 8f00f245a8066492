package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// caseFlags are the flags of the commands that go through a file of cases.
type caseFlags struct {
	specFlags
	columns     []string
	layout      cases.Layout
	jobs        int
	totalTokens int
	totalCost   float64
	fresh       bool
	cache       bool
	// casesName, if set, stands for a temporary file of cases in the identity of the series.
	casesName string
}

const mostJobs = 10_000

func (f *caseFlags) addCases(cmd *cobra.Command) {
	f.addSeries(cmd)
	cmd.Flags().StringArrayVar(&f.columns, "map", nil,
		"fill a variable from a column of another name, as `NAME=COLUMN`")
	addLayout(cmd, &f.layout)
}

func addLayout(cmd *cobra.Command, l *cases.Layout) {
	cmd.Flags().StringVar(&l.Sheet, "sheet", "", "the `NAME` of the workbook's sheet that holds the cases")
	cmd.Flags().Var(positive(&l.HeaderRow, strconv.Atoi), "header-row", "the number of the row that names the columns, `N`")
	cmd.Flags().StringVar(&l.Encoding, "encoding", "", "the `NAME` of a text file's encoding, such as windows-1252, if it is not UTF-8")
}

// addSeries adds the flags of any command that makes many runs.
func (f *caseFlags) addSeries(cmd *cobra.Command) {
	f.jobs = 4
	cmd.Flags().VarP(positive(&f.jobs, strconv.Atoi), "jobs", "j", "the most runs at once, `N`")
	cmd.Flags().Var(positive(&f.totalTokens, strconv.Atoi), "total-tokens",
		"the most tokens for all runs together, `N`")
	cmd.Flags().Var(positive(&f.totalCost, parseDollars), "total-cost", "the most US `DOLLARS` for all runs together")
	cmd.Flags().BoolVar(&f.fresh, "fresh", false, "start over, even if this command was left unfinished")
	cmd.Flags().BoolVar(&f.cache, "cache", false, "reuse any saved reply to the same request from the same model")
}

// openCases readies a batch over the cases in args[1]. columns are those that
// the command itself reads, and map to whether it must have them.
func (a *app) openCases(
	cmd *cobra.Command, f *caseFlags, args []string, kind store.Kind, columns map[string]bool,
) (batch.Batch, *cases.Source, error) {
	b, source, err := a.loadCases(cmd, f, args, kind, columns)
	if err == nil {
		b.Series, err = a.beginSeries(cmd, f, b, args[1])
	}
	return b, source, err
}

// loadCases is openCases without the series.
func (a *app) loadCases(
	cmd *cobra.Command, f *caseFlags, args []string, kind store.Kind, columns map[string]bool,
) (batch.Batch, *cases.Source, error) {
	b, err := a.loadBatch(cmd, f, args[0], kind)
	if err != nil {
		return b, nil, err
	}
	options := cases.Options{
		Variables: b.Recipe.Spec.Variables(), ReadsAnyColumn: b.Recipe.Spec.ReadsAnyVariable(),
		ReadsResults: kind == store.Check || kind == store.Trial, Layout: f.layout,
	}
	if f.casesName == "" { // Saved runs did use the spec's own values.
		options.Samples = slices.Sorted(maps.Keys(runner.DefaultsFor(b.Recipe.Spec, b.Vars)))
	}
	for name := range options.Variables {
		// A check reads the prompt only for a judge, so each row must tell.
		if _, given := spec.Value(b.Vars, name); given || kind == store.Check {
			options.Variables[name] = false
		}
	}
	expect := func(columns map[string]bool) {
		for name, needed := range columns {
			options.Variables[name] = options.Variables[name] || needed
		}
	}
	if code := b.Recipe.Spec.Code(); code != nil {
		if err := a.readyForTasks(cmd, f, &b, *code, args[1]); err != nil {
			return b, nil, err
		}
		options.OtherID, options.Withheld = coding.CaseID, coding.Answers
		expect(coding.CaseColumns)
	}
	expect(columns)
	if options.Map, err = pairs("--map", f.columns); err != nil {
		return b, nil, err
	}
	source, err := cases.Open(args[1], options)
	if err != nil {
		return b, nil, err
	}
	printWarnings(a.notes, source.Choices()...)
	names := slices.Concat(source.Columns, slices.Collect(maps.Keys(options.Map)), slices.Collect(maps.Keys(b.Vars)))
	if err := b.Recipe.Spec.CheckTemplates(slices.Values(names)); err != nil {
		return b, nil, err
	}
	if err := a.checkDefaults(b, source, args[1]); err != nil {
		return b, nil, err
	}
	return b, source, nil
}

// loadBatch is loadCases without the cases.
func (a *app) loadBatch(cmd *cobra.Command, f *caseFlags, specPath string, kind store.Kind) (batch.Batch, error) {
	if err := takeSpecFlags(cmd, specPath, "total-tokens", "total-cost", "no-save"); err != nil {
		return batch.Batch{}, err
	}
	limits := hone.Limits{Tokens: f.totalTokens, Cost: f.totalCost}
	b := batch.Batch{Kind: kind, Jobs: f.jobs, Ledger: hone.NewLedger(cmd.Context(), "the batch", limits)}
	if f.jobs > mostJobs {
		return b, fmt.Errorf("--jobs is at most %d", mostJobs)
	}
	if f.cache && a.noSave {
		return b, errors.New("--cache takes replies from the saved runs; leave out --no-save")
	}
	if limits.Cost > 0 && !a.isLaunched { // A page's limit counts only the models that have a price.
		a.models.Wrap = requirePrice
	}
	var err error
	b.Recipe, b.Vars, err = a.loadSpec(&f.specFlags, specPath)
	return b, err
}

// beginSeries starts the command's series over these cases, or goes on with it.
func (a *app) beginSeries(cmd *cobra.Command, f *caseFlags, b batch.Batch, casesPath string) (*runner.Series, error) {
	if err := a.openStore(cmd.Context()); err != nil {
		return nil, err
	}
	path, _ := filepath.Abs(casesPath) // This fails only without a working folder.
	identity := func(hash string) any {
		recipe := b.Recipe
		recipe.Hash, recipe.Overrides.Dir = hash, ""
		return []any{cmd.Name(), b.Kind, recipe, cmp.Or(f.casesName, path), environmentModels()}
	}
	series, err := a.runner.Begin(cmd.Context(), runner.SeriesOptions{
		Identity: identity(""), ReleasedIdentity: identity(b.Recipe.ReleasedHash), Cache: f.cache, Fresh: f.fresh,
	})
	if err == nil {
		a.trackSeries(cmd, b.Recipe, series)
	}
	return series, err
}

// fallsShort reports whether part is less than a percentage of whole, by more than rounding.
func fallsShort(part, whole int, percent float64) bool {
	return 100*float64(part) < percent*float64(whole)-1e-9
}

// requirePrice refuses a model that a cost limit could not hold.
func requirePrice(model llm.Model) (llm.Model, error) { return model, model.Info().RequirePrice() }

// A meter shows how far a pass over the cases has come.
type meter struct {
	batch.Tally
	app            *app
	label          string
	total          int
	started, shown time.Time
}

func (a *app) newMeter(label string, total int) *meter {
	a.activity.Stage(activity.Stage{Name: label, Total: total})
	return &meter{app: a, label: label, total: total, started: time.Now(), shown: time.Now()}
}

func (m *meter) add(row batch.Row) {
	m.Add(row)
	m.app.activity.Row(m.label, row)
	if row.Stop == "" {
		m.app.notes.Line(term.Yellow.Sprintf("case %s: ", row.Name), term.Plain.Sprintf("%s", row.Error))
	}
	interval := 15 * time.Second
	if m.app.notes.Live {
		interval = 100 * time.Millisecond
	}
	if m.app.quiet || time.Since(m.shown) < interval {
		return
	}
	m.shown = time.Now()
	left := time.Since(m.started) / time.Duration(max(1, m.Rows-m.Reused)) * time.Duration(max(0, m.total-m.Rows))
	spent := report.Cost(m.Usage.CostUSD)
	if m.Usage.Cost() == 0 {
		spent = report.Count(m.Usage.Tokens(), "token")
	}
	text := fmt.Sprintf("%s%d of %d · %s passed · %s · %s left", m.label, m.Rows, m.total,
		report.Percent(m.Rate()), spent, left.Round(time.Second))
	if m.app.notes.Live {
		m.app.notes.Status(term.Bar(float64(m.Rows)/float64(m.total)) + " " + text)
	} else {
		m.app.notes.Linef("%s", text)
	}
}

// endCases closes a series that has nothing left to do, and else says how to
// go on with it.
func (a *app) endCases(ctx context.Context, b batch.Batch, tally batch.Tally, failure error) error {
	// The ledger also has the calls outside any run, but none of those that workers made.
	if saved := cmp.Or(b.Ledger.Reused(), tally.Saved); saved.Calls > 0 {
		a.notef("%s", describeReuse(saved, tally))
	}
	if b.Ledger.Exhausted() {
		a.notes.Linef("The budget for all runs ran out.")
		a.activity.Update(func(r *activity.Record) { r.OutOfBudget = true })
	}
	if errors.Is(failure, batch.ErrOutage) {
		a.status = exitNoDraft
	}
	// Bad and refused rows get one more try. They must not keep the others' replies in use for ever.
	finished := tally.Unsettled == 0 || b.Series.Resumed() && tally.Stuck()
	if failure == nil && finished && !b.Ledger.Exhausted() {
		return b.Series.End()
	}
	if a.runner.Store != nil && (tally.Rows > 0 || ctx.Err() != nil) {
		a.notef("The same command goes on from here, and repeats no finished call.")
	}
	return failure
}

func describeReuse(saved llm.Usage, tally batch.Tally) string {
	worth := report.Count(saved.Tokens(), "token")
	if saved.Cost() > 0 {
		worth += ", " + report.Cost(saved.CostUSD)
	}
	return fmt.Sprintf("Reused %s (%s); %d of %s needed no call. Checks and context ran anew; --fresh asks again.",
		countReplies(saved.Calls), worth, tally.Reused, report.Count(tally.Rows, "run"))
}

func countReplies(n int) string {
	if n == 1 {
		return "1 reply"
	}
	return fmt.Sprintf("%d replies", n)
}

// environmentModels returns what picks the models that a spec does not name.
func environmentModels() []any {
	return []any{
		os.Getenv("HONE_WRITER"), os.Getenv("HONE_JUDGE"), os.Getenv("ANTHROPIC_API_KEY") != "",
		os.Getenv("OPENAI_API_KEY") != "",
	}
}
