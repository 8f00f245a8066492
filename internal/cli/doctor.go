package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/measure/calibrate"
	"github.com/hone/hone/internal/proc/sandbox"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// The statuses of a finding.
const (
	healthOK      = "ok"
	healthUntried = "untried"
	healthWarning = "warning"
	healthError   = "error"
)

// A finding is one thing that a run would use.
type finding struct {
	// Part is writer, escalate, judge, teacher, trainer, engine, code, prices, sandbox or store.
	Part      string   `json:"part"`
	Criterion string   `json:"criterion,omitempty"`
	Name      string   `json:"name"`
	Status    string   `json:"status"`
	Detail    string   `json:"detail,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Error     string   `json:"error,omitempty"`

	Method     string        `json:"method,omitempty"`
	Small      bool          `json:"small,omitempty"`
	Parameters int64         `json:"parameters,omitempty"`
	Context    int           `json:"context,omitempty"`
	Usage      llm.Usage     `json:"usage,omitzero"`
	Engine     *local.Engine `json:"engine,omitempty"`
	Plan       *train.Plan   `json:"plan,omitempty"`

	// exit is the status with which a run would end because of it.
	exit int
}

func (a *app) doctorCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:   "doctor [SPEC | TRAINING-FILE]",
		Short: "Say which models, engine, sandbox and store would be used, and try them",
		Long: "Say which models, engine, sandbox and store would be used, and try each model with one small call.\n" +
			"For a training file or a local coder, name the device, and estimate the memory, disk and download.\n" +
			"Nothing is downloaded. The exit status is the one that a run would end with: 2 for a fault in the\n" +
			"settings or the store, 3 if the writer fails, and 4 if the judge does.",
		Example: "  hone doctor support.yaml\n  hone doctor --writer ollama/qwen3",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, err := a.examine(cmd.Context(), &f, argument(args, 0))
			if err := cmp.Or(cmd.Context().Err(), err); err != nil {
				return err
			}
			for _, found := range findings {
				if found.exit != 0 && (a.status == 0 || found.exit < a.status) {
					a.status = found.exit
				}
			}
			document := map[string]any{"ok": a.status == 0, "checks": findings}
			return a.print(document, func() { a.printExamination(findings) })
		},
	}
	cmd.Flags().StringVar(&f.Writer, "writer", "", "the `MODEL` that writes")
	cmd.Flags().StringVar(&f.Judge, "judge", "", "the `MODEL` that judges")
	cmd.Flags().StringVar(&f.Escalate, "escalate", "", "the `MODEL` that takes over when the writer stalls")
	return cmd
}

func (a *app) examine(ctx context.Context, f *specFlags, path string) ([]finding, error) {
	a.notes.Status("trying the models…")
	a.models.Note = nil // Notes go under the model that they are about.
	if spec.IsTraining(path) {
		if f.Writer+f.Judge+f.Escalate != "" {
			return nil, errors.New("a training file names its own models; leave out --writer, --judge and --escalate")
		}
		return a.examineTraining(ctx, path)
	}
	recipe, _, err := f.load(path)
	if err != nil {
		return nil, err
	}
	findings := modelFindings(ctx, a.models.Diagnose(ctx, recipe.Spec), false)
	if at := slices.IndexFunc(findings, func(f finding) bool { return f.Part == "judge" }); at >= 0 && findings[at].Error == "" {
		judge := &findings[at]
		for _, warning := range calibrate.Weaknesses(ctx, recipe.Spec) {
			judge.warn(warning)
		}
		if judge.Small && len(judge.Notes) == 0 && judge.Method != "trained" && judge.Method != "checker" {
			judge.warn("a model this small is too weak a judge for most criteria; try --judge " +
				cmp.Or(spec.BetterJudge(ctx, judge.Name), llm.BuiltInCatalog().Defaults.Local) + ", or measure it with `hone calibrate`")
		}
	}
	if code := recipe.Spec.Code(); code != nil {
		findings = append(findings, codeFinding(ctx, *code))
		writer, _ := recipe.Spec.WriterSettings() // The writer's own finding has the error.
		if base, isLocal := strings.CutPrefix(fmt.Sprint(writer["model"]), "local/"); isLocal && !code.HasAgent() {
			findings = append(findings, adapterFinding(ctx, base, path))
		}
	}
	return slices.Concat(findings, catalogFinding(findings), []finding{sandboxFinding(), a.storeFinding(ctx)}), nil
}

// adapterFinding only warns, since a coder need not be trained.
func adapterFinding(ctx context.Context, base, path string) finding {
	folder, _ := trainingFolder("", learn.PathFor(path)) // The store's finding reports the error.
	plan, err := train.ExamineWriter(ctx, base, folder)
	f := trainerFinding(plan)
	if err != nil {
		f.warn("`hone learn --adapter` would be refused: " + err.Error())
	}
	return f
}

func trainerFinding(plan train.Plan) finding {
	f := finding{Part: "trainer", Name: plan.Device, Status: healthOK, Detail: plan.Needs(), Plan: &plan}
	if plan.Memory == 0 {
		f.Status = healthUntried
	}
	for _, note := range plan.Notes {
		f.warn(note)
	}
	return f
}

// catalogFinding is for the user's own prices and defaults, if there are any.
func catalogFinding(models []finding) []finding {
	path, unlisted := spec.OwnCatalog()
	if path == "" {
		return nil
	}
	f := finding{Part: "prices", Name: path, Status: healthOK}
	for _, id := range unlisted {
		if !slices.ContainsFunc(models, func(m finding) bool { return strings.HasSuffix("/"+m.Name, "/"+id) }) {
			f.warn(id + " is neither a built-in model nor one of these; check its spelling")
		}
	}
	return []finding{f}
}

func codeFinding(ctx context.Context, code spec.Code) finding {
	f := finding{Part: "code", Name: code.Repo, Status: healthUntried, Detail: "it is a repository; the tests, and any agent, run only in a task"}
	if _, err := coding.Check(ctx, code); err != nil {
		f.Detail = ""
		f.fail(err, exitUsage)
	}
	return f
}

func (a *app) examineTraining(ctx context.Context, path string) ([]finding, error) {
	file, err := spec.LoadTraining(path)
	if err != nil {
		return nil, err
	}
	folder, err := trainingFolder("", path)
	if err != nil {
		return nil, err
	}
	plan, err := train.Examine(ctx, file, folder)
	f := trainerFinding(plan)
	if err != nil {
		f.fail(err, exitUsage)
	}
	isManaged := file.Student.Command+file.Student.BaseURL == ""
	findings := modelFindings(ctx, a.models.DiagnoseTraining(ctx, file), isManaged)
	return slices.Concat([]finding{f}, findings, catalogFinding(findings), []finding{a.storeFinding(ctx)}), nil
}

// modelFindings ends with that of the engine.
func modelFindings(ctx context.Context, diagnoses []spec.Diagnosis, needsEngine bool) (findings []finding) {
	for _, d := range diagnoses {
		findings, needsEngine = append(findings, modelFinding(d)), needsEngine || d.Local
	}
	return append(findings, engineFinding(ctx, needsEngine))
}

func modelFinding(d spec.Diagnosis) finding {
	f := finding{
		Part: d.Role, Criterion: d.Criterion, Name: d.Info.Name, Status: healthOK, Notes: d.Notes, Usage: d.Usage,
		Method: d.Method, Small: d.Info.Small, Parameters: d.Info.Parameters, Context: d.Info.Context,
	}
	var facts []string
	add := func(known bool, format string, args ...any) {
		if known {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	add(d.Criterion != "", "for %s", d.Criterion)
	add(d.Method != "", "method %s", d.Method)
	add(f.Parameters > 0, "%.4gB parameters", math.Round(float64(f.Parameters)/1e7)/100)
	add(f.Small, "small")
	add(f.Context > 0, "a context of %d tokens", f.Context)
	if p := d.Info.Price; p != nil {
		add(p.Input+p.Output > 0, "$%g in and $%g out for a million tokens", p.Input, p.Output)
	}
	add(d.Err == nil && d.Usage.Calls > 0, "answered in %.1fs", d.Usage.Seconds)
	f.Detail = strings.Join(facts, ", ")
	switch {
	case errors.Is(d.Err, spec.ErrModel):
		f.fail(d.Err, exitUsage)
	case d.Err != nil && d.Role == "judge":
		f.fail(d.Err, exitUnevaluated)
	case d.Err != nil:
		f.fail(d.Err, exitNoDraft)
	case d.Usage.Calls == 0:
		f.Status = healthUntried
	case len(d.Notes) > 0:
		f.Status = healthWarning
	}
	return f
}

func (f *finding) fail(err error, exit int) {
	f.Status, f.Error, f.exit = healthError, err.Error(), exit
}

func (f *finding) warn(note string) { f.Status, f.Notes = healthWarning, append(f.Notes, note) }

// engineFinding never fails the examination: a model that needs the engine does.
func engineFinding(ctx context.Context, needed bool) finding {
	f := finding{Part: "engine", Name: "none", Status: healthOK}
	cache, err := local.OpenCache(nil)
	var engine local.Engine
	if err == nil {
		engine, err = cache.FindEngine(ctx)
	}
	switch {
	case errors.Is(err, local.ErrNoEngine) && needed:
		f.Status, f.Detail = healthUntried, "the first run installs llama.cpp, or run `hone models pull`"
	case errors.Is(err, local.ErrNoEngine):
		f.Detail = "only local/ models need one"
	case err != nil:
		f.warn(err.Error())
	default:
		f.Name, f.Detail, f.Engine = engine.Path, engine.String(), &engine
		if engine.Slow() {
			f.warn("it is several times slower than it could be; `hone models pull` looks for a better one")
		}
	}
	return f
}

// sandboxFinding only warns, since most commands need no sandbox.
func sandboxFinding() finding {
	box, err := sandbox.Find()
	f := finding{Part: "sandbox", Name: cmp.Or(box.Name, "none"), Status: healthOK}
	if err != nil {
		f.warn("`hone code` needs one: " + err.Error())
	} else if box.Weakness != "" {
		f.warn(box.Weakness)
	}
	return f
}

func (a *app) storeFinding(ctx context.Context) finding {
	f := finding{Part: "store", Name: "PostgreSQL", Status: healthOK}
	if address := a.databaseURL(); address == "" {
		dir, _ := home.Folder() // Opening the store reports the error.
		f.Name, f.Detail = filepath.Join(dir, "hone.db"), "SQLite"
	} else if u, err := url.Parse(address); err == nil && u.Host != "" {
		f.Name, f.Detail = u.Host+u.Path, "PostgreSQL" // The rest may hold a password.
	}
	if err := a.openStore(ctx); err != nil {
		f.fail(err, exitUsage)
	}
	return f
}

func (a *app) printExamination(findings []finding) {
	styles := map[string]term.Style{
		healthOK: term.Green, healthUntried: term.Dim, healthWarning: term.Yellow, healthError: term.Red,
	}
	for _, f := range findings {
		line := []term.Span{styles[f.Status].Sprintf("%-8s", f.Status), term.Plain.Sprintf("%-9s%s", f.Part, f.Name)}
		if f.Detail != "" {
			line = append(line, term.Dim.Sprintf(" (%s)", f.Detail))
		}
		a.out.Line(line...)
		for _, text := range append(slices.Clip(f.Notes), f.Error) {
			if text != "" {
				a.out.Linef("%17s%s", "", strings.TrimPrefix(text, f.Name+": "))
			}
		}
	}
}
