package train

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

//go:embed lora.py
var loraScript string

// GGUFFile is the name of an adapter for llama.cpp, in the folder of its PEFT files.
const GGUFFile = "adapter.gguf"

// settings are what the built-in trainer is told for one round.
type settings struct {
	Steps        int     `json:"steps"`
	Batch        int     `json:"batch"`
	Rank         int     `json:"rank"`
	Rate         float64 `json:"rate"`
	ReplayWeight float64 `json:"replay_weight"`
	FourBit      bool    `json:"four_bit"`
	Revision     string  `json:"revision"`
	Seed         int     `json:"seed,omitempty"`
}

// settingsAfter returns those of the round that follows these. The steps do not
// depend on the corrections, so that a control gets as many.
func (t *training) settingsAfter(rounds []Round) settings {
	const passes, fewestSteps = 10, 40
	own := t.Trainer
	s := settings{
		Steps: cmp.Or(own.Steps, max(fewestSteps, passes*len(t.given)/max(1, own.Batch))),
		Batch: own.Batch, Rank: own.Rank, Seed: own.Seed,
		Rate: cmp.Or(own.Rate, 3e-4), ReplayWeight: 1, FourBit: own.FourBit,
		Revision: local.Revision(local.Weights(t.Base)),
	}
	if len(rounds) > 0 {
		s.Rate /= 2
	}
	for _, round := range rounds {
		if round.Forgot {
			s.ReplayWeight *= 2
		}
	}
	return s
}

// An adapter is a finished training step. The zero value stands for the base.
type adapter struct {
	// Hash is that of the files that the trainer wrote.
	Hash string
	// Data names the file of its rows.
	Data    string
	Steps   int
	Loss    *float64
	Seconds float64

	// path is set for an adapter that is not in the training's folder.
	path string
}

func (t *training) pathOf(a adapter) string {
	if a.Hash == "" || a.path != "" {
		return a.path
	}
	return t.folder.path("adapters", a.Hash)
}

// fit trains on the examples. The built-in trainer goes on from previous.
func (t *training) fit(
	ctx context.Context, label string, examples []example, previous adapter, s settings,
) (adapter, error) {
	content := make([]any, len(examples))
	for i, e := range examples {
		if content[i] = []any{e.Messages, e.New}; e.Rejected != "" {
			content[i] = []any{e.Messages, e.New, e.Rejected}
		}
	}
	return step(ctx, t.folder, "adapter", []any{t.Base, t.Trainer.Command, s, previous.Hash, content}, func(ctx context.Context) (adapter, error) {
		data, output := t.folder.path("data", digest(examples)+".jsonl"), t.folder.path("adapters", "unfinished")
		if err := cmp.Or(writeJSON(data, examples...), os.RemoveAll(output), os.Mkdir(output, 0o700)); err != nil {
			return adapter{}, err
		}
		c, err := t.trainerCommand(ctx, s)
		if err != nil {
			return adapter{}, err
		}
		watch := &stepWatch{started: time.Now(), report: func(done, total int, note string) { t.Progress(label+": training", done, total, note) }}
		c.Env = append(c.Env, "HONE_BASE="+t.weights(), "HONE_TRAIN_DATA="+data, "HONE_ADAPTER="+output,
			"HONE_PREVIOUS_ADAPTER="+t.pathOf(previous))
		c.Watch = watch
		watch.report(0, 0, "")
		out, err := proc.Run(ctx, c)
		if err = cmp.Or(err, lastWords(out)); err != nil {
			return adapter{}, failure{stopTrainerError, err}
		}
		a := adapter{
			Data: filepath.Base(data), Steps: watch.steps, Loss: watch.loss,
			Seconds: time.Since(watch.started).Seconds(),
		}
		if a.Hash, err = hashFiles(output); err != nil || a.Hash == "" {
			return a, failure{
				stopTrainerError,
				cmp.Or(err, errors.New("the trainer ended well but wrote nothing; it must fill the folder $HONE_ADAPTER")),
			}
		}
		if _, err := os.Stat(t.pathOf(a)); err == nil {
			return a, os.RemoveAll(output)
		}
		return a, os.Rename(output, t.pathOf(a))
	})
}

func (t *training) trainerCommand(ctx context.Context, s settings) (proc.Command, error) {
	c := proc.Command{Line: t.Trainer.Command, Dir: t.Dir, Env: proc.Pass("HF_TOKEN")}
	if c.Line != "" {
		return c, nil
	}
	python := t.Trainer.Python
	if python == "" {
		cache, err := local.OpenCache(t.Runner.Models.Progress)
		if err == nil {
			python, err = cache.Python(ctx)
		}
		if err != nil {
			return c, failure{stopTrainerError, err}
		}
	}
	told := struct {
		settings
		Template map[string]bool `json:"template,omitempty"`
	}{settings: s}
	if t.isManaged() { // The prompts must be laid out as that server will, which is without thinking.
		told.Template = map[string]bool{"enable_thinking": false}
	}
	encoded, _ := json.Marshal(told) // Finite numbers always encode.
	c.Args, c.Env = []string{python, t.folder.path("lora.py")}, append(c.Env, "HONE_TRAINER_SETTINGS="+string(encoded))
	return c, textio.WriteString(c.Args[1], loraScript)
}

// weights names what the trainer loads: the base, less any quantisation that it is served in.
func (t *training) weights() string {
	if t.isManaged() {
		return local.Weights(t.Base)
	}
	return t.Base
}

func lastWords(out proc.Output) error {
	if out.Exit == 0 {
		return nil
	}
	const mostLines = 12
	lines := strings.Split(strings.TrimSpace(cmp.Or(strings.TrimSpace(out.Stderr), out.Stdout)), "\n")
	said := proc.Excerpt(strings.Join(lines[max(0, len(lines)-mostLines):], "\n"), 2000)
	if out.Exit < 0 || out.Exit == 137 {
		return fmt.Errorf("the trainer was killed, most likely for want of memory; "+
			"use a smaller base or `four_bit`. It said:\n%s", said)
	}
	return fmt.Errorf("the trainer exited with status %d:\n%s", out.Exit, said)
}

// A stepWatch reads a trainer's lines of progress.
type stepWatch struct {
	started time.Time
	report  func(done, total int, note string)

	mu    sync.Mutex
	steps int
	// loss is a moving average.
	loss *float64
}

var stepLine = regexp.MustCompile(`(?m)^step (\d{1,9})/(\d{1,9}) loss (\d{1,9}(?:\.\d+)?)`)

func (w *stepWatch) Write(output []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range stepLine.FindAllStringSubmatch(string(output), -1) {
		w.steps, _ = strconv.Atoi(m[1]) // the pattern admits only numbers
		total, _ := strconv.Atoi(m[2])
		loss, _ := strconv.ParseFloat(m[3], 64)
		w.loss = new(0.8**cmp.Or(w.loss, &loss) + 0.2*loss)
		w.report(w.steps, total, fmt.Sprintf("loss %.3f", *w.loss))
	}
	return len(output), nil
}
