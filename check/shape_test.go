package check

import (
	"strings"
	"testing"

	"github.com/hone/hone/llm"
)

func TestFeedbackDescribesAPatternAndNeverQuotesIt(t *testing.T) {
	for _, c := range []struct {
		source, reason, missing string
		layout                  llm.Layout
	}{
		{`\*{3}`, `has no "***"`, "***\n…", llm.Layout{Parts: 3, Separator: "***"}},
		{`<<[^\n<>]+>>`, `has no text between "<<" and ">>"`, "<<…>>", llm.Layout{}},
		{`(?m)^Subject: .+$`, `has no text after "Subject: "`, "Subject: …", llm.Layout{}},
		{`Step ?\d+`, `has no "Step" with a number`, "", llm.Layout{Parts: 2, Heading: "Step "}},
		{`\[\d+\]`, "nothing matches", "", llm.Layout{}},
		{`\d{4}|none`, "nothing matches", "", llm.Layout{}},
	} {
		rule, err := Regex(Match{}, c.source, Range{2, 2})
		if err != nil {
			t.Fatal(err)
		}
		v, _ := rule.Check(t.Context(), "Plain words.")
		var s llm.Steering
		rule.(interface{ Steer(*llm.Steering) }).Steer(&s)
		missing := strings.Join(distinct(v.Missing.Texts()), "|")
		if v.Reason != c.reason || missing != c.missing || s.Layout != c.layout {
			t.Errorf("%s: %q, missing %q, %+v", c.source, v.Reason, missing, s.Layout)
		}
	}
}
