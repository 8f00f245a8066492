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
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/textio"
)

//go:embed lora.py
var loraScript string

// GGUFFile is the name of an adapter for llama.cpp, in the folder of its PEFT files.
const GGUFFile = local.AdapterFile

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

// settingsFor returns those of the round that follows the earlier ones.
func (s *Session) settingsFor(from finetune.Adapter, rows []finetune.Row, earlier []finetune.Round) settings {
	// The smallest models need a higher rate to learn in few steps. One of 350M forgets at that rate.
	const usualBatch, usualRate, tiny, tinyRate = 4, 3e-4, 2e8, 1e-3
	own := s.Trainer
	chosen := settings{
		Batch: own.Batch, Rank: own.Rank, Seed: own.Seed, Rate: cmp.Or(own.Rate, usualRate), ReplayWeight: cmp.Or(s.ReplayWeight, 1),
		FourBit: own.FourBit, Revision: local.Revision(local.Weights(s.Base)),
	}
	if s.forWriter {
		chosen.Batch = cmp.Or(own.Batch, usualBatch)
	}
	if size := s.planned.load.parameters; own.Rate == 0 && size > 0 && size < tiny {
		chosen.Rate = tinyRate
	}
	if s.forJudge { // A row teaches one token, so a step needs more of them.
		const judgeBatch, judgeRate = 8, 5e-4
		chosen.Batch, chosen.Rate = cmp.Or(own.Batch, judgeBatch), cmp.Or(own.Rate, min(chosen.Rate, judgeRate))
	}
	chosen.Steps = cmp.Or(own.Steps, s.usualSteps(from, rows, max(1, chosen.Batch)))
	if len(earlier) > 0 {
		chosen.Rate /= 2
	}
	for _, round := range earlier {
		if round.Forgot {
			chosen.ReplayWeight *= 2
		}
	}
	return chosen
}

// usualSteps gives a training file ten passes over its given rows. Corrections add none, so that a
// control gets as many. A writer, which learns a style and no facts, gets three over new rows and one over
// the rest, and a judge two.
func (s *Session) usualSteps(from finetune.Adapter, rows []finetune.Row, batch int) int {
	given, unlearned := 0, 0
	for _, row := range rows {
		if row.Kind == trainSplit || row.Kind == "extra" {
			given++
		}
		if row.New {
			unlearned++
		}
	}
	if !s.forWriter {
		return max(40, 10*given/batch)
	}
	const mostSteps = 750
	fewestSteps := 30
	if from.Folder != "" {
		fewestSteps = 10
	}
	if s.forJudge {
		const fewestForJudge = 96 // In 32 it learns next to nothing.
		return min(max(2*given/batch, fewestForJudge), mostSteps)
	}
	return min(max((given+2*unlearned)/batch, fewestSteps), mostSteps)
}

// CanSteady implements [finetune.Trainer].
func (s *Session) CanSteady() bool { return s.Trainer.Command == "" && len(s.replayItems) > 0 }

// Fit implements [finetune.Trainer]. An adapter for a writer is also in its folder as [GGUFFile].
func (s *Session) Fit(
	ctx context.Context, from finetune.Adapter, rows []finetune.Row, earlier []finetune.Round,
) (a finetune.Adapter, err error) {
	if s.forWriter && from.Folder != "" { // It may come from another session, so its files identify it.
		if from.Hash, err = hashFiles(from.Folder); err != nil {
			return a, err
		}
	}
	a, err = s.fit(ctx, fmt.Sprint("round ", len(earlier)+1), from, rows, s.settingsFor(from, rows, earlier))
	if err == nil && s.forWriter {
		if _, cannot := s.repacked(a.Folder); s.isManaged() || s.server.kind == local.LlamaCpp { // vLLM needs no GGUF.
			err = blame(stopTrainerError, cannot)
		}
	}
	return a, err
}

// A fitted is the saved step of one run of the trainer.
type fitted struct {
	// Hash is that of the files that the trainer wrote, and Data names the file of its rows.
	Hash, Data string
	Steps      int
	Loss       *float64
	Seconds    float64
}

