package hone_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// smallLoop returns a loop whose small writer gives these replies in turn.
func smallLoop(checks []check.Check, replies ...string) (*hone.Loop, *llmtest.Model) {
	model := llmtest.Texts(replies...)
	model.About = llm.Info{Small: true, MaxTokens: 200}
	l := loopOf(model)
	for i, c := range checks {
		l.Rubric = append(l.Rubric, check.Criterion(string(rune('a'+i)), c))
	}
	return l, model
}

func pattern(source string, in check.Range) check.Check {
	c, err := check.Regex(check.Match{}, source, in)
	if err != nil {
		panic(err)
	}
	return c
}

func exactly(n int) check.Range { return check.Range{Min: n, Max: n} }

func lastPrompt(model *llmtest.Model) string {
	requests := model.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1].Content
}

var exact check.Match

func TestCodeMendsTheFormOfASmallWritersDraft(t *testing.T) {
	for _, c := range []struct {
		check             check.Check
		reply, want, name string
	}{
		{check.Lowercase(), "Tea is Ready.", "tea is ready.", "case"},
		{check.NotContains(exact, ","), "Tea, milk, and jam.", "Tea milk and jam.", "punctuation"},
		{check.NotContains(exact, "!"), "It is here! Enjoy it!!", "It is here. Enjoy it.", "punctuation"},
		{check.Length(check.Bullets, exactly(2)), "Boil it. Pour it. Wait.", "- Boil it.\n- Pour it. Wait.", "layout"},
		{pattern(`-{3}`, exactly(1)), "Tea is hot.\n\nJam is sweet.", "Tea is hot.\n\n---\n\nJam is sweet.", "layout"},
		{check.StartsWith(exact, "Thanks for asking."), "Tea is hot.", "Thanks for asking.\n\nTea is hot.", "opening"},
		{check.EndsWith(exact, "Anything else?"), "Tea is hot.", "Tea is hot.\n\nAnything else?", "closing"},
	} {
		l, _ := smallLoop([]check.Check{c.check}, c.reply)
		result := mustRun(t, l, hone.StopPassed)
		equal(t, "output", result.Output, c.want)
		equal(t, "mends", strings.Join(result.Rounds[0].Mended, " "), c.name)
	}
}

func TestCodeMakesNoPassThatWouldBeFalse(t *testing.T) {
	for name, c := range map[string]struct {
		check check.Check
		reply string
	}{
		"a figure":             {check.NotContains(exact, ","), "It costs 1,5 euros."},
		"an address":           {check.Lowercase(), "See https://example.com/Tea"},
		"a statement":          {check.EndsWith(exact, "?"), "Tea is hot."},
		"a greeting":           {check.StartsWith(exact, "Dear Ann,"), "Hi Ann, tea is hot."},
		"too much":             {check.Length(check.Words, check.AtMost(3)), "Tea is hot. Jam is sweet."},
		"one answer, not two":  {pattern(`-{3}`, exactly(1)), "Tea is hot. Jam is sweet."},
		"a quotation to fake":  {pattern(`"[^"]+"`, check.AtLeast(1)), "Tea is hot."},
		"a word, never forged": {check.Contains(exact, "refund"), "Tea is hot."},
	} {
		l, _ := smallLoop([]check.Check{c.check}, c.reply)
		if result, err := l.Run(t.Context()); err != nil || result.Passed || result.Output != c.reply {
			t.Errorf("%s: %v, passed = %v, output = %q", name, err, result.Passed, result.Output)
		}
	}
}

