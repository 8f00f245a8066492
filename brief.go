package hone

import (
	"cmp"
	"context"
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
	// Problems are what Draft fails or, when writing afresh, what the latest draft did.
	Problems []Problem
	// Setbacks are set when Draft is not the latest, because that was worse. They are what else it
	// failed, and Dropped is its text, if that is short.
	Setbacks []Problem
	Dropped  string
	// Behind says that an earlier draft is better than Draft.
	Behind bool
	// Unchanged says that the last revision of Draft changed nothing.
	Unchanged bool
	// Best is the draft to go on from, even when writing afresh, and Failed holds its failed verdicts
	// that are not hidden. They are for a writer that edits by code; no prompt has them.
	Best   string
	Failed []Verdict
	// Together are requirements that earlier drafts traded for one another, and faults that came back.
	Together []string
	Steering llm.Steering
	// NoCleaning says that the loop will leave any wrapper on the draft.
	NoCleaning bool

	// failedCalls are those of the latest draft, if it made any.
	failedCalls []llm.ToolCall
	// keep is set for a long draft with few faults: a revision of fewer bytes has lost text.
	keep int
	// takesEdits says that a reply with edits is applied to Draft, and asksForEdits that the prompt wants one.
	takesEdits, asksForEdits bool
	// asksAboutRemarks has the writer say whether a new opening or ending is part of its revision.
	asksAboutRemarks bool

	// The rest is set by a [smallAid] alone.
	// room is how many words the writer is asked to stay under, if it has a cap.
	room int
	// plain keeps talk of drafts and tries out of the prompt, since the writer would join in.
	plain bool
	// piece says that the prompt is to be the task alone, and maxTokens caps such a piece.
	piece     bool
	maxTokens int
	// usualSystem and usualTemperature apply where the user has set none.
	usualSystem      string
	usualTemperature *float64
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
	// edits counts those that made Text, and unusable says why the writer's could not be made.
	edits    int
	unusable string
}

// A BlockedError is a writer's reason why the task cannot be done.
type BlockedError string

func (e BlockedError) Error() string { return string(e) }

// visible reports whether the writer may be told of criterion i.
func (s standard) visible(i int) bool {
	return !s.rubric[i].Hidden && !s.rubric[i].Review && !s.waived[i]
}

func (r *run) brief(ctx context.Context, round Round) (Brief, error) {
	b := Brief{Round: round.N, System: r.loop.System, History: r.loop.History, Task: r.loop.Task}
	b.Examples, b.Tools, b.ToolTurns, b.StopAt = r.loop.Examples, r.loop.Tools, r.loop.ToolTurns, r.loop.StopAt
	b.Original, b.NoCleaning = r.loop.Draft, r.loop.NoCleaning
	for i, c := range r.rubric {
		if r.visible(i) && c.Text != "" && !c.isAboutCalls() {
			b.Requirements = append(b.Requirements, c.Text)
		}
	}
	if !r.loop.NoSteering {
		b.Steering = r.wanted
	}
	if len(r.rounds) > 0 {
		r.addFeedback(&b, round.Move)
		if err := r.refresh(ctx, b); err != nil {
			return Brief{}, err
		}
	}
	b.Context = documentsFor(ForWriter, r.documents, r.loop.Task)
	return r.aidOf(round.Move).prepare(ctx, r, b, round.Move), nil
}

// refresh fetches again the sources that take feedback. Of a fault they get the problem alone, since
// its other words would lead a search astray.
func (r *run) refresh(ctx context.Context, b Brief) error {
	var lines []string
	for _, p := range b.Problems {
		if !strings.Contains(p.Feedback, faultBullet) {
			lines = append(lines, cmp.Or(p.Feedback, p.Requirement))
		}
	}
	for _, v := range b.Failed {
		for _, f := range v.toldFaults() {
			lines = append(lines, cmp.Or(f.Problem, f.Fix))
		}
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
