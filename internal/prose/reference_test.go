package prose_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// writers meet different rules: those by form alone, and those that go by English words.
var writers = map[string]llm.Info{"large": {Parameters: 70e9}, "small": {Parameters: 3e9}}

// refusal returns why a round's draft is not complete, or "".
func refusal(round hone.Round) string {
	for _, v := range round.Criteria {
		if v.ID == "complete" && v.Outcome == hone.Fail {
			return v.Reason
		}
	}
	return ""
}

// secondDraft returns the round in which a writer gives its reply, after a draft that failed. By
// then the loop has sent requirements, feedback and its own sentences, any of which a draft may copy.
func secondDraft(t *testing.T, writer llm.Info, task string, reply func(prompt string) string) hone.Round {
	t.Helper()
	const first = "Zebras graze quietly near Lusaka."
	model := &llmtest.Model{About: writer}
	model.Reply = func(n int, _ llm.Request) (llm.Response, error) {
		if n == 0 {
			return llm.Response{Text: first}, nil
		}
		return llm.Response{Text: reply(model.Prompt(n))}, nil
	}
	loop := hone.Loop{
		Task: task, Writer: hone.ModelWriter{Model: model}, Limits: hone.Limits{Rounds: 2},
		Rubric: hone.Rubric{
			check.Criterion("topic", check.NotContains(check.Match{}, "Lusaka")),
			check.Criterion("length", check.Length(check.Words, check.AtMost(2000))),
			check.Criterion("figures", check.Figures()),
		},
	}
	result, err := loop.Run(t.Context())
	if err != nil || len(result.Rounds) != 2 {
		t.Fatalf("%d rounds, %v", len(result.Rounds), err)
	}
	return result.Rounds[1]
}

// Published answers by strong models stand for drafts that `complete` must leave alone. As a
// control, the first few are also spoiled with the last line of their prompt, and must then be refused.
func TestAtMostOnePercentOfReferenceAnswersIsRefused(t *testing.T) {
	const controls = 50
	for _, file := range []string{"ifeval/prompts.jsonl", "ragtruth/responses.jsonl"} {
		data, err := os.ReadFile(testkit.Data(t, file))
		if err != nil {
			t.Fatal(err)
		}
		for size, writer := range writers {
			var total, refused, cleaned, copiesRefused int
			for line := range bytes.Lines(data) {
				var row struct{ Prompt, Response, Source, Draft string }
				if err := json.Unmarshal(line, &row); err != nil {
					t.Fatal(err)
				}
				total++
				task, answer := row.Prompt+row.Source, row.Response+row.Draft
				round := secondDraft(t, writer, task, func(string) string { return answer })
				if !round.Complete() {
					refused++
					t.Logf("%s:%d, %s writer: %s", file, total, size, refusal(round))
				} else if round.Removed != nil {
					cleaned++
				}
				if total > controls {
					continue
				}
				spoiled := secondDraft(t, writer, task, func(prompt string) string {
					prompt = strings.TrimSpace(prompt)
					return prompt[strings.LastIndexByte(prompt, '\n')+1:] + " " + answer
				})
				if strings.Contains(refusal(spoiled), "copies") {
					copiesRefused++
				}
			}
			t.Logf("%s, %s writer: of %d answers, %d are refused and %d cleaned; %d spoiled ones are refused",
				file, size, total, refused, cleaned, copiesRefused)
			if total == 0 || 100*refused > total || copiesRefused < controls {
				t.Errorf("%s, %s writer: want at most 1%% refused, and all the spoiled ones", file, size)
			}
		}
	}
}
