package coding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/report"
)

// spareForAttempts leaves room for a right answer that is slow.
var spareForAttempts = Limit{time.Minute, 2 << 30}

// prove finds how the task's tests are run here, and refuses a task that could not tell a right attempt from a wrong one.
// It returns how the tests stand at the start.
func (s *Stage) prove(ctx context.Context) (testrun.Report, error) {
	narrow, err := s.selectListed(ctx)
	if err != nil {
		return testrun.Report{}, err
	}
	start, err := s.proveWith(ctx, narrow)
	if err != nil && ctx.Err() == nil && s.narrow(ctx, s.tested, narrow) != s.narrow(ctx, s.tested, testrun.Selection{}) {
		return s.proveWith(ctx, testrun.Selection{})
	}
	return start, err
}

// selectListed finds the files of the listed tests by their names.
func (s *Stage) selectListed(ctx context.Context) (testrun.Selection, error) {
	const mostSearched = 20
	if len(s.FailToPass) == 0 {
		return testrun.Selection{}, nil
	}
	selection := testrun.Selection{Names: testrun.OuterNames(s.listed())}
	if len(s.PassToPass) > 0 || len(s.FailToPass) > mostSearched {
		return selection, nil
	}
	files := map[string]bool{}
	for _, name := range s.FailToPass {
		found, err := s.Search(ctx, s.tested, name)
		found = slices.DeleteFunc(found, func(file string) bool {
			return !guard.IsUsualTest(file) || !guard.IsCode(file) || !strings.HasPrefix(file, s.Prefix)
		})
		if err != nil || len(found) == 0 {
			return selection, err
		}
		for _, file := range found {
			files[strings.TrimPrefix(file, s.Prefix)] = true
		}
	}
	selection.Files = slices.Sorted(maps.Keys(files))
	return selection, nil
}

func (s *Stage) proveWith(ctx context.Context, selection testrun.Selection) (_ testrun.Report, err error) {
	s.selection, s.needed, s.model = selection, s.listed(), Trial{}
	if s.solved != "" {
		if s.model, err = s.Recall(ctx, s.solved, selection, 1); err != nil {
			return s.model.Report, err
		}
		if lacking := s.model.Lacks(s.FailToPass); s.model.Known && len(lacking) > 0 || s.model.Stopped() || s.model.Passed == 0 && !s.model.Green() {
			return s.model.Report, fmt.Errorf("its tests do not pass here with its own patch (%s); check `test` and `setup`:\n%s",
				cmp.Or(report.Some(lacking, 3), s.model.String()), report.Clip(s.model.Output, 500))
		}
		lacking := s.model.Lacks(s.PassToPass)
		s.needed = slices.DeleteFunc(s.needed, func(id string) bool { return slices.Contains(lacking, id) })
	}
	start, err := remembered(s.bench, fmt.Sprint(s.options, s.setUpFor, s.tested, selection, "start"), func() (Trial, error) {
		return s.Try(ctx, s.tested, selection, s.model, spareForAttempts)
	})
	if err != nil {
		return start.Report, err
	}
	if m := noRunner.FindString(start.Output); m != "" && !start.Known {
		return start.Report, fmt.Errorf("the tests cannot start (%s); install what they need with `setup`", m)
	}
	if s.solved == "" { // An attempt must then do all that the start does, and pass the tests that should.
		if start.Known && start.Passed+start.Failed+start.Faults+len(start.Broken) == 0 {
			return start.Report, errors.New("none of its tests runs here; check `test`, and the names of its tests")
		}
		if err := s.findListed(ctx, start.Report); err != nil {
			return start.Report, err
		}
		s.model.Report = start.Fixed(len(s.FailToPass))
	}
	if start.Meets(s.needed, s.model.Report).Outcome == hone.Pass {
		return start.Report, errors.New("its tests pass before any change, so they cannot show that it was done")
	}
	return start.Report, nil
}

// findListed refuses a test that should pass, but that neither ran nor is named in any file.
func (s *Stage) findListed(ctx context.Context, start testrun.Report) error {
	const mostSearched = 20
	statusOf := start.Statuses()
	for _, id := range s.FailToPass[:min(len(s.FailToPass), mostSearched)] {
		name := testName.FindString(id[strings.LastIndex(id, "::")+1:])
		if name == "" || statusOf(id) != 0 || len(start.Tests) == 0 {
			continue
		}
		if found, err := s.Search(ctx, s.tested, name); err != nil || found == nil {
			return cmp.Or(err, fmt.Errorf("its FAIL_TO_PASS has %q, and there is no such test; correct it", id))
		}
	}
	return nil
}

var testName = regexp.MustCompile(`\b[Tt]est\w+`)

// decide returns the verdict on an attempt, and the run that it rests on.
func (s *Stage) decide(ctx context.Context, attempt string) (hone.Verdict, testrun.Report, error) {
	tree, err := s.withTests(ctx, attempt)
	if err != nil {
		return hone.Verdict{}, testrun.Report{}, err
	}
	if tree == s.solved { // These very files have passed.
		return s.model.Meets(s.needed, s.model.Report), s.model.Report, nil
	}
	try := func(selection testrun.Selection, like Trial) (testrun.Report, error) {
		now, err := hone.Effect(ctx, "tests", []any{shown(s.Test), tree, selection}, func() (testrun.Report, error) {
			now, err := s.Try(ctx, tree, selection, like, spareForAttempts)
			if err != nil && ctx.Err() == nil && now.Exit != 0 { // The attempt removed a program that the command needs.
				now.Output, err = err.Error(), nil
			}
			return now.Report, err
		})
		return now, err
	}
	now, err := try(s.selection, s.model)
	v := now.Meets(s.needed, s.model.Report)
	if err != nil || v.Outcome != hone.Pass || !s.WholeSuite {
		return v, now, err
	}
	whole, err := s.Recall(ctx, cmp.Or(s.solved, s.tested), testrun.Selection{}, 1)
	if whole.Stopped() && err == nil {
		err = fmt.Errorf("with all the tests and the task's own patch, %s; raise `test_timeout`", whole.Report)
	}
	const tries = 2 // These tests were not checked for flakiness.
	all := now
	for i := range tries {
		if err == nil && (i > 0 || s.narrow(ctx, tree, s.selection) != s.narrow(ctx, tree, testrun.Selection{})) {
			all, err = try(testrun.Selection{}, whole)
		}
		if err != nil || all.Against(whole.Report, testrun.NoneBreaks).Outcome == hone.Pass {
			return v, now, err
		}
	}
	return all.Against(whole.Report, testrun.NoneBreaks), all, nil
}
