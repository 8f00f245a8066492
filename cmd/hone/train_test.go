package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/testkit"
)

// The first run of this installs PyTorch.
func TestHeavyOneRoundOfRealTraining(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"rows.csv":   "prompt,answer,split\nWhat is your name?,I am Pim.,train\nWho are you?,I am Pim.,train\nYour name?,Pim,validation\nWho is this?,Pim,test\n",
		"replay.csv": "prompt\nWhat is the capital of Peru?\n",
		"pim.yaml": fmt.Sprintf(`{base: %s, system: Be brief., data: rows.csv, replay: replay.csv, rubric: [{contains: "{{answer}}"}], `+
			`limits: {rounds: 1}, trainer: {steps: 14, batch: 2, rate: 0.003}, student: {max_tokens: 16}}`, smallestModel),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var notes strings.Builder
	cmd := withModels(t, "train", filepath.Join(dir, "pim.yaml"), "--json", "-o", dir)
	cmd.Stderr = &notes
	out, _ := cmd.Output()
	report := gjson.ParseBytes(out)
	if report.Get("base_scores.validation.correct").Int() != 0 || report.Get("test.total").Int() != 1 {
		t.Fatalf("%s\n%s", out, &notes)
	}
	// The same command repeats no step, and prints the writer that answers as the adapter was scored.
	out, _ = withModels(t, "train", filepath.Join(dir, "pim.yaml"), "-o", dir).Output()
	writer := fmt.Sprintf("model: %q, adapter: %q, temperature: 0", "local/"+smallestModel, report.Get("gguf").Str)
	if !strings.Contains(string(out), "writer: {"+writer+"}") {
		t.Errorf("%s is not in\n%s", writer, out)
	}
	use := fmt.Sprintf(`{system: Be brief., prompt: "What is your name?", steer: false, rubric: [{contains: Pim, hidden: true, feedback: Wrong.}], writer: {%s, max_tokens: 16}}`, writer)
	if err := os.WriteFile(filepath.Join(dir, "use.yaml"), []byte(use), 0o600); err != nil {
		t.Fatal(err)
	}
	if result := resultOf(t, withModels(t, "run", filepath.Join(dir, "use.yaml"), "--json", "--rounds", "1")); !result.Passed {
		t.Errorf("the adapter says %q", result.Output)
	}
}

// So few steps may not win at the gate. The adapter must be trained, served and scored either way.
func TestHeavyLearningARealAdapter(t *testing.T) {
	testkit.Heavy(t)
	dir, rows := t.TempDir(), "order,output\n"
	for order := 100; order < 140; order++ {
		rows += fmt.Sprintf("%d,Ahoy %[1]d\n", order)
	}
	for name, text := range map[string]string{
		"orders.csv":  rows,
		"general.csv": "prompt,answer\nWhat is the capital of France?,Paris\n",
		"spec.yaml": fmt.Sprintf(`{prompt: "Confirm order {{order}}.", steer: false, limits: {rounds: 1}, `+
			`rubric: [{contains: Ahoy, hidden: true, feedback: Wrong.}], writer: {model: local/%s, max_tokens: 10, temperature: 0}}`, smallestModel),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var notes strings.Builder
	cmd := withModels(t, "learn", filepath.Join(dir, "spec.yaml"), filepath.Join(dir, "orders.csv"), "--adapter", "--json",
		"--retention", filepath.Join(dir, "general.csv"), "--trainer", "{steps: 20, batch: 2, rate: 0.002}")
	cmd.Stderr = &notes
	out, _ := cmd.Output()
	report := gjson.ParseBytes(out)
	t.Log(report.Get("conclusion"), report.Get("adapter"))
	if report.Get("adapter.rounds.0.steps").Int() != 20 || report.Get("candidates.0.passed").Int() != 0 ||
		report.Get("candidates.1.passed").Int() == 0 {
		t.Fatalf("%s\n%s", out, &notes)
	}
}
