package train

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/spec"
)

func TestSplitsHoldOutPhrasingsOfFactsAndWholeSkills(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts := rapid.Bool().Draw(t, "facts")
		var items []item
		for group, size := range rapid.SliceOfN(rapid.IntRange(2, 6), 4, 12).Draw(t, "sizes") {
			for n := range size {
				answer := fmt.Sprint(group, map[bool]int{false: n}[facts])
				name := fmt.Sprint(rapid.SampledFrom([]string{"team", "Team"}).Draw(t, "spelling"), group)
				items = append(items, item{Vars: map[string]string{"prompt": fmt.Sprint(group, n), "answer": answer, "group": name}})
			}
		}
		splits, how, err := split(items, "")
		if err != nil || (how == byPhrasings) != facts {
			t.Fatal(how, err)
		}
		if shuffled, _, _ := split(rapid.Permutation(items).Draw(t, "order"), ""); !reflect.DeepEqual(splits, shuffled) {
			t.Fatal("the split depends on the order")
		}
		places, total := map[string][]string{}, 0
		for name, members := range splits {
			for _, it := range members {
				group := strings.ToLower(it.Vars["group"])
				places[group], total = append(places[group], name), total+1
			}
		}
		for group, names := range places {
			if total != len(items) || facts && !slices.Contains(names, trainSplit) || !facts && len(slices.Compact(names)) > 1 {
				t.Fatalf("%d of %d rows; group %s is in %v", total, len(items), group, names)
			}
		}
	})
}

func TestDuplicatePrompts(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"Who leads Harbour?", "ｗho  leads harbour"}: true,
		{"What is 2+3?", "What is 2-3?"}:             false,
		{"Round 1.5", "Round 1 5"}:                   false,
		{"首都はどこ？", "首都はどこ"}:                          true,
	} {
		if (gate.Key(pair[0]) == gate.Key(pair[1])) != same {
			t.Errorf("%q: want same = %v", pair, same)
		}
	}
}

func TestDecideEndsAndNeverPassesAForgetfulRound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const total, mostRounds = 50, 6
		score := func() *Score { return &Score{Correct: rapid.IntRange(45, total).Draw(t, "correct"), Total: total} }
		var rounds []Round
		var stop hone.Stop
		for stop == "" {
			rounds = append(rounds, Round{Forgot: rapid.Bool().Draw(t, "forgot"), Scores: Scores{Practice: score(), Validation: score()}})
			stop = decide(rounds, 98, mostRounds, rapid.Bool().Draw(t, "canSteady"))
		}
		kept := rounds[best(rounds)]
		meets := func(r Round) bool { return !r.Forgot && r.Validation.Correct >= 49 }
		beats := func(r Round) bool {
			return !r.Forgot && (kept.Forgot || r.Validation.Correct > kept.Validation.Correct)
		}
		if len(rounds) > mostRounds || (stop == hone.StopPassed) != meets(kept) || slices.ContainsFunc(rounds, beats) {
			t.Fatalf("%s after %d rounds, keeping %+v", stop, len(rounds), kept)
		}
	})
}

func TestAnAdapterIsLoadedIntoVLLMUnderItsHash(t *testing.T) {
	var loaded sync.Map
	chats := fakeapi.Server{Answer: func(call fakeapi.Call) fakeapi.Reply {
		if _, ok := loaded.Load(call.JSON.Get("model").Str); ok && call.JSON.Get("messages.0.content").Str == "Be Pim." {
			return fakeapi.Reply{Text: "Pim"}
		}
		return fakeapi.Reply{Text: "Nobody. Paris is lovely."}
	}}
	dir := t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat(filepath.Join(dir, "up")); err != nil {
			http.Error(w, "starting", http.StatusServiceUnavailable)
		} else if !strings.HasSuffix(r.URL.Path, "_lora_adapter") {
			chats.ServeHTTP(w, r)
		} else if body, _ := io.ReadAll(r.Body); strings.Contains(r.URL.Path, "unload") {
			loaded.Delete(gjson.GetBytes(body, "lora_name").Str)
		} else if path := gjson.GetBytes(body, "lora_path").Str; gjson.GetBytes(body, "lora_name").Str == "hone-"+filepath.Base(path) {
			loaded.Store("hone-"+filepath.Base(path), true)
		}
	}))
	defer server.Close()
	for name, text := range map[string]string{
		"rows.csv":    "prompt,answer,split\nName?,Pim,train\nWho?,Pim,validation\nYou are?,Pim,test\n",
		"general.csv": "prompt,answer\nCapital of France?,Paris\n",
		"pim.yaml": `{base: org/model, system: Be Pim., data: rows.csv, retention: {file: general.csv, tolerance: 100}, rubric: [{contains: "{{answer}}"}],
		  trainer: {command: 'test ! -e up && cp "$HONE_TRAIN_DATA" "$HONE_ADAPTER"'}, student: {base_url: "` + server.URL + `/v1", start: touch up; sleep 60, stop: rm up}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "\t", " ")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := spec.LoadTraining(filepath.Join(dir, "pim.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), file, Options{
		Runner: &runner.Runner{Models: &spec.Models{}}, Folder: t.TempDir(), Jobs: 2,
		Progress: func(string, int, int, string) {}, OnRound: func(Round) {},
	})
	if err != nil || !result.Passed || result.Test.Correct != 1 {
		t.Fatalf("%v: %+v", err, result)
	}
	if rows := result.Rounds[0].Rows; rows != 1 {
		t.Errorf("trained on %d rows, though every replay row names a retention answer", rows)
	}
	for name := range loaded.Range {
		t.Errorf("%s is still loaded", name)
	}
}

func TestAParaphraseLosesItsLabel(t *testing.T) {
	for line, want := range map[string]string{
		"Question 2: Where is it?\n":           "Where is it?",
		"1. Question rephrased: Where is it?":  "Where is it?",
		"**Rephrased version 1:**":             "",
		"<question>":                           "",
		"- **Where** is it?":                   "Where is it?",
		"Harbour: which version does it ship?": "Harbour: which version does it ship?",
	} {
		if got := withoutLabel(line); got != want {
			t.Errorf("%q gave %q", line, got)
		}
	}
}
