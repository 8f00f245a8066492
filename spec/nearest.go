package spec

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A textIndex finds the texts that are most like another, by the cosine of their TF-IDF vectors.
// Its terms are words and runs of letters, so it needs no stemmer and no spaces between words.
type textIndex struct {
	// plain holds each text's words, in lower case and with single spaces.
	plain    []string
	postings map[string][]posting
	lengths  []float64
}

// A posting is how much of a term one text has.
type posting struct {
	text   int32
	amount float32
}

func newTextIndex(texts []string) *textIndex {
	x := &textIndex{postings: map[string][]posting{}, lengths: make([]float64, len(texts))}
	for i, text := range texts {
		x.plain = append(x.plain, plainWords(text))
		for term, count := range termsOf(x.plain[i]) {
			x.postings[term] = append(x.postings[term], posting{int32(i), float32(dampen(count))})
		}
	}
	for _, term := range slices.Sorted(maps.Keys(x.postings)) { // The order of a sum changes its last digits.
		rarity := x.rarity(term)
		for _, p := range x.postings[term] {
			weight := float64(p.amount) * rarity
			x.lengths[p.text] += weight * weight
		}
	}
	for i, squares := range x.lengths {
		x.lengths[i] = math.Sqrt(max(squares, 1))
	}
	return x
}

func dampen(count int) float64 { return 1 + math.Log(float64(count)) }

func (x *textIndex) rarity(term string) float64 {
	return 1 + math.Log(float64(1+len(x.plain))/float64(1+len(x.postings[term])))
}

// nearest returns the places of the n texts most like the query, the nearest last. Of equals,
// the later text is nearer. The query itself is left out, so that no case is shown its own
// answer, and so is any text that repeats a nearer one.
func (x *textIndex) nearest(query string, n int) []int {
	query = plainWords(query)
	terms, scores := termsOf(query), make([]float64, len(x.plain))
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		rarity := x.rarity(term)
		weight := dampen(terms[term]) * rarity * rarity
		for _, p := range x.postings[term] {
			scores[p.text] += weight * float64(p.amount) / x.lengths[p.text]
		}
	}
	var found []int
	for taken := query; len(found) < n; {
		best := -1
		for i, score := range scores {
			if taken != "" && x.plain[i] == taken {
				scores[i] = -1
			} else if score >= 0 && (best < 0 || score >= scores[best]) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		found, taken, scores[best] = append(found, best), x.plain[best], -1
	}
	slices.Reverse(found)
	return found
}

// plainWords drops case, spacing and punctuation, but for signs that can change an answer.
func plainWords(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsPunct(r) && !strings.ContainsRune("-*/%", r)
	}), " ")
}

// termsOf counts the words at the start of a plain text, and each run of three letters in them.
func termsOf(plain string) map[string]int {
	const mostBytes, run = 8 << 10, 3
	terms := map[string]int{}
	for word := range strings.FieldsSeq(plain[:min(len(plain), mostBytes)]) {
		padded := " " + word + " "
		terms[padded]++
		var starts []int
		for at := range padded {
			starts = append(starts, at)
		}
		starts = append(starts, len(padded))
		for i := run; i < len(starts); i++ {
			terms[padded[starts[i-run]:starts[i]]]++
		}
	}
	return terms
}
