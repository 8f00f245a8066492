package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hone/hone/llm"
)

// A ModelWriter is a Writer that asks a model.
type ModelWriter struct {
	Model llm.Model
	// Code keeps only the first fenced block of a reply that has one.
	Code bool
	// MaxTokens, if set, caps a draft, and Temperature is a wish. The model's own settings win.
	MaxTokens   int
	Temperature *float64
}

var errRefused = errors.New("refused the task; reword it or use another model")

// Info describes the model.
func (w ModelWriter) Info() llm.Info { return w.Model.Info() }

// Write asks for a draft and takes off any wrapper.
func (w ModelWriter) Write(ctx context.Context, b Brief) (Draft, error) {
	req := llm.Request{
		System: w.system(b), Messages: b.messages(), Tools: b.Tools, Stop: b.StopAt,
		Steering: b.Steering, MaxTokens: w.MaxTokens, Temperature: w.temperature(b),
	}
	if b.maxTokens > 0 {
		req.MaxTokens = min(cmp.Or(w.MaxTokens, b.maxTokens), b.maxTokens)
	}
	req.OnText = textObserver(ctx)
	resp, err := ask(ctx, w.Model, req, &draftID{
		b.Round, b.System, b.Task, b.History, b.Context, b.Requirements, b.Examples, b.Tools, b.ToolTurns, b.StopAt,
	})
	if err != nil {
		return Draft{}, err
	}
	if resp.Finish == llm.Refused {
		return Draft{}, fmt.Errorf("%s %w", w.Info().Name, errRefused)
	}
	resp = atStop(resp, b.StopAt)
	draft := w.draftOf(resp.Text, b)
	if len(b.Tools.Offered) > 0 && len(resp.ToolCalls) > 0 {
		draft = Draft{Text: strings.TrimSpace(resp.Text), calls: &resp.ToolCalls}
	}
	draft.CutOff, draft.maxTokens, draft.stopSequence = resp.Finish == llm.CutOff, resp.Cap, resp.StopSequence
	return draft, nil
}

// system gives a small model with a cap a short system prompt, in place of its template's long one.
func (w ModelWriter) system(b Brief) string {
	if b.System == "" && b.plain && (b.piece || b.room > 0 && len(b.Requirements) > 0) && len(b.Tools.Offered) == 0 {
		return "You are a helpful assistant."
	}
	return b.System
}

// temperature is low for a small model's first draft, which then makes more sense. Later drafts
// must differ from it.
func (w ModelWriter) temperature(b Brief) *float64 {
	if w.Temperature == nil && b.plain && len(b.Requirements) > 0 && b.Round == 1 {
		return new(0.4)
	}
	return w.Temperature
}

// atStop returns resp cut at the first stop sequence, which not every server does.
func atStop(resp llm.Response, stops []string) llm.Response {
	for _, stop := range stops {
		if before, _, found := strings.Cut(resp.Text, stop); found && stop != "" {
			resp.Text, resp.StopSequence = before, stop
			if resp.ToolCalls == nil {
				resp.Finish = llm.Complete
			}
		}
	}
	return resp
}
