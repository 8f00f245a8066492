package hone

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// A Writer produces drafts.
type Writer interface {
	Write(ctx context.Context, b Brief) (Draft, error)
}

// A Brief is all that a writer is told for one draft. It holds no history,
// so it does not grow with the rounds.
type Brief struct {
	Round   int
	System  string
	History []llm.Message
	Task    string
	Context []Document
	// Examples come before History.
	Examples []Example
	// Tools, ToolTurns and StopAt are the Loop's.
	Tools     llm.Tools
	ToolTurns []llm.Message
	StopAt    []string
	// Requirements are the criteria that the writer may see.
	Requirements []string
	// Draft is the text to revise. It is empty when writing afresh.
	Draft string
	// Original is the draft that the run was given, if any.
	Original string
	// Problems are what the best draft so far fails.
	Problems []Problem
	// Best is that draft, even when writing afresh, and Failed holds the verdicts behind the Problems
	// that are not hidden. They are for a writer that edits by code; no prompt has them.
	Best   string
	Failed []Verdict
	// Together are requirements that earlier drafts traded for one another.
	Together []string
	Steering llm.Steering
	// NoCleaning asks for the reply with any wrapper that it has.
	NoCleaning bool

	// fromLoop is nil for a Brief that no Loop made.
	fromLoop *prose.Request
	// failedCalls are those of the best draft so far, if it made any.
	failedCalls []llm.ToolCall
	// room is how many words a modest writer is asked to stay under, if it has a cap.
	room int
	// plain keeps talk of drafts and tries out of the prompt, since a small writer would join in.
	plain bool
	// piece says that the prompt is to be the task alone, and maxTokens caps such a piece.
	piece     bool
	maxTokens int
}

// A Problem is one failed criterion, as the writer is told of it.
type Problem struct {
	// Requirement is empty for a hidden criterion.
	Requirement string
	Feedback    string
	// NoText marks the problem that the last draft had no text at all.
	NoText bool
}

// A Draft is a writer's answer.
type Draft struct {
	Text string
	// CutOff says that the writer did not get to the end.
	CutOff bool

	// maxTokens is the cap that cut a model's draft off.
	maxTokens int
	// removed is a pointer so that drafts can be compared with ==.
	removed *[]prose.Removal
	// calls are those that the model made after Text, if it made any.
	calls        *[]llm.ToolCall
	stopSequence string
}

// A BlockedError is a writer's reason why the task cannot be done.
type BlockedError string

func (e BlockedError) Error() string { return string(e) }

func (r *run) visible(i int) bool {
	return !r.rubric[i].Hidden && !r.rubric[i].Review && !r.waived[i]
}

func (r *run) brief(ctx context.Context, round Round) (Brief, error) {
	b := Brief{Round: round.N, System: r.loop.System, History: r.loop.History, Task: r.loop.Task}
	b.Examples, b.Tools, b.ToolTurns, b.StopAt = r.loop.Examples, r.loop.Tools, r.loop.ToolTurns, r.loop.StopAt
	b.Original, b.NoCleaning, b.fromLoop = r.loop.Draft, r.loop.NoCleaning, new(r.request)
	for i, c := range r.rubric {
		if r.visible(i) && c.Text != "" && !c.isAboutCalls() {
			b.Requirements = append(b.Requirements, c.Text)
		}
	}
	wanted := r.wanted
	if r.modest() && round.Move != MoveEscalate {
		b.room, b.plain = r.room(wanted.Layout), r.small()
	} else {
		wanted.Layout = llm.Layout{} // A larger model lays a text out better than a grammar does.
	}
	if b.plain && r.opensWithRequest() && !r.loop.NoCleaning {
		wanted.Opening = "" // After that, a small model goes on copying the task. A mend adds it.
	}
	if !r.loop.NoSteering {
		b.Steering = wanted
	}
	if len(r.rounds) > 0 {
		r.addFeedback(&b, round.Move)
		if err := r.refresh(ctx, b.Problems); err != nil {
			return Brief{}, err
		}
	}
	b.Context = documentsFor(ForWriter, r.documents, r.loop.Task)
	return b, nil
}

