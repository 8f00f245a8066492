package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestProseLeavesOutWhatNoReaderReadsAsProse(t *testing.T) {
	for source, want := range map[string]string{
		"---\ntitle: x\n---\n\nText.\n":                         "Text.\n",
		"\ufeff---\r\ntitle: x\r\n---\r\nText.":                 "Text.",
		"+++\ntitle = 'x'\n+++\nText.":                          "Text.",
		"---\n\nA rule, and then text.\n\n---\nMore.":           "---\n\nA rule, and then text.\n\n---\nMore.",
		"A.\n\n```go\nx\n```\n\nB.":                             "A.\n\nB.",
		"A.\n\n````\n```\nx\n```\n````\n\nB.":                   "A.\n\nB.",
		"A.\n~~~\n~~~\nB.":                                      "A.\nB.",
		"A.\n\n```\nnever closed":                               "A.\n\n",
		"A.\n\n    x\n\n    y\n\nB.":                            "A.\n\nB.",
		"- a\n\n  ```\n  x\n  ```\n\n    b\n":                   "- a\n\n    b\n",
		"> ```\n> x\n> ```\n> b":                                "> b",
		"Use `a` or ``b ` c``.":                                 "Use § or §.",
		"A lone ` stays.":                                       "A lone ` stays.",
		"See [the *guide*](a_(b).md \"title\") now.":            "See the *guide* now.",
		"[![alt](a.png)](b)":                                    "alt",
		"[a][x] and [x], but [y].\n\n[x]: http://a.example 't'": "a and x, but [y].\n\n",
		"At <https://a.example> or (https://b.example/c).":      "At § or (§).",
		`[a]({{ "/b" | url }}) {% if c %}`:                      "a §",
		"A <b class=x>b</b><br>c <code>d</code> <!-- e -->.":    "A b\nc § .",
		"<div id=a>\nText\n</div>\n\n<script>\nx\n</script>\n":  "\n\nText\n\n\n\n",
		"| a | `b` |\n|---|---|\n| [c](d) | e |":                "| a | § |\n|---|---|\n| c | e |",
	} {
		if got := Parse(source).Prose("§").Text; got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestEveryLetterOfTheProseIsFoundInTheSource(t *testing.T) {
	bits := []string{"é", "a", " ", "\n", "\n\n", "\r\n", "\t", "`", "```", "~~~", "[", "]", "](", ")", "![", "]: ", "> ", "- ", "# ",
		"    ", "<b>", "<!--", "<pre>", "---\n", "k: ", "{{", "}}", "http://a.example", "a@b.example", "=", "*"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var source strings.Builder
		for range random.IntN(25) {
			source.WriteString(bits[random.IntN(len(bits))])
		}
		view, last := Parse(source.String()).Prose("§"), 0
		for at, r := range view.Text {
			found := view.InSource(Range{at, at + len(string(r))})
			if found.Start < last || r != '§' && r != '\n' && found.Of(source.String()) != string(r) {
				t.Fatalf("%q: %q at %d is found at %v", source.String(), r, at, found)
			}
			last = found.End
		}
	}
}
