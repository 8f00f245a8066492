package check

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose"
)

// A Unit is something to count in a text.
type Unit string

// The units.
const (
	// Words are runs between white space that hold a letter or a digit. Each
	// Chinese or Japanese character is one.
	Words Unit = "word"
	// Chars are grapheme clusters.
	Chars Unit = "character"
	// Sentences do not end at a common abbreviation or inside a number.
	Sentences Unit = "sentence"
	// Paragraphs are parted by blank lines.
	Paragraphs Unit = "paragraph"
	// Lines are the ones that are not blank.
	Lines Unit = "line"
	// Bullets are Markdown list items, numbered ones too.
	Bullets Unit = "bullet point"
)

// Length passes a draft whose count of the unit is in range.
func Length(unit Unit, in Range) Check {
	how := map[Unit]string{
		Paragraphs: ", with a blank line between paragraphs",
		Bullets:    `, each on its own line starting with "- "`,
	}[unit]
	return &rule{
		requirement: "Write " + in.of(string(unit)) + how + ".",
		caseBlind:   unit != Sentences,
		facts:       facts{lengths: []length{{unit, in}}},
		test: func(text string) hone.Verdict {
			n := unit.Count(text)
			return in.verdict(n, plural(n, string(unit)), "cut at least %d", "add at least %d")
		},
	}
}

// Count returns how many of the unit text holds.
func (u Unit) Count(text string) int {
	switch u {
	case Words:
		return countWords(text)
	case Chars:
		return uniseg.GraphemeClusterCount(text)
	case Sentences:
		return prose.CountSentences(text)
	case Bullets:
		return countBullets(text)
	}
	n, afterBlank := 0, true
	for line := range strings.Lines(text) {
		blank := strings.TrimSpace(line) == ""
		if !blank && (u == Lines || afterBlank) {
			n++
		}
		afterBlank = blank
	}
	return n
}

// wideStops end a sentence with no space after them.
const wideStops = "。！？｡"

func countWords(text string) int {
	n, counted := 0, false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r), strings.ContainsRune(wideStops, r):
			counted = false
		case isIdeographic(r):
			n, counted = n+1, false
		case !counted && isAlphanumeric(r) && r != 'ﾞ' && r != 'ﾟ': // those two are accents
			n, counted = n+1, true
		}
	}
	return n
}

func countBullets(text string) int {
	n := 0
	document := goldmark.DefaultParser().Parse(markdown.NewReader([]byte(text)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		// "- - a" is one bullet: an item counts if it has words of its own.
		if first := node.FirstChild(); entering && node.Kind() == ast.KindListItem && first != nil && first.Lines().Len() > 0 {
			n++
		}
		return ast.WalkContinue, nil
	})
	return n
}
