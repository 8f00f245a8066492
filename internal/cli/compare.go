package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/measure/compare"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

type compareFlags struct {
	caseFlags
	writers  texts
	gate     compare.Gate
	standard string
	maxDrop  float64
	files    reportFiles
}

func (a *app) compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare A B [CASES]",
		Short: "Tell whether a new prompt or model does better than the old, case by case",
		Long: "A and B are specs, which are run on CASES, or result files of `hone batch`. " +
			"To compare two models, give one spec and --writer twice.\n" +
			"The status is 1 where B passes fewer cases than A beyond chance, or by more than --max-drop, " +
			"or with --prefer where the judge prefers A's answers beyond chance. " +
			"It is 4 where cases are missing, or the sides cannot be held to one standard.",
		Example: "  hone compare old.yaml new.yaml tickets.csv --first-draft --html report.html\n" +
			"  hone compare support.yaml tickets.csv --writer ollama/qwen3:8b --writer ollama/gemma3\n" +
			"  hone compare last-week.jsonl today.jsonl --max-drop 2",
		Args: takes(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("max-drop") {
				f.gate.MaxDrop = &f.maxDrop
			}
			if err := f.check(a.json, args); err != nil {
				return err
			}
			sides, err := a.compareSides(cmd, &f, args)
			if err != nil {
				return err
			}
			a.track(cmd, store.Activity{ID: runner.IDFor(""), Kind: activity.Comparison})
			return a.reportComparison(&f, compare.New(sides[0], sides[1], f.gate))
		},
	}
	a.addLoop(cmd, &f.specFlags)
	f.addCases(cmd)
	writer := cmd.Flags().Lookup("writer")
	writer.Value, writer.Usage = &f.writers, "the `MODEL` that writes; given twice, A's and then B's"
	addAgent(cmd)
	cmd.Flags().BoolVar(&f.gate.FirstDraft, "first-draft", false, "give the verdict on first drafts, before any revision")
	cmd.Flags().StringVar(&f.standard, "standard", "a", "whose rubric and judge score both sides where they differ, `a|b`")
	cmd.Flags().BoolVar(&f.gate.Prefer, "prefer", false, "also have the judge pick the better answer of each case, blind and in both orders")
	cmd.Flags().BoolVar(&f.gate.Common, "common", false, "leave out the cases that only one side has")
	cmd.Flags().Float64Var(&f.maxDrop, "max-drop", 0,
		"also exit with 1 if B's pass rate is more than this many `POINTS` lower, even by chance")
	cmd.Flags().StringVar(&f.files.html, "html", "", "also write a report with charts to this `FILE`")
	cmd.Flags().StringVar(&f.files.markdown, "markdown", "",
		"also write a report for a pull request to this `FILE`; - prints it instead")
	return cmd
}

// texts is a flag that may be given several times.
type texts []string

func (t *texts) Set(text string) error { *t = append(*t, text); return nil }
func (t *texts) String() string        { return strings.Join(*t, ", ") }
func (t *texts) Type() string          { return "string" }

// check finds what would otherwise fail only after the runs have been paid for.
func (f *compareFlags) check(asJSON bool, inputs []string) error {
	switch {
	case !(f.maxDrop >= 0 && f.maxDrop <= 100):
		return errors.New("--max-drop is in percentage points, from 0 to 100")
	case !strings.EqualFold(f.standard, "a") && !strings.EqualFold(f.standard, "b"):
		return errors.New("--standard is a or b")
	case len(f.writers) > 2:
		return errors.New("give --writer once for both sides, or twice for A and for B")
	}
	return f.files.check(asJSON, inputs...)
}

// split returns A, B and the cases. One spec with two writers stands for both A and B.
func (f *compareFlags) split(args []string) (paths [2]string, casesPath string, err error) {
	if len(args) == 2 && len(f.writers) == 2 && isSpecFile(args[0]) && !isSpecFile(args[1]) {
		args = []string{args[0], args[0], args[1]}
	}
	paths, casesPath = [2]string(args[:2]), argument(args, 2)
	switch hasSpec := slices.ContainsFunc(paths[:], isSpecFile); {
	case hasSpec && casesPath == "":
		err = errors.New("a spec needs cases to run on; write `hone compare A B CASES`, " +
			"or `hone compare SPEC CASES --writer A --writer B`")
	case !hasSpec && f.gate.Prefer:
		err = errors.New("--prefer shows the judge each task, which results do not hold; give one side as its spec, with the cases")
	case !hasSpec && (casesPath != "" || f.writers != nil || !f.IsZero()):
		err = errors.New("result files are compared as they are; leave out the cases and the flags " +
			"that change a run, or give specs (.yaml)")
	case len(f.writers) == 2 && (!isSpecFile(paths[0]) || !isSpecFile(paths[1])):
		err = errors.New("a result file has no writer to change; give --writer once")
	}
	return paths, casesPath, err
}

// A plannedSide is a spec that is ready to be run.
type plannedSide struct {
	*compare.Side
	label  string
	batch  batch.Batch
	source *cases.Source
}

