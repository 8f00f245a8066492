package prose

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Unwrap is [Untag] for a small model's reply. It also removes a line that announces the text, a
// word count, and an offer of help after data. It knows those in English only.
func Unwrap(reply string, r Request) (string, []Removal) {
	text, removed := Untag(reply, r)
	if preamble, rest := splitPreamble(text); isPreamble(preamble, rest) && !r.asksFor(preamble) && !r.hasLeadIn() {
		text, removed = rest, appendRemoval(removed, removedPreamble, text[:len(text)-len(rest)])
	}
	if body, note := splitLastParagraph(text); (isWordCount(note) || isOfferAfterData(body, note)) &&
		!r.asksFor(note) && !r.asksToReport(note) {
		text, removed = body, appendRemoval(removed, removedNote, text[len(body):])
	}
	text, tags := Untag(text, r)
	return text, append(removed, tags...)
}

// hasLeadIn reports whether the text to work on has a paragraph that is one line and ends in a colon,
// which a reply may rightly translate or reword. The task's first line is taken for its instruction.
func (r Request) hasLeadIn() bool {
	_, material, _ := strings.Cut(strings.TrimSpace(r.Task), "\n")
	return leadIn.MatchString(material) || leadIn.MatchString(r.Given)
}

var leadIn = regexp.MustCompile(`(?:\A|\n\r?\n)\s*\S.*[:：]\r?\n\r?\n`)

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

// isOfferAfterData reports whether a last paragraph only offers more help, after a fence or JSON.
func isOfferAfterData(body, note string) bool {
	const fewestWords = 3
	words := splitWords(note)
	return len(words) >= fewestWords && offers.hasAll(words) &&
		(startsWithAny(body, "```", "~~~") || startsWithAny(body, "{", "[") && json.Valid([]byte(body)))
}

// Unquote takes a reply out of the only quotation marks that it has, unless the request speaks of them.
func Unquote(text string, r Request) (string, []Removal) {
	if len(text) < 2 || text[0] != '"' || strings.IndexByte(text[1:], '"') != len(text)-2 || r.mentions("quot") {
		return text, nil
	}
	return Trim(text[1 : len(text)-1]), appendRemoval(nil, removedQuotes, `""`)
}
