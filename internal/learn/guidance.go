package learn

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/llm"
)

const mostGuidanceWords = 60

const askForGuidance = `Write guidance that keeps a writer from failing in these ways on other tasks of this kind. ` +
	`Give at most three short instructions, in plain sentences. Use no name, number or wording from any one task. ` +
	`Reply with the guidance alone.`

// writeGuidance has the teacher, or else the writer, say how to avoid the failures. It
// returns nothing if none of that is both usable and general.
func (l texts) writeGuidance(ctx context.Context, found gathered, _ []*Case) ([]string, error) {
	model, err := l.guidanceWriter(ctx)
	if err != nil {
		return nil, err
	}
	l.Progress("Writing guidance", 0, 0, 1)
	reply, err := l.askForGuidance(ctx, model, "guidance", describeFailures(found), mostGuidanceWords)
	if guidance := l.general(reply, found); guidance != "" {
		return []string{guidance}, err
	}
	return nil, err
}

// askForGuidance makes the call of that name. The reply is empty if the model failed or refused.
func (l *Learner) askForGuidance(ctx context.Context, model llm.Model, name, prompt string, mostWords int) (llm.Response, error) {
	request := llm.Request{Messages: []llm.Message{{Role: llm.User, Content: prompt}}}
	if model.Info().Small { // A small model writes far more than is kept.
		request.MaxTokens = 2 * mostWords
	}
	var reply llm.Response
	var failure error
	err := l.Series.Do(ctx, name, func(ctx context.Context) error {
		reply, failure = hone.Ask(ctx, model, request)
		return context.Cause(ctx)
	})
	switch {
	case err != nil:
	case errors.Is(failure, hone.ErrBudget):
		err = batch.ErrBudget
	case failure != nil:
		l.Note(fmt.Sprintf("There is no guidance to try: %v", failure))
	case reply.Finish != llm.Refused:
		return reply, nil
	}
	return llm.Response{}, err
}

// guidanceWriter returns the teacher, or else a coding spec's judge, or else the writer. It is nil if that is an agent.
func (l *Learner) guidanceWriter(ctx context.Context) (llm.Model, error) {
	s, err := l.teaching()
	if err != nil {
		return nil, err
	}
	switch code := s.Code(); {
	case code != nil && !code.Unjudged && (code.HasAgent() || l.Teacher == ""):
		return l.Runner.Models.Judge(ctx, s, "genuine")
	case code.HasAgent():
		return nil, nil
	}
	return l.Runner.Models.Writer(ctx, s)
}

// describeFailures shows some failed drafts and why they failed. These are training cases,
// so the right answer may be shown too.
func describeFailures(found gathered) string {
	const width = 300
	var p strings.Builder
	if system := found.failures[0].loop.System; system != "" {
		fmt.Fprintf(&p, "A writer was told: %s\n\n", report.Clip(system, 2*width))
	}
	for _, t := range found.failures[:min(len(found.failures), enoughFailures)] {
		fmt.Fprintf(&p, "Task: %s\nDraft: %s\n", report.Clip(t.loop.Task, width), report.Clip(t.Output, width))
		for _, v := range t.Criteria {
			if v.Outcome == hone.Fail {
				fmt.Fprintf(&p, "It failed: %s\n", report.Clip(report.Verdict(v), width))
			}
		}
		p.WriteString("\n")
	}
	return p.String() + askForGuidance
}

var listMark = regexp.MustCompile(`^\s*(\d+[.)]|[-*•#]+)\s+`)

// general returns the whole sentences of a reply that hold nothing of one case, up to the limit.
func (l *Learner) general(reply llm.Response, found gathered) string {
	var sentences []string
	for line := range strings.Lines(strings.ReplaceAll(reply.Text, "**", "")) {
		sentences = append(sentences, prose.Sentences(listMark.ReplaceAllString(line, ""))...)
	}
	if reply.Finish == llm.CutOff && len(sentences) > 0 {
		sentences = sentences[:len(sentences)-1]
	}
	var kept []string
	words := 0
	for _, sentence := range sentences {
		sentence = strings.TrimSpace(sentence)
		if strings.HasSuffix(sentence, ":") || slices.Contains(kept, sentence) || l.isParticular(sentence, found.drafts) {
			continue
		}
		if words += len(leak.Words(sentence)); words > mostGuidanceWords {
			break
		}
		kept = append(kept, sentence)
	}
	return strings.Join(kept, " ")
}
