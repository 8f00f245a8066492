package rubrics

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/testkit"
)

const houseStyle = `---
title: House style
nav:
  - text: Tone
---
Every reply should meet these rules.

- [ ] Apologises for the
  trouble with {{order}}.
- Gives a way to reach us
  - by phone
  - by post

  | Day | Open |
  |-----|------|
  | Mon | yes  |

A reply must never:

- promise a date

## Dates

We have offices on three continents.

Spell out the month. For example:

- *3 May*

> Use 3/5 at your peril.

## Words to avoid

- leverage

## Names

- **GitHub**
- **Wi-Fi**

## See also

- Read the handbook.
`

func listed(passages []Passage) []string {
	var lines []string
	for _, p := range passages {
		lines = append(lines, fmt.Sprintf("%d %s", p.Line, p.Text))
	}
	return lines
}

func TestAGuideIsReadAsRules(t *testing.T) {
	rules := []string{
		"8 Apologises for the trouble with {{order}}.",
		"10 Gives a way to reach us: by phone; by post",
		"20 A reply must never: promise a date",
		"26 Dates: Spell out the month. (Where this applies.)",
		"34 Words to avoid: leverage",
		"38 Where this term occurs, it is written as shown: **GitHub**",
		"39 Where this term occurs, it is written as shown: **Wi-Fi**",
	}
	leftOut := []string{"14 table", "24 paragraph with no rule", "28 list of examples", "30 quotation", "41 section of examples or links"}
	for _, text := range []string{houseStyle, strings.ReplaceAll(houseStyle, "\n", "\r\n"), strings.ReplaceAll(houseStyle, "\n", "\r")} {
		guide := ReadGuide(text)
		if got := listed(guide.Rules); !slices.Equal(got, rules) {
			t.Errorf("rules:\n%s", strings.Join(got, "\n"))
		}
		if got := listed(guide.LeftOut); !slices.Equal(got, leftOut) {
			t.Errorf("left out:\n%s", strings.Join(got, "\n"))
		}
	}
}

func TestAnyGuideGivesRulesOnItsOwnLines(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\n\n", "- ", "  - ", "1. ", "# ", "> ", "Use it", "Never", ":", ".", "**", "[a](b)", "|a|\n|-|", "---", "```", "[ ] "})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")
		for _, rule := range ReadGuide(text).Rules {
			if strings.TrimSpace(rule.Text) == "" || rule.Line < 1 || rule.Line > 1+strings.Count(text, "\n") {
				t.Fatalf("%q gave %+v", text, rule)
			}
		}
	})
}

func TestARealStyleGuide(t *testing.T) {
	for page, want := range map[string]string{
		"numbers-and-percentages":         "spell out numbers *one* through *nine*",
		"plain-language":                  "Words to avoid: streamline",
		"punctuation":                     "We use the serial comma",
		"specific-words-and-phrases":      "as shown: **email**, not e-mail",
		"technical-and-interface-writing": "Use sentence case for headings.",
		"urls-and-filenames":              "Creating filenames: Use hyphens",
	} {
		data, err := os.ReadFile(testkit.Data(t, "style-guide/"+page+".md"))
		if err != nil {
			t.Fatal(err)
		}
		rules := strings.Join(listed(ReadGuide(string(data)).Rules), "\n")
		if !strings.Contains(rules, want) {
			t.Errorf("%s lacks %q", page, want)
		}
		for _, noRule := range []string{"href:", "{{", "*Bananas*", "Starting point", "WebAIM", "King County"} {
			if strings.Contains(rules, noRule) {
				t.Errorf("%s has %q in a rule", page, noRule)
			}
		}
	}
}
