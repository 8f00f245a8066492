package hone

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// A run is the state of one call to Run or Evaluate. Only the goroutine that
// made that call touches it; writers, checks and judges get a scope.
type run struct {
	loop *Loop
	history
	*monitor
	ledger    *Ledger
	nested    bool
	documents []Source

	// wanted is what the checks that the writer may see will accept, and demanded what all of them will.
	wanted, demanded llm.Steering
	// request is what the writer was told. It changes only when a document is refreshed.
	request prose.Request
	// extractsCode says that the writer keeps only a reply's first fenced block.
	extractsCode bool

	// maxJudgeUsage is the most that judging one draft has taken.
	maxJudgeUsage hold
	alwaysJudge   bool
}

func (l *Loop) start(ctx context.Context) (context.Context, *run, error) {
	if err := l.Validate(); err != nil {
		return nil, nil, err
	}
	outer, limits := scopeOf(ctx), l.Limits
	limits.Time = cmp.Or(limits.Time, DefaultTime)
	r := &run{
		loop: l, monitor: &monitor{onEvent: l.OnEvent}, ledger: outer.ledger.child(limits),
		nested: outer.phase != nil, documents: slices.Clone(l.Context),
	}
	r.ledger.started = r.ledger.started.Add(-l.Elapsed)
	r.history = history{
		standard:    newStandard(l.Rubric, l.Pass, l.Conflict),
		strategy:    cmp.Or(l.Strategy, Auto),
		maxRounds:   cmp.Or(l.Limits.Rounds, defaultRounds),
		canEscalate: l.Escalate != nil,
	}
	for i, c := range l.Rubric {
		if c.steer(&r.demanded); r.visible(i) {
			c.steer(&r.wanted)
		}
	}
	r.request = r.newRequest()
	w, isModel := l.Writer.(modelWriter)
	r.extractsCode = isModel && w.extractsCode()
	r.aid, r.escalatedAid = r.aidFor(l.Writer), r.aidFor(l.Escalate)
	if r.nested {
		ctx = WithBranch(ctx, fmt.Sprintf("loop-%.4x", sha256.Sum256([]byte(l.Task))))
	}
	ctx, r.abort = context.WithCancelCause(ctx)
	return ctx, r, nil
}

// begin enters a phase of a round. Its context ends when only h's time is left.
func (r *run) begin(
	ctx context.Context, kind phaseKind, round Round, h hold,
) (context.Context, *phase, context.CancelFunc) {
	p := &phase{kind: kind, round: Round{N: round.N, Move: round.Move}, ledger: r.ledger.child(Limits{}), monitor: r.monitor}
	p.ledger.hold = h
	s := scopeOf(ctx)
	s.ledger, s.phase = p.ledger, p
	if !r.nested {
		s.round = round.N
	}
	ctx, cancel := r.ledger.withDeadline(s.attach(ctx), h.time)
	return ctx, p, cancel
}

// write returns the next round, with its draft yet to be evaluated.
func (r *run) write(ctx context.Context, move Move) (Round, Draft, error) {
	round := Round{N: len(r.rounds) + 1, Move: move}
	if move == MoveGiven {
		return round, Draft{Text: r.loop.Draft}, nil
	}
	ctx, p, cancel := r.begin(ctx, writing, round, r.holdForJudge())
	defer cancel()
	brief, err := r.brief(ctx, round)
	if err != nil {
		return round, Draft{}, failure{CauseContext, err}
	}
	if brief.Draft != "" {
		round.From = r.rounds[r.base()].N
	}
	writer := r.loop.Writer
	if move == MoveEscalate || r.escalated() {
		writer = r.loop.Escalate
	}
	r.emit(EventWriting, round, "")
	draft, err := writer.Write(ctx, brief)
	if err != nil {
		return round, Draft{}, failure{CauseWriter, cmp.Or(context.Cause(ctx), err)}
	}
	round.Usage = p.ledger.callUsage()
	if model := p.model.Load(); model != nil {
		round.Writer = *model
	} else if info, ok := infoOf(writer); ok {
		round.Writer = info.Name
	}
	return round, draft, nil
}

