package train

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func TestAnUnfinishedStepRepeatsNoFinishedCall(t *testing.T) {
	f := folder(t.TempDir())
	unlock, err := f.open(false)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	model, failure := llmtest.Texts("first", "second"), errors.New("killed")
	score := func() (string, error) {
		return step(t.Context(), f, "test", "input", func(ctx context.Context) (string, error) {
			resp, err := hone.Ask(ctx, model, llm.Request{})
			return resp.Text, errors.Join(err, failure)
		})
	}
	if _, err := score(); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	failure = nil
	if got, err := score(); err != nil || got != "first" || len(model.Requests()) != 1 {
		t.Errorf("got %q, %v after %d calls", got, err, len(model.Requests()))
	}

	name := "test-" + digest("input") + ".json"
	if left, _ := os.ReadDir(f.path("steps")); len(left) != 1 || left[0].Name() != name {
		t.Fatalf("the steps are %v, want only %s", left, name)
	}
	if err := os.WriteFile(f.path("steps", name), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := score(); err == nil || !strings.Contains(err.Error(), name+" is damaged") {
		t.Errorf("error = %v", err)
	}
}
