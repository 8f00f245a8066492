package page

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/hone/hone/internal/report"
)

var pieces = []string{
	"a", "1", " ", "\n", "\n\n", "|", "`", "```", "*", "_", "~~", "# ", "- ", "+ ", "1. ", "2) ", "> ", "---", "===", "\\", "&amp;",
	"<b>", "</pre>", "</details>", "<script>", "<!--", "[a](b)", "![a](b)", "https://example.com", "www.example.com",
	"ann@example.com", "@ann", "#12", "$1", "\"", "\x1b", "漢",
}

var tag = regexp.MustCompile(`<[^>]*>`)

func pageOf(text string) Page {
	return Page{Title: text, Lead: text + ".", Sections: []Section{{
		Title: text, Table: [][]string{{"x", text}, {text, "x"}}, Notes: []string{text},
		Bars: []Bar{{Label: text}}, Changes: []Change{{Label: text}},
		Pairs: []Pair{{text, text, [2]Text{{text, text}, {text, text}}, []string{text}}},
	}}}
}

// Whatever a report says, a reader is shown the same elements as for one plain word, and all of the text.
func TestTextStaysText(t *testing.T) {
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	render := func(t *rapid.T, text string) (fromMarkdown, page string) {
		var markdown, converted, whole bytes.Buffer
		p := pageOf(text)
		if p.WriteMarkdown(&markdown) != nil || github.Convert(markdown.Bytes(), &converted) != nil || p.WriteHTML(&whole) != nil {
			t.Fatal("it cannot be drawn")
		}
		return converted.String(), whole.String()
	}
	elements := func(page string) []string { return regexp.MustCompile(`<[^\s>]*`).FindAllString(page, -1) }
	visible := strings.NewReplacer(" ", "", "\n", "", "\x1b", "", "\u2060", "").Replace
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(t, "pieces"), "") + "z"
		markdown, page := render(t, text)
		plainMarkdown, plainPage := render(t, "Q")
		if !slices.Equal(elements(markdown), elements(plainMarkdown)) || !slices.Equal(elements(page), elements(plainPage)) {
			t.Fatalf("%q changed the elements:\n%s", text, markdown)
		}
		want := strings.ReplaceAll(tag.ReplaceAllString(plainMarkdown, ""), "Q", text)
		if got := html.UnescapeString(tag.ReplaceAllString(markdown, "")); visible(got) != visible(want) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestWrapKeepsTheTextWithinTheWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := rapid.StringMatching(`[ab漢 \n]{0,40}`).Draw(t, "text"), rapid.IntRange(2, 9).Draw(t, "width")
		lines := report.Wrap(text, width)
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return uniseg.StringWidth(line) > width })
		if tooWide || strings.Join(strings.Fields(strings.Join(lines, "")), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("got %q", lines)
		}
	})
	if got := report.Wrap("one two three", 8); !slices.Equal(got, []string{"one two", "three"}) {
		t.Errorf("got %q", got)
	}
}