func TestNothingIsMendedForALargeWriterOrAHiddenCheckOrWithoutCleaning(t *testing.T) {
	for name, change := range map[string]func(*hone.Loop, *llmtest.Model){
		"large":       func(_ *hone.Loop, m *llmtest.Model) { m.About = llm.Info{Parameters: 70e9} },
		"hidden":      func(l *hone.Loop, _ *llmtest.Model) { l.Rubric[0].Hidden = true },
		"no cleaning": func(l *hone.Loop, _ *llmtest.Model) { l.NoCleaning = true },
	} {
		l, model := smallLoop([]check.Check{check.EndsWith(exact, "The end.")}, "Tea is hot.")
		change(l, model)
		if result, _ := l.Run(t.Context()); result.Passed || result.Output != "Tea is hot." {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestASmallWriterIsAskedOnlyForWhatItsDraftLacks(t *testing.T) {
	const letter = "Dear Ann,\n\nYour kettle was sent today.\n\nBest wishes,\nBob"
	for _, c := range []struct {
		check                    check.Check
		text, piece, asked, want string
	}{
		{
			check.Contains(exact, "4417"), "", "Fine. Quote number 4417 in any reply. And th", `includes "4417"`,
			"Dear Ann,\n\nYour kettle was sent today. Quote number 4417 in any reply.\n\nBest wishes,\nBob",
		},
		{check.Contains(exact, "P.S."), "", "P.S. Keep the box safe.", `"P.S."`, letter + "\n\nP.S. Keep the box safe."},
		{pattern(`(?m)^# .+`, check.AtLeast(1)), "Has a title.", `"On its way"`, "title", "# On its way\n\n" + letter},
		{
			pattern(`={3}`, exactly(1)), "", "It left us this morning.", "Requirements",
			letter + "\n\n===\n\nIt left us this morning.",
		},
	} {
		l, model := smallLoop([]check.Check{c.check}, letter, c.piece)
		if c.text != "" {
			l.Rubric[0].Text = c.text
		}
		result := mustRun(t, l, hone.StopPassed)
		equal(t, "moves", moves(result), "first add")
		equal(t, "output", result.Output, c.want)
		holds(t, lastPrompt(model), c.asked)
		equal(t, "the draft is shown", strings.Contains(lastPrompt(model), "kettle"), c.text != "")
	}
}

func TestASentenceIsAddedForAJudgedActAndJudgedAgain(t *testing.T) {
	l, model := smallLoop(nil, "Hi Ann,\nYour kettle was sent today.", "We are sorry for the wait.")
	l.Rubric, l.Judge = hone.Rubric{{ID: "sorry", Text: "Apologises for the delay."}}, &wordJudge{}
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "output", result.Output, "Hi Ann,\n\nWe are sorry for the wait. Your kettle was sent today.")
	holds(t, lastPrompt(model), "one sentence that apologises for the delay.")

	l, _ = smallLoop(nil, "Your kettle was sent today.", "So sorry. It went today.")
	l.Rubric, l.Judge = hone.Rubric{{ID: "sorry", Text: "Says nothing that is rude."}}, &wordJudge{}
	equal(t, "moves for a rule about the whole", moves(mustRun(t, l, hone.StopPassed)), "first fresh")
}

func TestUselessPiecesGiveWayToAFreshDraft(t *testing.T) {
	l, model := smallLoop([]check.Check{check.Contains(exact, "4417")}, "It was sent today.", "No.", "4417", "Order 4417 went.")
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "moves", moves(result), "first add add fresh")
	equal(t, "output", result.Output, "Order 4417 went.")
	holds(t, lastPrompt(model), `missing "4417"`)
	lacks(t, lastPrompt(model), "draft", "try")
}

func TestTheRequestForBrevityTightensOnlyAfterACutOff(t *testing.T) {
	l, model := smallLoop([]check.Check{check.Lowercase()})
	model.Reply = func(n int, _ llm.Request) (llm.Response, error) {
		return llm.Response{Text: "tea is hot.", Finish: []llm.Finish{llm.CutOff, llm.Complete}[n]}, nil
	}
	mustRun(t, l, hone.StopPassed)
	holds(t, model.Requests()[0].Messages[0].Content, "under 80 words")
	holds(t, lastPrompt(model), "under 40 words")

	l, model = smallLoop([]check.Check{check.Length(check.Words, check.AtLeast(100))}, "Tea.")
	mustRun(t, l, hone.StopStalled)
	lacks(t, lastPrompt(model), "under")
}

func TestAWeakDraftIsRefusedButNotForEver(t *testing.T) {
	l, _ := smallLoop([]check.Check{check.Lowercase()}, "rain", "the rain", "soft rain", "wet rain")
	l.Task = "Write a poem about rain."
	result := mustRun(t, l, hone.StopPassed)
	equal(t, "rounds", len(result.Rounds), 4)
	equal(t, "the first is complete", result.Rounds[0].Complete(), false)
}

func TestMendsAndPiecesLoseNoWordAndPassNothingFalse(t *testing.T) {
	checks := []check.Check{
		check.Lowercase(), check.NotContains(exact, ","), check.Contains(exact, "jam"), check.EndsWith(exact, "bye."),
		check.StartsWith(exact, `"`), check.Length(check.Bullets, exactly(2)), pattern(`\*\*\*`, exactly(1)),
		check.Length(check.Paragraphs, exactly(2)), pattern(`<<[^>]+>>`, check.AtLeast(1)),
	}
	bits := []string{"Tea is very hot. ", "We like jam, too. ", "Dear Ann,", "\n", "\n\n", "- ", "***", "é", " ", "bye."}
	reply := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 8), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		chosen := rapid.SliceOfN(rapid.SampledFrom(checks), 1, 3).Draw(t, "checks")
		replies := rapid.SliceOfN(reply, 4, 4).Draw(t, "replies")
		l, _ := smallLoop(chosen, replies...)
		result, err := l.Run(t.Context())
		if err != nil || len(result.Rounds) > 4 {
			t.Fatalf("%v, %+v", err, result)
		}
		for _, c := range chosen {
			if v, _ := c.Check(t.Context(), result.Output); result.Passed && v.Outcome != hone.Pass {
				t.Fatalf("%q passed, but %s", result.Output, v.Reason)
			}
		}
		first := strings.ToLower(result.Rounds[0].Output)
		if slices.ContainsFunc([]string{"tea", "jam", "ann", "é"}, func(word string) bool {
			return strings.Count(first, word) != strings.Count(strings.ToLower(replies[0]), word)
		}) {
			t.Fatalf("%q became %q", replies[0], first)
		}
	})
}

