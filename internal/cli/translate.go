package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/translate"
	"github.com/hone/hone/internal/translate/passage"
	"github.com/hone/hone/spec"
)

type translateFlags struct {
	caseFlags
	to, output, spec, glossary, notes, report string
	bilingual, noNotes, dryRun                bool
}

func (a *app) translateCommand() *cobra.Command {
	var f translateFlags
	cmd := &cobra.Command{
		Use:   "translate FILE --to LANGUAGE -o OUT",
		Short: "Translate a book or a document: EPUB, Markdown or plain text",
		Long: "Translate a file into the same format, with one run for each passage. Code keeps its paragraphs, markup and names in order, " +
			"and the judge reads each passage beside its source. The same command resumes, and after a correction of the notes " +
			"pays only for the passages that it touches.",
		Example: "  hone translate alice.epub --to Japanese -o alice.ja.epub --total-cost 10",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := a.newTranslator(cmd, &f, args[0])
			if err != nil {
				return err
			}
			estimate, err := t.Plan(cmd.Context())
			if err != nil {
				return err
			} else if f.dryRun {
				return a.print(estimate, func() { a.out.Linef("%s", estimate) })
			}
			a.notef("%s", estimate)
			if seed := t.Batch.Series.Seed(); seed != "" {
				a.track(cmd, store.Activity{ID: runner.IDFor(seed), Kind: activity.Book, Spec: t.Batch.Recipe.Spec.Name(), Series: seed})
				a.activity.Update(func(r *activity.Record) { r.Title = filepath.Base(args[0]) + ", into " + cmd.Flag("to").Value.String() })
			}
			return a.translate(cmd.Context(), &f, t)
		},
	}
	f.addVars(cmd)
	f.addWriting(cmd)
	f.addSeries(cmd)
	a.addNoSave(cmd)
	cmd.ValidArgsFunction = nil
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "the `LANGUAGE` of the translation, such as Japanese, ja or pt-BR")
	flags.StringVarP(&f.output, "output", "o", "", "write the translation to this `FILE`")
	flags.StringVar(&f.spec, "spec", "", "take the prompt, rubric and models from this `FILE`, where it has them")
	flags.StringVar(&f.glossary, "glossary", "", "a `FILE` of terms and their renderings, which win over the notes")
	flags.StringVar(&f.notes, "notes", "", "keep the notes in this `FILE`, and not in NAME.LANGUAGE.notes.yaml beside the translation")
	flags.BoolVar(&f.noNotes, "no-notes", false, "take and use no notes")
	flags.StringVar(&f.report, "html", "", "write the report to this `FILE`, and not beside the translation")
	flags.BoolVar(&f.bilingual, "bilingual", false, "keep the source above each paragraph")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only say what it will cost")
	flags.Lookup("fresh").Usage = "translate every passage anew; the notes stay"
	cmd.MarkFlagsMutuallyExclusive("notes", "no-notes")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "fresh")
	return cmd
}

func stemOf(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func (a *app) newTranslator(cmd *cobra.Command, f *translateFlags, path string) (t *translate.Translator, err error) {
	switch own := book.FormatOf(f.output); {
	case f.to == "" || f.output == "" || f.output == "-":
		return nil, usageError(cmd, errors.New("say the language with --to, and the file to write with -o"))
	case book.FormatOf(path) != "" && ((own == book.EPUB) != (book.FormatOf(path) == book.EPUB) || own == ""):
		return nil, fmt.Errorf("the translation has the format of its source; give -o a name that ends in %s", cmp.Or(filepath.Ext(path), ".txt"))
	}
	t = &translate.Translator{Models: a.models, Note: func(note string) { a.notes.Linef("%s", note) }}
	if t.Language, err = passage.ParseLanguage(f.to); err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	if t.Book, err = book.Read(path); err != nil {
		return nil, err
	}
	if t.Batch, err = a.loadBatch(cmd, &f.caseFlags, f.spec, store.Passage); err != nil {
		return nil, err
	}
	if f.glossary != "" {
		if t.Glossary, err = spec.ReadGlossary(f.glossary, string(t.Language)); err != nil {
			return nil, err
		}
	}
	if !f.noNotes {
		t.NotesPath = cmp.Or(f.notes, filepath.Join(filepath.Dir(f.output), fmt.Sprintf("%s.%s.notes.yaml", stemOf(filepath.Base(path)), t.Language)))
	}
	others := []string{t.NotesPath}
	if f.report == "" {
		f.report = stemOf(f.output) + ".report.html"
		others = append(others, f.report)
	}
	if err := cmp.Or(a.files.reads(f.glossary), a.files.writes(others...), a.openStore(cmd.Context())); err != nil {
		return nil, err
	}
	// The series never ends, since a correction may come at any time, and it follows a book that is moved.
	identity := []any{cmd.Name(), filepath.Base(path), t.Language, environmentModels()}
	t.Batch.Series, err = a.runner.Begin(cmd.Context(), runner.SeriesOptions{Identity: identity, Cache: f.cache, Fresh: f.fresh})
	return t, err
}

func (a *app) translate(ctx context.Context, f *translateFlags, t *translate.Translator) error {
	show := a.newBar()
	t.OnProgress = func(stage string, done, total int) {
		a.activity.Stage(activity.Stage{Name: stage, Done: done, Passed: -1, Total: total})
		show(fmt.Sprintf("%s: %d of %d · %s", stage, done, total, translate.Spent(t.Batch.Ledger.Usage())), done, total)
	}
	r, err := t.Run(ctx, a.files.mode())
	a.activity.Update(func(record *activity.Record) { record.OutOfBudget = r.OutOfBudget })
	if (err != nil || r.OutOfBudget || r.Unfinished() > 0) && !a.noSave {
		a.notef("The same command goes on from here, and repeats no finished call.")
	}
	if errors.Is(err, batch.ErrOutage) || r.Unfinished() > 0 && !r.OutOfBudget {
		a.status = exitNoDraft
	} else if err == nil && !r.Passed {
		a.status = exitNotPassed
	}
	if err != nil {
		return err
	}
	if r.Translated() > 0 || r.Unfinished() == 0 && len(r.Passages) > 0 { // An outage does not replace an earlier translation.
		edition := book.Edition{Language: string(t.Language), RightToLeft: t.Language.IsRightToLeft(), Bilingual: f.bilingual}
		write := func(w io.Writer) error { return t.Book.Write(w, edition) }
		if err := textio.WriteWithBackup(f.output, a.files.mode(), write, t.Note); err != nil {
			a.status = exitUsage
			return err
		}
		r.Output, r.Report = f.output, f.report
	}
	p := r.Page()
	return cmp.Or(a.saveReport(p, reportFiles{html: r.Report}), a.print(r, func() {
		if a.out.Page(p); r.Report != "" {
			a.out.Linef("Read it beside its source in %s.", r.Report)
		}
	}))
}
