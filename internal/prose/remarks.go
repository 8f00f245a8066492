package prose

import (
	"slices"
	"strings"
)

// The words with which a model speaks of its own text. They are English only.
const (
	functionList = `a an the this that these those it its s ve d ll m t i my me we our is are was were be been has have had
		do does did not no and or but so as to of in on at by for from with without within under over into than
		now also all any each every both more less fewer only just still while which what there here above below since because`
	draftList = `draft version revision rewrite attempt reply response answer translation`
	textList  = `text message email letter essay summary code function page document readme markdown
		paragraph sentence post article description`
	jsonList     = `json`
	revisionList = `revised rewritten reworded corrected improved shortened shorter edited fixed condensed polished proofread`
	editList     = `revised rewritten rewrote reworded rephrased corrected shortened edited fixed condensed trimmed cut removed
		dropped deleted omitted took taken left added included expanded replaced changed adjusted updated kept avoided
		ensured made tightened reduced`
	complianceList = `meets meet meeting matches match satisfies satisfy follows follow following complies comply adheres adhere
		addresses address fulfills fulfils fulfill conforms stays stay fits fit keeps avoids`
	standardList = `requirement requirements criterion criteria rubric constraint constraints instruction instructions
		feedback guidelines`
	editingList = `note please new final full whole complete requested required given specified stated original previous earlier
		another second third concise brief valid formatted format object array output data result extracted possible
		word words count limit length long sentences characters exactly maximum minimum sure out keep keeping make ensure
		unsupported claim claims statement promise promises policy source context issue issues problem problems
		wording tone rules request asked needed based provided one two three`
)

var (
	draftNouns      = newVocabulary(draftList)
	textNouns       = newVocabulary(textList)
	jsonNouns       = newVocabulary(jsonList)
	revisionWords   = newVocabulary(revisionList)
	editVerbs       = newVocabulary(editList)
	complianceVerbs = newVocabulary(complianceList)
	// editingTalk tells a reader nothing about the subject of a text.
	editingTalk = newVocabulary(functionList, draftList, textList, jsonList, revisionList, editList,
		complianceList, standardList, editingList)
	interjections = newVocabulary(`sure certainly of course okay ok absolutely thing`)
	readerWords   = newVocabulary(`you your yours attached enclosed`)
	// offers are the words of "Let me know if you need any changes."
	offers = newVocabulary(functionList, `let know if you your need want would like hope helps help feel free ask
		changes adjustments edits anything else further other questions please can`)
)

// A remark is what a paragraph says of the text that it is in.
type remark struct {
	// reportsEdit is set for "I removed" and "has been shortened".
	reportsEdit bool
	// claimsCompliance is set for "meets the requirements".
	claimsCompliance bool
	// namesItself is set for "this draft", and namesReply for the surer "this reply".
	namesItself, namesReply bool
	// namesLimit is set for "the word limit" and "the rubric".
	namesLimit bool
	// namesStandard is set for "the requirements" and "as requested".
	namesStandard bool
	// namesPart is set for "the sentence" and "the mention".
	namesPart bool
}

var (
	selfDeterminers = newVocabulary(`the this my above`)
	replyNouns      = newVocabulary(`reply response answer`)
	standardNouns   = newVocabulary(standardList)
	partNouns       = newVocabulary(`sentence sentences paragraph phrase wording mention commas exclamation unsupported greeting apology`)
	editors         = newVocabulary(`i been`)
	ordinals        = newVocabulary(`new updated original earlier previous`)
	auxiliaries     = newVocabulary(`have ve also now just`)
)