// room returns the words that fit under the writer's cap with plenty to spare, since a modest
// model overshoots. A tighter figure starves the answer, so it is kept for after a cut-off.
func (r *run) room(wanted llm.Layout) int {
	writer, _ := infoOf(r.loop.Writer)
	words := writer.MaxTokens * 2 / 5
	if slices.ContainsFunc(r.rounds, func(round Round) bool { return round.cutOff }) {
		words /= 2
	}
	const wordsToASentence = 8
	if words <= max(wanted.Words, wordsToASentence*wanted.Sentences) {
		return 0
	}
	return words
}

func (r *run) addFeedback(b *Brief, move Move) {
	best, last := r.rounds[r.best(len(r.rounds))], r.rounds[len(r.rounds)-1]
	b.Best = best.Output
	if best.Complete() && (move == MoveRevise || move == MoveEscalate && r.strategy != Fresh) {
		b.Draft = best.Output
	}
	if best.Complete() {
		b.failedCalls = best.ToolCalls
	}
	if flaw := last.flaw(); flaw != nil {
		said := *flaw
		if b.plain && said.Spans == nil {
			said.Reason = "" // Told of "the draft", a small model writes about it.
		}
		b.Problems = append(b.Problems, Problem{Feedback: feedback(said, ""), NoText: strings.TrimSpace(last.Output) == ""})
	}
	for i, c := range r.rubric {
		switch v := best.Criteria[i]; {
		case v.Outcome != Fail, c.Review, r.waived[i]:
		case c.Hidden:
			b.Problems = append(b.Problems, Problem{Feedback: cmp.Or(c.Feedback, notRightYet)})
		default:
			b.Problems = append(b.Problems, Problem{Requirement: c.Text, Feedback: feedback(v, c.Feedback)})
			b.Failed = append(b.Failed, v)
		}
	}
	for _, i := range r.traded(1) {
		if r.visible(i) {
			b.Together = append(b.Together, r.rubric[i].Text)
		}
	}
}

func feedback(v Verdict, extra string) string {
	parts := slices.DeleteFunc([]string{v.Reason, passages(v), v.Fix, extra}, func(s string) bool { return s == "" })
	for i := range len(parts) - 1 {
		parts[i] = strings.TrimRight(parts[i], ". ")
	}
	return strings.Join(parts, "; ")
}

// passages quotes the spans that the verdict's own words do not. It is bounded,
// so that a long draft does not come back whole as feedback.
func passages(v Verdict) string {
	const mostQuoted, longestQuote = 8, 300
	var quotes []string
	for _, text := range v.Spans.Texts() {
		if strings.Contains(v.Reason, `"`+text+`"`) {
			continue
		}
		if runes := []rune(text); len(runes) > longestQuote {
			text = string(runes[:longestQuote]) + "…"
		}
		quotes = append(quotes, `"`+text+`"`)
	}
	switch {
	case len(quotes) == 0:
		return ""
	case len(quotes) > mostQuoted:
		return fmt.Sprintf("at fault: %s and %d more", strings.Join(quotes[:mostQuoted], ", "), len(quotes)-mostQuoted)
	}
	return "at fault: " + strings.Join(quotes, ", ")
}

func (r *run) refresh(ctx context.Context, problems []Problem) error {
	var lines []string
	for _, p := range problems {
		lines = append(lines, cmp.Or(p.Feedback, p.Requirement))
	}
	for i, s := range r.documents {
		if s.Refresh == nil {
			continue
		}
		text, err := s.Refresh(ctx, strings.Join(lines, "\n"))
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		r.documents[i].Text = text
		r.request = r.newRequest()
	}
	return nil
}
