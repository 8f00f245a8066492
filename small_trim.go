package hone

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/prose"
)

// trimsNext gives a run's last round to [MoveTrim]. Told to leave a promise out, a small writer often only rewords it.
func (a smallAid) trimsNext(h history, stalled bool) bool {
	n := len(h.rounds)
	if !a.trims || h.strategy != Auto || n < 2 || h.canEscalate && !h.escalated() || !stalled && n < h.maxRounds-1 || n >= h.maxRounds {
		return false
	}
	_, text := h.trimmed()
	return text != "" && !slices.ContainsFunc(h.rounds, func(r Round) bool { return r.Move == MoveTrim || r.Output == text })
}

// trimmed returns the draft that loses least by its unsupported sentences, without them. It takes
// only one that fails nothing else, and that keeps over half of its text.
func (h history) trimmed() (from Round, text string) {
	least := 0
	for _, r := range h.rounds {
		rest := h.withoutUnsupported(r)
		if lost := len(r.Output) - len(rest); lost > 0 && lost < len(rest) && (text == "" || lost < least) {
			from, text, least = r, rest, lost
		}
	}
	return from, text
}

// withoutUnsupported returns "" for a draft that this would not mend.
func (h history) withoutUnsupported(r Round) string {
	if !r.Complete() {
		return ""
	}
	text := r.Output
	for i, c := range h.rubric {
		switch v := r.Criteria[i]; {
		case v.Outcome == Pass:
		case v.Outcome != Fail || c.Judging == nil || !c.Judging.Claims || !h.visible(i):
			return ""
		default:
			for _, f := range v.failing() {
				if !standsAlone(r.Output, f.Quote) {
					return ""
				}
				text = regexp.MustCompile(regexp.QuoteMeta(f.Quote)+` *`).ReplaceAllString(text, "")
			}
		}
	}
	return strings.TrimSpace(text)
}

// standsAlone reports whether a quote is a whole sentence whose loss leaves no fragment: no half of a pair of marks,
// no item of a list and no colon that leads nowhere.
func standsAlone(text, quote string) bool {
	if !slices.Contains(prose.Sentences(text), quote) || strings.ContainsAny(quote, "*_`~\"“”„«»「」()[]<>|") {
		return false
	}
	parts := strings.Split(text, quote)
	return !slices.ContainsFunc(parts[:len(parts)-1], func(before string) bool {
		line := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
		return line != "" && !strings.ContainsFunc(line, unicode.IsLetter) || strings.HasSuffix(strings.TrimSpace(before), ":")
	})
}
