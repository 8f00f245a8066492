package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/llm"
)

// A Loop is one task and the standard that its answer must meet.
type Loop struct {
	// ID is copied to the Result.
	ID string
	// Task is the prompt. System and History, if any, come before it.
	Task    string
	System  string
	History []llm.Message
	Context []Source
	// Examples are shown to the writer alone, before History.
	Examples []Example
	// Tools are offered to a ModelWriter, and need a [CallCheck] in the Rubric. ToolTurns are the calls
	// that have been made since the Task, and their results.
	Tools     llm.Tools
	ToolTurns []llm.Message
	// StopAt holds texts at which a ModelWriter's draft ends.
	StopAt []string
	// Draft, if set, is evaluated as the first round.
	Draft  string
	Rubric Rubric
	// Pass is the score that a draft must reach. Zero means 100.
	Pass float64
	// Conflict is what check.Resolve found, if anything.
	Conflict *Conflict

	Writer Writer
	// Escalate, if set, takes over when Writer stalls.
	Escalate Writer
	// Judge is needed if any criterion has no Check and no judge of its own.
	Judge Evaluator
	// Evidence, if set, returns what a judge should see beside a draft that the checks have seen.
	Evidence func(ctx context.Context, draft string) ([]Document, error)

	Limits Limits
	// Elapsed is time already spent on the run, such as in fetching its context.
	Elapsed time.Duration

	Strategy Strategy
	// NoSteering keeps the checks out of decoding.
	NoSteering bool
	// NoCleaning leaves the wrappers on replies, and asks about no remark in one.
	NoCleaning bool
	// AllowRepeats lets a draft be complete though it only repeats the request,
	// the feedback or itself.
	AllowRepeats bool
	// OnEvent is called for one event at a time. That is on the goroutine that
	// runs the loop, unless a writer, check or judge calls Ask from others.
	OnEvent func(Event)
}

// A Strategy says what follows a failed draft.
type Strategy string

// The strategies. The zero value means Auto.
const (
	// Auto revises, and starts afresh where that does not work.
	Auto   Strategy = "auto"
	Revise Strategy = "revise"
	Fresh  Strategy = "fresh"
)

// A Conflict is a proof that some criteria cannot all be met.
type Conflict struct {
	// Criteria are the IDs that take part.
	Criteria []string
	// Waived are those to give up so that the rest can be met. They are
	// still evaluated, but not asked of the writer.
	Waived []string
}

// Run writes and evaluates drafts until one passes or it is time to stop.
//
// A stop is not an error, whatever its reason. The error is for a Loop that
// is not valid, and for a journal that cannot be written; the Result then
// still holds the best draft so far.
func (l *Loop) Run(ctx context.Context) (Result, error) {
	if l.Writer == nil || l.Task == "" {
		return Result{}, errors.New("a Loop needs a Writer and a Task")
	}
	ctx, r, err := l.start(ctx)
	if err != nil {
		return Result{}, err
	}
	defer r.meter.End()

	next := decision{move: MoveFirst}
	if l.Draft != "" {
		next.move = MoveGiven
	}
	for next.stop == "" {
		round, draft, err := r.write(ctx, next.move)
		if err == nil {
			err = r.evaluate(ctx, round, draft)
		}
		if err != nil {
			next = r.halt(ctx, err)
			break
		}
		next = r.decide()
	}
	return r.finish(r.judgeContenders(ctx, next))
}

// Evaluate puts one text to every criterion. It needs no Writer or Task.
func (l *Loop) Evaluate(ctx context.Context, text string) (Result, error) {
	ctx, r, err := l.start(ctx)
	if err != nil {
		return Result{}, err
	}
	defer r.meter.End()

	r.maxRounds, r.alwaysJudge = 1, true
	if err := r.evaluate(ctx, Round{N: 1, Move: MoveGiven}, Draft{Text: text}); err != nil {
		return r.finish(r.halt(ctx, err))
	}
	end := r.decide()
	if end.stop == StopMaxRounds {
		end.cause = CauseDraft
	}
	return r.finish(end)
}

// Validate reports what would keep the loop from starting.
func (l *Loop) Validate() error {
	switch {
	case !(l.Pass >= 0 && l.Pass <= 100):
		return errors.New("the pass mark must be from 0 to 100")
	case !slices.Contains([]Strategy{"", Auto, Revise, Fresh}, l.Strategy):
		return fmt.Errorf("unknown strategy %q; use auto, revise or fresh", l.Strategy)
	}
	return cmp.Or(panel{l.Judge}.validate(l.Rubric), l.Rubric.validate(), validateLimits(l.Limits), l.validatePrices(),
		l.validateTools())
}

func (l *Loop) validatePrices() error {
	if l.Limits.Cost == 0 {
		return nil
	}
	for _, role := range append([]any{l.Writer, l.Escalate, l.Judge}, l.Rubric.ownJudges()...) {
		if info, ok := infoOf(role); ok && info.Price == nil {
			return info.RequirePrice()
		}
	}
	return nil
}

// infoOf describes the model behind a writer or a judge that has one.
func infoOf(role any) (llm.Info, bool) {
	if model, ok := role.(interface{ Info() llm.Info }); ok {
		return model.Info(), true
	}
	return llm.Info{}, false
}

const (
	defaultRounds = 4
	mostRounds    = 100
)

func validateLimits(l Limits) error {
	if l.Rounds < 0 || l.Tokens < 0 || !(l.Cost >= 0) || math.IsInf(l.Cost, 0) || l.Time < 0 {
		return errors.New("limits must be positive numbers")
	}
	if l.Rounds > mostRounds {
		return fmt.Errorf("a run has at most %d rounds; lower the limit", mostRounds)
	}
	return nil
}
