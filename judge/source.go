package judge

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// A source is the text that claims must rest on, in passages that can be searched.
type source struct {
	text     string
	passages []string
	// passagesWith maps a stem to the passages that have it.
	passagesWith map[string][]int
}

// passageBytes is the most that a passage holds: a few sentences.
const passageBytes = 700

func newSource(text string) *source {
	s := &source{text: strings.TrimSpace(text), passagesWith: map[string][]int{}}
	for rest := s.text; rest != ""; {
		size := passageSize(rest)
		for _, stem := range stemsOf(rest[:size]) {
			s.passagesWith[stem] = append(s.passagesWith[stem], len(s.passages))
		}
		s.passages, rest = append(s.passages, rest[:size]), rest[size:]
	}
	return s
}

// passageSize returns where the first passage of text ends: at the strongest break in the
// second half of the room that it has.
func passageSize(text string) int {
	if len(text) <= passageBytes {
		return len(text)
	}
	for _, mark := range []string{"\n\n", ". ", "。", "\n", " "} {
		if at := strings.LastIndex(text[:passageBytes], mark); at >= passageBytes/2 {
			return at + len(mark)
		}
	}
	size := passageBytes
	for size > passageBytes-utf8.UTFMax && !utf8.RuneStart(text[size]) {
		size--
	}
	return size
}

// has reports whether the source has a word with this stem.
func (s *source) has(stem string) bool { return len(s.passagesWith[stem]) > 0 }

// novelty says how much of a sentence's wording the source lacks, of the words that counts takes.
// share is that of its stems; a few are added to the count, so that one new word in a short
// sentence is not alarming. pairs counts new words side by side, as in "business class",
// which are more often an added detail than a rewording.
func (s *source) novelty(sentence string, counts func(word string) bool) (share float64, pairs int) {
	const padding = 4
	added := map[string]bool{}
	for _, clause := range clauseBreak.Split(sentence, -1) {
		afterNew := false
		for _, word := range words.Folded(clause) {
			isNew := counts(word) && !s.has(stem(word))
			if isNew {
				added[stem(word)] = true
			}
			if isNew && afterNew {
				pairs++
			}
			afterNew = isNew
		}
	}
	return float64(len(added)) / float64(len(stemsOf(sentence))+padding), pairs
}

// A view says how much of a source one request may show.
type view struct {
	// whole is the longest source that is shown whole, and excerpt what is shown of a longer
	// one. Both are in bytes.
	whole, excerpt int
}

var (
	// claimView goes with a request for each claim. It fits a context of 4,096 tokens.
	claimView = view{whole: 9000, excerpt: 3000}
	// batchView goes with a request for several claims.
	batchView = view{whole: 60_000, excerpt: 24_000}
)

// within narrows v to half of a model's context, if that is known, at three bytes a token.
func (v view) within(model llm.Info) view {
	if model.Context == 0 {
		return v
	}
	room := max(passageBytes, model.Context*3/2)
	return view{min(v.whole, room), min(v.excerpt, room)}
}

// excerpt returns the whole source if it fits the view. Otherwise it returns, in their order,
// the passages that best match the claims. Each claim picks in turn, so that none goes without.
func (s *source) excerpt(claims []string, v view) string {
	if len(s.text) <= v.whole {
		return s.text
	}
	room := v.excerpt
	rankings := make([][]int, len(claims))
	for i, claim := range claims {
		rankings[i] = s.rank(claim)
	}
	chosen := map[int]bool{}
	for place := range room / (passageBytes / 2) {
		for _, ranking := range rankings {
			if place < len(ranking) && !chosen[ranking[place]] && len(s.passages[ranking[place]]) <= room {
				chosen[ranking[place]] = true
				room -= len(s.passages[ranking[place]])
			}
		}
	}
	if len(chosen) == 0 {
		return s.passages[0] // nothing matches, and the judge still needs something to say no to
	}
	var out strings.Builder
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		if out.Len() > 0 && !chosen[i-1] {
			out.WriteString("\n…\n")
		}
		out.WriteString(s.passages[i])
	}
	return strings.TrimSpace(out.String())
}

// rank returns the passages that share a stem with claim, the best first. A rare stem
// counts for more than a common one.
func (s *source) rank(claim string) []int {
	scores := map[int]float64{}
	for _, stem := range stemsOf(claim) {
		holders := s.passagesWith[stem]
		rarity := math.Log(1 + float64(len(s.passages))/float64(1+len(holders)))
		for _, passage := range holders {
			scores[passage] += rarity
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
}