// holdForJudge returns what to keep back for judging the next draft, from the
// judge's estimates and from what it has really taken.
func (r *run) holdForJudge() hold {
	h := hold{time: r.maxJudgeUsage.time * 5 / 4}
	if r.loop.Limits.Tokens == 0 && r.loop.Limits.Cost == 0 || len(r.rubric.Judged()) == 0 {
		return h
	}
	const probeTokens = 100
	estimate := func(draft string) amount {
		return amountOf(panel{r.loop.Judge}.Estimate(r.submission(draft, r.rubric.Judged())))
	}
	empty, probe := estimate(""), estimate(strings.Repeat("abc", probeTokens))
	h.fixed = empty.atLeast(r.maxJudgeUsage.fixed)
	h.perToken = probe.minus(empty).times(1.0 / probeTokens)
	return h
}

func (r *run) noteJudgeUsage(u llm.Usage) {
	most := &r.maxJudgeUsage
	most.fixed = most.fixed.atLeast(amountOf(u))
	most.time = max(most.time, time.Duration(u.Seconds*float64(time.Second)))
}

// A failure is an error, and the part of the run that it came from.
type failure struct {
	cause Cause
	error
}

func (f failure) Unwrap() error { return f.error }

// halt turns a failure into a stop.
func (r *run) halt(ctx context.Context, err error) decision {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r.outOfBudget(context.Cause(ctx), CauseOuterLimit)
	case ctx.Err() != nil:
		return decision{stop: StopInterrupted}
	case errors.Is(err, ErrBudget):
		if reached, ok := errors.AsType[*limitError](err); ok && reached.ledger == r.ledger {
			if time.Duration(r.unanswered.Load()) > r.ledger.limits.Time/2 {
				return r.outOfBudget(err, CauseTimeout)
			}
			return r.outOfBudget(err, CauseLimit)
		}
		return r.outOfBudget(err, CauseOuterLimit)
	}
	if _, blocked := errors.AsType[BlockedError](err); blocked {
		return decision{stop: StopBlocked, detail: err.Error()}
	}
	failed, _ := errors.AsType[failure](err)
	d := decision{stop: StopJudgeError, cause: failed.cause, detail: err.Error()}
	if failed.cause == CauseWriter || failed.cause == CauseContext {
		d.stop = StopWriterError
	}
	if errors.Is(err, errRefused) {
		d.cause = CauseRefusal
	}
	if refused, ok := errors.AsType[*llm.Error](err); ok && refused.Kind == llm.Unsupported && d.cause == CauseWriter {
		d.cause = CauseUnsupported
	}
	return d
}

func (r *run) outOfBudget(err error, cause Cause) decision {
	d := r.giveUp(StopBudget)
	d.cause, d.detail = cause, err.Error()
	return d
}

func (r *run) finish(ctx context.Context, d decision) (Result, error) {
	result := Result{
		ID: r.loop.ID, Stop: d.stop, Cause: d.cause, Passed: d.stop == StopPassed, Conflict: d.conflict,
		Error: d.detail, Criteria: []Verdict{}, Rounds: append([]Round{}, r.rounds...), Usage: r.ledger.Usage(),
		Reused: r.ledger.Reused(),
	}
	if len(r.rounds) > 0 {
		best := r.rounds[r.best(len(r.rounds))]
		if d.stop == StopReview { // The person must see the draft that failed.
			best = r.rounds[slices.IndexFunc(r.rounds, r.needsReview)]
		}
		result.Output, result.Score, result.BestRound, result.Criteria = best.Output, best.Score, best.N, best.Criteria
		result.ToolCalls = best.ToolCalls
	}
	return result, scopeOf(ctx).recorder.failure()
}
