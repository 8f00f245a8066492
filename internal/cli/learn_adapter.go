package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/learn"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/spec"
)

// adapterFlags are those of `hone learn --adapter`.
type adapterFlags struct {
	wanted                                   bool
	trainer, retention, student, base, teach string
	rounds                                   int
}

func (f *adapterFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.wanted, "adapter", false, "train a LoRA adapter for a local writer or one on your own server, in place of examples and guidance")
	cmd.Flags().StringVar(&f.trainer, "trainer", "", "with --adapter, the trainer's `SETTINGS`, such as '{steps: 200}'")
	cmd.Flags().IntVar(&f.rounds, "adapter-rounds", 0, "with --adapter, the most rounds of training (3)")
	cmd.Flags().StringVar(&f.teach, "teach", "",
		"with --adapter and a coding spec, `WHAT` to train on: mistakes, with their solutions, or only solutions")
	cmd.Flags().StringVar(&f.retention, "retention", "",
		"with --adapter, a `FILE` of prompts and answers that the writer must not forget")
	cmd.Flags().StringVar(&f.student, "student", "",
		"with --adapter, the `COMMANDS` of the writer's vLLM or llama.cpp, as '{start: …, stop: …}'")
	cmd.Flags().StringVar(&f.base, "base", "",
		"with --adapter, the repository or folder of the `WEIGHTS` that this server serves under another name")
}

// askForAdapter tells l to learn an adapter, if that is wanted.
func (a *app) askForAdapter(cmd *cobra.Command, f adapterFlags, fresh bool, l *learn.Learner, output string) (err error) {
	if !f.wanted {
		if f.trainer+f.retention+f.student+f.base+f.teach != "" || f.rounds != 0 {
			return errors.New("--adapter-rounds, --teach, --trainer, --retention, --student and --base go with --adapter; add that, or remove them")
		}
		return nil
	}
	if !cmd.Flags().Changed("jobs") {
		l.Jobs = local.Slots
	}
	o := learn.AdapterOptions{Output: output, Retention: f.retention, Base: f.base, Fresh: fresh, Progress: a.stages()}
	if o.Rounds, o.SolutionsOnly = f.rounds, f.teach == "solutions"; f.teach != "" && f.teach != "mistakes" && !o.SolutionsOnly {
		return fmt.Errorf("--teach %s: use mistakes or solutions", f.teach)
	} else if f.rounds < 1 && cmd.Flags().Changed("adapter-rounds") {
		return errors.New("--adapter-rounds is at least 1")
	}
	if o.Trainer, err = spec.ParseTrainer(f.trainer); err != nil {
		return err
	}
	if o.Student, err = spec.ParseStudent(f.student); err != nil {
		return err
	}
	if o.Folder, err = trainingFolder("", output); err != nil {
		return err
	}
	return l.LearnAdapter(o)
}
