package prose

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// A Removal is a piece of a reply that is no part of the draft.
type Removal struct {
	Kind string
	Text string
}

// The kinds of Removal.
const (
	removedPreamble = "preamble"
	removedNote     = "note"
	removedFence    = "fence"
	removedTags     = "tags"
	removedQuotes   = "quotes"
)

func appendRemoval(removed []Removal, kind, text string) []Removal {
	if text = strings.TrimSpace(text); text == "" {
		return removed
	}
	return append(removed, Removal{kind, text})
}

// Unwrap removes what unmistakably stands around a reply: draft tags, a line that announces the
// text, and last paragraphs that only report on it. What the request asks for stays.
func Unwrap(reply string, r Request) (string, []Removal) {
	text, removed := untag(Trim(reply), r, nil)
	if preamble, rest := splitPreamble(text); isPreamble(preamble, rest) && !r.asksFor(preamble) {
		text, removed = rest, appendRemoval(removed, removedPreamble, text[:len(text)-len(rest)])
	}
	const mostNotes = 3
	for range mostNotes {
		body, note := splitLastParagraph(text)
		if !isEmptyNote(note) || r.asksFor(note) || r.asksToReport(note) {
			break
		}
		text, removed = body, appendRemoval(removed, removedNote, text[len(body):])
	}
	return untag(Trim(text), r, removed)
}

// untag removes the tags in which a prompt shows a draft.
func untag(text string, r Request, removed []Removal) (string, []Removal) {
	inner, opens := strings.CutPrefix(text, "<draft>")
	inner, closes := strings.CutSuffix(inner, "</draft>")
	if !opens && !closes || containsAny(inner, "<draft>", "</draft>") || r.mentions("<draft>") {
		return text, removed
	}
	return Trim(inner), appendRemoval(removed, removedTags, "<draft>")
}

// splitPreamble cuts text after its first line or colon, and after any rule under that.
func splitPreamble(text string) (preamble, rest string) {
	const longest = 240
	head := text[:min(len(text), longest)]
	end := strings.IndexAny(head, ":\n")
	if end < 0 {
		return "", text
	}
	if interjections.hasAll(splitWords(head[:end])) { // "Sure!" may have a line to itself
		next := len(head) - len(strings.TrimLeft(head[end+1:], "\r\n"))
		if more := strings.IndexAny(head[next:], ":\n"); more >= 0 {
			end = next + more
		}
	}
	if head[end] == ':' {
		end++
		if emphasis := head[:len(head)-len(strings.TrimLeft(head, "*_"))]; strings.HasPrefix(text[end:], emphasis) {
			end += len(emphasis)
		}
	}
	rest = strings.TrimLeft(strings.TrimLeft(text[end:], " \t"), "\r\n")
	if isRule(lineAt(rest, 0)) && strings.TrimSpace(lineAt(rest, len(lineAt(rest, 0)))) == "" {
		rest = strings.TrimLeft(rest[len(lineAt(rest, 0)):], "\r\n") // but not front matter
	}
	if strings.Contains(text[end:len(text)-len(rest)], "\n") {
		return text[:end] + "\n", rest
	}
	return text[:end], rest
}

