package calibrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

const askForWording = `A checker reads the criterion and disagrees with these people. Say what they mean by it.
Give it as "reworded": one plain sentence that a passing text meets, about what can be seen in the text. ` +
	`Give it also as "parts": two shorter sentences that a passing text meets both of. ` +
	`Use no name, number or wording from any one text.
Reply with only JSON: {"reworded": "…", "parts": ["…", "…"]}`

const wordingSchema = `{"type":"object","properties":{"reworded":{"type":"string","maxLength":300},` +
	`"parts":{"type":"array","maxItems":3,"items":{"type":"string","maxLength":200}}},` +
	`"required":["reworded","parts"],"additionalProperties":false}`

// partMark joins the id of a criterion that was split, and the number of a later part.
const partMark = "-part-"

// isPartOf reports whether a criterion is the one with this id, or was split off it.
func isPartOf(criterion, id string) bool {
	number, split := strings.CutPrefix(criterion, id+partMark)
	return criterion == id || split && number != "" && strings.Trim(number, "0123456789") == ""
}

// reword has a model say what the labels mean, as one criterion and as several.
func (t *Tuner) reword(ctx context.Context, present variant, shown []label) ([]variant, error) {
	if strings.Contains(present.sentence(), "{{") {
		return nil, nil // Rewording could lose the variables.
	}
	model, err := t.rewriter(ctx, present)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Reworded string
		Parts    []string
	}
	t.Progress(present.id+", rewording", 0, 1)
	err = t.Batch.Series.Do(ctx, "reword "+present.id, func(ctx context.Context) error {
		return rubrics.AskJSON(ctx, model, describeLabels(present.sentence(), shown), wordingSchema, &reply)
	})
	if ctx.Err() != nil || errors.Is(err, store.ErrFailed) {
		return nil, errors.Join(context.Cause(ctx), err)
	} else if err != nil {
		t.Note(fmt.Sprintf("There is no other wording of %s to try: %v", present.id, err))
	}
	var variants []variant
	if isCriterion(reply.Reworded) && reply.Reworded != present.sentence() {
		variants = append(variants, withSentences(present, "reworded", reply.Reworded))
	}
	parts := slices.DeleteFunc(reply.Parts, func(text string) bool { return !isCriterion(text) })
	// A score is about the whole, and cannot be split.
	if len(parts) > 1 && present.parts[0]["score"] == nil {
		variants = append(variants, withSentences(present, "split", parts...))
	}
	return variants, nil
}

// rewriter returns the teacher, or else the model that judges the criterion.
func (t *Tuner) rewriter(ctx context.Context, v variant) (llm.Model, error) {
	if t.Teacher != "" {
		return t.Models.Open(ctx, t.Teacher)
	}
	return t.Models.Judge(ctx, t.Batch.Recipe.Spec, v.ids()[0])
}

func describeLabels(criterion string, shown []label) string {
	var p strings.Builder
	fmt.Fprintf(&p, "People judged some texts by this criterion: %s\n\n", criterion)
	for _, l := range shown {
		fmt.Fprintf(&p, "%s: %s\n", verdictName(l.pass), textio.QuoteJSON(report.Clip(l.Draft, 600)))
		if l.why != "" {
			fmt.Fprintf(&p, "Their reason: %s\n", textio.QuoteJSON(report.Clip(l.why, 300)))
		}
	}
	return p.String() + "\n" + askForWording
}

func isCriterion(text string) bool { return strings.Trim(text, " .…\n") != "" }

// withSentences shares the criterion's weight among its parts.
func withSentences(v variant, name string, sentences ...string) variant {
	original := v.parts[0]
	v.name, v.parts = name, nil
	for i, sentence := range sentences {
		keys := maps.Clone(original)
		keys["judge"] = spec.Literal(strings.Join(strings.Fields(sentence), " "))
		if i > 0 {
			keys["id"] = fmt.Sprint(original["id"], partMark, i+1)
		}
		if len(sentences) > 1 {
			weight := 1.0
			_, _ = fmt.Sscan(fmt.Sprint(original["weight"]), &weight) // Without one it stays 1.
			keys["weight"] = weight / float64(len(sentences))
			delete(keys, "examples") // Their verdicts are about the whole.
		}
		v.parts = append(v.parts, keys)
	}
	return v
}
