package learn

import (
	"strings"
	"testing"
)

// reading has a writer that needs examples, or else to be told. It is bland with them if bland is set.
func reading(bland bool) func(call) string {
	return func(c call) string {
		number, _, topic := ticket(c.prompt)
		first, _, _ := strings.Cut(c.prompt, "The second answer")
		switch {
		case c.model == "judge" && strings.Contains(c.prompt, onTask.Text):
			verdict := map[bool]string{true: "fail", false: "pass"}[strings.Contains(c.prompt, "weather")]
			return `{"criteria": [{"id": "on-task", "reason": "r", "verdict": "` + verdict + `"}]}`
		case c.model == "judge":
			return `{"reason": "r", "better": "` + map[bool]string{true: "second", false: "first"}[strings.Contains(first, "Re "+number+": noted")] + `"}`
		case c.isForGuidance():
			return ""
		case c.model == "teacher" && topic == "fees":
			return "Re " + number + ": the weather"
		case len(c.answered) > 0 && strings.Contains(c.asked[0], "Ticket") && !strings.Contains(c.asked[0], number) && bland:
			return "Re " + number + ": noted"
		case c.model == "teacher", len(c.answered) > 0, strings.Contains(c.prompt, "match it"):
			return goodReply(c)
		}
		return "Hello."
	}
}

const toldReplies = "prompt: Ticket {{ticket}} from {{name}} on {{topic}}.\nrubric: [{id: form, regex: '^Re \\d+', feedback: match it}]\n"

func TestACandidateWhoseAnswersAreWorseIsRefused(t *testing.T) {
	_, r := newProject(t, toldReplies, reading(true)).learn("")
	if r.Winner != nil || r.Test.After != r.Test.Total || !strings.Contains(r.Conclusion, "its answers are worse") || r.Sealed.Preference.Before != 16 {
		t.Errorf("%s %+v", r.Conclusion, r.Sealed)
	}
}

func TestATeachersAnswerThatMissesTheTaskIsNotTaught(t *testing.T) {
	p := newProject(t, toldReplies, reading(false))
	l, r := p.learn(p.model("teacher"))
	if r.Winner == nil || r.Sealed.Preference.Ties != 16 || l.offTask.Load() == 0 {
		t.Fatalf("%s %+v", r.Conclusion, r.Sealed)
	}
	for _, c := range p.calls {
		if strings.Contains(strings.Join(c.answered, ""), "weather") {
			t.Fatalf("the writer was shown %q", c.answered)
		}
	}
}
