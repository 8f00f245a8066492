package judge_test

import (
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
)

func TestOnlyTheJudgesAnswerIsRead(t *testing.T) {
	const apostrophes = `{"sorry": {"quote": "We\'re sorry", "reason": "C:\\'s fine", "verdict": "pass"}}`
	for _, c := range []struct {
		reply llm.Response
		want  hone.Outcome
	}{
		{llm.Response{Text: apostrophes}, hone.Pass},
		{llm.Response{Text: "[THINK]" + pass + "[/THINK]It fails."}, hone.Error},
		{llm.Response{Text: "Perhaps " + pass + "\n</think>\n\nIt fails."}, hone.Error},
		{llm.Response{Text: "<thinking>" + pass + "</thinking>"}, hone.Error},
		{llm.Response{Text: fail + "<think>" + pass + "</think>"}, hone.Error},
		{llm.Response{Reasoning: "Perhaps " + pass + ", or perhaps not."}, hone.Error},
	} {
		v := evaluate(t, judge.Reasoned{Model: replies(c.reply)}, "We're sorry.", sorry).Criteria[0]
		if v.Outcome != c.want || v.Ungrounded {
			t.Errorf("%+v: %+v, want %s", c.reply, v, c.want)
		}
	}
}
