package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/outline"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// Root returns the top of the repository of a coding spec.
func (b *Bench) Root(ctx context.Context, code spec.Code) (string, error) {
	repo, err := b.repoOf(ctx, code)
	return repo.Root, err
}

// lay lays a task of a coding spec out, for looking at its files.
func (b *Bench) lay(ctx context.Context, code spec.Code, c Case) (*Stage, error) {
	repo, err := b.repoOf(ctx, code)
	if err != nil {
		return nil, err
	}
	return b.Lay(ctx, repo, JobFor(code).Options, c, nil)
}

// TaskOf makes a task of a run of `hone code` in a coding spec's repository. If the run passed, its change is the
// solution, and the tests that it added are hidden. isOwn is false for a run elsewhere, or one whose start is unknown.
func (b *Bench) TaskOf(ctx context.Context, code spec.Code, run store.Run) (c Case, isOwn bool, err error) {
	var job Job
	repo, err := b.repoOf(ctx, code)
	if err != nil || json.Unmarshal(runner.PlanOf(run), &job) != nil {
		return c, false, err
	}
	if len(job.Todo) > 0 && job.runID(job.Todo[0]) == run.ID {
		job.From = cmp.Or(job.From, job.Start)
	}
	_, input := runner.RequestOf(run)
	c = Case{ID: run.ID, Problem: input.Vars["task"], Revision: job.From, Created: run.Created.UTC().Format(time.RFC3339)}
	if ran, err := remembered(b, job.Dir, func() (workspace.Repo, error) { return workspace.Find(ctx, job.Dir) }); err != nil ||
		ran.Root != repo.Root && !ran.IsWorktreeOf(repo) {
		return c, false, nil //nolint:nilerr // The folder of another repository may be gone.
	}
	if job.From == "" {
		return c, true, errors.New("the commit at which it began was not saved")
	}
	if !run.Passed {
		return c, true, nil
	}
	s, err := b.lay(ctx, code, c)
	if err != nil {
		return c, true, err
	}
	defer s.Close()
	after, err := s.Apply(ctx, s.start, run.Output)
	if err == nil {
		c.Tests, c.Solution, err = s.Split(ctx, after)
	}
	return c, true, err
}

// Prove returns why a task could not tell a right attempt from a wrong one, or nil.
func (b *Bench) Prove(ctx context.Context, code spec.Code, c Case, unseen []string) error {
	repo, err := b.repoOf(ctx, code)
	if err != nil {
		return err
	}
	s, err := b.Stage(ctx, repo, JobFor(code).Options, c, append([]string{}, unseen...))
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = s.prove(ctx)
	return err
}

// Split parts the change from the task's start to a tree into the solution and the rest: the tests,
// the manifests and what lies outside the user's folder.
func (s *Stage) Split(ctx context.Context, after string) (tests, solution string, err error) {
	var roleErr error
	tested, _, err := s.Undo(ctx, after, s.start, func(name string) bool {
		isTest, err := s.guard.IsTest(ctx, name, s.Blob(ctx, after+":"+name))
		roleErr = cmp.Or(roleErr, err)
		return !isTest && !guard.IsManifest(name) && strings.HasPrefix(name, s.Prefix)
	})
	if err = cmp.Or(err, roleErr); err == nil {
		tests, err = s.Patch(ctx, s.start, tested)
	}
	if err == nil {
		solution, err = s.Patch(ctx, tested, after)
	}
	return tests, solution, err
}

// Functions names, as path:name, those that a task's solution changes or adds. With no solution, they are
// those of its fault, or else those that its text and its failing tests point to.
func (b *Bench) Functions(ctx context.Context, code spec.Code, c Case) (names []string, err error) {
	s, err := b.lay(ctx, code, c)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	switch {
	case s.solved != "":
		names = s.changedBy(ctx, c.Solution, s.start, s.solved)
	case c.Fault != "":
		names = s.changedBy(ctx, c.Fault, s.commit, s.start)
	default:
		names, err = s.pointedTo(ctx)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

func (s *Stage) changedBy(ctx context.Context, patch, before, after string) (names []string) {
	for _, change := range workspace.Changes(patch) {
		if !guard.IsCode(change.Path) {
			continue
		}
		for tree, lines := range map[string][]int{before: change.OldLines, after: change.NewLines} {
			for _, u := range outline.Read(change.Path, s.Blob(ctx, tree+":"+change.Path)).Holding(lines) {
				if u.Name != "" {
					names = append(names, change.Path+":"+u.Title())
				}
			}
		}
	}
	return names
}

func (s *Stage) pointedTo(ctx context.Context) (names []string, err error) {
	if err := s.SetUp(ctx); err != nil {
		return nil, err
	}
	start, proofErr := s.prove(ctx)
	paths, err := s.FilesHere(ctx, s.tested)
	if err = cmp.Or(proofErr, err, s.Reset(ctx, s.tested)); err != nil {
		return nil, err
	}
	for _, p := range s.excerpter(s.Problem + "\n" + start.Output).likeliest(paths) {
		if p.Name != "" {
			names = append(names, s.Prefix+p.path+":"+p.Title())
		}
	}
	return names, nil
}
