package prose

import (
	"slices"
	"strings"
)

// A Request is what a writer was told.
type Request struct {
	System, Task string
	// Requirements are the criteria in words. What they quote is demanded.
	Requirements []string
	// Demanded are the openings, closings and choices that checks look for.
	Demanded []string
	// Given is the document that is being edited, if any.
	Given string
	// Background holds the other documents and the earlier turns.
	Background []string

	// Scaffolding holds the fixed sentences of the prompts.
	Scaffolding []string
	// Problems holds each failed requirement with its feedback, as a prompt lists them.
	Problems []string
	// Feedback holds what the writer was told of its drafts, one reason or fix to an item.
	Feedback []string
}

func (r Request) instructions() string {
	return r.System + "\n" + r.Task + "\n" + strings.Join(r.Requirements, "\n")
}

// material returns the texts that a draft may rightly copy from.
func (r Request) material() []string {
	return slices.Concat([]string{r.System, r.Task, r.Given}, r.Background, r.demanded())
}

func (r Request) demanded() []string {
	demanded := slices.Clone(r.Demanded)
	for _, requirement := range r.Requirements {
		demanded = append(demanded, quotations(requirement)...)
	}
	return demanded
}

// Has reports whether the instructions or the material have this very text.
func (r Request) Has(text string) bool {
	return slices.ContainsFunc(append(r.material(), r.Requirements...), func(own string) bool { return strings.Contains(own, text) })
}

// holds reports whether the material has these words in this order.
func (r Request) holds(words []word) bool { return hasPassage(r.material(), words) }

func hasPassage(texts []string, words []word) bool {
	wanted := phrase(words)
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(PhraseOf(text), wanted) })
}

// mentions reports whether the instructions have any of parts, which are in lower case.
func (r Request) mentions(parts ...string) bool {
	return slices.ContainsFunc(append([]string{r.System, r.Task}, r.Requirements...), func(text string) bool {
		return containsAny(strings.ToLower(text), parts...)
	})
}

// asksFor reports whether a passage is in the request, or has words that a check looks for.
func (r Request) asksFor(passage string) bool {
	words := splitWords(passage)
	own := phrase(words)
	return r.holds(words) || slices.ContainsFunc(r.Demanded, func(text string) bool {
		return text != "" && (strings.HasPrefix(own, PhraseOf(text)) || strings.HasSuffix(own, PhraseOf(text)))
	}) || slices.ContainsFunc(r.demanded(), func(text string) bool {
		wanted := splitWords(text)
		return len(wanted) > 1 && strings.Contains(own, phrase(wanted))
	})
}

// demandsMostOf reports whether a passage is in the request, or is mostly what a check looks
// for. A remark may well name the order number that it has added.
func (r Request) demandsMostOf(passage string) bool {
	words := splitWords(passage)
	return r.holds(words) || slices.ContainsFunc(r.demanded(), func(text string) bool {
		wanted := splitWords(text)
		return 3*len(wanted) >= len(words) && strings.Contains(phrase(words), phrase(wanted))
	})
}

// asksToReport reports whether the instructions ask for a note of this kind.
func (r Request) asksToReport(note string) bool {
	if isWordCount(note) {
		return r.mentions("word count", "number of words", "how many words", "count the words")
	}
	if r.mentions("you changed", "your changes", "your edits", "the changes", "what changed", "changelog",
		"release note", "commit message", "pull request") {
		return true
	}
	// "Tell Sam that you revised the draft" makes content of "I have revised the draft."
	asked := PhraseOf(r.instructions())
	shared, total := 0, 0
	for _, w := range splitWords(note) {
		if !w.isStop() && !w.isNumber() {
			if total++; strings.Contains(asked, " "+w.text+" ") {
				shared++
			}
		}
	}
	return 3*shared >= 2*total && slices.ContainsFunc(splitWords(note), func(w word) bool {
		return (editVerbs[w.text] || complianceVerbs[w.text]) && strings.Contains(asked, " "+w.text+" ")
	})
}
