package learn

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// trainedOn holds the answers that an adapter has learned, so that the guards against copies
// and leaks can treat them as they do examples. A nil one holds none.
type trainedOn struct {
	answers []answer
	// having lists, for each phrase, the indexes of the answers that have it.
	having map[phrase][]int
	// private lists, for each answer, its names and figures that belong to its case alone.
	private [][]string
}

func (ordinary vocabulary) trainedOn(answers []answer) *trainedOn {
	t := &trainedOn{answers: answers, having: map[phrase][]int{}}
	all := &Change{answers: answers}
	for i, a := range answers {
		for p := range phrasesOf(content(a.output)) {
			t.having[p] = append(t.having[p], i)
		}
		details := ordinary.foreignDetails(a.output, "", a.of.traits.Text, a.output)
		t.private = append(t.private, slices.DeleteFunc(details, all.isShared))
	}
	return t
}

// isCopiedBy reports whether a trial's draft is mostly the answer to another case.
func (on *trainedOn) isCopiedBy(t trial) bool {
	if on == nil {
		return false
	}
	draft := content(t.Output)
	phrases, shared := phrasesOf(draft), map[int]int{}
	for p := range phrases {
		for _, i := range on.having[p] {
			shared[i]++
		}
	}
	own := t.source()
	for i, n := range shared {
		// The full test is slow, so skip answers that share too few phrases to cover two thirds of the draft.
		if a := on.answers[i]; 3*n*len(phrase{}) > 2*len(phrases) && a.of != t.of && isMostlyFrom(t.Output, a.output, own) {
			return true
		}
	}
	return false
}

// carriedInto returns the details of other cases' answers that a trial's draft has.
func (on *trainedOn) carriedInto(t trial, ordinary vocabulary) []string {
	var details []string
	own := t.source()
	for i, a := range on.answers {
		isInDraft := func(detail string) bool { return strings.Contains(t.Output, detail) }
		if !slices.ContainsFunc(on.private[i], isInDraft) {
			continue
		}
		for _, detail := range ordinary.foreignDetails(t.Output, own, a.of.traits.Text, a.output) {
			if slices.Contains(on.private[i], detail) {
				details = append(details, detail)
			}
		}
	}
	return details
}

// basePredicts reports whether the control's writer, given a draft up to a detail, goes on with that detail.
// A model without the adapter does so for "Visa, Mastercard and American Express", and not for a customer's name.
func basePredicts(ctx context.Context, control trial, draft, detail string) (bool, error) {
	const mostTokens = 12
	before, _, found := strings.Cut(draft, detail)
	if before = strings.TrimSpace(before); !found || before == "" {
		return false, nil
	}
	writer, isModel := control.loop.Writer.(hone.ModelWriter)
	if !isModel {
		return false, nil
	}
	first, err := firstRequest(*control.loop, writer)
	if err != nil {
		return false, err
	}
	resp, err := hone.Ask(ctx, writer.Model, llm.Request{
		System: first.System, Messages: first.Messages,
		Steering: llm.Steering{Opening: before}, MaxTokens: mostTokens, Temperature: new(0.0),
	})
	return strings.Contains(resp.Text, detail), err
}
