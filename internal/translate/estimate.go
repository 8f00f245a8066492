package translate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/llm"
)

// An Estimate is what is left of a book, and what that will take if each first draft passes.
type Estimate struct {
	Passages int       `json:"passages"`
	Left     int       `json:"left"`
	Usage    llm.Usage `json:"usage"`
}

func (e Estimate) String() string {
	text := report.Count(e.Passages, "passage")
	if e.Left < e.Passages {
		text += fmt.Sprintf(", of which %d are left", e.Left)
	}
	if e.Usage.Tokens() == 0 {
		return text + "."
	}
	return fmt.Sprintf("%s: about %s if each first draft passes. A revision takes about as much again.", text, Spent(e.Usage))
}

// Spent words a number of tokens and their price.
func Spent(u llm.Usage) string {
	if u.CostUSD == nil {
		return report.Count(u.Tokens(), "token") + " (no price known)"
	}
	return report.Count(u.Tokens(), "token") + " (" + report.Cost(u.CostUSD) + ")"
}

func (t *Translator) estimate(ctx context.Context) (e Estimate, err error) {
	const instructions, notesReply = 200, 300
	price := t.writer.Info().Price
	tokens := func(text string) int { return llm.Request{System: text}.EstimateTokens() }
	for _, s := range t.unread() {
		e.Usage = e.Usage.Add(price.Bill(tokens(s.text)+instructions+notesReply, notesReply, 0, 0))
	}
	var loop *hone.Loop
	for _, pieces := range slices.Concat(t.chapters, [][]piece{t.labels}) {
		var before []*book.Paragraph
		for _, p := range pieces {
			job := t.job(p, before, nil)
			if loop == nil { // This also finds what is wrong with the spec.
				if loop, err = job.Loop(ctx, t.Models); err != nil {
					return e, err
				}
			}
			own, earlier := tokens(p.text()), tokens(piece{paragraphs: before}.text())
			e.Passages, before = e.Passages+1, p.paragraphs
			if saved, found := t.Batch.Series.Saved(ctx, job); found && runner.Settled(saved.Result) {
				continue
			}
			// Most languages take more tokens than English does.
			e.Left, e.Usage = e.Left+1, e.Usage.Add(price.Bill(own+earlier*5/2+tokens(job.Passage.Notes)+instructions, own*3/2, 0, 0))
			if loop.Judge != nil {
				judging := loop.Judge.Estimate(hone.Submission{
					Task: job.Passage.Notes + p.text(), Draft: p.text() + strings.Repeat("a ", own/2), Criteria: loop.Rubric.Judged(),
				})
				e.Usage = e.Usage.Add(judging)
			}
		}
	}
	t.total = e.Passages
	return e, nil
}
