package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/llm"
)

// A CallCheck is a Check of tool calls. A draft that calls tools is put to these
// criteria alone, and a draft in text to all the others.
type CallCheck interface {
	Check
	// CheckCalls is called in place of Check.
	CheckCalls(ctx context.Context, calls []llm.ToolCall, s Submission) (Verdict, error)
}

func (c Criterion) isAboutCalls() bool {
	_, ok := c.Check.(CallCheck)
	return ok
}

// applies reports whether criterion i is about the kind of draft that r has.
func (s standard) applies(i int, r Round) bool {
	return s.rubric[i].isAboutCalls() == (r.ToolCalls != nil)
}

func (l *Loop) validateTools() error {
	if len(l.Tools.Offered) > 0 && !slices.ContainsFunc(l.Rubric, Criterion.isAboutCalls) {
		return errors.New("nothing would check a tool call; add check.ToolCalls to the rubric")
	}
	return nil
}

func (l *Loop) usesTools() bool { return len(l.Tools.Offered)+len(l.ToolTurns) > 0 }

// checkCalls is checkDraft for a draft that calls tools. Its Output lists the calls.
func (r *run) checkCalls(ctx context.Context, p *phase, round *Round, draft Draft) (err error) {
	round.ToolCalls = *draft.calls
	lines := make([]string, len(round.ToolCalls))
	for i, call := range round.ToolCalls {
		lines[i] = call.String()
	}
	round.Output = strings.Join(lines, "\n")
	if draft.CutOff {
		round.Criteria = append(r.unasked("the draft is incomplete"), *r.incompleteness(*round, draft))
		return nil
	}
	if r.meetsRubricQuickly(ctx, draft.Text) {
		round.Remark = draft.Text
	} else if draft.Text != "" {
		round.Removed = []Removal{{Kind: "preamble", Text: draft.Text}}
	}
	round.Criteria, err = r.check(ctx, p, *round)
	return err
}

// meetsRubricQuickly reports whether quick checks are enough to show that a text passes.
func (r *run) meetsRubricQuickly(ctx context.Context, text string) bool {
	return text != "" && !slices.ContainsFunc(r.rubric, func(c Criterion) bool {
		quick, ok := c.Check.(Steerer)
		return !c.isAboutCalls() && (!ok || !passes(ctx, quick, text))
	})
}

// messages returns the conversation that asks for a draft.
func (b Brief) messages() []llm.Message {
	stable, changing := b.prompt()
	asked := llm.Message{Role: llm.User, Content: stable, Stable: len(stable), Parts: Attached(b.Context)}
	var after []llm.Message
	switch {
	case b.failedCalls != nil:
		after = b.refusedCalls()
	case len(b.ToolTurns) == 0:
		asked.Content += changing
	case changing != "":
		after = []llm.Message{{Role: llm.User, Content: strings.TrimSpace(changing)}}
	}
	return slices.Concat(b.turns(), []llm.Message{asked}, b.ToolTurns, after)
}

// refusedCalls gives the feedback on calls as their tools' errors, which models are trained to act on.
// Told the same in the prompt, a small model repeats its call.
func (b Brief) refusedCalls() []llm.Message {
	var problems []string
	for _, problem := range b.Problems {
		problems = append(problems, problem.Feedback)
	}
	refusal := fmt.Sprintf("%s (%d): %s", notRun, b.Round, strings.Join(problems, "; "))
	calls := slices.Clone(b.failedCalls)
	turns := []llm.Message{{Role: llm.Assistant, Parts: &llm.Parts{ToolCalls: calls}}}
	for i := range calls {
		arguments, _ := calls[i].Object() // Chat templates fail on anything else.
		calls[i].ID, calls[i].Arguments = cmp.Or(calls[i].ID, fmt.Sprintf("call%05d", i)), string(arguments)
		result := &llm.Parts{CallID: calls[i].ID, Failed: true}
		turns = append(turns, llm.Message{Role: llm.ToolResult, Content: refusal, Parts: result})
	}
	return turns
}

// toolPrompt is prompt for a writer that has tools. It must not talk the writer out of a call, so
// a first try that has to be one is the task alone.
func (b Brief) toolPrompt() (stable, changing string) {
	var p strings.Builder
	writeDocuments(&p, b.Context)
	p.WriteString(strings.TrimSpace(b.Task))
	if b.Tools.Choice != llm.MustCall {
		writeList(&p, ifInText, b.Requirements)
	}
	split := p.Len()
	if b.Round == 1 {
		return p.String(), ""
	}
	if b.Draft != "" {
		fmt.Fprintf(&p, "\n\n%s\n<draft>\n%s\n</draft>", bestSoFar, b.Draft)
	}
	problems := make([]string, len(b.Problems))
	for i, problem := range b.Problems {
		problems[i] = problem.String()
	}
	if b.plain {
		writeList(&p, fmt.Sprintf("%s (%d):", takeCare, b.Round), problems)
	} else {
		writeList(&p, failedThese, problems)
		fmt.Fprintf(&p, "\n\n%s %d. %s", thisIsTry, b.Round, replyAgain)
	}
	return p.String()[:split], p.String()[split:]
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
