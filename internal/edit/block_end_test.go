package edit

import "testing"

func TestAReplyThatWasStoppedAtItsBlocksEndIsWhole(t *testing.T) {
	f := File{Path: "a.py", Text: "x = 0\n"}
	for _, reply := range []string{
		"```python\nx = 1", "```python\nx = 1\n```", "```python\nx = 1\n```\n\nWait, or:\n```python\nx = 2",
	} {
		if got, err := Rewrite(f, WithBlockEnd(reply)); got != "x = 1\n" {
			t.Errorf("%q gave %q, %v", reply, got, err)
		}
	}
}

func TestAReplyIsNotStoppedWhereAFenceMayBeContent(t *testing.T) {
	for _, c := range []struct {
		shown []File
		task  string
		want  bool
	}{
		{[]File{{Path: "a.py"}}, "Fix it.", true},
		{[]File{{Path: "a.md"}}, "Fix it.", false},
		{[]File{{Path: "a.py", Text: "FENCE = '```'"}}, "Fix it.", false},
		{[]File{{Path: "a.py"}}, "Print it between ``` lines.", false},
		{[]File{{Path: "a.py"}, {Path: "b.py"}}, "Fix both.", false},
	} {
		if CanStopAtBlockEnd(c.shown, c.task) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
