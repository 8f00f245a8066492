package train

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/llm"
)

// A Result is how a training ended. Its Stop is empty until then.
type Result struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Passed  bool      `json:"passed"`
	Stop    hone.Stop `json:"stop"`
	Error   string    `json:"error,omitempty"`
	Base    string    `json:"base"`
	// Adapter is the folder of round BestRound, which is zero if there is none.
	Adapter   string  `json:"adapter"`
	GGUF      string  `json:"gguf,omitempty"`
	BestRound int     `json:"best_round"`
	Target    float64 `json:"target"`
	Tolerance float64 `json:"tolerance"`
	// HeldOut is "phrasings", "groups" or "given".
	HeldOut    string           `json:"held_out"`
	BaseScores finetune.Scores  `json:"base_scores"`
	Rounds     []finetune.Round `json:"rounds"`
	// Test is nil while the training can be resumed, so that it stays sealed.
	Test     *finetune.Score `json:"test"`
	Controls []Control       `json:"controls,omitempty"`
	// Wrong holds what the kept round misses in validation and test, and what it forgot.
	Wrong    []finetune.Miss `json:"wrong"`
	Warnings []string        `json:"warnings"`
	// Usage is that of the judge and the teacher in this process.
	Usage llm.Usage `json:"usage"`
}

// isFinal reports whether there is a round to keep, and no fault to mend first.
func (r Result) isFinal() bool {
	return len(r.Rounds) > 0 && slices.Contains([]hone.Stop{hone.StopPassed, hone.StopStalled, hone.StopMaxRounds, hone.StopBudget}, r.Stop)
}

func (t *training) conclude() {
	r := &t.result
	r.Passed, r.Usage = r.Stop == hone.StopPassed, t.ledger.Usage()
	if len(r.Rounds) == 0 {
		return
	}
	kept := finetune.Best(r.Rounds)
	r.Adapter, r.BestRound, r.Wrong = kept.Folder, kept.N, append(r.Wrong, kept.Validation.Misses...)
	if _, err := os.Stat(filepath.Join(r.Adapter, GGUFFile)); err == nil {
		r.GGUF = filepath.Join(r.Adapter, GGUFFile)
	}
	if r.Test != nil {
		if r.Wrong = append(r.Wrong, r.Test.Misses...); r.Passed && !r.Test.Meets(r.Target) {
			t.warn("Validation met the target, but the test is at %s. The test is the figure to quote.",
				report.Percent(r.Test.PassRate.Value))
		}
	}
	switch base := r.BaseScores.Retention; {
	case base == nil:
		t.warn("There is no `retention` file, so forgetting was not measured.")
	case base.Correct == 0:
		t.warn("The base passes no retention row, so they cannot show forgetting. Give them a rubric of their own.")
	default:
		neverKnown := map[string]bool{}
		for _, m := range base.Misses {
			neverKnown[m.Where] = true
		}
		r.Wrong = append(r.Wrong, slices.DeleteFunc(slices.Clone(kept.Retention.Misses), func(m finetune.Miss) bool { return neverKnown[m.Where] })...)
		if !kept.Forgot && !kept.Retention.Meets(100*base.PassRate.Value-r.Tolerance) {
			t.warn("Retention fell by more than the tolerance, but the loss did not repeat or may be chance. " +
				"More retention rows would tell.")
		}
	}
	if kept.Forgot {
		t.warn("Every round lost more retention than the tolerance of %g points. Add `replay` prompts, "+
			"or lower the trainer's rate.", r.Tolerance)
	}
}

// FolderFor returns where the training in the file at path is kept, under home.
func FolderFor(home, path string) string {
	path, _ = filepath.Abs(path) // The file has been read, so its path is valid.
	return filepath.Join(home, "trainings", digest(path))
}

// Saved returns the latest result of each training under home, by its folder's name.
func Saved(home string) map[string]Result {
	results := map[string]Result{}
	entries, _ := os.ReadDir(filepath.Join(home, "trainings")) // There is none before the first training.
	for _, entry := range entries {
		var r Result
		if readJSON(filepath.Join(home, "trainings", entry.Name(), reportFile), &r) == nil {
			results[entry.Name()] = r
		}
	}
	return results
}
