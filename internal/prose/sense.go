package prose

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Flaw is a way in which a draft says nothing of its own.
type Flaw int

// The flaws.
const (
	// Echo is a draft that only repeats the request.
	Echo Flaw = iota + 1
	// Copy is a draft that has the feedback, a requirement or the prompt's own wording in it.
	Copy
	// Loop is a draft that says the same thing over and over.
	Loop
)

// FindExactFlaw is [FindFlaw] by form alone, and so the same in every language. An Echo is the whole
// task, and a Copy a whole sentence of the prompt. A Loop may be a refrain that was asked for.
func FindExactFlaw(draft string, r Request) (Flaw, string) {
	if isData(draft) {
		return 0, ""
	}
	const fewestWords, longSentence = 3, 7
	words := splitWords(draft)
	whole := phrase(words)
	if len(words) >= fewestWords && r.System+r.Given == "" && r.Background == nil && whole == PhraseOf(r.Task) {
		return Echo, ""
	}
	for _, sentence := range slices.Concat(r.Scaffolding, r.Problems) {
		if !mayHaveRun(whole, sentence) {
			continue
		}
		if own := splitWords(sentence); len(own) >= longSentence && strings.Contains(whole, phrase(own)) && !r.holds(own) {
			return Copy, sentence
		}
	}
	if loop, found := loopIn(draft, words); found && !r.repeatsToo(loop) && loop.times > strings.Count(r.Task, "\n") {
		return Loop, passageOf(draft, loop.unit)
	}
	return 0, ""
}

func isData(draft string) bool {
	return startsWithAny(draft, "{", "[") && json.Valid([]byte(draft)) || strings.HasPrefix(draft, "diff --git ")
}

// FindFlaw returns the flaw of a draft and the passage that shows it, or zero. It goes by English
// words, and takes time in proportion to the draft and the request. In doubt it finds none, since a
// right answer that is refused can never pass.
func FindFlaw(draft string, r Request) (Flaw, string) {
	if isData(draft) {
		return 0, ""
	}
	words := splitWords(draft)
	if r.isEcho(draft, words) {
		return Echo, ""
	}
	if copied := r.copied(words); copied != nil {
		return Copy, passageOf(draft, copied)
	}
	if tag := "<context name="; strings.Contains(draft, tag) && !r.holds(splitWords(tag)) {
		return Copy, tag
	}
	if loop, found := loopIn(draft, words); found && !r.allows(loop, len(words)) {
		return Loop, passageOf(draft, loop.unit)
	}
	return 0, ""
}

func passageOf(text string, words []word) string { return text[words[0].start:words[len(words)-1].end] }

var (
	// orderWords and questionWords open a request.
	orderWords = newVocabulary(`write compose create generate draft make give provide list explain describe tell
		summarise summarize reply respond answer rewrite translate suggest name`)
	questionWords = newVocabulary(`what which who why how when where can could would`)
	// fillers add nothing to a repeated request.
	fillers = newVocabulary(functionList, `sure okay ok certainly course will you your want please request task question
		prompt answer response requirements`)
)

// copyingStems start the words of instructions whose right answer may be a part of the request.
var copyingStems = []string{
	" proofread", " correct", " fix", " edit", " typo", " spelling", " gramma", " punctuat", " revis", " rewrit", " rephras",
	" improv", " polish", " clean", " format", " normali", " redact", " anonymi", " remov", " replac", " convert", " simplif",
	" extract", " quot", " copy", " verbatim", " repeat", " echo", " transcri", " translat", " return", " output", " print",
	" say ", " exactly", " unchanged", " choose", " pick", " select", " which ", " find ", " identify", " sort", " fill",
	" above ",
	" korrig", " corrig", " correg", " tradu", " übersetz", " 校 正 ", " 翻 訳 ", " 翻 译 ",
}