// compareSides reads or runs A and B. Nothing is run until both are known to be sound.
func (a *app) compareSides(cmd *cobra.Command, f *compareFlags, args []string) (sides [2]*compare.Side, err error) {
	paths, casesPath, err := f.split(args)
	if err != nil {
		return sides, err
	}
	var planned []plannedSide
	for i, path := range paths {
		if !isSpecFile(path) {
			var layout cases.Layout
			if casesPath == "" { // Otherwise the flags are about the cases.
				layout = f.layout
			}
			if sides[i], err = compare.Read(path, layout); err != nil {
				return sides, err
			}
			continue
		}
		if f.writers != nil {
			f.Writer = f.writers[i%len(f.writers)]
		}
		p := plannedSide{label: []string{"A: ", "B: "}[i]}
		p.batch, p.source, err = a.loadCases(cmd, &f.caseFlags, []string{path, casesPath}, store.Loop, nil)
		if err != nil {
			return sides, err
		}
		if s := p.batch.Recipe.Spec; !s.HasPrompt() || len(s.Criteria()) == 0 {
			return sides, fmt.Errorf("%s:1: only a spec with a `prompt` and a `rubric` can be compared", path)
		}
		if p.Side, err = compare.Plan(path, p.batch.Recipe.Spec, p.source); err != nil {
			return sides, err
		}
		if p.Writer, err = a.writerName(cmd.Context(), p.batch.Recipe.Spec); err != nil {
			return sides, err
		}
		sides[i], planned = p.Side, append(planned, p)
	}
	if planned == nil {
		return sides, nil
	}
	standard, other, otherName := sides[0], sides[1], "b"
	if strings.EqualFold(f.standard, "b") {
		standard, other, otherName = other, standard, "a"
	}
	if !isSpecFile(standard.Name) && compare.Differ(standard, other) {
		return sides, fmt.Errorf("%s has another rubric or judge than %s, whose results cannot score its drafts; "+
			"give the spec that made them, or --standard %s", other.Name, standard.Name, otherName)
	}
	var chooser *compare.Chooser
	if f.gate.Prefer {
		if chooser, err = a.newChooser(cmd.Context(), planned, standard); err != nil {
			return sides, err
		}
	}
	if planned[0].batch.Series, err = a.beginSeries(cmd, &f.caseFlags, planned[0].batch, casesPath); err != nil {
		return sides, err
	}
	first := planned[0].batch
	tally, err := a.runSides(cmd.Context(), planned, standard, other, f.gate)
	if chooser != nil && err == nil {
		chooser.Batch.Series, chooser.Batch.Ledger = first.Series, first.Ledger
		show := a.newBar()
		err = chooser.Run(cmd.Context(), sides[0], sides[1], f.gate, func(done, total int) {
			a.activity.Stage(activity.Stage{Name: "choosing the better answers", Done: done, Passed: -1, Total: total})
			show(fmt.Sprintf("choosing the better answers: %d of %d", done, total), done, total)
		})
	}
	return sides, a.endCases(cmd.Context(), first, tally, err)
}

// newChooser takes the task and the judge from the standard's spec, or else from the only one.
func (a *app) newChooser(ctx context.Context, planned []plannedSide, standard *compare.Side) (*compare.Chooser, error) {
	p := planned[max(0, slices.IndexFunc(planned, func(p plannedSide) bool { return p.Side == standard }))]
	if code := p.batch.Recipe.Spec.Code(); code != nil && code.Unjudged {
		return nil, errors.New("--prefer needs a judge, and the spec has none; name one with --judge")
	}
	judge, _, err := a.models.Comparer(ctx, p.batch.Recipe.Spec)
	return &compare.Chooser{Batch: p.batch, Side: p.Side, Models: a.models, Judge: judge}, err
}

// runSides runs all in the series and the ledger of the first. Where B asks just what A did,
// it gets A's reply, which is cheaper and adds no noise. But a spec that is compared with
// itself draws new replies, to show what chance does. Then the standard's spec scores the other's drafts.
func (a *app) runSides(
	ctx context.Context, planned []plannedSide, standard, other *compare.Side, gate compare.Gate,
) (tally batch.Tally, err error) {
	observer := func(label string, total int) func(batch.Row) {
		progress := a.newMeter(label, total)
		return func(row batch.Row) { progress.add(row); tally.Add(row) }
	}
	first := planned[0].batch
	var scorer *batch.Batch
	for i, p := range planned {
		p.batch.Series, p.batch.Ledger = first.Series, first.Ledger
		if own := p.batch.Recipe; own.Hash == first.Recipe.Hash && own.Overrides.Writer == first.Recipe.Overrides.Writer {
			p.batch.Pass = i
		}
		if err := p.Run(ctx, p.batch, p.source, observer(p.label, p.source.Total)); err != nil {
			return tally, err
		}
		if p.Side == standard {
			scorer = &p.batch
		}
	}
	if scorer != nil {
		if rescoring := compare.NewRescoring(other, standard, gate); rescoring != nil {
			err = rescoring.Run(ctx, *scorer, observer("one standard: ", rescoring.Drafts()))
		}
	}
	return tally, err
}

func (a *app) reportComparison(f *compareFlags, r compare.Report) error {
	switch {
	case r.Cases+len(r.Unscored) == 0:
		return fmt.Errorf("%s and %s have no case in common; give the cases an `id` column, and keep each id the same",
			r.A.Name, r.B.Name)
	case r.Cases == 0:
		a.status = exitNoDraft
	case r.Verdict == compare.Incomplete:
		a.status = exitUnevaluated
	case !r.Passed:
		a.status = exitNotPassed
	}
	page := r.Page()
	var err error
	if f.files.markdown == "-" {
		a.trackResult(r)
	} else {
		err = a.print(r, func() { a.out.Page(page) })
	}
	if err = cmp.Or(err, a.saveReport(page, f.files)); err != nil {
		a.status = exitUsage
	}
	return err
}
