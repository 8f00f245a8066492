package learn

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/released"
)

// TestRecordLearning keeps a learned spec and its adapter's folder as a release wrote them.
func TestRecordLearning(t *testing.T) {
	if released.Recording() == "" {
		t.Skip("runs only at a release")
	}
	p := newLocalProject(t, learnsTopics)
	p.writeCases(0, "", "cards")
	p.mustLearnAdapter("")
	kept := filepath.Join(released.Recording(), "learned")
	must(0, os.CopyFS(filepath.Join(kept, "spec.learned.adapters"), os.DirFS(p.path("spec.learned.adapters"))))
	released.Record(t, "learned/spec.learned.yaml", p.text("spec.learned.yaml"))
}

func TestReleasedAdaptersRunAndGoOnLearning(t *testing.T) {
	for _, kept := range released.Glob(t, filepath.Join(filepath.Dir(released.Folders(t)[0]), "v*", "learned")) {
		t.Run(filepath.Base(filepath.Dir(kept)), func(t *testing.T) {
			p := newLocalProject(t, learnsTopics)
			must(0, os.CopyFS(p.dir, os.DirFS(kept)))
			if result := p.runSpec("spec.learned.yaml", 1, "cards"); len(result.Rounds) != 1 || !result.Passed {
				t.Errorf("the adapter was not used: %+v", result)
			}
			p.writeCases(100, "", "loans")
			r, splits := p.mustLearnAdapter("")
			if r.Learned == nil || r.Test.Before == 0 {
				t.Fatalf("the earlier sealed cases were not scored: %+v", r)
			}
			p.wantUntrained(splits.Validation, splits.Sealed)
			if !strings.HasPrefix(p.text("spec.learned.adapters/2/rows"), p.text("spec.learned.adapters/1/rows")) {
				t.Error("the new adapter did not go on from the released one")
			}
		})
	}
}
