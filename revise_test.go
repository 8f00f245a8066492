package hone_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// longText returns thirty paragraphs, with this one in their middle unless it is empty.
func longText(middle string) string {
	var paragraphs []string
	for i := range 30 {
		if paragraphs = append(paragraphs, fmt.Sprintf("Part %[1]d tells of thing%[1]d, which%[1]d came  after%[1]d all the others%[1]d.", i)); i == 15 && middle != "" {
			paragraphs = append(paragraphs, middle)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

func anEdit(old, text string) string {
	return "<<<<<<< SEARCH\n" + old + "\n=======\n" + text + "\n>>>>>>> REPLACE\n"
}

func TestALongDraftIsRevisedByEditsAndKeepsEveryOtherByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bits := rapid.SampledFrom([]string{" ", "  ", "\n", "\r\n", "\n\n", "\t", "語", "é", "```\n", "word", "<draft>", "=======\n"})
		around := func() string { return strings.Join(rapid.SliceOfN(bits, 0, 4).Draw(t, "around"), "") }
		given := around() + longText(around()+"BAD1x"+around()+"BAD2x"+around()) + around()
		edits := anEdit("BAD1x", "one") + anEdit("BAD2x", "two")
		reply := fmt.Sprintf(rapid.SampledFrom([]string{"%s", "```\n%s```", "Two edits:\n\n%s\nThat is all."}).Draw(t, "form"), edits)
		l, model := judgedLoop(finding(-1), reply)
		l.Draft, l.Limits.Rounds = given, 2
		result, _ := l.Run(t.Context())
		want := strings.NewReplacer("BAD1x", "one", "BAD2x", "two").Replace(given)
		if !result.Passed || result.Output != want || result.Rounds[1].Edits != 2 || !strings.Contains(model.Prompt(0), "SEARCH") {
			t.Fatalf("%s with %q", result.Stop, result.Output)
		}
	})
}

func TestOnlyALongDraftWithAFewPlacedFaultsIsEdited(t *testing.T) {
	many := make([]int, 20)
	for i := range many {
		many[i] = i
	}
	for name, c := range map[string]struct {
		draft  string
		change func(*hone.Loop, *llm.Info)
	}{
		"short":          {draft: withFaults(1)},
		"badly broken":   {draft: longText(withFaults(many...))},
		"a small writer": {longText("BAD1x"), func(_ *hone.Loop, info *llm.Info) { info.Parameters = 3e9 }},
		"too long": {longText("BAD1x"), func(l *hone.Loop, _ *llm.Info) {
			l.Rubric = append(l.Rubric, check.Criterion("short", check.Length(check.Words, check.AtMost(50))))
		}},
	} {
		l, model := judgedLoop(finding(-1), c.draft, withFaults())
		if c.change != nil {
			c.change(l, &model.About)
		}
		equal(t, name, mustRun(t, l, hone.StopPassed).Output, withFaults())
		lacks(t, model.Prompt(1), "SEARCH")
	}
}

func TestAReplyThatIsNoUsableRevisionIsAskedForAgain(t *testing.T) {
	first, want := longText("Some BAD1x here."), longText("Some good here.")
	for reply, told := range map[string]string{
		anEdit("BAD9x", "good"):                             "does not have",
		anEdit("tells of", "good"):                          "more than once",
		"<<<<<<< SEARCH\nBAD1x\n=======\ngood":              "lacks its",
		"Some good here.":                                   "too short",
		want[:len(want)/2] + "\n\n[... rest unchanged ...]": "too short",
	} {
		l, model := judgedLoop(finding(-1), first, reply, anEdit("BAD1x", "good"))
		result := mustRun(t, l, hone.StopPassed)
		equal(t, "output", result.Output, want)
		equal(t, "rounds", len(result.Rounds), 2)
		holds(t, model.Prompt(2), told)

		// After two such replies the whole text is asked for, and no fragment ever passes.
		l, model = judgedLoop(finding(-1), first, reply, reply, reply)
		equal(t, "output", mustRun(t, l, hone.StopStalled).Output, first)
		holds(t, model.Prompt(3), "Reply with the whole text")
	}
}

func TestAWriterThatIsAskedForEditsMayGiveTheWholeText(t *testing.T) {
	l, model := judgedLoop(finding(-1), longText("BAD1x"), longText("Good."))
	l.Rubric = append(l.Rubric, check.Criterion("opens", check.StartsWith(check.Match{}, "Part 0")))
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "output", result.Output, longText("Good."))
	equal(t, "edits", result.Rounds[1].Edits, 0)
	equal(t, "the opening that edits are steered to", model.Requests()[1].Steering.Opening, "")
}

func TestSavedEditsAreReplayedOnlyOntoTheirOwnDraft(t *testing.T) {
	l, model := judgedLoop(finding(-1), longText("BAD1x"), anEdit("BAD9x", "good"), anEdit("BAD1x", "Good."), longText("New."))
	journal := memoryJournal{}
	for range 2 {
		result, err := l.Run(hone.WithJournal(t.Context(), journal))
		if err != nil || result.Output != longText("Good.") || len(model.Requests()) != 3 {
			t.Fatalf("%v after %d calls: %s", err, len(model.Requests()), result.Output)
		}
	}
	l.Judge = judgeFunc(func(s hone.Submission, id string) []hone.Fault { // It finds all of the text at fault.
		return slices.Repeat([]hone.Fault{{Quote: s.Draft}}, len(finding(-1)(s, id)))
	})
	equal(t, "with another judge", resume(t, l, journal, hone.StopPassed).Output, longText("Good."))
	l.Strategy = hone.Fresh
	result, _ := l.Run(hone.WithJournal(t.Context(), journal))
	equal(t, "a fresh draft", result.Output, longText("New."))
}

func TestEditsAreMadeThoughTheyAreIndentedRepeatedOrUnasked(t *testing.T) {
	one := anEdit("BAD1x", "good")
	for _, first := range []string{withFaults(1), longText("BAD1x")} {
		for _, reply := range []string{one, one + one, "  " + strings.ReplaceAll(one, "\n", "\n  ")} {
			l, _ := judgedLoop(finding(-1), first, reply)
			equal(t, "output", mustRun(t, l, hone.StopPassed).Output, strings.Replace(first, "BAD1x", "good", 1))
		}
	}
}

func TestWhatOnlyStandsForADraftNeverPasses(t *testing.T) {
	given := longText("Old.")
	most := strings.Replace(given, "Old.", "red", 1)[:len(given)*9/10]
	for _, reply := range []string{
		"red\n\n[rest unchanged]", most + "\n\n[Der Rest bleibt]", most + " (... as before)",
		strings.Replace(given, "Old.", "red", 1)[:len(given)-20] + "\n\n[rest unchanged]",
		anEdit(strings.Join(strings.Split(given, "\n\n")[:3], "\n\n"), "red ... [rest unchanged]"),
		anEdit("Old.", "red") + strings.ToLower(anEdit("Part 1 ", "One ")),
	} {
		for _, strategy := range []hone.Strategy{hone.Revise, hone.Fresh} {
			l := loopOf(llmtest.Texts(reply), has("red"))
			l.Draft, l.Strategy = given, strategy
			if result, _ := l.Run(t.Context()); result.Passed || result.Output != given {
				t.Errorf("%s: %.60q ended as %s", strategy, reply, result.Stop)
			}
		}
	}
}