// isEcho reports whether a draft has an instruction of the task, and nothing of its own.
// A document that comes back unchanged and a quotation have no instruction in them.
func (r Request) isEcho(text string, draft []word) bool {
	const fewestWords = 3
	if len(draft) < fewestWords || r.Task == "" {
		return false
	}
	prompt := strings.Join(slices.Concat([]string{r.Task}, r.Requirements, r.Scaffolding), "\n")
	if hasNewWords(draft, prompt) || !onlyFrom(draft, splitWords(prompt)) {
		return false
	}
	task := splitWords(r.Task)
	copied := covered(task, draft)
	var rest []word
	for i, w := range task {
		if !copied[i] {
			rest = append(rest, w)
		}
	}
	if len(rest) == len(task) || hasPassage([]string{r.Given}, draft) {
		return false
	}
	asked := phrase(task) + PhraseOf(r.System)
	if strings.Contains(asked, " repeat ") && containsAny(asked, " request ", " question ", " prompt ") &&
		containsAny(asked, " answer", " respon") && len(task)-len(rest) >= 2*fewestWords {
		return true // it was to repeat the request first, and then to answer
	}
	instructions := phrase(rest) + PhraseOf(r.System)
	if containsAny(instructions, copyingStems...) || hasPassage(r.demanded(), draft) ||
		containsAny(PhraseOf(strings.Join(r.Requirements, "\n")), " spelling", " gramma", " typo", " unchanged",
			" original") {
		return false
	}
	first := slices.Index(copied, true)
	isQuestion := strings.Contains(text, "?") && questionWords.opensAny(draft)
	ordered := isQuestion || task[first].opens && orderWords[task[first].text]
	switch {
	case len(rest) == 0: // with a system prompt or earlier turns, the task may be a bare document
		bare := r.System == "" && len(r.Background) == 0
		return ordered || bare || containsAny(instructions, " assistant ", " agent ", " reply ", " answer ",
			" respond ")
	case questionWords.opensAny(rest): // a passage of the task may answer its question
		return false
	case first == 0 && ordered:
		return true
	default: // the message that it was to reply to
		return copied[len(task)-1] && task[first].opens && len(task)-len(rest) >= 2*fewestWords &&
			containsAny(instructions, " reply to ", " respond to ") && !strings.Contains(instructions, " with ")
	}
}

// wordsPerChange is how many words an echo has for each one that it may change.
const wordsPerChange = 20

// hasNewWords settles the usual draft from its first words, without indexing the prompt.
func hasNewWords(draft []word, prompt string) bool {
	const mostTried = 60
	prompt, allowed := strings.ToLower(prompt), len(draft)/wordsPerChange
	for _, w := range draft[:min(len(draft), mostTried)] {
		if !fillers[w.text] && !strings.Contains(prompt, w.text) {
			if allowed--; allowed < 0 {
				return true
			}
		}
	}
	return false
}

// onlyFrom reports whether draft is made of runs of the source's words. It allows fillers, and
// a few changed words between two runs.
func onlyFrom(draft, source []word) bool {
	if len(draft) > 3*len(source)+10 {
		return false
	}
	last := len(draft) - 1
	for last > 0 && fillers[draft[last].text] {
		last--
	}
	copied := covered(draft, source)
	changed, first := 0, slices.Index(copied, true)
	for i, w := range draft {
		switch {
		case copied[i] || fillers[w.text] && (i < first || i+1 < len(draft)):
		case i < first || i >= last:
			return false
		default:
			changed++
		}
	}
	return first >= 0 && changed <= len(draft)/wordsPerChange
}

// covered marks the words that are in a run of three which source has too.
func covered(words, source []word) []bool {
	type run [3]string
	runAt := func(words []word, i int) run { return run{words[i].text, words[i+1].text, words[i+2].text} }
	runs := make(map[run]bool, len(source))
	for i := 0; i+2 < len(source); i++ {
		runs[runAt(source, i)] = true
	}
	marks := make([]bool, len(words))
	for i := 0; i+2 < len(words); i++ {
		if runs[runAt(words, i)] {
			marks[i], marks[i+1], marks[i+2] = true, true, true
		}
	}
	return marks
}

// IsRequest reports whether a text of whole sentences gives an order or asks a question.
func IsRequest(text string) bool {
	words := splitWords(text)
	return EndsSentence(text) && (strings.Contains(text, "?") || orderWords.opensAny(words) ||
		containsAny(phrase(words), " please ", " i want ", " i need "))
}
