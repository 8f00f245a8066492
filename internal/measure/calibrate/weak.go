package calibrate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// fairKappa is the least that is usually called moderate agreement.
const fairKappa = 0.4

// weakness says how the labels or the worthless drafts show the judge to be too weak for a criterion, if they do.
// measured is false if the labels are too few to tell.
func (r *Report) weakness(id string) (how string, measured bool) {
	const fewestLabels, fewestOfEach = 20, 5
	if slices.Contains(r.Lax, id) {
		return "it passed worthless drafts", true
	}
	for _, a := range r.Criteria {
		if a.ID == id && a.Labels >= fewestLabels && min(a.LabelledPass, a.LabelledFail) >= fewestOfEach {
			if a.kappa() < fairKappa {
				how = fmt.Sprintf("its kappa on %d labels was %.2f", a.Labels, a.kappa())
			}
			return how, true
		}
	}
	return "", false
}

// NoteWeak warns of each criterion that is too hard for its judge. With remember, [Weaknesses] then does too.
func (r *Report) NoteWeak(ctx context.Context, s *spec.Spec, remember bool) (err error) {
	for _, id := range s.Criteria() {
		how, measured := r.weakness(id)
		if !measured || s.JudgeOf(id) == "" {
			continue
		}
		if how != "" {
			r.Weak, r.Warnings = append(r.Weak, id), append(r.Warnings, tooWeak(ctx, s, id, how))
		}
		path, noHome := weaknessPath(s, id)
		switch {
		case !remember || noHome != nil:
		case how != "":
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), textio.WriteString(path, how))
		default:
			if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// Weaknesses returns a warning for each criterion that, as it is worded, was too hard for its judge when last measured.
func Weaknesses(ctx context.Context, s *spec.Spec) (warnings []string) {
	for _, id := range s.Criteria() {
		path, _ := weaknessPath(s, id) // Without a home folder there is no such file.
		if how, err := os.ReadFile(path); err == nil {
			warnings = append(warnings, tooWeak(ctx, s, id, string(how)))
		}
	}
	return warnings
}

func weaknessPath(s *spec.Spec, id string) (string, error) {
	folder, err := home.Folder()
	standard := s.Standard()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{standard.Criteria[id], standard.Judge, s.JudgeOf(id)}))
	return filepath.Join(folder, "weak", fmt.Sprintf("%.8x", sum)), err
}

func tooWeak(ctx context.Context, s *spec.Spec, id, how string) string {
	advice := "Reword it, or try `hone calibrate --tune`"
	if better := spec.BetterJudge(ctx, s.JudgeOf(id)); better != "" {
		advice = "Try --judge " + better + ", or `hone calibrate --tune`"
	}
	if s.Trainable()[id] != "" {
		advice += ", with --adapter if you have some hundreds of labels"
	}
	return fmt.Sprintf("%s: %s is too weak for it, since %s. %s", id, s.JudgeOf(id), how, advice)
}