func TestASmallWriterIsStuckOnlyIfItDoesNothingButRepeat(t *testing.T) {
	for _, c := range []struct {
		replies []string
		stop    hone.Stop
		rounds  int
	}{
		{[]string{"Tea.", "Tea.", "Tea.", "Jam."}, hone.StopStalled, 3},
		{[]string{"Tea.", "Milk.", "Tea.", "Milk.", "Jam."}, hone.StopPassed, 5},
		{[]string{"", "", "", "Jam."}, hone.StopPassed, 4},
		{[]string{"", "", "", "", "", "", "", "", "Jam."}, hone.StopStalled, 8},
	} {
		l, _ := smallLoop([]check.Check{check.Contains(exact, "Jam")}, c.replies...)
		l.Strategy, l.Limits.Rounds = hone.Fresh, 12
		equal(t, "rounds", len(mustRun(t, l, c.stop).Rounds), c.rounds)
	}
}

func TestAPromiseThatKeepsComingBackIsRemovedFromASmallWritersDraft(t *testing.T) {
	const facts = "We are sorry about the lid. Your order is refunded."
	doubting := &llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		yes := 0.99
		if strings.Contains(req.Messages[len(req.Messages)-1].Content, "voucher") {
			yes = 0.01
		}
		return llm.Response{Text: "Yes", TopTokens: map[string]float64{"Yes": yes, "No": 1 - yes}}, nil
	}}
	for name, c := range map[string]struct {
		change func(*hone.Loop, *llmtest.Model)
		want   string
	}{
		"a small writer":   {func(*hone.Loop, *llmtest.Model) {}, facts},
		"a capable writer": {func(_ *hone.Loop, m *llmtest.Model) { m.About.Parameters = 30e9 }, ""},
		"no cleaning":      {func(l *hone.Loop, _ *llmtest.Model) { l.NoCleaning = true }, ""},
		"two rounds":       {func(l *hone.Loop, _ *llmtest.Model) { l.Limits.Rounds = 2 }, ""},
		"a check needs it": {func(l *hone.Loop, _ *llmtest.Model) {
			l.Rubric = append(l.Rubric, check.Criterion("long", check.Length(check.Sentences, exactly(3))))
		}, ""},
	} {
		model := llmtest.Texts(facts+" A large voucher is on its way.", "Have a voucher. "+facts, facts+" We add a voucher.", facts+" A voucher follows.")
		model.About.Parameters = 3e9
		l := loopOf(model)
		l.Rubric, l.Judge = hone.Rubric{judge.Claims("claims", facts)}, judge.YesNo{Model: doubting}
		c.change(l, model)
		result, err := l.Run(t.Context())
		if err != nil || result.Passed != (c.want != "") || len(result.Rounds) > 4 {
			t.Errorf("%s: %s after %d rounds, %v", name, result.Stop, len(result.Rounds), err)
		}
		if last := result.Rounds[len(result.Rounds)-1]; result.Passed && (result.Output != c.want || last.Move != hone.MoveTrim || last.From != 2) {
			t.Errorf("%s: the last round is %+v", name, last)
		}
	}
}
