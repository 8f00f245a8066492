package edit

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestApply(t *testing.T) {
	replace := func(old, text string) string {
		return "a.py\n```\n" + searchMark + "\n" + old + divideMark + "\n" + text + replaceMark + "\n```"
	}
	const refused = ""
	for reply, want := range map[string]string{
		"**a.py**\n```python\nnew\n```":                   "new\r\n",
		"### File: `a.py`\n\n```\nnew\n```":               "new\r\n",
		"Here is `a.py` again:\n```\nnew\n```":            "new\r\n",
		"Sure.\n```\nnew\n```\nUse it so:\n```\nrun\n```": "new\r\n",
		replace("two\n", "2\n"):                           "one\r\n2\r\none\r\n",
		replace("one\n", "1\n"):                           refused,
		replace("wo\n", "2\n"):                            refused,
		"a.py\n```\nnew":                                  refused,
		"a.py\n```\nnew\n# ... rest of the code\n```":     refused,
		"No code.":                   refused,
		"unseen.py\n```\nnew\n```":   refused,
		"../b.py\n```\nnew\n```":     refused,
		"/b.py\n```\nnew\n```":       refused,
		".git/config\n```\nnew\n```": refused,
		"link/b.py\n```\nnew\n```":   refused,
	} {
		dir := folder(t, map[string]string{"a.py": "one\r\ntwo\r\none\r\n", "unseen.py": "kept\n"})
		if err := os.Symlink(t.TempDir(), filepath.Join(dir, "link")); err != nil {
			t.Fatal(err)
		}
		err := Apply(dir, reply, "", []File{{Path: "a.py"}, {Path: "test_a.py", ReadOnly: true}})
		got, _ := os.ReadFile(filepath.Join(dir, "a.py"))
		if _, isRefusal := errors.AsType[Refusal](err); isRefusal != (want == refused) || !isRefusal && string(got) != want {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
}

func TestFilesAsShownAreReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"```", "````", "```go", "b.md", "", "  x"})).Draw(t, "lines")
		text := strings.Join(append(lines, "end\n"), "\n")
		blocks, err := blocksOf(Show([]File{{Path: "a.md", Text: text}}))
		if err != nil || !slices.Equal(blocks, []block{{"a.md", text}}) {
			t.Fatalf("got %q, %v", blocks, err)
		}
	})
}

func TestChoose(t *testing.T) {
	files := map[string]string{"a.go": "func other() {}", "b.go": "func parseDate() {}", "c.go": "func unrelated() {}", "d.bin": "parseDate\x00", "go.sum": "parseDate"}
	var got []string
	for _, f := range Choose(folder(t, files), slices.Sorted(maps.Keys(files)), "Call parseDate from c.go", 50) {
		got = append(got, f.Path)
	}
	if !slices.Equal(got, []string{"c.go", "b.go"}) {
		t.Errorf("got %v", got)
	}
}
