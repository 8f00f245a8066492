package prose

import (
	"slices"
	"strings"
)

var (
	// adviceWords open a requirement or a fix, with or without a final s.
	adviceWords = newVocabulary(`write use add include mention say state give explain describe make keep cut remove avoid
		start begin end finish reply respond apologise apologize meet fix do does put ask name address shorten rewrite
		reword replace provide ensure be has contain greet acknowledge offer missing`)
	// ruleWords show that a sentence is about a text.
	ruleWords = newVocabulary(`draft reply response requirement tone words sentences paragraphs characters bullet pattern`)
)

// copied returns the words of a draft that come from the prompt and are not meant for a reader.
func (r Request) copied(draft []word) []word {
	const fewestWords, longRun = 3, 7
	whole := phrase(draft)
	// find returns where the draft has these words, unless it may rightly have them.
	find := func(words []word) []word {
		at := strings.Index(whole, phrase(words))
		if at < 0 || len(words) < fewestWords || r.holds(words) {
			return nil
		}
		first := strings.Count(whole[:at], " ")
		return draft[first : first+len(words)]
	}
	for i, sentence := range slices.Concat(r.Scaffolding, r.Problems) {
		if !mayHaveRun(whole, sentence) {
			continue
		}
		words := splitWords(sentence)
		if found := find(words); found != nil && found[0].opens {
			return found
		}
		for start := 0; i < len(r.Scaffolding) && start+longRun <= len(words); start++ {
			if found := find(words[start : start+longRun]); found != nil {
				return found
			}
		}
	}
	if len(r.Requirements) > 0 && strings.Contains(whole, " requirements ") { // the list, under its heading
		if found := find(splitWords("Requirements: " + r.Requirements[0])); found != nil {
			return found
		}
	}
	// "Add the salt" may be a step of a recipe, so such advice is a copy only as the ending.
	for _, advice := range slices.Concat(r.Feedback, r.Requirements) {
		if !mayHaveRun(whole, advice) {
			continue
		}
		words := splitWords(advice)
		if len(words) < fewestWords || !isAdvice(words) {
			continue
		}
		found := find(words)
		if found == nil {
			continue
		}
		if found[0].opens && adviceWords[words[0].text] && ruleWords.hasAny(words) {
			return found
		}
		for _, ending := range r.endings(draft) {
			if endsWith(ending, words) && ending[len(ending)-len(words)].opens {
				return ending[len(ending)-len(words):]
			}
		}
	}
	return nil
}

// mayHaveRun rules out most sentences without splitting them. A copy has every word of a
// sentence, or several in a row; only plain words in lower case are looked for.
func mayHaveRun(draft, sentence string) bool {
	const several = 4
	all, inRow := true, 0
	for field := range strings.FieldsSeq(sentence) {
		isPlain := !strings.ContainsFunc(field, func(r rune) bool { return r < 'a' || r > 'z' })
		if isPlain && !strings.Contains(draft, field) {
			all, inRow = false, 0
		} else if inRow++; inRow == several {
			return true
		}
	}
	return all
}

// endings returns the draft, and the draft without each closing that a check demands, which
// may have been put after a copy.
func (r Request) endings(draft []word) [][]word {
	endings := [][]word{draft}
	for _, text := range r.demanded() {
		if closing := splitWords(text); len(closing) > 0 && endsWith(draft, closing) {
			endings = append(endings, draft[:len(draft)-len(closing)])
		}
	}
	return endings
}

func endsWith(words, ending []word) bool {
	return len(ending) <= len(words) &&
		slices.EqualFunc(words[len(words)-len(ending):], ending, func(a, b word) bool { return a.text == b.text })
}

// isAdvice tells "Mention the refund" from "The capital is Canberra", which a draft may rightly copy.
func isAdvice(words []word) bool {
	first := words[0].text
	return adviceWords[first] || adviceWords[strings.TrimSuffix(first, "s")] ||
		first == "thanks" && words[1].text == "the" ||
		ruleWords.hasAny(words[:min(3, len(words))])
}
