package rubrics

import (
	"strings"
	"testing"
)

func TestAdviceKeepsTheMeaningOfASentence(t *testing.T) {
	for sentence, want := range map[string]string{
		`Says "sorry".`:                                   `contains: "sorry"`,
		`Doesn’t use the word "utilize".`:                 `not_contains: "utilize"`,
		`Explains it without saying "just".`:              ``,
		`Explains it without using "just".`:               `not_contains: "just"`,
		`Starts with "Dear" and ends with "Bye".`:         `starts_with: "Dear"; ends_with: "Bye"`,
		`Includes "if or when" and does not say "never".`: `contains: "if or when"; not_contains: "never"`,
		`Is under 50 words. If it is late, say "sorry".`:  `words: {max: 49}`,
		`Does not use more than three sentences.`:         `sentences: {max: 3}`,
		`Say "use", not "utilize".`:                       ``,
		`Say 'use' (never 'utilize').`:                    ``,
		`Use “email” and not e-mail.`:                     ``,
		`Uses "help" instead of "assist".`:                ``,
		`Instead of "assist", use "help".`:                ``,
		`Use "percent" for percentages.`:                  ``,
		`Mentions "refund" or "credit".`:                  ``,
		`Says "sorry" at most once.`:                      ``,
		`Do not ever say "unfortunately".`:                ``,
		`Does not start with "Sure".`:                     ``,
		`When the order is late, says "sorry".`:           ``,
		`Is not written all in uppercase.`:                ``,
	} {
		if got := strings.Join(ChecksFor(sentence), "; "); got != want {
			t.Errorf("ChecksFor(%s) = %s; want %s", sentence, got, want)
		}
	}
}
