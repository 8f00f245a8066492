package learn

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/spec"
)

func TestCopies(t *testing.T) {
	const example = "Ticket 4417: we are sorry that your card has not arrived. Shall we send you a new one?"
	const closing = "Thank you for banking with us, and have a pleasant day."
	for _, c := range []struct {
		draft, original, own string
		copied               bool
	}{
		{strings.ToUpper(strings.Replace(example, "4417", "52", 1)), example, "", true},
		{"Ticket 9: we are sorry that your parcel has not arrived. Shall we send you a new one?", example, "", true},
		{"Ticket 9: we are sorry that the fee was charged twice. Which day was it taken?", example, "", false},
		{"Done. " + closing, "Sent. " + closing, "End with: " + closing, false},
		{"card_arrival", "card_arrival", "", false},
		{`{"a b c d e": 1, "f g h i j": "x"}`, `{"a b c d e": 2, "f g h i j": "y"}`, "", false},
		{`{"reply": ["` + example + `"]}`, `{"reply": ["` + example + `"]}`, "", true},
		{"ご連絡ありがとうございます。確認いたします。", "ご連絡ありがとうございます。確認いたします。", "", true},
	} {
		if got := isMostlyFrom(c.draft, c.original, c.own); got != c.copied {
			t.Errorf("%q after %q: copied is %t", c.draft, c.original, got)
		}
	}
}

func TestForeignDetails(t *testing.T) {
	const input = "Ann Okafor\n田中\nHello, I paid $1,295.00 to Globex on 3 May for 2 items from 2023. Please write to ann@example.com. My Card and PIN fail."
	const output = "We will refund $45.20 within 24 hours."
	const own = "Bob\nMy order 5120 is late."
	ordinary := vocabulary{"card": true}
	for draft, want := range map[string][]string{
		"Hello Bob. Please wait 24 hours for your 2 items, your Card and your PIN.": nil,
		"Order 5120 has a fee of $77.10.":                                           nil,
		"It was made in 2023.":                                                      nil,
		"Ann, it is on its way.":                                                    {"Ann"},
		"Dear MS OKAFOR, ask Globex.":                                               {"Okafor", "Globex"},
		"田中様、ありがとうございます。":                                                           {"田中"},
		"You paid $1295 on May 3rd.":                                                {"$1295", "May 3rd", "May"},
		"You get $45.20; write to ann@example.com.":                                 {"$45.20", "ann@example.com"},
	} {
		if got := ordinary.foreignDetails(draft, own, input, output); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", draft, got, want)
		}
	}
}

func TestAnyTextSurvivesInTheLearnedSpec(t *testing.T) {
	dir := t.TempDir()
	base, learned := filepath.Join(dir, "base #1.yaml"), filepath.Join(dir, "learned.yaml")
	if err := os.WriteFile(base, []byte("prompt: '{{text}}'\nrubric: [{words: 3}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	l := &Learner{Note: func(string) {}}
	l.Recipe = must(runner.Load(base, spec.Overrides{}))
	pieces := rapid.SampledFrom([]string{
		"\n", "\r", " ", "\t", "#", ": ", "- ", "{{text}}", `"`, "'", "\\", "~", "null", "007", "é", "\u2028", "\u0085",
		"\x1b", "|", "---", "rubric: x", "word",
	})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		c := &Case{Name: texts.Draw(t, "name"), shown: map[string]string{"text": texts.Draw(t, "text")}}
		a := answer{of: c, output: strings.TrimSpace(texts.Draw(t, "output") + ".")}
		change := &Change{answers: []answer{a}}
		if err := l.Save(&Report{Winner: change, ExamplesFrom: change.caseNames()}, learned, "cases"); err != nil {
			t.Fatal(err)
		}
		s, err := spec.Load(learned)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.ExamplesFor(nil)[0]; got.Output != a.output || !maps.Equal(got.Vars, c.shown) || len(s.Criteria()) != 1 {
			t.Fatalf("got %q from:\n%s", got, must(os.ReadFile(learned)))
		}
	})
}
