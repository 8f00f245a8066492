package hone

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hone/hone/llm"
)

// A run is the state of one call to Run or Evaluate.
type run struct {
	*Loop
	history
	meter
	cancel      context.CancelCauseFunc
	documents   []Source
	current     Round
	alwaysJudge bool
	// plain holds the models whose servers rejected steering.
	plain map[string]bool
}

type runKey struct{}

func runOf(ctx context.Context) *run {
	r, _ := ctx.Value(runKey{}).(*run)
	return r
}

func (l *Loop) start(ctx context.Context) (context.Context, *run, error) {
	if err := l.Validate(); err != nil {
		return nil, nil, err
	}
	writer, _ := infoOf(l.Writer)
	r := &run{Loop: l, documents: slices.Clone(l.Context), plain: map[string]bool{}}
	r.history = history{
		standard:    newStandard(l.Rubric, l.Pass, l.Conflict),
		strategy:    cmp.Or(l.Strategy, Auto),
		maxRounds:   cmp.Or(l.Limits.Rounds, defaultRounds),
		canEscalate: l.Escalate != nil,
		smallWriter: writer.Small,
	}
	r.meter = newMeter(l.Limits, recorderOf(ctx))
	ctx, r.cancel = context.WithCancelCause(ctx)
	return context.WithValue(ctx, runKey{}, r), r, nil
}

func (r *run) emit(kind EventKind, round Round, text string) {
	if r.OnEvent != nil {
		r.OnEvent(Event{kind, round, text})
	}
}

// write gets the next draft.
func (r *run) write(ctx context.Context, move Move) (Draft, error) {
	r.current = Round{N: len(r.rounds) + 1, Move: move}
	if move == MoveGiven {
		return Draft{Text: r.Draft}, nil
	}
	ctx, cancel := r.begin(ctx, writing, r.holdForJudge())
	defer cancel()
	brief, err := r.brief(ctx, move)
	if err != nil {
		return Draft{}, err
	}
	writer := r.Writer
	if move == MoveEscalate || r.escalated() {
		writer = r.Escalate
	}
	r.emit(EventWriting, r.current, "")
	draft, err := writer.Write(ctx, brief)
	if err != nil {
		return Draft{}, cmp.Or(context.Cause(ctx), err)
	}
	return draft, nil
}

// holdForJudge returns what to keep back for judging the next draft.
func (r *run) holdForJudge() hold {
	s := r.submission("", r.rubric.Judged())
	if len(s.Criteria) == 0 {
		return hold{}
	}
	return r.holdFor(func(draft string) llm.Usage {
		s.Draft = draft
		return panel{r.Judge}.Estimate(s)
	})
}

// halt turns a failure into a stop. blame is the stop if neither a limit nor
// a cancellation caused it.
func (r *run) halt(ctx context.Context, blame Stop, err error) decision {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r.giveUp(StopBudget, context.Cause(ctx).Error())
	case ctx.Err() != nil:
		return decision{stop: StopInterrupted}
	case errors.Is(err, ErrBudget):
		return r.giveUp(StopBudget, err.Error())
	}
	if _, blocked := errors.AsType[BlockedError](err); blocked {
		blame = StopBlocked
	}
	return decision{stop: blame, detail: err.Error()}
}

func (r *run) finish(ctx context.Context, d decision) (Result, error) {
	result := Result{
		ID: r.ID, Stop: d.stop, Passed: d.stop == StopPassed, Conflict: d.conflict, Error: d.detail,
		Criteria: []Verdict{}, Rounds: append([]Round{}, r.rounds...), Usage: r.spent,
	}
	result.Usage.Seconds = r.elapsed().Seconds()
	if len(r.rounds) > 0 {
		best := r.rounds[r.best(len(r.rounds))]
		if d.stop == StopReview { // the person must see the draft that failed
			best = r.rounds[slices.IndexFunc(r.rounds, r.needsReview)]
		}
		result.Output, result.Score, result.BestRound, result.Criteria = best.Output, best.Score, best.N, best.Criteria
	}
	return result, recorderOf(ctx).failure()
}