func (s *Session) fit(
	ctx context.Context, name string, from finetune.Adapter, rows []finetune.Row, told settings,
) (finetune.Adapter, error) {
	content := make([]any, len(rows))
	for i, row := range rows {
		if content[i] = []any{row.Messages, row.New}; row.Rejected != "" {
			content[i] = []any{row.Messages, row.New, row.Rejected}
		}
		if row.Tools != nil {
			content[i] = []any{content[i], row.Tools}
		}
	}
	input := []any{s.Base, s.Trainer.Command + s.trainerVersion, told, from.Hash, content}
	f, err := step(ctx, s.folder, "adapter", input, func(ctx context.Context) (fitted, error) {
		return s.runTrainer(ctx, name, from, rows, told, s.folder.path("steps", "adapter-"+digest(input)+checkpointSuffix))
	})
	return finetune.Adapter{
		Name: name, Hash: f.Hash, Folder: s.folder.path("adapters", f.Hash), Data: s.folder.path("data", f.Data),
		Steps: f.Steps, Loss: f.Loss, Seconds: f.Seconds,
	}, err
}

// checkpointSuffix ends the name of the file from which the built-in trainer goes on.
const checkpointSuffix = ".checkpoint"

func (s *Session) runTrainer(
	ctx context.Context, name string, from finetune.Adapter, rows []finetune.Row, told settings, checkpoint string,
) (fitted, error) {
	data, output := s.folder.path("data", digest(rows)+".jsonl"), s.folder.path("adapters", "unfinished")
	if err := cmp.Or(writeJSON(data, rows...), os.RemoveAll(output), os.Mkdir(output, 0o700)); err != nil {
		return fitted{}, err
	}
	plan, err := s.takeTurn(ctx, name, rows)
	if err != nil {
		return fitted{}, failure{stopTrainerError, err}
	}
	c, err := s.trainerCommand(ctx, told, checkpoint)
	if err != nil {
		return fitted{}, err
	}
	watch := &stepWatch{started: time.Now(), report: func(done, total int, note string) { s.Progress(name+": training", done, total, note) }}
	c.Env = append(c.Env, "HONE_BASE="+s.weights(), "HONE_TRAIN_DATA="+data, "HONE_ADAPTER="+output,
		"HONE_PREVIOUS_ADAPTER="+from.Folder)
	c.Watch = watch
	watch.report(0, 0, "")
	out, err := proc.Run(ctx, c)
	if err == nil && s.Trainer.Command == "" && ranOutOfMemory(out) {
		err = plan.outOfMemory(wasKilled(out))
	}
	if err = cmp.Or(err, exitError(out)); err != nil {
		return fitted{}, failure{stopTrainerError, err}
	}
	f := fitted{Data: filepath.Base(data), Steps: watch.steps, Loss: watch.loss, Seconds: time.Since(watch.started).Seconds()}
	if f.Hash, err = hashFiles(output); err != nil || f.Hash == "" {
		return f, failure{
			stopTrainerError,
			cmp.Or(err, errors.New("the trainer ended well but wrote nothing; it must fill the folder $HONE_ADAPTER")),
		}
	}
	steps, _ := os.ReadDir(s.folder.path("steps")) // The session made this folder.
	for _, entry := range steps {
		if strings.Contains(entry.Name(), checkpointSuffix) { // Others are of rows or settings that were given up.
			_ = os.Remove(s.folder.path("steps", entry.Name()))
		}
	}
	kept := s.folder.path("adapters", f.Hash)
	if _, err := os.Stat(kept); err == nil {
		return f, os.RemoveAll(output)
	}
	return f, os.Rename(output, kept)
}

// takeTurn stops every model that hone can, and waits until the trainer has room.
func (s *Session) takeTurn(ctx context.Context, name string, rows []finetune.Row) (Plan, error) {
	s.StopStudent()
	s.server.mayBeUp = true // It may have been started before hone was.
	s.stopServer()
	s.Runner.Models.Release(ctx)
	if s.Trainer.Command != "" {
		return Plan{}, nil
	}
	plan, err := s.plan(ctx, rows)
	if err == nil {
		err = s.fetch(ctx)
	}
	for deadline := time.Now().Add(memoryPatience); err == nil; time.Sleep(time.Second) {
		busy := plan.checkFree()
		if busy == nil || time.Now().After(deadline) {
			return plan, busy
		}
		s.Progress(name+": waiting for another program to free the GPU", 0, 0, "")
		plan.gpu, err = local.FindTrainingGPU(ctx)
	}
	return plan, err
}

