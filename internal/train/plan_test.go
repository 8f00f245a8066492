package train

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(dir string, files map[string]string) {
	for name, text := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
}

func run(t *testing.T, dir string) (Result, error) {
	return Run(t.Context(), must(spec.LoadTraining(filepath.Join(dir, "t.yaml"))), Options{
		Runner: &runner.Runner{Models: &spec.Models{}}, Folder: filepath.Join(dir, "out"), Jobs: 2,
		Progress: func(string, int, int, string) {}, OnRound: func(finetune.Round) {},
	})
}

type base struct {
	config string
	bytes  int64
}

var (
	coder30B = base{`{"num_hidden_layers": 48, "hidden_size": 2048, "num_attention_heads": 32, "num_key_value_heads": 4,
		"head_dim": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768, "intermediate_size": 6144, "vocab_size": 151936}`, 61_064e6}
	dense7B = base{`{"num_hidden_layers": 28, "hidden_size": 3584, "num_attention_heads": 28, "num_key_value_heads": 4,
		"intermediate_size": 18944, "vocab_size": 152064}`, 15_231e6}
)

// onGPU returns the folder of a training with one long row, on a machine whose nvidia-smi gives these facts.
func onGPU(t *testing.T, gpu string, b base, tokens int, trainer string) string {
	if runtime.GOOS == "windows" {
		t.Skip("nvidia-smi is a shell script")
	}
	dir := t.TempDir()
	write(dir, map[string]string{
		"nvidia-smi":  "#!/bin/sh\necho 0, GPU-a, " + gpu + ", Card",
		"config.json": b.config, "model.safetensors": "", "p": "",
		"rows.csv": "prompt,answer,split\n" + strings.Repeat("abc ", tokens) + ",Pim,train\nWho?,Pim,validation\nYou?,Pim,test\n",
		"t.yaml": `{base: ., data: rows.csv, replay: false, rubric: [{contains: Pim}], trainer: {` + trainer + `},
          student: {command: 'test -z "$HONE_ADAPTER" || echo Pim'}}`,
	})
	must(0, os.Truncate(filepath.Join(dir, "model.safetensors"), b.bytes))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HONE_CACHE", t.TempDir())
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	return dir
}

func TestWhatCannotFitIsRefusedWithWhatWouldHelp(t *testing.T) {
	const gb72, gb24, gb12 = "580.1, 12.0, 68664, 68000", "580.1, 8.9, 24000, 24000", "580.1, 8.6, 12000, 12000"
	for _, c := range []struct {
		gpu           string
		base          base
		tokens        int
		trainer, want string
	}{
		{gb72, coder30B, 16_000, "python: p", "^<nil>$"},
		{gb72, dense7B, 32_000, "python: p", "^<nil>$"},
		{gb72, coder30B, 50_000, "python: p", `Card has 72.0 GB; shorten or remove \S*rows.csv:2.*up to 2\d{4} should fit\), or name a smaller`},
		{gb72, base{`{"max_position_embeddings": 512}`, 1}, 2000, "python: p", "rows.csv:2 has about 20.. tokens and the model takes 512"},
		{gb24, coder30B, 100, "python: p", "GB; name a smaller base$"}, // four_bit leaves the experts whole.
		{gb12, dense7B, 100, "python: p", "GB; give the trainer `four_bit: true`"},
		{gb12, dense7B, 100, "python: p, four_bit: true", "^<nil>$"},
		{gb24, dense7B, 100, "python: p, rank: 512", "`rank: 16`"},
		{"570.1, 12.0, 68664, 68000", dense7B, 100, "", "driver 570; update the driver to 580"},
		{gb72, dense7B, 100, "python: pyhton", "pyhton, cannot be run"},
		{"", dense7B, 100, "", "lists no GPU.*-1 to train on the CPU"},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := onGPU(t, c.gpu, c.base, c.tokens, c.trainer)
			_, err := Examine(t.Context(), must(spec.LoadTraining(filepath.Join(dir, "t.yaml"))), dir)
			if !regexp.MustCompile(c.want).MatchString(fmt.Sprint(err)) {
				t.Errorf("got %v", err)
			}
			if err != nil {
				if _, same := run(t, dir); fmt.Sprint(same) != err.Error() {
					t.Errorf("the training itself gave %v", same)
				}
			}
		})
	}
}

func TestTheFilesThatACoderIsShownByDefaultFitWithItsReply(t *testing.T) {
	dir := onGPU(t, "580.1, 12.0, 68664, 68000", coder30B, 1, "python: p")
	s := &Session{planned: must(Examine(t.Context(), must(spec.LoadTraining(filepath.Join(dir, "t.yaml"))), dir))}
	row := func(bytes int) finetune.Row { return finetune.Row{Messages: chat("", strings.Repeat("a", bytes), "")} }
	if !s.Fits(row(75_000)) || s.Fits(row(120_000)) {
		t.Errorf("there is room for %d tokens", s.MostTokens())
	}
}

func TestAFullDiskIsRefused(t *testing.T) {
	err := new(Plan).checkDisk([]storage{{t.TempDir(), "A", 1}, {filepath.Join(t.TempDir(), "not", "yet"), "HF_HOME", 1 << 60}})
	if !strings.Contains(fmt.Sprint(err), "set HF_HOME") {
		t.Error(err)
	}
}

func TestOutOfMemoryIsASentenceAndTheTrainingGoesOn(t *testing.T) {
	dir := onGPU(t, "580.1, 12.0, 68664, 68000", dense7B, 1000, "python: ./python")
	write(dir, map[string]string{"python": `#!/bin/sh
		[ "$TORCH_DISABLE_NATIVE_JIT $CUDA_VISIBLE_DEVICES" = "1 GPU-a" ] || exit 9
		saved=$(echo "$HONE_TRAINER_SETTINGS" | sed 's/.*"checkpoint":"\([^"]*\)".*/\1/')
		[ ! -e "$saved" ] || exec cp "$saved" "$HONE_ADAPTER/weights"
		touch "$saved"
		printf 'Traceback (most recent call last):\ntorch.OutOfMemoryError: CUDA out of memory. Tried\n' >&2
		exit 1`})
	first := must(run(t, dir))
	if first.Stop != stopTrainerError || strings.Contains(first.Error, "\n") || !strings.Contains(first.Error, "out of memory on Card") {
		t.Fatalf("%s: %s", first.Stop, first.Error)
	}
	if second := must(run(t, dir)); !second.Passed {
		t.Fatalf("%s: %s", second.Stop, second.Error)
	}
	if left := must(filepath.Glob(filepath.Join(dir, "out", "steps", "*"+checkpointSuffix))); left != nil {
		t.Errorf("%v is left", left)
	}
}

func TestTheTrainerIsNotStartedOnABusyGPU(t *testing.T) {
	defer func(usual time.Duration) { memoryPatience = usual }(memoryPatience)
	memoryPatience = 0
	dir := onGPU(t, "580.1, 12.0, 68664, 9000", dense7B, 10, "python: p")
	if r := must(run(t, dir)); !strings.Contains(r.Error, "only 9.4 GB of the Card is free") {
		t.Errorf("%s: %s", r.Stop, r.Error)
	}
}

func TestHeavyTheTrainersLossIsThePlainOne(t *testing.T) {
	testkit.Heavy(t)
	python := must(must(local.OpenCache(nil)).Python(t.Context()))
	if out, err := exec.CommandContext(t.Context(), python, "-B", "testdata/check_lora.py").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
