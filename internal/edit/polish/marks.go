package polish

import (
	"regexp"
	"strings"

	"github.com/hone/hone/internal/prose/markdown"
)

func (s slot) isMark() bool {
	mark := strings.TrimSpace(s.words)
	return mark != "" && mark == firstChar(mark) && wordsOf(mark) == nil
}

// gapAt widens a mark's range to all that lies between the two words around it. It is zero if they
// are not that near.
func (p passage) gapAt(r markdown.Range) markdown.Range {
	r.Start = len(strings.TrimRight(p.text[:r.Start], " "))
	r.End = len(p.text) - len(strings.TrimLeft(p.text[r.End:], " \t\r\n"))
	if wordsOf(lastChar(p.text[:r.Start])) == nil || wordsOf(firstChar(p.text[r.End:])) == nil {
		return markdown.Range{}
	}
	return r
}

var plainGap = regexp.MustCompile(`^(?:[,.:?]| [—–-])? (?:\pL+,? ){0,2}$`)

// markReplaced returns the passage with what a reply has between the two words around the mark.
func (s slot) markReplaced(p passage, reply string) (passage, bool) {
	before, after := wordsOf(s.before), wordsOf(s.after)
	pattern := `(?i)(?:^|\PL)` + regexp.QuoteMeta(before[len(before)-1]) + `(\PL.{0,20}?)(` +
		regexp.QuoteMeta(after[0]) + `)(?:\PL|$)`
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(reply, -1)
	if len(found) != 1 || !plainGap.MatchString(found[0][1]) {
		return p, false
	}
	r, text := p.gapAt(s.Range), found[0][1]
	if at := strings.IndexAny(r.Of(p.text), "\r\n"); at >= 0 { // The line still ends here.
		text = strings.TrimSuffix(text, " ") + r.Of(p.text)[at:]
	}
	r.End += len(firstChar(p.text[r.End:]))
	return p.with(r, text+firstChar(found[0][2])), true
}
