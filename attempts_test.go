package hone_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

// needing returns a model that thinks for some tokens and then answers in some more.
func needing(about llm.Info, thinking, answer int) *llmtest.Model {
	return &llmtest.Model{About: about, Reply: func(_ int, req llm.Request) (llm.Response, error) {
		resp := llm.Response{Text: "blue", Usage: about.Price.Bill(10, min(req.MaxTokens, thinking+answer), 0, 0)}
		if thinking > 0 {
			resp.Text = "<think>red</think>blue"
		}
		if req.MaxTokens <= thinking {
			resp.Text = "<think>red"
		}
		if req.MaxTokens < thinking+answer {
			resp.Finish = llm.CutOff
		}
		return resp, nil
	}}
}

func capsOf(model *llmtest.Model) (caps []int) {
	for _, req := range model.Requests() {
		caps = append(caps, req.MaxTokens)
	}
	return caps
}

func TestRoomIsMadeWhereTheCapIsOnlyTheDefault(t *testing.T) {
	for _, c := range []struct {
		about            llm.Info
		thinking, answer int
		want             []int
	}{
		{llm.Info{Room: 4096}, 0, 4500, []int{4096, 16384, 16384}},
		{llm.Info{Room: 16000}, 20000, 10, []int{16000, 64000, 64000}},
		{llm.Info{Room: 1024, Small: true}, 5000, 10, []int{1024, 4096, 16384, 16384}},
		{llm.Info{Room: 1024, Small: true}, 0, 5000, []int{1024, 1024}},
		{llm.Info{Room: 500, MaxTokens: 500}, 0, 5000, []int{500, 500}},
	} {
		model := needing(c.about, c.thinking, c.answer)
		l := loopOf(model, has("red"))
		l.Limits.Rounds = 2
		result := mustRun(t, l, hone.StopMaxRounds)
		if !slices.Equal(capsOf(model), c.want) || result.Usage.Calls != len(c.want) || result.Output != "blue" {
			t.Errorf("%+v: caps %v, %+v", c, capsOf(model), result)
		}
	}
}

func TestThinkingThatFillsTheCapEndsTheRunAndNamesIt(t *testing.T) {
	model := needing(llm.Info{Room: 500, MaxTokens: 500}, 600, 10)
	result := mustRun(t, loopOf(model, has("red")), hone.StopWriterError)
	if result.Usage.Calls != 1 || result.BestRound != 0 || !strings.Contains(result.Error, "cap of 500 tokens on thinking") {
		t.Errorf("%+v", result)
	}
}

func TestACutOffDraftNamesTheCap(t *testing.T) {
	l := loopOf(needing(llm.Info{Room: 500, MaxTokens: 500}, 0, 600), has("blue"))
	l.Limits.Rounds = 1
	if reason := mustRun(t, l, hone.StopMaxRounds).Criteria[1].Reason; !strings.Contains(reason, "500 (max_tokens)") {
		t.Error(reason)
	}
}

func TestALimitOutranksMakingRoom(t *testing.T) {
	for thinking, wantDraft := range map[int]string{0: "blue", 9000: ""} {
		for _, tokens := range []int{3000, 6000} {
			l := loopOf(needing(llm.Info{Room: 4096}, thinking, 9000), has("red"))
			l.Limits.Tokens = tokens
			if result := mustRun(t, l, hone.StopBudget); result.Usage.Tokens() > tokens || result.Output != wantDraft {
				t.Errorf("thinking for %d under a limit of %d: %+v", thinking, tokens, result)
			}
		}
	}
}

func TestAModelThatRejectsTheTemperatureKeepsItsSteering(t *testing.T) {
	model := &llmtest.Model{Reply: func(_ int, req llm.Request) (llm.Response, error) {
		if req.Temperature != nil {
			return llm.Response{}, &llm.Error{Kind: llm.Rejected, Message: "no"}
		}
		return llm.Response{Text: "{}"}, nil
	}}
	var notes []string
	_, err := hone.Ask(t.Context(), model, llm.Request{
		Temperature: new(0.0), Steering: llm.Steering{JSON: true}, OnNote: func(note string) { notes = append(notes, note) },
	})
	sent := model.Requests()
	if err != nil || !sent[len(sent)-1].Steering.JSON || len(notes) != 1 || !strings.Contains(notes[0], "refused the temperature") {
		t.Errorf("%v, %q, %+v", err, notes, sent)
	}
}
