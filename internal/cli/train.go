package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch/activity"
	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

func (a *app) trainCommand() *cobra.Command {
	var limits hone.Limits
	var htmlPath string
	var vars []string
	options := train.Options{Runner: &a.runner, Jobs: local.Slots}
	cmd := &cobra.Command{
		Use:   "train FILE",
		Short: "Teach a local model facts or an identity, from questions and answers",
		Long: "Train a LoRA adapter, test it, turn its failures on practice rows into corrections, and train again.\n" +
			"If a training is left unfinished, the same command goes on with it.",
		Example: "  hone init knowledge && hone train knowledge.yaml --html report.html",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := spec.LoadTraining(args[0])
			if err != nil {
				return err
			}
			own := file.Limits
			file.Limits.Rounds, file.Limits.Time = cmp.Or(limits.Rounds, own.Rounds), cmp.Or(limits.Time, own.Time)
			file.Limits.Tokens, file.Limits.Cost = cmp.Or(limits.Tokens, own.Tokens), cmp.Or(limits.Cost, own.Cost)
			if file.Limits.Cost > 0 {
				a.models.Wrap = requirePrice
			}
			if options.Vars, err = pairs("--var", vars); err != nil {
				return err
			}
			if options.Folder, err = trainingFolder(options.Folder, args[0]); err != nil {
				return err
			}
			err = cmp.Or(a.files.reads(append([]string{file.Data, file.Retention, file.Replay}, file.Extra...)...),
				a.files.readsSpec(file.Scoring), a.files.readsSpec(file.Teaching))
			if err != nil {
				return err
			}
			if options.Looks, err = a.looks(); err != nil {
				return err
			}
			a.track(cmd, store.Activity{ID: trainingID(options.Folder), Kind: activity.Training, Spec: file.Name})
			options.Progress, options.OnRound = a.stages(), a.printTrainedRound
			options.Warn = func(warning string) { a.notes.Linef("%s", warning) }
			result, err := train.Run(cmd.Context(), file, options)
			if result.Stop == "" {
				return err
			}
			return cmp.Or(err, a.finishTraining(result, htmlPath))
		},
	}
	addLayout(cmd, &options.Layout)
	flags := cmd.Flags()
	flags.StringVarP(&options.Folder, "output", "o", "",
		"keep the adapters in this `FOLDER`; the default is under $HONE_HOME")
	flags.StringVar(&htmlPath, "html", "", "also write a report with a chart to this `FILE`")
	flags.BoolVar(&options.Fresh, "fresh", false, "start over, and reuse no finished round")
	flags.BoolVar(&options.Controls, "controls", false,
		"also train without corrections, and with practice rows picked at random")
	flags.StringArrayVar(&vars, "var", nil, "set a variable of the rubric, as `NAME=VALUE`")
	flags.VarP(positive(&options.Jobs, strconv.Atoi), "jobs", "j", "the most questions at once, `N`")
	flags.Var(positive(&limits.Rounds, strconv.Atoi), "rounds", "the most rounds of training, `N`")
	flags.Var(positive(&limits.Time, parseDuration), "time", "the longest `TIME` for the rounds, such as 2h")
	flags.Var(positive(&limits.Tokens, strconv.Atoi), "tokens", "the most tokens for the judge and the teacher, `N`")
	flags.Var(positive(&limits.Cost, parseDollars), "cost", "the most US `DOLLARS` for the judge and the teacher")
	return cmd
}

func trainingFolder(given, file string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	home, err := home.Folder()
	return train.FolderFor(home, file), err
}

// stages returns the observer that shows each stage of a training, with its time left.
func (a *app) stages() func(label string, done, total int, note string) {
	var mu sync.Mutex
	var stage string
	var first int
	var started, shown time.Time
	return func(label string, done, total int, note string) {
		a.activity.Stage(activity.Stage{Name: label, Done: done, Passed: -1, Total: total})
		mu.Lock()
		defer mu.Unlock()
		if label != stage || first == 0 {
			started, first = time.Now(), done
		}
		if label == stage && !a.notes.Live && time.Since(shown) < 30*time.Second || a.quiet {
			return
		}
		text := label
		if stage, shown = label, time.Now(); done > first {
			left := time.Since(started) / time.Duration(done-first) * time.Duration(total-done)
			text = strings.TrimSuffix(fmt.Sprintf("%s · %d of %d · %s left · %s", label, done, total,
				left.Round(time.Second), note), " · ")
		}
		if a.notes.Live {
			a.notes.Status(term.Bar(float64(done)/float64(max(1, done, total))) + " " + text)
		} else {
			a.notes.Linef("%s", text)
		}
	}
}

func (a *app) printTrainedRound(r finetune.Round) {
	text := fmt.Sprintf("%s: validation %s", r.Title(), r.Validation)
	if r.Retention != nil {
		text += fmt.Sprintf(" · retention %s", r.Retention)
	}
	a.notef("%s", text)
}

func (a *app) finishTraining(r train.Result, htmlPath string) error {
	err := a.print(r, func() { a.printTraining(r) })
	a.printError(r.Error)
	if r.Test == nil {
		a.notef("The same command goes on from here, and repeats no finished round.")
	}
	switch {
	case r.Passed:
	case r.Stop == hone.StopInterrupted:
		a.status = exitInterrupted
	case r.Stop == hone.StopJudgeError:
		a.status = exitUnevaluated
	case r.BestRound == 0:
		a.status = exitNoDraft
	default:
		a.status = exitNotPassed
	}
	if err != nil || htmlPath == "" {
		return err
	}
	return textio.WriteAtomic(htmlPath, a.files.mode(), r.Page().WriteHTML)
}

func (a *app) printTraining(r train.Result) {
	if r.BestRound == 0 {
		a.out.Linef("%s", r.Conclusion())
		return
	}
	const mostShown = 5
	for _, m := range r.Wrong[:min(mostShown, len(r.Wrong))] {
		a.out.Linef("%s: %s\n  expected %s\n  got      %s", m.Split, report.Clip(m.Prompt, 100),
			report.Clip(m.Answer, 100), report.Clip(m.Output, 100))
	}
	if more := len(r.Wrong) - mostShown; more > 0 {
		a.out.Linef("--json and --html have the other %d that are still wrong.", more)
	}
	for _, table := range [][][]string{r.RoundTable(), r.TestTable()} {
		a.out.Linef("")
		a.out.Table(table)
	}
	a.out.Linef("\n%s", r.Method())
	printWarnings(a.out, r.Warnings...)
	a.out.Linef("Adapter: %s", r.Adapter)
	if r.GGUF != "" {
		a.out.Linef("To use it, give a spec the same `system` and:\n  writer: {model: %q, "+
			"adapter: %q, temperature: 0}", "local/"+r.Base, r.GGUF)
	}
	a.out.Line(term.Bold.Sprintf("%s", r.Conclusion()))
}
