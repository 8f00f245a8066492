package prose_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/testkit"
)

// Published answers by strong models stand for drafts that `complete` must leave alone.
func TestAtMostOnePercentOfReferenceAnswersIsRefused(t *testing.T) {
	for _, file := range []string{"ifeval/prompts.jsonl", "ragtruth/responses.jsonl"} {
		data, err := os.ReadFile(testkit.Data(t, file))
		if err != nil {
			t.Fatal(err)
		}
		var total, flawed, doubted, cleaned int
		for line := range bytes.Lines(data) {
			var row struct{ Prompt, Response, Source, Draft string }
			if err := json.Unmarshal(line, &row); err != nil {
				t.Fatal(err)
			}
			total++
			r := prose.Request{Task: row.Prompt + row.Source}
			draft, removed := prose.Unwrap(row.Response+row.Draft, r)
			if removed != nil {
				cleaned++
				t.Logf("%s:%d: removed %q", file, total, removed)
			}
			if flaw, passage := prose.FindFlaw(draft, r); flaw != 0 {
				flawed++
				t.Logf("%s:%d: flaw %d in %q", file, total, flaw, passage)
			} else if remarks := prose.Remarks(draft, r); remarks != nil {
				doubted++
				t.Logf("%s:%d: doubts about %v", file, total, remarks)
			}
		}
		t.Logf("%s: of %d answers, %d are flawed, %d doubted and %d cleaned", file, total, flawed, doubted, cleaned)
		if total == 0 || 100*(flawed+doubted) > total {
			t.Errorf("%s: %d of %d answers are refused", file, flawed+doubted, total)
		}
	}
}
