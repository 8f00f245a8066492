package hone

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hone/hone/internal/meter"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// A run is the state of one call to Run or Evaluate. Only the goroutine that
// made that call touches it.
type run struct {
	loop *Loop
	history
	meter     *meter.Run
	documents []Source

	// wanted is what the checks that the writer may see will accept, and demanded what all of them will.
	wanted, demanded llm.Steering
	// request is what the writer was told. It changes only when a document is refreshed.
	request prose.Request
	// extractsCode says that the writer keeps only a reply's first fenced block.
	extractsCode bool

	alwaysJudge bool
	// emitting keeps events apart, since calls may report from any goroutine.
	emitting sync.Mutex
}

func (l *Loop) start(ctx context.Context) (context.Context, *run, error) {
	if err := l.Validate(); err != nil {
		return nil, nil, err
	}
	r := &run{loop: l, documents: slices.Clone(l.Context)}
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
	ctx, r.meter = meter.Start(ctx, l.Task, l.Limits, l.Elapsed)
	return ctx, r, nil
}

func (r *run) emit(kind EventKind, round Round, text string) {
	if r.loop.OnEvent == nil {
		return
	}
	r.emitting.Lock()
	defer r.emitting.Unlock()
	r.loop.OnEvent(Event{Kind: kind, Round: round, Text: text})
}

// begin enters a phase of a round.
func (r *run) begin(ctx context.Context, kind meter.Kind, round Round) (context.Context, *meter.Phase) {
	plan, round := meter.Plan{Kind: kind, Round: round.N}, Round{N: round.N, Move: round.Move}
	if r.loop.OnEvent != nil {
		plan.OnText = func(piece string) { r.emit(EventText, round, piece) }
		plan.OnRetry = func(reason string) { r.emit(EventRetry, round, reason) }
	}
	if judged := r.rubric.Judged(); kind == meter.Writing && len(judged) > 0 {
		plan.Judging = func(reply string) llm.Usage { return r.estimateJudging(round.Move, reply, judged) }
	}
	return r.meter.Begin(ctx, plan)
}

// estimateJudging allows for a revision being judged with its earlier faults, and whole though the
// reply has only edits.
func (r *run) estimateJudging(move Move, reply string, judged Rubric) llm.Usage {
	s := r.submission(reply, judged)
	if move == MoveRevise || move == MoveEscalate {
		base := r.known[r.base()]
		s.Earlier = &Earlier{Faults: map[string][]Fault{}}
		for _, v := range base.Criteria {
			s.Earlier.Faults[v.ID] = v.failing()
		}
		if len(base.Output) >= shortestEdited {
			s.Draft = base.Output + "\n." + reply
		}
	}
	return panel{r.loop.Judge}.Estimate(s)
}

// write returns the next round, with its draft yet to be evaluated.
func (r *run) write(ctx context.Context, move Move) (round Round, _ Draft, _ error) {
	round = Round{N: len(r.rounds) + 1, Move: move}
	switch move {
	case MoveGiven:
		return round, Draft{Text: r.loop.Draft}, nil
	case MoveTrim:
		from, text := r.trimmed()
		round.From, round.Writer = from.N, from.Writer
		r.emit(EventWriting, round, "")
		return round, Draft{Text: text}, nil
	}
	ctx, p := r.begin(ctx, meter.Writing, round)
	defer func() { round.Usage = p.End() }()
	brief, err := r.brief(ctx, round)
	if err != nil {
		return round, Draft{}, failure{CauseContext, err}
	}
	if brief.Draft != "" {
		round.From = r.rounds[r.base()].N
	}
	writer := r.loop.Writer
	if r.isEscalated(move) {
		writer = r.loop.Escalate
	}
	r.emit(EventWriting, round, "")
	draft, err := writer.Write(ctx, brief)
	if err != nil {
		return round, Draft{}, failure{CauseWriter, cmp.Or(context.Cause(ctx), err)}
	}
	info, _ := infoOf(writer)
	round.Writer = cmp.Or(p.Model(), info.Name)
	return round, draft, nil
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
	case r.meter.IsOwnLimit(err) && r.meter.WaitedInVain():
		return r.outOfBudget(err, CauseTimeout)
	case r.meter.IsOwnLimit(err):
		return r.outOfBudget(err, CauseLimit)
	case errors.Is(err, ErrBudget):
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

func (r *run) finish(d decision) (Result, error) {
	result := Result{
		ID: r.loop.ID, Stop: d.stop, Cause: d.cause, Passed: d.stop == StopPassed, Conflict: d.conflict,
		Error: d.detail, Criteria: []Verdict{}, Rounds: append([]Round{}, r.rounds...),
	}
	result.Usage, result.Reused = r.meter.Spent()
	if len(r.rounds) > 0 {
		best := r.rounds[r.best(len(r.rounds))]
		if d.stop == StopReview { // The person must see the draft that failed.
			best = r.rounds[slices.IndexFunc(r.rounds, r.needsReview)]
		}
		result.Output, result.Score, result.BestRound, result.Criteria = best.Output, best.Score, best.N, best.Criteria
		result.ToolCalls = best.ToolCalls
	}
	return result, r.meter.JournalError()
}
