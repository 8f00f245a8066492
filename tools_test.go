package hone_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/llmtest"
)

func replies(all ...llm.Response) *llmtest.Model {
	return &llmtest.Model{Reply: func(n int, _ llm.Request) (llm.Response, error) { return all[min(n, len(all)-1)], nil }}
}

func callOf(text, arguments string) llm.Response {
	return llm.Response{Text: text, ToolCalls: []llm.ToolCall{{Name: "weather", Arguments: arguments}}}
}

func toolLoop(t *testing.T, model llm.Model, choice llm.ToolChoice, rubric ...hone.Criterion) *hone.Loop {
	schema := json.RawMessage(`{"properties": {"city": {"type": "string"}}, "required": ["city"]}`)
	tools := llm.Tools{Offered: []llm.Tool{{Name: "weather", Parameters: schema}}, Choice: choice}
	fits, err := check.ToolCalls(tools)
	if err != nil {
		t.Fatal(err)
	}
	l := loopOf(model, append(rubric, check.Criterion("calls", fits))...)
	l.Task, l.Tools, l.Judge = "Weather in Oslo?", tools, &wordJudge{}
	return l
}

func TestACallIsPutOnlyToTheCriteriaAboutCalls(t *testing.T) {
	model := replies(callOf("", `{"town": "Oslo"}`), callOf("", `{"city": "Bergen"}`), callOf("Checking.", `{"city": "Oslo"}`))
	l := toolLoop(t, model, "", has("Hello"), judged("kind"), check.Criterion("grounded", check.Arguments()))
	r, err := l.Run(t.Context())
	if err != nil || !r.Passed || r.Score != 100 || r.BestRound != 3 || r.Output != `weather({"city": "Oslo"})` || len(r.ToolCalls) != 1 {
		t.Fatalf("%+v, %v", r, err)
	}
	if r.Criteria[0].Outcome != hone.Skipped || r.Criteria[1].Outcome != hone.Skipped || len(l.Judge.(*wordJudge).seen) > 0 {
		t.Errorf("the criteria about text were asked: %+v", r.Criteria)
	}
	if last := r.Rounds[2]; last.Remark != "" || last.Removed[0].Text != "Checking." {
		t.Errorf("text that was not evaluated is kept: %+v", last)
	}
	if again := model.Requests()[2].Messages; len(again) != 3 || len(again[1].ToolCalls()) != 1 || !again[2].Parts.Failed {
		t.Errorf("the feedback is not the tool's error: %+v", again)
	}
	if first := model.Prompt(0); strings.Contains(first, "text alone") || !strings.Contains(model.Prompt(1), "missing property 'city'") {
		t.Errorf("the prompts are %q and %q", first, model.Prompt(1))
	}
}

func TestARemarkThatMeetsTheRubricStaysWithItsCall(t *testing.T) {
	short := check.Criterion("short", check.Length(check.Words, check.AtMost(3)))
	r, _ := toolLoop(t, replies(callOf("Checking.", `{"city": "Oslo"}`)), "", short).Run(t.Context())
	if r.Rounds[0].Remark != "Checking." {
		t.Errorf("%+v", r.Rounds)
	}
}

func TestNoDraftPassesOnTheOtherKindsCriteria(t *testing.T) {
	cutOff := callOf("", `{"city": "Oslo"}`)
	cutOff.Finish = llm.CutOff
	for name, c := range map[string]struct {
		reply  llm.Response
		choice llm.ToolChoice
	}{
		"text that fails":             {llm.Response{Text: "It rains."}, ""},
		"text that looks like a call": {llm.Response{Text: `weather({"city": "Oslo"})`}, ""},
		"text where a call is due":    {llm.Response{Text: "Hello, it rains."}, llm.MustCall},
		"a call where none may be":    {callOf("Hello", `{"city": "Oslo"}`), llm.MustNotCall},
		"a call that does not fit":    {callOf("Hello", `{"city": 1}`), ""},
		"a call that is not JSON":     {callOf("Hello", `{"city": `), ""},
		"a call of another tool":      {llm.Response{ToolCalls: []llm.ToolCall{{Name: "rm", Arguments: "{}"}}}, ""},
		"a call that was cut off":     {cutOff, ""},
	} {
		l := toolLoop(t, replies(c.reply), c.choice, has("Hello"))
		l.Pass = 50
		if r, err := l.Run(t.Context()); err != nil || r.Passed || r.Score != 0 || r.Error != "" {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
	l := loopOf(replies(), has("Hello"))
	if l.Tools.Offered = []llm.Tool{{Name: "weather"}}; l.Validate() == nil {
		t.Error("a loop may leave its calls unchecked")
	}
}

func TestFeedbackFollowsTheToolsResultsWhichAreASource(t *testing.T) {
	model := llmtest.Texts("It is 12 degrees.", "It is 7 degrees.")
	l := toolLoop(t, model, "", check.Criterion("figures", check.Figures()))
	l.ToolTurns = []llm.Message{
		{Role: llm.Assistant, Parts: &llm.Parts{ToolCalls: callOf("", `{"city": "Oslo"}`).ToolCalls}},
		{Role: llm.ToolResult, Content: "It is 7 degrees.", Parts: &llm.Parts{}},
	}
	r, _ := l.Run(t.Context())
	first, second := model.Requests()[0].Messages, model.Requests()[1].Messages
	if !r.Passed || r.BestRound != 2 || len(first) != 3 || len(second) != 4 || !strings.Contains(second[3].Content, "12") {
		t.Errorf("%+v after %+v", r, second)
	}
}

func TestADraftEndsAtAStopThatTheServerIgnored(t *testing.T) {
	l := loopOf(replies(llm.Response{Text: "Hello there.\nUser: more END", Finish: llm.CutOff}), has("Hello"))
	l.StopAt = []string{"END", "\nUser:"}
	if r, _ := l.Run(t.Context()); !r.Passed || r.Output != "Hello there." || r.Rounds[0].StopSequence != "\nUser:" {
		t.Errorf("%+v", r)
	}
}
