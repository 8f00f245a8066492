package prose_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/prose"
)

func TestSentences(t *testing.T) {
	const wrapped = "We sent the parcel on Monday, as you asked, to the office in\nParis, where it\nwaits."
	for _, c := range []struct {
		text  string
		want  []string
		count int
	}{
		{"Dr. Lee paid $3.50, e.g. by card. Why? No idea",
			[]string{"Dr. Lee paid $3.50, e.g. by card.", "Why?", "No idea"}, 3},
		{"Hi Sam,\n\nIt shipped.\n\nBest regards,\nAnn",
			[]string{"Hi Sam,", "It shipped.", "Best regards,", "Ann"}, 2},
		{"Hallo Jan,\r\nes kommt am 3. Mai bzw. im 2. Versuch. Gut, z. B. so.",
			[]string{"Hallo Jan,", "es kommt am 3. Mai bzw. im 2. Versuch.", "Gut, z. B. so."}, 2},
		{"# Plan\nDo this:\n1. Wash it\n• Dry it. Fold it\n\n---\n```go\nx\n```",
			[]string{"Plan", "Do this:", "Wash it", "Dry it.", "Fold it", "x"}, 6},
		{wrapped, []string{wrapped}, 1},
		{"I am 30. Come at 5 p.m. We close at 6 p.m. Monday.",
			[]string{"I am 30.", "Come at 5 p.m.", "We close at 6 p.m. Monday."}, 3},
		{`"Why?" she asked. J. K. Rowling knew.`, []string{`"Why?" she asked.`, "J. K. Rowling knew."}, 2},
		{"「行こう。」と言った。晴れです！", []string{"「行こう。」と言った。", "晴れです！"}, 2},
		{"« Viens ! » Il part.", []string{"« Viens ! »", "Il part."}, 2},
		{" \n...\n", nil, 0},
	} {
		if got := prose.Sentences(c.text); !slices.Equal(got, c.want) {
			t.Errorf("Sentences(%q) = %q, want %q", c.text, got, c.want)
		}
		if got := prose.CountSentences(c.text); got != c.count {
			t.Errorf("CountSentences(%q) = %d, want %d", c.text, got, c.count)
		}
	}
}

func TestSentencesAreOrderedSubstringsThatLoseNoWord(t *testing.T) {
	pieces := []string{"word", "Word", " ", " ", "\n", "\r\n", ".", ",", "。", "」", "»", "- ", "3.", "# ", "|", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		sentences, rest := prose.Sentences(text), text
		for _, sentence := range sentences {
			var found bool
			if _, rest, found = strings.Cut(rest, sentence); !found || sentence == "" {
				t.Fatalf("%q is not next in %q", sentence, text)
			}
		}
		if strings.Count(strings.Join(sentences, " "), "ord") != strings.Count(text, "ord") {
			t.Fatalf("%q loses a word of %q", sentences, text)
		}
	})
}
