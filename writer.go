package hone

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// Info describes the model.
func (w ModelWriter) Info() llm.Info { return w.Model.Info() }

// Write asks for a draft and removes the model's remarks about it.
func (w ModelWriter) Write(ctx context.Context, b Brief) (Draft, error) {
	stable, changing := b.prompt()
	req := llm.Request{
		System:   w.system(b),
		Messages: append(slices.Clip(b.History), llm.Message{Role: llm.User, Content: stable + changing, Stable: len(stable)}),
		Steering: b.Steering, MaxTokens: w.MaxTokens, Temperature: w.Temperature,
	}
	req.OnText = textObserver(ctx)
	resp, err := ask(ctx, w.Model, req, &draftID{b.Round, b.System, b.Task, b.History, b.Context, b.Requirements})
	if err != nil {
		return Draft{}, err
	}
	if resp.Finish == llm.Refused {
		return Draft{}, errors.New(w.Info().Name + " refused the task; reword it or use another model")
	}
	text := withoutRemarks(resp.Text, b)
	if w.Code {
		text = firstCodeBlock(text)
	}
	return Draft{Text: text, CutOff: resp.Finish == llm.CutOff}, nil
}

// system tells a small model how much room its cap leaves. Such a model
// writes two or three times what it is asked for, so the figure is low.
func (w ModelWriter) system(b Brief) string {
	const tokensPerWordAskedFor = 4
	info := w.Info()
	if !info.Small || w.Code || info.MaxTokens < tokensPerWordAskedFor {
		return b.System
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\nBe brief. Use under %d words.", b.System, info.MaxTokens/tokensPerWordAskedFor))
}

// Prompt returns the brief as one message.
func (b Brief) Prompt() string {
	stable, changing := b.prompt()
	return stable + changing
}

// prompt returns the part that every round repeats, which providers cache,
// and the part that is this round's own.
func (b Brief) prompt() (stable, changing string) {
	var p strings.Builder
	for _, d := range b.Context {
		fmt.Fprintf(&p, "<context name=%q>\n%s\n</context>\n\n", d.Name, strings.TrimSpace(d.Text))
	}
	p.WriteString(strings.TrimSpace(b.Task))
	writeList(&p, "Requirements:", b.Requirements)
	split := p.Len()

	problems := make([]string, len(b.Problems))
	for i, problem := range b.Problems {
		problems[i] = problem.String()
	}
	if b.Draft != "" {
		fmt.Fprintf(&p, "\n\nThe best draft so far:\n<draft>\n%s\n</draft>", b.Draft)
		writeList(&p, "It fails these:", problems)
	} else {
		writeList(&p, "An earlier answer failed these:", problems)
	}
	writeList(&p, "Fixing one of these broke another. "+mustHold(len(b.Together))+" at the same time:", b.Together)
	switch { // the number keeps any two requests apart
	case b.Draft != "":
		fmt.Fprintf(&p, "\n\nWrite draft %d: fix what fails and keep the other requirements true. Reply with the whole text and nothing else.", b.Round)
	case b.Round > 1:
		fmt.Fprintf(&p, "\n\nThis is try %d. Write a new answer that meets every requirement, and nothing else.", b.Round)
	}
	return p.String()[:split], p.String()[split:]
}

func (p Problem) String() string {
	if p.Requirement == "" || p.Feedback == "" {
		return p.Requirement + p.Feedback
	}
	return p.Requirement + " (" + p.Feedback + ")"
}

func mustHold(n int) string {
	if n == 2 {
		return "Both must hold"
	}
	return "All must hold"
}

func writeList(p *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		p.WriteString("\n\n" + title + "\n- " + strings.Join(items, "\n- "))
	}
}