func readRemark(words []word) remark {
	var r remark
	for i, w := range words {
		// before is the last word that is no auxiliary or adjective.
		before := ""
		for k := i - 1; k >= 0 && k >= i-4; k-- {
			if before = words[k].text; !auxiliaries[before] && !revisionWords[before] && !ordinals[before] {
				break
			}
		}
		after := ""
		if i+1 < len(words) && !words[i+1].opens {
			after = words[i+1].text
		}
		r.reportsEdit = r.reportsEdit || editVerbs[w.text] && editors[before]
		isOwn := selfDeterminers[before] && after != "from" && after != "of" && after != "you" && after != "time"
		r.namesItself = r.namesItself || isOwn && (draftNouns[w.text] || w.text == "text")
		r.namesReply = r.namesReply || isOwn && replyNouns[w.text]
		r.namesLimit = r.namesLimit || w.text == "rubric" ||
			w.text == "word" && (after == "limit" || after == "count") ||
			w.text == "words" && i > 0 && words[i-1].isNumber()
		r.namesStandard = r.namesStandard || w.text == "requested" && before == "as" ||
			standardNouns[w.text] && editingTalk[before] && after != "of" && after != "for"
		r.namesPart = r.namesPart || partNouns[w.text]
	}
	r.claimsCompliance = complianceVerbs.hasAny(words) && (r.namesStandard || r.namesLimit)
	return r
}

// Remarks returns the opening and the ending of a draft, where they seem to speak of the draft
// itself. Unlike what [Unwrap] removes, they might be content.
func Remarks(draft string, r Request) (remarks []string) {
	add := func(passage string) {
		if !r.demandsMostOf(passage) && !r.asksToReport(passage) {
			remarks = append(remarks, strings.TrimSpace(passage))
		}
	}
	opening, rest := splitPreamble(draft)
	if first := splitWords(opening); rest != "" && (announcesRevision(first) || isPreamble(opening, rest)) && !r.asksFor(opening) {
		remarks = append(remarks, strings.TrimSpace(opening))
	} else if rest != "" && isPlainRemark(first) {
		add(opening)
	}
	body, note := splitLastParagraph(draft)
	if _, heading := splitLastParagraph(body); headsChanges(heading) && !strings.Contains(heading, "\n") {
		note = draft[len(body)-len(heading):]
	}
	if note == "" { // In a single paragraph, only the last sentence can be a remark, and it must be plain.
		if last := lastSentence(draft); isPlainRemark(splitWords(last)) {
			add(last)
		}
	} else if mayBeRemark(splitWords(note)) || headsChanges(note) {
		add(note)
	}
	return remarks
}

// lastSentence is empty if text has only one.
func lastSentence(text string) string {
	at := max(strings.LastIndex(text, ". "), strings.LastIndex(text, "! "), strings.LastIndex(text, "? "),
		strings.LastIndex(text, "\n"))
	if at < 0 {
		return ""
	}
	return text[at+1:]
}

func mayBeRemark(words []word) bool {
	said := readRemark(words)
	aboutText := said.namesItself || said.namesLimit
	return said.reportsEdit && (aboutText || said.namesStandard || said.namesPart) ||
		said.claimsCompliance && aboutText ||
		said.namesItself && said.namesLimit ||
		said.namesItself && startsWithAny(phrase(words), " this revis", " the revised ", " this rewrit",
			" in this revis")
}

func isPlainRemark(words []word) bool {
	if !replyNouns.hasAny(words) || readerWords.hasAny(words) {
		return false
	}
	said := readRemark(words)
	return said.namesReply && (said.reportsEdit || said.claimsCompliance)
}

// announcesRevision reports whether an opening has "here is the revised version" or its like,
// perhaps after an apology.
func announcesRevision(opening []word) bool {
	for i, w := range opening {
		if words := announced(opening[i:]); w.opens && words != nil {
			first := words[:min(len(words), 5)]
			return (draftNouns.hasAny(first) || textNouns.hasAny(first)) &&
				(revisionWords.hasAny(first) || readRemark(words).claimsCompliance)
		}
	}
	return false
}

func headsChanges(paragraph string) bool {
	title, _, ok := strings.Cut(lineAt(paragraph, 0), ":")
	return ok && len(title) < 40 && slices.Contains(
		[]string{
			" changes made ", " changes i made ", " what i changed ", " edits made ",
			" revisions made ", " i made the following changes ",
		},
		PhraseOf(title))
}

// Resembles reports whether two passages share at least half of the content words of each.
func Resembles(a, b string) bool {
	contentOf := func(text string) vocabulary {
		content := vocabulary{}
		for _, w := range splitWords(text) {
			if !w.isStop() {
				content[w.text] = true
			}
		}
		return content
	}
	x, y := contentOf(a), contentOf(b)
	shared := 0
	for text := range x {
		if y[text] {
			shared++
		}
	}
	return 2*shared >= max(len(x), len(y))
}
