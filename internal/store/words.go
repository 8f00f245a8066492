package store

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone/internal/words"
)

// Both databases are given the same terms, so that a search finds the same runs in each.
// A term is a word, two words that are joined as in T-17, or the digest of a tag.

const (
	mostWordBytes = 60
	// mostTerms keeps an entry well within the 1 MB that PostgreSQL allows it.
	mostTerms = 6000
)

// indexWords yields a text's words in lower case and without accents, and whether each is joined
// to the one before. Stored terms were made by it, so what it yields must not change.
func indexWords(text string) iter.Seq2[string, bool] {
	plain := strings.Map(func(r rune) rune {
		switch isAccent := r >= 0x300 && r <= 0x36f; {
		case isAccent:
			return -1
		case unicode.IsNumber(r) && !unicode.IsDigit(r) && !words.IsUnspaced(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return func(yield func(string, bool) bool) {
		end := 0
		for w := range (words.Splitter{Alone: words.IsUnspaced}).All(plain) {
			joined := end > 0 && strings.Trim(plain[end:w.Start], "-‐–_.,@/:'’#") == ""
			size := min(len(w.Text), mostWordBytes)
			for size < len(w.Text) && !utf8.RuneStart(w.Text[size]) {
				size++
			}
			if end = w.End; !yield(w.Text[:size], joined) {
				return
			}
		}
	}
}

func tagTerm(tag string) string { return fmt.Sprintf("_%.6x", sha256.Sum256([]byte(tag))) }

// indexTerms returns the distinct terms of an entry, with spaces between.
func indexTerms(tags, texts []string) string {
	var terms []string
	seen := map[string]bool{}
	add := func(term string) {
		if !seen[term] && len(terms) < mostTerms {
			seen[term], terms = true, append(terms, term)
		}
	}
	for _, tag := range tags {
		add(tagTerm(tag))
	}
	for _, text := range texts {
		before := ""
		for word, joined := range indexWords(text) {
			if add(word); joined {
				add(before + "_" + word)
			}
			before = word
		}
	}
	return strings.Join(terms, " ")
}

// A term is what a search looks for.
type term struct {
	text string
	// isPrefix also finds the terms that start with it.
	isPrefix bool
}

// searchTerms returns the terms that a run must all have. A longer word also finds those
// that start with it. A short number does not, so that 17 does not find 170.
func searchTerms(text string) []term {
	const fewestLetters, fewestWithDigits, mostSought = 4, 8, 32
	var terms []term
	before, beforeIsAlone := "", false
	for word, joined := range indexWords(text) {
		length := utf8.RuneCountInString(word)
		isPrefix := length >= fewestWithDigits || length >= fewestLetters && !strings.ContainsFunc(word, unicode.IsDigit)
		switch {
		case !joined:
			terms = append(terms, term{word, isPrefix})
		case beforeIsAlone:
			terms[len(terms)-1] = term{before + "_" + word, isPrefix}
		default:
			terms = append(terms, term{before + "_" + word, isPrefix})
		}
		if before, beforeIsAlone = word, !joined; len(terms) == mostSought {
			break
		}
	}
	return terms
}
