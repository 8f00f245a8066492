package edit

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

// lookalikes are lines of a file that look like the edit format.
var lookalikes = rapid.SampledFrom([]string{
	"```", "````", "```go", "~~~", "  ```", "a.md", "b.md", "", "  x", "text", searchMark, divideMark, replaceMark,
	"--- a/a.md", "+++ b/a.md", "-- x", "++ y", "@@ -1 +1 @@", "-text", "<think>", "</think>", "DELETE: a.md",
})

func joined(lines []string) string {
	return strings.Join(append(slices.Clone(lines), ""), "\n")
}

func exactOrRefused(t *rapid.T, old, reply, want string, mayRefuse bool) {
	got, err := Rewrite(File{Path: "a.md", Text: old}, reply)
	if _, refused := errors.AsType[Refusal](err); refused && mayRefuse {
		return
	}
	if err != nil || got != want {
		t.Fatalf("the reply\n%s\ngave %q, %v; want %q", reply, got, err, want)
	}
}

func TestAFileAsShownIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := joined(append(rapid.SliceOf(lookalikes).Draw(t, "lines"), "end"))
		exactOrRefused(t, "old\n", Show([]File{{Path: "a.md", Text: text}}), text, false)
	})
}

// The file is well-formed Markdown. A fenced part that held only a blank line and a path would be
// the very text of a reply with two files, so none starts with a blank line.
func TestAFileInTooShortAFenceIsWholeOrRefused(t *testing.T) {
	plain := lookalikes.Filter(func(line string) bool { return !strings.HasPrefix(line, "```") })
	rapid.Check(t, func(t *rapid.T) {
		lines := []string{"# Title"}
		for range rapid.IntRange(0, 3).Draw(t, "parts") {
			fence := rapid.SampledFrom([][2]string{{"```", "```"}, {"```go", "```"}, {"````", "````"}}).Draw(t, "fence")
			first := plain.Filter(func(line string) bool { return line != "" }).Draw(t, "first")
			lines = slices.Concat(lines, rapid.SliceOfN(plain, 0, 2).Draw(t, "before"), []string{fence[0], first},
				rapid.SliceOfN(plain, 0, 2).Draw(t, "inside"), []string{fence[1]})
		}
		text := joined(append(lines, rapid.SliceOfN(plain, 0, 2).Draw(t, "after")...))
		exactOrRefused(t, "old\n", "a.md\n```\n"+text+"```", text, true)
	})
}

func TestAnEditIsExactOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(lookalikes, 1, 8).Draw(t, "lines")
		from := rapid.IntRange(0, len(lines)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(lines)).Draw(t, "to")
		text := rapid.SliceOfN(lookalikes, 0, 3).Draw(t, "text")
		want := joined(slices.Concat(lines[:from], text, lines[to:]))
		usual := anEdit(joined(lines[from:to]), joined(text))
		if strings.Count(usual, searchMark) == 1 || strings.Count(usual, replaceMark) == 1 { // Or else it is two edits.
			exactOrRefused(t, joined(lines), "a.md\n```\n"+usual+"```", want, true)
		}

		// With longer marks, only lines that occur twice are a reason to refuse.
		longer := "a.md\n```\n<<<<<<<<< SEARCH\n" + joined(lines[from:to]) + "=========\n" + joined(text) + ">>>>>>>>> REPLACE\n```"
		exactOrRefused(t, joined(lines), longer, want, len(parse(joined(lines)).find(lines[from:to])) > 1)
	})
}

func TestARealDiffIsApplied(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) string {
			return joined(rapid.SliceOfN(lookalikes, 1, 12).Draw(t, name)) + rapid.SampledFrom([]string{"", "end"}).Draw(t, "end")
		}
		old, want := draw("old"), draw("new")
		if diff := udiff.Unified("a/a.md", "b/a.md", old, want); diff != "" {
			exactOrRefused(t, old, "```diff\n"+diff+"```", want, false)
		}
	})
}
