package edit

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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

func anEdit(old, text string) string {
	return searchMark + "\n" + old + divideMark + "\n" + text + replaceMark + "\n"
}

var project = map[string]string{"a.py": "one\r\ntwo\r\none\r\n", "README.md": "Old.\n", "unseen.py": "kept\n"}

// apply returns the files of the project that a reply changes. One that it deletes is "gone".
func apply(t *testing.T, reply string) (map[string]string, error) {
	dir := folder(t, project)
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	r, err := Read(reply, "Fix a.py", []File{{Path: "a.py"}, {Path: "README.md"}, {Path: "test_a.py", ReadOnly: true}})
	if err == nil {
		err = r.Apply(dir)
	}
	changed := map[string]string{}
	for name := range project {
		changed[name] = "gone"
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			if changed[name] = string(data); string(data) == project[name] {
				delete(changed, name)
			}
		}
		return nil
	})
	return changed, err
}

func TestRepliesThatAreApplied(t *testing.T) {
	type files = map[string]string
	whole, edited := files{"a.py": "new\r\n"}, files{"a.py": "one\r\n2\r\none\r\n"}
	const diff = "--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n one\n"
	const readme = "# Use\n\ncalc.py\n```python\nx\n```\n\nDELETE: a.py\n"
	for _, c := range []struct {
		reply string
		want  files
	}{
		{"**a.py**\n```python\nnew\n```", whole},
		{"### File: `a.py`\n\n```\nnew\n```", whole},
		{"Here is `a.py` again:\n```\nnew\n```", whole},
		{"Sure.\n```\nnew\n```\nUse it so:\n```\nrun\n```", whole},
		{"First:\n```sh\npip install x\n```\nThen:\n```python\nnew\n```", whole},
		{"a.py\n```\nnew\n```\nRun `a.py` like this:\n```\npython a.py\n```", whole},
		{"This needs `json.loads`:\n~~~python\nnew\n~~~", whole},
		{"a.py\n```\none\ntwo\none\n```\nbecomes\n\na.py\n```\nnew\n```", whole},
		{"<think>\nb.py\n```\nwrong\n```\n</think>\na.py\n```\nnew\n```", whole},
		{"a.py\n```\nnew\n```\nWait. <thinking>\nb.py\n```\nwrong\n```\n</thinking> No.", whole},
		{"1. `a.py`:\n   ```python\n   new\n   ```", whole},
		{"a.py\n\n    if x:\n\n        y\n\nDone.", files{"a.py": "if x:\r\n\r\n    y\r\n"}},
		{"- a.py\n    ```\n    " + strings.ReplaceAll(anEdit("two\n", "2\n"), "\n", "\n    ") + "```", edited},
		{"a.py\n```\n" + anEdit("two\n", "2\n") + "```", edited},
		{"a.py\n" + anEdit("two\n", "x\n") + "\nThen:\n" + anEdit("x\n", "2\n"), edited},
		{"```diff\n" + diff + "```", edited},
		{"Here:\n\ndiff --git a/a.py b/a.py\nindex 1..2 100644\n" + diff + "\nThat is all.", edited},
		{"a.py\n```diff\n@@ -40,9 +40,9 @@\n-two\n+2\n```", edited},
		{"a.py\n```diff\n-two\n+2\n```", edited},
		{"```\n--- a.py\n+++ a.py\n@@ -3 +3 @@\n-one\n+3\n```", files{"a.py": "one\r\ntwo\r\n3\r\n"}},
		{"--- /dev/null\n+++ b/b/c.py\n@@ -0,0 +1 @@\n+x\n--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n",
			files{"b/c.py": "x\n", "a.py": "gone"}},
		{"diff --git a/a.py b/b.py\nrename from a.py\nrename to b.py\n", files{"a.py": "gone", "b.py": project["a.py"]}},
		{"fix.patch\n```diff\n" + diff + "```", files{"fix.patch": diff}},
		{"```go title=\"b.go\"\npackage b\n```", files{"b.go": "package b\n"}},
		{"README.md\n```markdown\n" + readme + "```\nDone.", files{"README.md": readme}},
		{"README.md\n```\nNew.\n```\n\na.py\n```\nnew\n```", files{"README.md": "New.\n", "a.py": "new\r\n"}},
		{"README.md\n```\n" + anEdit("Old.\n", "```\nx\n```\n") + "```", files{"README.md": "```\nx\n```\n"}},
		{"FORMAT.md\n```\nSo:\n" + anEdit("a\n", "b\n") + "```", files{"FORMAT.md": "So:\n" + anEdit("a\n", "b\n")}},
		{"README.md (whole file)\n```\n" + anEdit("Old.\n", "b\n") + "```", files{"README.md": anEdit("Old.\n", "b\n")}},
		{"DELETE: `unseen.py`", files{"unseen.py": "gone"}},
		{"RENAME: a.py -> src/b.py\nsrc/b.py\n```\nnew\n```", files{"a.py": "gone", "src/b.py": "new\r\n"}},
	} {
		if got, err := apply(t, c.reply); err != nil || !maps.Equal(got, c.want) {
			t.Errorf("%q: got %q, %v", c.reply, got, err)
		}
	}
}

func TestRepliesThatAreRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"a.py\n```\n" + anEdit("one\n", "1\n") + "```", "occur 2 times"},
		{"a.py\n```\n" + anEdit("wo\n", "2\n") + "```", `it has "two", not "wo"`},
		{"a.py\n```\n" + anEdit("", "2\n") + "```", "no lines to replace"},
		{"a.py\n```\n" + anEdit("two\n", "Heading\n=======\n") + "```", "marks longer"},
		{"a.py\n```\n" + searchMark + "\ntwo\n```", "lacks its"},
		{"README.md\n```\nSo:\n" + anEdit("Old.\n", "b\n") + "```", wholeNote},
		{"README.md\n```\n# Use\n```\nrun\n```\nMore.\n```", "longer than any inside"},
		{"README.md\n```\n# Use\n```\n./run.sh\n```\nMore.\n```", "longer than any inside"},
		{"a.py\n```python\n\"\"\"Use:\n```\nrun\n```\n\"\"\"\nx = 1\n```", "longer than any inside"},
		{"a.py\n```\nnew", "never closed"},
		{"a.py\n```\n```", "empty"},
		{"a.py\n```\nx\n```\na.py\n```\ny\n```", "twice"},
		{"a.py\n```\nnew\n# ... rest of the code\n```", "in full"},
		{"a.py\n```diff\n@@ @@\n-one\n+1\n```", "occur 2 times"},
		{"--- a/a.py\n+++ b/a.py\n@@ @@\n-two\n+2\none\n+3\n", "must start with"},
		{"--- /dev/null\n+++ b/unseen.py\n@@ -0,0 +1 @@\n+x\n", "it exists"},
		{"No code.", "named no file"},
		{"<think>\na.py\n```\nnew\n```", "named no file"},
		{"unseen.py\n```\nnew\n```", "have not seen"},
		{"../b.py\n```\nnew\n```", "outside"},
		{"/b.py\n```\nnew\n```", "outside"},
		{".git/config\n```\nnew\n```", "outside"},
		{"--- a/../b.py\n+++ b/../b.py\n@@ -0,0 +1 @@\n+x\n", "outside"},
		{"link/b.py\n```\nnew\n```", "link/b.py"},
		{"DELETE: b.py", "no such file"},
		{"RENAME: a.py -> ../b.py", "outside"},
		{"RENAME: a.py -> unseen.py", "exists"},
	} {
		_, err := apply(t, c[0])
		if refusal, _ := errors.AsType[Refusal](err); !strings.Contains(string(refusal), c[1]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestRequestsAndProse(t *testing.T) {
	r, err := Read("I need more.\nSHOW: `b.py`, c.py\n\nd.py\n```\nSHOW: e.py\nBLOCKED: no\n```", "", nil)
	if err != nil || !slices.Equal(r.Wanted, []string{"b.py", "c.py"}) || r.Prose != "I need more." {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRewriteChangesOnlyItsFile(t *testing.T) {
	f := File{Path: "../my docs/a.md", Text: byteOrderMark + "one\r\ntwo\nthree"}
	for reply, want := range map[string]string{
		anEdit("one\n", "1\n"):                                    byteOrderMark + "1\ntwo\nthree",
		f.Path + "\n```\n" + anEdit("three\n", "3\n") + "```":     byteOrderMark + "one\r\ntwo\n3",
		"--- a/a.md\n+++ b/a.md\n@@ @@\n one\n-two\n+2\n three\n": byteOrderMark + "one\r\n2\nthree",
		"b.md\n```\nnew\n```":                                     "",
	} {
		if got, err := Rewrite(f, reply); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
}
