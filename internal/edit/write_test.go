package edit

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func applied(t *testing.T, reply string, f File) (string, error) {
	path := filepath.Join(t.TempDir(), f.Path)
	if err := os.WriteFile(path, []byte(f.Text), 0o600); err != nil {
		t.Fatal(err)
	}
	read, err := Read(reply, "", []File{f})
	if err == nil {
		err = read.Apply(filepath.Dir(path))
	}
	text, _ := os.ReadFile(path)
	return string(text), err
}

func TestAWrittenReplyMakesItsChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lines := []string{"a", "b", "  c", "", "}", "```", "=======", "<<<<<<< SEARCH"}
	text := func() string {
		text := "top\n"
		for range random.IntN(12) {
			text += lines[random.IntN(len(lines))] + "\n"
		}
		return text
	}
	for i := range 400 {
		before, after := text(), text()
		if before == after {
			continue
		}
		reply := Write([]Difference{{Path: "a.py", Before: &before, After: &after}}, i%4 == 0)
		if got, err := applied(t, reply, File{Path: "a.py", Text: before}); got != after {
			t.Fatalf("%q became %q, not %q, by %q: %v", before, got, after, reply, err)
		}
	}
}

func TestAnEditOfPartsMeansTheLinesThatWereShown(t *testing.T) {
	f := File{Path: "a.py", Text: "f\nx\ng\nx\n\nh\nx\n", Parts: map[int]bool{2: true, 3: true, 5: true}}
	if shown := f.Shown(); shown != "⋮\ng\nx\n\nh\n⋮\n" {
		t.Errorf("it is shown as %q", shown)
	}
	edit := func(old, text string) string {
		return strings.Join([]string{searchMark, old, divideMark, text, replaceMark, ""}, "\n")
	}
	if got, err := applied(t, "a.py (parts)\n```\n"+edit("g", "1\n2\ng")+edit("x", "y")+"```", f); got != "f\nx\n1\n2\ng\ny\n\nh\nx\n" {
		t.Errorf("it became %q: %v", got, err)
	}
	if got, err := applied(t, "a.py\n```\ng\ny\n```", f); err == nil || got != f.Text {
		t.Errorf("a whole file gave %q, %v", got, err)
	}
}

func TestAnEditOfShownLinesKeepsToThemAndMatchesThePattern(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	shown := []string{"def f(a):", "    b = (a + 1) * 2", "    return b"}
	for range 100 {
		hidden := func() []string { return slices.Repeat(shown[1:], random.IntN(3)) }
		above, changed := hidden(), slices.Clone(shown)
		f := File{Path: "a.py", Parts: map[int]bool{len(above): true, len(above) + 1: true, len(above) + 2: true}}
		at, below := random.IntN(3), hidden()
		changed = slices.Replace(changed, at, at+random.IntN(2), "    c = [a]")
		after := strings.Join(slices.Concat(above, changed, below), "\n") + "\n"
		f.Text = strings.Join(slices.Concat(above, shown, below), "\n") + "\n"
		reply := Write([]Difference{{f.Path, &f.Text, &after, f.Parts}}, false)
		pattern := regexp.MustCompile("^" + EditPattern([]File{f}, true) + "$")
		if got, err := applied(t, reply, f); got != after || !pattern.MatchString(reply) {
			t.Fatalf("%s\ngave %q, %v", reply, got, err)
		}
		if other := strings.Replace(reply, "SEARCH\n", "SEARCH\nx", 1); pattern.MatchString(other) {
			t.Fatalf("the pattern takes a line that was not shown: %s", other)
		}
	}
}