func isRule(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// announced returns the words that follow "Sure, here is".
func announced(words []word) []word {
	for len(words) > 0 && interjections[words[0].text] {
		words = words[1:]
	}
	if len(words) < 3 || words[0].text != "here" && words[0].text != "below" ||
		!startsWithAny(phrase(words[:2]), " here is ", " here s ", " below is ") {
		return nil
	}
	return words[2:]
}

// isPreamble reports whether a line announces rest and says nothing more. "Here is your
// tracking number:" and "Here is the reply from our warehouse:" do say more.
func isPreamble(preamble, rest string) bool {
	words := announced(splitWords(preamble))
	if words == nil || rest == "" || !editingTalk.hasAll(withoutYou(words)) {
		return false
	}
	if jsonNouns.hasAny(words) && startsWithAny(rest, "{", "[", "```") {
		return true
	}
	// What follows "Here is the new version:" may be a number, and "your code:" a password.
	isValue := !strings.ContainsAny(rest, " \n") && strings.ContainsAny(rest, "0123456789@/")
	switch ownLine := strings.HasSuffix(preamble, "\n"); {
	case isValue:
		return false
	case revisionWords.hasAny(words), startsWithAny(rest, "```", "~~~"):
		return draftNouns.hasAny(words) || textNouns.hasAny(words)
	case draftNouns.hasAny(words):
		return ownLine
	default:
		return ownLine && textNouns.hasAny(words) && !readerWords.hasAny(words) && strings.Count(rest, " ") >= 4
	}
}

func withoutYou(words []word) []word {
	return slices.DeleteFunc(slices.Clone(words), func(w word) bool { return readerWords[w.text] })
}

// splitLastParagraph returns text without its last paragraph and any rule above it. A last
// line that gives a word count is a paragraph. note is empty if there is only one paragraph.
func splitLastParagraph(text string) (body, note string) {
	const longest = 1200
	start := len(text)
	for end := len(text); ; {
		at := strings.LastIndexByte(text[:end], '\n')
		if at < 0 || len(text)-end > longest {
			return text, ""
		}
		if line := text[at+1 : end]; strings.TrimSpace(line) == "" || isRule(line) {
			break
		}
		if start, end = at+1, at; isWordCount(text[start:]) {
			break
		}
	}
	body = strings.TrimRight(text[:start], " \t\r\n")
	if at := strings.LastIndexByte(body, '\n'); at >= 0 && isRule(body[at:]) {
		body = strings.TrimRight(body[:at], " \t\r\n")
	}
	if note = text[start:]; strings.HasPrefix(note, "  ") || strings.Contains(note, "```") || body == "" {
		return text, "" // it may be code
	}
	return body, note
}

var wordCount = regexp.MustCompile(`(?i)^[*_(\[]*(?:(?:total )?word count[*_]*:?[*_]* *(?:about |approx\w*\.? |~)?[\d,]+(?: words)?` +
	`|[(\[*_](?:total: |about |approx\w*\.? |~)?[\d,]+ words)[.*_)\]]*$`)

func isWordCount(line string) bool {
	return len(line) < 60 && strings.Contains(line, "ord") && wordCount.MatchString(strings.TrimSpace(line))
}

// isEmptyNote reports whether a paragraph reports on the text and has no word that could be
// news to its reader.
func isEmptyNote(note string) bool {
	if note == "" || isWordCount(note) {
		return note != ""
	}
	words := splitWords(note)
	if !editingTalk.hasAll(words) {
		return false
	}
	r := readRemark(words)
	return r.namesItself && (r.reportsEdit || r.claimsCompliance) || r.namesLimit && r.reportsEdit
}

// asksForFence matches a request for the whole reply in a fence.
var asksForFence = regexp.MustCompile("(?i)code ?block|fence|```\\B|backticks|ticks")

var asksForMarkdownFence = regexp.MustCompile("(?i)markdown (?:code ?)?(?:block|fence)|```(?:markdown|md)\\b" +
	`|(?:whole|entire|answer|reply|response|output|it) (?:\w+ ){0,2}in(?:side)? (?:a|one) (?:\w+ ){0,2}(?:code ?block|fence)`)

// Unfence takes a reply out of a fence that holds all of it, unless the request wants a fence.
func Unfence(text string, r Request) (string, []Removal) {
	if !startsWithAny(text, "```", "~~~") {
		return text, nil
	}
	blocks := fences(text)
	if blocks == nil {
		return text, nil
	}
	f, wantsFence := blocks[0].widened(text), asksForFence
	if f.language == "markdown" || f.language == "md" {
		f, wantsFence = f.widenedToPage(text), asksForMarkdownFence
	}
	after := splitWords(text[f.end:])
	switch {
	case !f.closed, strings.TrimSpace(text[f.end:]) != "" && (len(after) == 0 || !offers.hasAll(after)):
		return text, nil
	case wantsFence.MatchString(r.instructions()):
		return text, nil
	case startsWithAny(strings.TrimSpace(r.Given), "```", "~~~"):
		return text, nil
	}
	return f.takeFrom(text)
}

// widenedToPage extends f to the last line that could close it, if all the fences in between
// then pair up.
func (f fence) widenedToPage(text string) fence {
	first, last := f.start+len(lineAt(text, f.start)), -1
	for at := first; at < len(text); at += len(lineAt(text, at)) {
		if f.closedBy(lineAt(text, at)) {
			last = at
		}
	}
	if last < f.end || slices.ContainsFunc(fences(text[first:last]), func(inner fence) bool { return !inner.closed }) {
		return f
	}
	f.content, f.end = text[first:last], last+len(lineAt(text, last))
	return f
}

// OnlyJSON returns the JSON of a reply that must be JSON: its one fenced block, or the object
// or array that follows an announcement. Any other reply comes back whole.
func OnlyJSON(text string) (string, []Removal) {
	if json.Valid([]byte(text)) {
		return text, nil
	}
	if blocks := fences(text); len(blocks) == 1 && blocks[0].closed {
		if outside := text[:blocks[0].start] + text[blocks[0].end:]; !strings.Contains(outside, `":`) {
			return blocks[0].takeFrom(text)
		}
	}
	start := strings.IndexAny(text, "{[")
	if start < 0 {
		return text, nil
	}
	var value json.RawMessage
	if json.NewDecoder(strings.NewReader(text[start:])).Decode(&value) != nil {
		return text, nil
	}
	before, after := strings.TrimSpace(text[:start]), text[start+len(value):]
	opening := announced(splitWords(before))
	announces := strings.HasSuffix(strings.TrimRight(before, "*_"), ":") && !strings.ContainsAny(before, "\"\n") ||
		opening != nil && editingTalk.hasAll(withoutYou(opening))
	closing := splitWords(after)
	if before != "" && !announces || strings.TrimSpace(after) != "" && (len(closing) < 3 || !offers.hasAll(closing)) {
		return text, nil
	}
	return string(value), appendRemoval(appendRemoval(nil, removedPreamble, before), removedNote, after)
}

// Unquote takes a reply out of the only quotation marks that it has, unless the request speaks of them.
func Unquote(text string, r Request) (string, []Removal) {
	if len(text) < 2 || text[0] != '"' || strings.IndexByte(text[1:], '"') != len(text)-2 || r.mentions("quot") {
		return text, nil
	}
	return Trim(text[1 : len(text)-1]), appendRemoval(nil, removedQuotes, `""`)
}
