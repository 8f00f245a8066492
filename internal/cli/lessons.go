package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

func (a *app) lessonsCommand() *cobra.Command {
	var owner string
	// within runs an action on the store, with the scope that --for names.
	within := func(action func(ctx context.Context, scope, text string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			scope, err := scopeOf(cmd.Context(), owner)
			if err = cmp.Or(err, a.readStore(cmd.Context())); err != nil {
				return err
			}
			return action(cmd.Context(), scope, strings.TrimSpace(argument(args, 0)))
		}
	}
	list := within(func(ctx context.Context, scope, _ string) error {
		return a.printLessons(ctx, owner, a.runner.Store.Lessons(ctx, scope))
	})
	search := within(func(ctx context.Context, scope, text string) error {
		return a.printLessons(ctx, owner, a.runner.Store.SearchLessons(ctx, scope, text))
	})
	add := within(func(_ context.Context, scope, text string) error {
		if scope == "" || text == "" {
			return errors.New("give the lesson and whose it is, " +
				"as in `hone lessons add 'Times are in UTC.' --for .`")
		}
		return a.runner.Store.AddLesson(store.Lesson{Scope: scope, Text: text})
	})
	remove := within(func(_ context.Context, _, id string) error { return a.runner.Store.RemoveLesson(id) })
	cmd := &cobra.Command{
		Use: "lessons", Short: "Read, add and remove the notes that later runs are shown",
		Args: takes(0, 0), RunE: list,
	}
	cmd.PersistentFlags().StringVar(&owner, "for", "", "the `PATH` of a spec or a repository")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List lessons, newest first", Args: takes(0, 0), RunE: list},
		&cobra.Command{Use: "search WORDS", Short: "Find lessons, best first", Args: takes(1, 1), RunE: search},
		&cobra.Command{Use: "add TEXT --for PATH", Short: "Add a lesson of your own", Args: takes(1, 1), RunE: add},
		&cobra.Command{Use: "rm ID", Short: "Remove a lesson", Args: takes(1, 1), RunE: remove},
	)
	return cmd
}

func scopeOf(ctx context.Context, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("--for %s: there is no such spec or repository", path)
	}
	if !info.IsDir() {
		return runner.Scope(path), nil
	}
	repo, err := workspace.Find(ctx, path)
	return repo.Root, err
}

// catchUp takes lessons from the past runs of the spec at path, or of every spec.
func (a *app) catchUp(ctx context.Context, path string) error {
	if path == "" {
		return a.runner.CatchUpAll(ctx)
	}
	recipe, err := runner.Load(path, spec.Overrides{})
	if err != nil {
		return nil //nolint:nilerr // A repository, or a spec with a typo, still has its lessons listed.
	}
	return a.runner.CatchUp(ctx, recipe)
}

func (a *app) printLessons(ctx context.Context, owner string, found iter.Seq2[store.Lesson, error]) error {
	if err := a.catchUp(ctx, owner); err != nil {
		a.notef("Past runs are not counted: %v", err)
	}
	lessons := []store.Lesson{}
	for l, err := range found {
		if err != nil {
			return err
		}
		lessons = append(lessons, l)
	}
	return a.print(map[string]any{"lessons": lessons}, func() {
		for _, l := range lessons {
			record := fmt.Sprintf(" %s · learned %s · shown in %s", l.Scope, report.Count(l.Learned, "time"),
				report.Count(l.Recalled, "run"))
			if l.Retired {
				record += " · retired"
			}
			a.out.Line(term.Bold.Sprintf("%d", l.ID), term.Dim.Sprintf("%s", record))
			a.out.Linef("%s\n", l.Text)
		}
		if len(lessons) == 0 {
			a.notef("No lessons. They come from `hone code --lessons on`, and from specs with `lessons: true`. " +
				"`hone learn` finds examples in any spec's runs.")
		} else {
			a.notef("`hone eval SPEC CASES --lessons` measures a spec with and without its lessons.")
		}
	})
}
