package tasks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/outline"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/coding/workspace"
)

// commits returns those that seem to change both code and tests, newest first.
func (m *Maker) commits(ctx context.Context, v survey) (candidates []candidate, err error) {
	tests := map[string]bool{}
	for _, f := range v.tests {
		tests[f.path] = true
	}
	isTest := func(name string) bool { return tests[name] || guard.IsUsualTest(name) }
	isCode := func(name string) bool {
		return guard.IsCode(name) && !isTest(name) && !guard.IsManifest(name) && strings.HasPrefix(name, m.Repo.Prefix)
	}
	history, err := m.Repo.History(ctx, m.head)
	for _, r := range history {
		if slices.ContainsFunc(r.Files, isTest) && slices.ContainsFunc(r.Files, isCode) {
			candidates = append(candidates, candidate{r.ID, func(ctx context.Context) (outcome, error) { return m.tryCommit(ctx, r) }})
		}
	}
	m.Note("Commits that change both code and tests: %d of %d.", len(candidates), len(history))
	return candidates, err
}

func (m *Maker) tryCommit(ctx context.Context, r workspace.Revision) (outcome, error) {
	const mostFiles, longestPatch = 50, 200 << 10
	if len(r.Files) > mostFiles {
		return outcome{Dropped: dropLarge}, nil
	} else if r.Message == "" {
		return outcome{Dropped: dropNoText}, nil
	}
	task, err := m.split(ctx, r)
	if err != nil {
		return outcome{}, err
	} else if len(task.Tests) > longestPatch || len(task.Solution) > longestPatch {
		return outcome{Dropped: dropLarge}, nil
	} else if task.Tests == "" || task.Solution == "" {
		return outcome{Dropped: dropNoTests}, nil
	}
	s, err := m.Bench.Stage(ctx, m.Repo, m.Options, task, nil)
	if err != nil {
		return outcome{}, err
	}
	defer s.Close()
	tests := m.sides(ctx, r, task.Tests)
	o, err := verify(ctx, s, changedTests(tests, m.Repo.Prefix))
	if o.Task != nil {
		o.Outline = outlineOf(m.sides(ctx, r, task.Solution), tests)
	}
	return o, err
}

// split makes a task of a commit.
func (m *Maker) split(ctx context.Context, r workspace.Revision) (task coding.Case, err error) {
	task = coding.Case{ID: m.name(r.ID[:10]), Problem: r.Message, Revision: r.Parent, Group: r.ID, Created: r.Date}
	s, err := m.Bench.Lay(ctx, m.Repo, m.Options, task, nil)
	if err != nil {
		return task, err
	}
	defer s.Close()
	task.Tests, task.Solution, err = s.Split(ctx, r.ID)
	return task, err
}

// A side is a program that a commit changes: how it was, how it is, and the lines that differ.
type side struct {
	path, before string
	after        outline.File
	lines        []int
}

func (m *Maker) sides(ctx context.Context, r workspace.Revision, patch string) (sides []side) {
	for _, c := range workspace.Changes(patch) {
		if text := m.Repo.Blob(ctx, r.ID+":"+c.Path); guard.IsCode(c.Path) && text != "" {
			sides = append(sides, side{c.Path, m.Repo.Blob(ctx, r.Parent+":"+c.Path), outline.Read(c.Path, text), c.NewLines})
		}
	}
	return sides
}

// changed returns the units that hold a changed line.
func (s side) changed() []outline.Unit { return s.after.Holding(s.lines) }

// changedTests selects the tests that a commit changes or, if it changes only their helpers, all in those files.
func changedTests(tests []side, prefix string) (s testrun.Selection) {
	changed, all := map[string]bool{}, map[string]bool{}
	for _, f := range tests {
		for _, u := range f.changed() {
			changed[outerName(u, nil)] = true
		}
		for _, u := range f.after.Units {
			all[outerName(u, nil)] = true
		}
		if name, isHere := strings.CutPrefix(f.path, prefix); isHere && f.after.HasTitles() {
			s.Files = append(s.Files, name)
		}
	}
	delete(all, "")
	if delete(changed, ""); len(changed) == 0 {
		changed = all
	}
	s.Names = slices.Sorted(maps.Keys(changed))
	return s
}
