package learn

import (
	"slices"
	"strings"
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
		t.private = append(t.private, slices.DeleteFunc(details, all.isStandard))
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
		// So few phrases cannot cover two thirds of the draft, and the full test is slow.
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
			if slices.Contains(on.private[i], detail) && !isOtherUse(detail, t.Output, a.output) {
				details = append(details, detail)
			}
		}
	}
	return details
}

// isOtherUse reports whether a draft has a name between other words than the answer has, as in
// "Google Play" and "Google Pay". Among hundreds of answers, some name always recurs by chance.
func isOtherUse(detail, draft, answer string) bool {
	name := wordsOf(detail)
	if len(name) != 1 || name[0] == "0" {
		return false
	}
	ours, theirs := neighbours(name[0], draft), neighbours(name[0], answer)
	return !slices.ContainsFunc(ours, func(pair [2]string) bool { return slices.Contains(theirs, pair) })
}

// neighbours returns each use of a word with the word before it, and with the word after it.
func neighbours(word, text string) (pairs [][2]string) {
	words := slices.Concat([]string{""}, wordsOf(text), []string{""})
	for i := range words[1:] {
		if words[i] == word || words[i+1] == word {
			pairs = append(pairs, [2]string(words[i:]))
		}
	}
	return pairs
}
