package hone

import (
	"strings"

	"github.com/hone/hone/llm"
)

// A Result is how a run ended.
type Result struct {
	ID     string `json:"id"`
	Passed bool   `json:"passed"`
	Stop   Stop   `json:"stop"`
	// Cause says what failed or ran out, where Stop alone does not.
	Cause Cause `json:"cause,omitempty"`
	// Output, Score and Criteria are those of round BestRound, which is zero
	// when there was no draft.
	Output    string  `json:"output"`
	Score     float64 `json:"score"`
	BestRound int     `json:"best_round"`
	// ToolCalls are those of that round, if it made any.
	ToolCalls []llm.ToolCall `json:"tool_calls,omitempty"`
	// Conflict names the criteria behind StopConflict or StopOscillating.
	Conflict []string  `json:"conflict,omitempty"`
	Criteria []Verdict `json:"criteria"`
	Rounds   []Round   `json:"rounds"`
	Usage    llm.Usage `json:"usage"`
	// Reused is the part of Usage that came from a [Cache], and so was not paid for again.
	Reused llm.Usage `json:"reused,omitzero"`
	// Branch is the Git branch that holds a coding run's best attempt.
	Branch string `json:"branch,omitempty"`
	// Error says what failed, or which limit was reached.
	Error string `json:"error,omitempty"`
}

// A Round is one draft and its evaluation.
type Round struct {
	N      int    `json:"n"`
	Move   Move   `json:"move"`
	Output string `json:"output"`
	// From is the round that this one revises, if any. Edits counts the passages that the writer
	// replaced, and is zero if it wrote the whole text.
	From  int `json:"from,omitempty"`
	Edits int `json:"edits,omitempty"`
	// ToolCalls are set for a draft that calls tools. Output then lists them, and Remark is what the
	// writer said beside them, if quick checks could show that it meets the rubric.
	ToolCalls []llm.ToolCall `json:"tool_calls,omitempty"`
	Remark    string         `json:"remark,omitempty"`
	// StopSequence is the text of [Loop.StopAt] that ended the draft, if that is known.
	StopSequence string `json:"stop_sequence,omitempty"`
	// Removed is what was taken off the writer's reply to give Output.
	Removed []Removal `json:"removed,omitempty"`
	// Mended names what code corrected in the reply: "case", "punctuation", "layout",
	// "opening" or "closing".
	Mended []string `json:"mended,omitempty"`
	// Writer names the model that wrote the draft, if one did.
	Writer string `json:"writer,omitempty"`
	// Score is the weighted share of criteria passed, from 0 to 100. Where all must pass, one that
	// misses on its scale counts with the share that it got.
	Score    float64   `json:"score"`
	Criteria []Verdict `json:"criteria"`
	// Cured are the faults of round From that this one does not have.
	Cured []Cure    `json:"cured,omitempty"`
	Usage llm.Usage `json:"usage"`

	cutOff bool
	// weak says that the draft was refused on a sign that is not sure.
	weak bool
}

// Complete reports whether the draft is whole, and so was put to the rubric.
// One that is not fails the built-in criterion `complete`.
func (r Round) Complete() bool { return r.flaw() == nil }

// CutOff reports whether the draft is incomplete because it met the cap on tokens.
func (r Round) CutOff() bool { return !r.Complete() && strings.HasPrefix(r.flaw().Reason, wasCutOff) }

// flaw returns the failed verdict on `complete`, if there is one.
func (r Round) flaw() *Verdict {
	for i := range r.Criteria {
		if r.Criteria[i].ID == completeID {
			return &r.Criteria[i]
		}
	}
	return nil
}

// A Move is how a draft came about.
type Move string

// The moves.
const (
	// MoveGiven is a draft that the caller supplied.
	MoveGiven Move = "given"
	MoveFirst Move = "first"
	// MoveRevise shows the writer a draft and what it fails.
	MoveRevise Move = "revise"
	// MoveFresh gives the writer only the feedback.
	MoveFresh Move = "fresh"
	// MoveAdd asks a small writer for only what its draft lacks, and adds that.
	MoveAdd Move = "add"
	// MoveTrim takes the unsupported sentences out of a small writer's draft, with no call.
	MoveTrim Move = "trim"
	// MoveEscalate is the first draft of the Escalate writer.
	MoveEscalate Move = "escalate"
)

// A Stop is the reason a run ended.
type Stop string

// The stops.
const (
	StopPassed Stop = "passed"
	// StopReview means that a Review criterion failed.
	StopReview Stop = "review"
	// StopConflict means that the rubric is provably impossible.
	StopConflict Stop = "conflict"
	// StopOscillating means that fixing one criterion, or one fault, kept bringing back another.
	StopOscillating Stop = "oscillating"
	// StopStalled means no progress for several rounds, after any escalation.
	StopStalled Stop = "stalled"
	// StopBudget means the limit on tokens, cost or time.
	StopBudget      Stop = "budget"
	StopMaxRounds   Stop = "max_rounds"
	StopJudgeError  Stop = "judge_error"
	StopWriterError Stop = "writer_error"
	// StopBlocked means that the writer returned a [BlockedError].
	StopBlocked Stop = "blocked"
	// StopUnverified means that a coding run met its rubric, but nothing shows that its task was done.
	StopUnverified Stop = "unverified"
	// StopInterrupted means that the context was cancelled.
	StopInterrupted Stop = "interrupted"
)

// A Cause is what failed or ran out.
type Cause string

// The causes.
const (
	// CauseWriter and CauseContext, a source that could not be fetched, go with StopWriterError.
	CauseWriter  Cause = "writer"
	CauseContext Cause = "context"
	// CauseRefusal goes with StopWriterError for a model that refused the task.
	CauseRefusal Cause = "refusal"
	// CauseUnsupported goes with StopWriterError for a model that cannot take an attachment or a tool.
	CauseUnsupported Cause = "unsupported"
	// CauseSetup goes with StopWriterError for a queued run that could not be started.
	CauseSetup Cause = "setup"
	// CauseJudge and CauseCheck, a check that could not decide, go with StopJudgeError.
	CauseJudge Cause = "judge"
	CauseCheck Cause = "check"
	// CauseLimit is one of the run's own Limits.
	CauseLimit Cause = "limit"
	// CauseTimeout is the run's time limit, most of which went on waiting for one reply, or for context.
	CauseTimeout Cause = "timeout"
	// CauseOuterLimit is a limit set around the run, such as a batch's.
	CauseOuterLimit Cause = "outer_limit"
	// CauseDraft goes with StopMaxRounds for a text that was only evaluated, and failed.
	CauseDraft Cause = "draft"
)

// An Event reports progress.
type Event struct {
	Kind EventKind `json:"kind"`
	// Round has only N and Move until the draft is evaluated.
	Round Round `json:"round"`
	// Text is a piece of the draft, or the reason for a retry.
	Text string `json:"text,omitempty"`
}

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventWriting EventKind = "writing"
	EventText    EventKind = "text"
	EventJudging EventKind = "judging"
	// EventEvaluated comes once a round, and again for a draft that is judged
	// only when the run ends.
	EventEvaluated EventKind = "evaluated"
	EventRetry     EventKind = "retry"
)
