package hone

import (
	"context"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// longDraft is the size in bytes, about 250 English words, from which edits cost less than a new text.
const longDraft = 1500

// shortestEdited is the size, about 70 words, below which a draft is always written again.
const shortestEdited = 400

const unusableEdits = "the revision could not be used"

// askForEdits has a long draft with a few faults revised by edits. They cost less than the whole
// text, and cannot spoil the rest of it. So a shorter draft is edited too, once rewriting has spoiled it.
func (r *run) askForEdits(b Brief) Brief {
	isWorthIt := len(b.Draft) >= longDraft || len(b.Draft) >= shortestEdited && r.rewritingHasSpoiled()
	b.takesEdits = b.Draft != "" && !r.loop.usesTools() && !edit.HasEdits(b.Draft) && !r.request.Has(edit.Opening)
	if !b.takesEdits || !isWorthIt || r.wanted.JSON || b.StopAt != nil {
		return b
	}
	faults, located := r.locatedFaults(r.known[r.base()])
	const bytesToAFault = 150
	if !located || 3*quotedBytes(faults) > len(b.Draft) || len(faults)*bytesToAFault > len(b.Draft) {
		return b
	}
	b.keep = (len(b.Draft) - quotedBytes(faults)) * 4 / 5
	if b.asksForEdits = !r.wasRefused(unusableEdits); b.asksForEdits {
		b.Steering = llm.Steering{} // It describes the text, and not the edits.
	}
	return b
}

// rewritingHasSpoiled reports whether a revision of the whole text has put a fault into it.
func (h history) rewritingHasSpoiled() bool {
	for i, r := range h.rounds {
		for k := range h.rubric {
			if _, added := h.changesTo(i, k); r.Edits == 0 && quotedBytes(added) > 0 {
				return true
			}
		}
	}
	return false
}

// locatedFaults returns r's faults, and whether each failure comes with its passages or with what is missing.
func (s standard) locatedFaults(r Round) (faults []Fault, located bool) {
	for i, v := range r.Criteria {
		switch {
		case v.Outcome != Fail || s.waived[i]:
		case !s.visible(i), v.Faults == nil && v.Spans == nil && v.Missing == nil && v.Quote == "":
			return nil, false
		case v.Faults != nil:
			faults = append(faults, v.toldFaults()...)
		default:
			faults = append(faults, v.failing()...)
		}
	}
	return faults, true
}

// revise asks for a revision, and once more if the reply cannot be used.
func (w ModelWriter) revise(ctx context.Context, b Brief) (Draft, error) {
	var further []llm.Message
	for {
		resp, err := w.ask(ctx, b, further)
		draft := w.draftOf(resp, b)
		if err != nil || draft.CutOff {
			return draft, err
		}
		if edit.HasEdits(resp.Text) {
			if draft.Text, draft.edits, err = edit.Revise(b.Draft, resp.Text); err == nil {
				return Draft{Text: draft.Text, edits: draft.edits}, nil
			}
		} else if b.keep > 0 && edit.HasDiff(resp.Text) && !edit.HasDiff(b.Draft) {
			err = edit.Refusal("it is a diff")
		} else if len(draft.Text) >= b.keep {
			return w.withoutRemarks(ctx, b, draft)
		} else {
			err = edit.Refusal("it has no edit, and is too short to be the whole text")
		}
		if further != nil || b.keep > 0 && !b.asksForEdits || resp.Text == "" {
			return Draft{Text: resp.Text, unusable: err.Error()}, nil
		}
		further = []llm.Message{{Role: llm.Assistant, Content: resp.Text}, {Role: llm.User, Content: fmt.Sprintf(
			"That could not be used, and the draft is as it was: %v. Give all the edits again, or the whole text.", err)}}
	}
}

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
