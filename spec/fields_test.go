package spec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

// requirementOf returns what the writer is told of a criterion, or the error.
func requirementOf(t *testing.T, o Overrides, vars map[string]string) string {
	s, err := new(Spec).With(o)
	if err != nil {
		return err.Error()
	}
	l, err := s.Evaluation(t.Context(), &Models{}, vars)
	if err != nil {
		return err.Error()
	}
	return l.Rubric[0].Text
}

func TestBoundsAndPlacesAsTheWriterIsToldThem(t *testing.T) {
	vars := map[string]string{"input": `a b c d e f g h i "j"`, "n": "007", "code": "1) + (1"}
	for criterion, want := range map[string]string{
		`words: {max: 1.3 * words(vars.input)}`:                                "at most 13 words",
		`words: {min: 1.1 * words(vars.input), max: 1.39 * words(vars.input)}`: "11 to 13 words",
		`words: {min: "0.25 * words({{input}})"}`:                              "at least 3 words",
		`words: "max(2, vars.n - 2)"`:                                          "exactly 5 words",
		`chars: {max: chars(vars.n) * vars.n}`:                                 "at most 21 characters",
		`count: {text: a, max: "vars.other ?? 4"}`:                             "at most 4 times",
		`words: {min: vars.n - 9, max: 1}`:                                     "at most 1 word",
		`words: {max: "{{code}}"}`:                                             "is not a number",
		`words: {max: "({{code}})"}`:                                           "gives no number",
		`words: {max: 2 * vars.input}`:                                         "cannot work out",
		`words: {max: vars.n / 0 * 0}`:                                         "gives no number",
		`words: {max: words(vars.text)}`:                                       "{{text}} has no value",
		`words: {max: words(draft)}`:                                           "a bound is a number or a formula",
		`words: {max: "len(map(1..9, #))"}`:                                    "a bound is a number or a formula",
		`{words: 2, at: "$.a[*]"}`:                                             "For each JSON value at $.a[*]: Write exactly 2",
		`{words: 2, at: $.a, text: Be brief.}`:                                 "Be brief.",
		`{grounded: arguments, at: $.a}`:                                       "about tool calls",
		`{words: 2, at: name}`:                                                 "neither `prose` nor a JSONPath",
		`{words: 2, at: "$.a["}`:                                               "write it as in",
		`{words: 2, at: "$.{{n}}"}`:                                            "cannot have variables",
		`{not_contains: a, instead: b}`:                                        `Do not use "a"; write "b" instead.`,
		`{contains: a, instead: b}`:                                            "does not go with",
		`changes: {max: 5%}`:                                                   "at most 5% of",
		`changes: 5`:                                                           "as in {max: 5}",
	} {
		if got := requirementOf(t, flagged(criterion), vars); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", criterion, got, want)
		}
	}
	if got := requirementOf(t, Overrides{Rubric: `[{words: 2, at: "$..*..*..*"}]`}, nil); !strings.Contains(got, "as data") {
		t.Errorf("a costly path arrived as data: %s", got)
	}
}

func TestAHookSeesACommandThatHasAt(t *testing.T) {
	s, err := Parse("s.yaml", "rubric: [{command: exit 1, at: prose}]")
	if err != nil {
		t.Fatal(err)
	}
	s = s.WithHooks(Hooks{Command: func(check.Command) hone.Check { return check.Lowercase() }})
	l, _ := s.Evaluation(t.Context(), &Models{}, nil)
	if result, err := l.Evaluate(t.Context(), "a `B`"); err != nil || !result.Passed {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestGlossariesAsPeopleSaveThem(t *testing.T) {
	const both = `Translate "draft" as "Entwurf", "term" as "Frist".`
	for i, c := range []struct{ file, options, want string }{
		{"en,de\ndraft,Entwurf\nterm,Frist\n", "", both},
		{"draft,Entwurf\nterm,Frist", "", both},
		{"term,Frist\ndraft,Entwurf", "", both},
		{"draft,Entwurf", "", `Translate "draft" as "Entwurf".`},
		{"\ufeffOur terms\r\n\r\nEnglish;German\r\n draft ;Entwurf\r\n;\r\nterm;Frist\r\n", "", both},
		{"Note\tTarget\tSource\nx\tEntwurf\tdraft\n\tFrist\tterm\n", "", both},
		{"id,en,de,note\n1,draft,Entwurf,\n2,term,Frist,\n", "", both},
		{"fr,de,en\nx,Entwurf,draft\n,Frist,term\n", ", columns: [EN, de]", both},
		{"fr,de,en\nx,Entwurf,draft\n", "", "columns: [en, ja]"},
		{"en,de\ndraft,Entwurf\n", ", columns: [en, fr]", "has the columns"},
		{"en,de\ndraft,\n", "", `g.csv:2: "draft" needs both`},
		{"en,de\n", "", "has no terms"},
		{"", "", "has no terms"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inFolder(t, "g.csv", c.file)
			got := requirementOf(t, flagged(`{glossary: g.csv, from: A draft term`+c.options+`}`), nil)
			if !strings.Contains(got, c.want) {
				t.Errorf("%q: got %q, want %q", c.file, got, c.want)
			}
		})
	}
}
