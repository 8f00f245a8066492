package llm

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A thinkingMarkup is how one family of models sets its thinking apart.
type thinkingMarkup struct {
	open  string
	close *regexp.Regexp
}

func markup(open, close string) thinkingMarkup {
	return thinkingMarkup{open, regexp.MustCompile(`(?i)` + regexp.QuoteMeta(close))}
}

var thinkingMarkups = []thinkingMarkup{
	markup("<think>", "</think>"),
	markup("<thinking>", "</thinking>"),
	markup("<thought>", "</thought>"),
	markup("[THINK]", "[/THINK]"),
	markup("◁think▷", "◁/think▷"),
	markup("<seed:think>", "</seed:think>"),
	markup("<|channel>thought", "<channel|>"),
	markup("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
}

const whiteSpace = " \t\r\n"

// SplitThinking moves the thinking that r.Text starts with, tags and all, to
// r.Reasoning. That is a block such as <think>…</think>, or everything up to a
// closing tag that the chat template opened. Tags that the answer only mentions,
// in prose or in code, stay. Applying it again changes nothing.
//
// The providers in this module return replies that are already split.
func SplitThinking(r Response) Response {
	for {
		end := leadingBlockEnd(r)
		if end == 0 && r.Reasoning == "" {
			end = unopenedBlockEnd(r.Text)
		}
		if end == 0 {
			return r
		}
		// Further blocks are measured first, so that the thinking is copied once.
		for next := end; next > 0; end += next {
			next = leadingBlockEnd(Response{Text: r.Text[end:], Finish: r.Finish})
		}
		r.Reasoning += r.Text[:end]
		r.Text = withoutGap(r.Text[end:])
	}
}

// withoutGap drops the space between thinking and answer, but not the
// indentation of a first line of code.
func withoutGap(answer string) string {
	gap := answer[:len(answer)-len(strings.TrimLeft(answer, whiteSpace))]
	if at := strings.LastIndexByte(gap, '\n'); at >= 0 && gap != answer {
		return answer[at+1:]
	}
	return answer[len(gap):]
}

// leadingBlockEnd returns the length of the block that r.Text starts with, or zero.
func leadingBlockEnd(r Response) int {
	text := strings.TrimLeft(r.Text, whiteSpace+"\ufeff")
	for _, m := range thinkingMarkups {
		if len(text) < len(m.open) || !strings.EqualFold(text[:len(m.open)], m.open) {
			continue
		}
		body := text[len(m.open):]
		// "<think> tags hold…" is a sentence about the tag, if it ends like one too.
		opensSentence := continuesSentence(body)
		for before, after := range m.cuts(body) {
			if !isQuoted(before, after) && (!opensSentence || !endsInSpace(before) || !continuesSentence(after)) {
				return len(r.Text) - len(after)
			}
		}
		if opensSentence && r.Finish != CutOff {
			return 0
		}
		return len(r.Text)
	}
	return 0
}

// unopenedBlockEnd returns the length of the text up to and including a closing
// tag that ends thinking which nothing opened, or zero.
func unopenedBlockEnd(text string) int {
	for _, m := range thinkingMarkups {
		for before, after := range m.cuts(text) {
			if isQuoted(before, after) {
				continue
			}
			if m.opensIn(before) || isFenced(before, after) {
				break // The text is about such tags.
			}
			if endsThinking(before, after) {
				return len(text) - len(after)
			}
		}
	}
	return 0
}

// cuts yields the text on either side of the first few closing tags.
func (m thinkingMarkup) cuts(text string) iter.Seq2[string, string] {
	const mostTags = 32
	return func(yield func(before, after string) bool) {
		for from, n := 0, 0; n < mostTags; n++ {
			at := m.close.FindStringIndex(text[from:])
			if at == nil || !yield(text[:from+at[0]], text[from+at[1]:]) {
				return
			}
			from += at[1]
		}
	}
}

// opensIn reports whether text holds the opening tag, other than in quotes.
func (m thinkingMarkup) opensIn(text string) bool {
	parts := strings.Split(strings.ToLower(text), strings.ToLower(m.open))
	for i := 1; i < len(parts); i++ {
		if !isQuoted(parts[i-1], parts[i]) {
			return true
		}
	}
	return false
}

// endsThinking tells a closing tag from a mention of one, by what surrounds it.
func endsThinking(before, after string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	restOfLine, below, _ := strings.Cut(after, "\n")
	switch {
	case strings.HasSuffix(strings.TrimRight(before, whiteSpace), ":"):
		return false // "It ends with:" introduces the tag.
	case strings.TrimSpace(line) == "":
		return line == "" && !continuesSentence(after) || strings.TrimSpace(restOfLine) == ""
	case strings.TrimSpace(restOfLine) == "":
		blankLineFollows := strings.HasPrefix(strings.TrimLeft(below, " \r"), "\n")
		return !endsInSpace(line) || endsSentence(line) || blankLineFollows && strings.TrimSpace(below) != ""
	case strings.Count(line, "`")%2 == 1, (strings.Count(line, `"`)-strings.Count(line, `\"`))%2 == 1:
		return false // It is inside a code span or a string.
	case endsInSpace(line):
		return endsSentence(line) && !continuesSentence(after)
	}
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " "))
	startsAnswer := unicode.IsLetter(next) || unicode.IsNumber(next) || strings.ContainsRune("{[#*`\"", next)
	return startsAnswer && !strings.ContainsAny(line[len(line)-1:], `'(/[|=+\`)
}

// continuesSentence reports whether the text after a tag reads as the rest of a sentence.
func continuesSentence(after string) bool {
	rest, spaced := strings.CutPrefix(after, " ")
	next, _ := utf8.DecodeRuneInString(rest)
	return spaced && (unicode.IsLower(next) || next == '…') || strings.ContainsRune(".,;:)", next)
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, " "))
	return strings.ContainsRune(".!?…。", last)
}

func endsInSpace(text string) bool { return strings.HasSuffix(text, " ") }

// isQuoted reports whether quotation marks hold a tag and nothing else.
func isQuoted(before, after string) bool {
	for _, marks := range [][2]string{{"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if lead, ok := strings.CutSuffix(before, marks[0]); ok && strings.HasPrefix(after, marks[1]) {
			// A mark that follows a word closes an earlier quotation.
			return lead == "" || strings.ContainsAny(lead[len(lead)-1:], whiteSpace+"([{=,")
		}
	}
	return false
}

// isFenced reports whether a tag lies inside a fenced code block.
func isFenced(before, after string) bool {
	for _, fence := range []string{"```", "~~~"} {
		if strings.Count(before, fence)%2 == 1 && strings.Count(after, fence)%2 == 1 {
			return true
		}
	}
	return false
}