// memoryPatience outlasts the five minutes for which Ollama keeps a model that someone else has used.
var memoryPatience = 6 * time.Minute

func (s *Session) trainerCommand(ctx context.Context, chosen settings, checkpoint string) (proc.Command, error) {
	// Otherwise PyTorch compiles C in its first step on CUDA, which needs gcc and Python's headers.
	c := proc.Command{Line: s.Trainer.Command, Dir: s.Dir, Env: append(proc.Pass("HF_TOKEN"), "TORCH_DISABLE_NATIVE_JIT=1")}
	if c.Line != "" {
		return c, nil
	}
	gpu, err := local.FindTrainingGPU(ctx)
	if err != nil {
		return c, failure{stopTrainerError, err}
	}
	if gpu.Name != "" {
		c.Env = append(c.Env, "CUDA_VISIBLE_DEVICES="+gpu.ID)
	}
	// Rows of many lengths would otherwise leave gaps that a nearly full GPU cannot spare.
	if runtime.GOOS == "linux" && os.Getenv("PYTORCH_ALLOC_CONF")+os.Getenv("PYTORCH_CUDA_ALLOC_CONF") == "" {
		c.Env = append(c.Env, "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True")
	}
	python := s.Trainer.Python
	if python == "" {
		cache, err := local.OpenCache(s.Runner.Models.Progress)
		if err == nil {
			python, err = cache.Python(ctx)
		}
		if err != nil {
			return c, failure{stopTrainerError, err}
		}
	}
	told := struct {
		settings
		Template   map[string]bool `json:"template,omitempty"`
		GPU        string          `json:"gpu"`
		Checkpoint string          `json:"checkpoint"`
		Room       int             `json:"room,omitempty"`
	}{settings: chosen, GPU: gpu.Name, Checkpoint: checkpoint, Room: s.MostTokens()}
	if s.isManaged() { // The prompts must be laid out as that server will, which is without thinking.
		told.Template = map[string]bool{"enable_thinking": false}
	}
	encoded, _ := json.Marshal(told) // Finite numbers always encode.
	c.Args, c.Env = []string{python, s.folder.path("lora.py")}, append(c.Env, "HONE_TRAINER_SETTINGS="+string(encoded))
	return c, textio.WriteString(c.Args[1], loraScript)
}

// weights names what the trainer loads: the base, less any quantisation that it is served in.
func (s *Session) weights() string {
	if s.isManaged() {
		return local.Weights(s.Base)
	}
	return s.Base
}

// noMemory matches how PyTorch's allocators, CUDA's libraries and Python say so.
var noMemory = regexp.MustCompile(`(?m)^[\w.]*(MemoryError|Error: .*(out of memory|allocate memory|_ALLOC_FAILED))`)

func wasKilled(out proc.Output) bool { return out.Exit < 0 || out.Exit == 137 }

func ranOutOfMemory(out proc.Output) bool {
	return wasKilled(out) || out.Exit != 0 && noMemory.MatchString(out.Stderr)
}

func exitError(out proc.Output) error {
	if out.Exit == 0 {
		return nil
	}
	const mostLines = 12
	lines := strings.Split(strings.TrimSpace(cmp.Or(strings.TrimSpace(out.Stderr), out.Stdout)), "\n")
	said := proc.Excerpt(strings.Join(lines[max(0, len(lines)-mostLines):], "\n"), 2000)
	if said != "" {
		said = ":\n" + said
	}
	if wasKilled(out) {
		return fmt.Errorf("the trainer was killed, most likely for want of memory%s", said)
	}
	return fmt.Errorf("the trainer exited with status %d%s", out.Exit, said)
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
