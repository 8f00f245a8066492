package words

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestSplitters(t *testing.T) {
	const text = "Don't e-mail a_b -- 3.5 cafe\u0301s ❤️ 東京へ ไทย"
	for want, s := range map[string]Splitter{
		"Don t e mail a b 3 5 cafe\u0301s 東京へ ไทย":     {},
		"Don't e-mail a b 3 5 cafe\u0301s 東京へ ไทย":     {Joiners: "'-"},
		"Don t e mail a b 3 5 cafe\u0301s 東 京 へ ไทย":   {Alone: IsIdeographic},
		"Don t e mail a b 3 5 cafe\u0301s 東 京 へ ไ ท ย": {Alone: IsUnspaced},
	} {
		var got []string
		for w := range s.All(text) {
			got = append(got, w.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestFoldedAndFields(t *testing.T) {
	const text = "‘We’re’ ＯＫ,\u00a0コーヒー2杯"
	if got := Folded(text); !slices.Equal(got, strings.Fields("we're ok コ ー ヒ ー2 杯")) {
		t.Errorf("Folded gave %q", got)
	}
	if got := Fields(text); !slices.Equal(got, strings.Fields("‘We’re’ ＯＫ, コ ー ヒ ー 2 杯")) {
		t.Errorf("Fields gave %q", got)
	}
}

func TestEveryLetterIsInOneWord(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "É", "7", " ", "'", "-", "\u0301", "東", "ไ", "\n", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		text, end := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""), 0
		for w := range (Splitter{Joiners: "'", Alone: IsUnspaced}).All(text) {
			if strings.ContainsFunc(text[end:w.Start], unicode.IsLetter) || w.Text != text[w.Start:w.End] ||
				strings.Trim(w.Text, "'") != w.Text || strings.ContainsAny(w.Text, " -\n") {
				t.Fatalf("%q gave %+v", text, w)
			}
			end = w.End
		}
		if strings.ContainsFunc(text[end:], unicode.IsLetter) {
			t.Fatalf("%q lost its end", text)
		}
	})
}
