package prose

import "testing"

func TestWithClosing(t *testing.T) {
	for _, c := range []struct{ text, closing, want string }{
		{"It is on its way.", "Any questions?", "It is on its way.\n\nAny questions?"},
		{"It is on its way. any questions", "Any questions?", "It is on its way. Any questions?"},
		{`"It is on its way.`, `"`, `"It is on its way."`},
		{"It is on its way.", "?", "It is on its way."},
		{"発送しました。", "？", "発送しました。"},
	} {
		if got := WithClosing(c.text, c.closing); got != c.want {
			t.Errorf("WithClosing(%q, %q) = %q, want %q", c.text, c.closing, got, c.want)
		}
	}
}
