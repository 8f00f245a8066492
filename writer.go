package hone

import (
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
	stable, changing := b.prompt()
	req := llm.Request{
		System: w.system(b),
		Messages: append(b.turns(), llm.Message{
			Role: llm.User, Content: stable + changing, Stable: len(stable),
		}),
		Steering: b.Steering, MaxTokens: w.MaxTokens, Temperature: w.Temperature,
	}
	req.OnText = textObserver(ctx)
	resp, err := ask(ctx, w.Model, req, &draftID{b.Round, b.System, b.Task, b.History, b.Context, b.Requirements, b.Examples})
	if err != nil {
		return Draft{}, err
	}
	if resp.Finish == llm.Refused {
		return Draft{}, fmt.Errorf("%s %w", w.Info().Name, errRefused)
	}
	draft := w.draftOf(resp.Text, b)
	draft.CutOff, draft.maxTokens = resp.Finish == llm.CutOff, resp.Cap
	return draft, nil
}

// system tells a small model how much room its cap leaves. Such a model
// writes two or three times what it is asked for, so the figure is low.
func (w ModelWriter) system(b Brief) string {
	const tokensPerWordAskedFor = 4
	info := w.Info()
	if !info.Small || w.Code || info.MaxTokens < tokensPerWordAskedFor {
		return b.System
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\n%s %d words.", b.System, beBrief, info.MaxTokens/tokensPerWordAskedFor))
}
