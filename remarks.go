package hone

import (
	"context"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

const remarkQuestion = `You were given this task:
<task>
%s
</task>

You then revised your answer. Your reply had this passage at one end:
<passage>
%s
</passage>

Is that passage a part of the answer itself, or a remark about your revision? Reply with one word: answer or remark.`

// withoutRemarks takes off the passages that a revision has gained at its ends, if the writer says
// that they are only remarks about it.
func (w ModelWriter) withoutRemarks(ctx context.Context, b Brief, draft Draft) (Draft, error) {
	if !b.asksAboutRemarks || draft.CutOff || draft.calls != nil || w.Code {
		return draft, nil
	}
	var removed []prose.Removal
	for _, edge := range prose.NewEdges(b.Draft, draft.Text) {
		asked := llm.Message{Role: llm.User, Content: fmt.Sprintf(remarkQuestion, strings.TrimSpace(b.Task), edge.Text)}
		resp, err := Ask(ctx, w.Model, llm.Request{Messages: []llm.Message{asked}})
		if err != nil {
			return Draft{}, err
		}
		if strings.EqualFold(strings.Trim(resp.Text, " \n.*\""), "remark") {
			draft.Text, removed = edge.CutFrom(draft.Text), append(removed, edge)
			draft.removed = &removed
		}
	}
	return draft, nil
}
