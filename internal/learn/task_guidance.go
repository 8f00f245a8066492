package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

const guidanceRounds, mostNoteWords = 3, 200

const askForNotes = `Write notes that keep the coder from failing in these ways on other tasks in this repository. ` +
	`Keep what it should know of the repository's conventions, and how to go about such a task. Leave out the answer to any one task. ` +
	`Reply with only a list of at most %d words, each line starting with "- ".`

// writeGuidance has a model state the cause of each failure, and then write notes from those. Each version is
// tried on more training tasks, and is written again from what still fails.
func (l tasks) writeGuidance(ctx context.Context, found gathered, untried []*Case) (versions []string, err error) {
	model, err := l.guidanceWriter(ctx)
	if model == nil || err != nil {
		l.Note("There is no model to write guidance; name a judge, or one with --teacher.")
		return nil, err
	}
	mostWords := mostNoteWords
	if writer, isModel := found.failures[0].loop.Writer.(llm.Model); isModel && small.Is(writer.Info()) {
		mostWords = mostGuidanceWords
	}
	notes, failures := "", found.failures
	for round := 1; len(failures) > 0; round++ {
		causes, err := l.explain(ctx, model, found, failures, round)
		if err != nil {
			return nil, err
		}
		prompt := "A coder failed some tasks in one repository.\n\n" + causes
		if notes != "" {
			prompt += "It had these notes. Keep those that are still worth their words.\n" + notes + "\n\n"
		}
		reply, err := l.askForGuidance(ctx, model, fmt.Sprint("guidance ", round), prompt+fmt.Sprintf(askForNotes, mostWords), mostWords)
		if notes = listIn(reply, mostWords); err != nil || notes == "" || slices.Contains(versions, notes) {
			return versions, err
		}
		if versions = append(versions, notes); round == guidanceRounds {
			break
		}
		for _, t := range failures { // These are tried again if there are too few others.
			untried = append(slices.Clip(untried), t.of)
		}
		failures = nil
		s := stage{name: fmt.Sprint("Trying guidance ", round), change: &Change{guidance: notes}, overrides: firstDraftOnly}
		err = l.inWaves(ctx, s, untried, func() bool { return len(failures) >= enoughFailures }, func(t trial) {
			if untried = untried[1:]; t.hasFailed() {
				failures = append(failures, t)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// explain returns the cause and the rule of each failure, as `hone code --lessons on` has a model state them.
func (l tasks) explain(ctx context.Context, model llm.Model, found gathered, failures []trial, round int) (string, error) {
	var text strings.Builder
	err := l.Series.Do(ctx, fmt.Sprint("causes ", round), func(ctx context.Context) error {
		for i, t := range failures {
			l.Progress("Writing guidance", i, i, len(failures)+1)
			lesson := store.Lesson{
				Task: t.of.task.Problem, Attempt: cmp.Or(t.First.Patch, t.First.Reply), Why: t.First.Why, Fix: t.of.task.Solution,
				Text: report.Clip(memory.Symptom(t.First.Why), 200),
			}
			if at := slices.IndexFunc(found.taught, func(a answer) bool { return a.of == t.of }); at >= 0 {
				lesson.Fix = found.taught[at].output
			}
			if lesson.Fix != "" {
				lesson, _ = memory.Explain(ctx, model, lesson, nil)
			}
			fmt.Fprintf(&text, "Mistake: %s.\n%s\n\n", t.First.Mistake, lesson.Text)
		}
		return context.Cause(ctx)
	})
	return text.String(), err
}

// listIn returns the whole lines of a reply as a list, up to a number of words. If some are items, it takes only those.
func listIn(reply llm.Response, mostWords int) string {
	lines := strings.Split(strings.TrimSpace(reply.Text), "\n")
	if reply.Finish != llm.Complete {
		lines = lines[:len(lines)-1]
	}
	if slices.ContainsFunc(lines, listMark.MatchString) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !listMark.MatchString(line) || strings.HasPrefix(line, "#") })
	}
	var kept []string
	for _, line := range lines {
		item := "- " + strings.TrimSpace(listMark.ReplaceAllString(line, ""))
		if len(leak.Words(item)) == 0 || slices.Contains(kept, item) {
			continue
		}
		if mostWords -= len(strings.Fields(item)) - 1; mostWords < 0 {
			break
		}
		kept = append(kept, item)
	}
	return strings.Join(kept, "\n")
}
