package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/testkit"
)

// These tests run a real model, which the first of them downloads. They check
// the plumbing, and hold whatever so small a model writes.
const smallestModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// withModels is command with the environment that downloads need.
func withModels(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, t.TempDir(), args...)
	cmd.Env = append(os.Environ(), cmd.Env...)
	return cmd
}

func resultOf(t *testing.T, cmd *exec.Cmd) (result hone.Result) {
	t.Helper()
	var notes strings.Builder
	cmd.Stderr = &notes
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &result); err != nil || result.Error != "" {
		t.Fatalf("%v %s\n%s", err, result.Error, &notes)
	}
	return result
}

func TestHeavyLoopOnARealModel(t *testing.T) {
	testkit.Heavy(t)
	model := fmt.Sprintf("{model: local/%s, max_tokens: 60, method: yes-no}", smallestModel)
	result := resultOf(t, withModels(t, "run", "--json", "--writer", model, "--rounds", "2",
		"-p", "Name a fruit, in one short sentence.", "-c", "starts_with: 'My fruit:'", "-c", "not_contains: ','", "-c", "command: exit 1"))
	if result.Passed || len(result.Rounds) != 2 || result.Usage.OutputTokens == 0 {
		t.Errorf("want two failed rounds, got %+v", result)
	}
	for _, round := range result.Rounds {
		if round.Output != "" && (!strings.HasPrefix(round.Output, "My fruit:") || strings.Contains(round.Output, ",")) {
			t.Errorf("%q was not steered", round.Output)
		}
	}

	cmd := withModels(t, "check", "--json", "--judge", model, "-c", "Names a fruit.")
	cmd.Stdin = strings.NewReader("I like apples.")
	if v := resultOf(t, cmd).Criteria[0]; v.Confidence == nil {
		t.Errorf("the judge gave no probability: %+v", v)
	}
}

func TestHeavyBothProtocolsAgainstLlamaServer(t *testing.T) {
	testkit.Heavy(t)
	cache, err := local.OpenCache(nil)
	if err != nil {
		t.Fatal(err)
	}
	server, err := cache.Serve(t.Context(), smallestModel, "")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	for provider, url := range map[string]string{"anthropic": server.URL, "openai": server.URL + "/v1"} {
		model := fmt.Sprintf("{model: %s/any, base_url: %q, api_key_env: SERVER_KEY, max_tokens: 8}", provider, url)
		cmd := withModels(t, "run", "--json", "--writer", model, "--rounds", "1", "-p", "Count from 1 to 100.", "-c", "words: {min: 100}")
		cmd.Env = append(cmd.Env, "SERVER_KEY="+server.Key)
		if result := resultOf(t, cmd); result.Output == "" || result.Usage.InputTokens < 20 || result.Usage.OutputTokens > 8 {
			t.Errorf("%s: got %+v", provider, result)
		}
	}
}

func TestHeavyKilledHoneLeavesNoServer(t *testing.T) {
	testkit.Heavy(t)
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	marker := "ORPHAN_TEST=" + t.TempDir()
	marked := func() (n int) {
		files, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, file := range files {
			if data, _ := os.ReadFile(file); strings.Contains(string(data), marker) {
				n++
			}
		}
		return n
	}
	cmd := withModels(t, "run", "--writer", "local/"+smallestModel, "-p", "Tell a story.", "-c", "command: sleep 50")
	cmd.Env = append(cmd.Env, marker)
	notes, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start hone")
	}
	for lines := bufio.NewScanner(notes); lines.Scan() && !strings.HasPrefix(lines.Text(), "Round 1"); {
	}
	if marked() < 2 {
		t.Error("no server was started")
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	for deadline := time.Now().Add(30 * time.Second); marked() > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server outlived hone")
		}
	}
}
