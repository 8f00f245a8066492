package learn

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/rubrics/figures"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/textio"
)

// A candidate's drafts are guarded as the learned spec's will be, by the criterion that the spec adds.
// This file gives that guard what learning knows, and tells the gate what it found.

// corpusOf knows every case's words, and those of the drafts and answers that were written without examples.
func corpusOf(splits gate.Splits[*Case], found gathered) *leak.Corpus {
	var all []leak.Case
	for _, t := range found.drafts {
		all = append(all, leak.Case{Input: t.of.traits.Text, Answer: t.Output})
	}
	all = append(all, casesOf(slices.Concat(found.taught, found.answers))...)
	for _, c := range slices.Concat(splits.Train, splits.Validation, splits.Sealed) {
		all = append(all, leak.Case{Input: c.traits.Text})
	}
	return leak.NewCorpus(all)
}

func casesOf(answers []answer) (all []leak.Case) {
	for _, a := range answers {
		all = append(all, leak.Case{Input: a.of.traits.Text, Answer: a.output})
	}
	return all
}

// keepCases writes, beside an adapter, the cases that its guard reads.
func keepCases(folder string, splits gate.Splits[*Case], trained []answer) error {
	write := func(w io.Writer) error { return writeCases(w, splits, trained) }
	return textio.WriteAtomic(filepath.Join(folder, casesFile), 0o600, write)
}

// checkLeak notes in the outcome what a trial's draft has carried over from another case, if anything.
func (l *Learner) checkLeak(t trial, o *gate.Outcome) {
	if t.loop == nil {
		return
	}
	carried := func(by trial) []string {
		if len(by.Rounds) == 0 {
			return nil
		}
		return leak.In(t.loop, by.Rounds[0].Output)
	}
	if details := carried(t); details != nil {
		o.Leak = fmt.Sprintf("it carried %q from an example into the answer to case %s", details[0], t.of.Name)
	}
	o.Control = func(ctx context.Context) (gate.Control, error) {
		control, err := l.control(ctx, t.of)
		return gate.Control{Leaked: carried(control) != nil, Unscored: !runner.Settled(control.Result)}, err
	}
}

// isParticular reports whether a sentence has a word, a figure or a phrase of one of these cases
// or of its draft, that not every case has.
func (l *Learner) isParticular(sentence string, drafts []trial) bool {
	var cases []leak.Case
	ofCases := map[leak.Phrase]bool{}
	drafts = slices.DeleteFunc(slices.Clone(drafts), func(t trial) bool { return t.loop == nil })
	for _, t := range drafts {
		cases = append(cases, leak.Case{Input: t.source(), Answer: t.Output})
		maps.Copy(ofCases, leak.Phrases(strings.Join(valuesOf(t.of.Vars), "\n")))
	}
	guard, phrases := l.corpus.Guard(cases), slices.Collect(maps.Keys(leak.Phrases(sentence)))
	return slices.ContainsFunc(cases, func(c leak.Case) bool {
		shared := leak.Phrases(c.Input)
		return guard.FindAny(sentence, c.Input) != nil ||
			slices.ContainsFunc(phrases, func(p leak.Phrase) bool { return ofCases[p] && !shared[p] })
	})
}

// source returns all that the case's draft may rightly repeat, which the guidance is not.
func (t trial) source() string {
	own := leak.Own(t.loop)
	if t.change != nil {
		own = strings.Replace(own, t.change.guidance, "", 1)
	}
	return strings.Join(append(valuesOf(t.of.Vars), own), "\n")
}

// isCopied reports whether the draft is mostly a copy of an example, of the guidance, or of
// another case's answer that the adapter has learned.
func (t trial) isCopied() bool {
	originals, own := []string{t.change.guidance}, t.source()
	for _, example := range t.loop.Examples {
		originals = append(originals, example.Output)
	}
	if on := t.change.trained; on != nil {
		if slices.ContainsFunc(on.CopiedBy(t.Output, own), func(i int) bool { return on.answers[i].of != t.of }) {
			return true
		}
	}
	return leak.NewOriginals(originals...).CopiedBy(t.Output, own) != nil
}

// trainedOn holds the answers that an adapter has learned.
type trainedOn struct {
	answers []answer
	leak.Originals
}

func newTrainedOn(answers []answer) *trainedOn {
	var outputs []string
	for _, a := range answers {
		outputs = append(outputs, a.output)
	}
	return &trainedOn{answers, leak.NewOriginals(outputs...)}
}

// answer returns the trial's draft, with what makes it a better or a worse example.
func (t trial) answer(r rank) answer {
	const shortWord, plenty = 3, 4
	a := answer{of: t.of, output: t.Output, rank: r, loop: t.loop}
	if t.of.task != nil {
		if a.output, a.attempt = t.of.trim(t.Output), (coding.Attempt{Patch: t.Output}); t.BestRound == 1 {
			a.attempt = t.First
		}
		return a
	}
	unsourced, _ := figures.NewSource(t.source()).Unsupported(t.Output)
	a.unsourced = len(unsourced)
	subject := leak.Words(t.of.traits.Text)
	for _, word := range slices.Compact(slices.Sorted(slices.Values(leak.Words(t.Output)))) {
		if a.onTopic < plenty && len(word) > shortWord && slices.Contains(subject, word) {
			a.onTopic++
		}
	}
	return a
}
