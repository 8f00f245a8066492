package hone

import "slices"

// A history is all that the loop's decisions depend on. Its methods are pure.
type history struct {
	standard
	strategy    Strategy
	maxRounds   int
	canEscalate bool
	// aid is the writer's, and escalatedAid that of the one that takes over.
	aid, escalatedAid aid

	rounds []Round
	// known holds each round as it looks in hindsight, and leaders the best round up to each.
	// [history.after] works both out.
	known   []Round
	leaders []int
}

// A decision is the next move, or a stop.
type decision struct {
	move     Move
	stop     Stop
	cause    Cause
	conflict []string
	detail   string
}

const (
	// stallAfter rounds without progress call for a fresh start, then for
	// the next writer.
	stallAfter = 2
	// giveUpAfter such rounds end the run.
	giveUpAfter = 3
)

// decide says what follows the last round.
func (h history) decide() decision {
	last := h.rounds[len(h.rounds)-1]
	switch {
	case h.passes(last):
		return decision{stop: StopPassed}
	case h.needsReview(last):
		return decision{stop: StopReview}
	case h.impossible() && h.meetsAim(last):
		return h.giveUp(StopConflict)
	case h.oscillating():
		return h.giveUp(StopOscillating)
	}
	move, stalled := h.aidOf(last.Move).nextMove(h)
	switch {
	case stalled:
		return h.giveUp(StopStalled)
	case len(h.rounds) >= h.maxRounds:
		return h.giveUp(StopMaxRounds)
	}
	return decision{move: move}
}

// giveUp stops for the most telling reason that applies.
func (h history) giveUp(stop Stop) decision {
	if h.impossible() {
		return decision{stop: StopConflict, conflict: h.conflict.Criteria}
	}
	if flipping := h.flipping(); len(flipping) > 0 {
		return decision{stop: StopOscillating, conflict: h.ids(flipping)}
	}
	return decision{stop: stop}
}

// nextMove goes on revising a draft whose faults are known and few, since a new one would have its own.
func (h history) nextMove() (move Move, stalled bool) {
	switch idle := len(h.idle()); {
	case !h.isStuck():
		return h.usualMove(), false
	case !h.isMendable(h.known[h.base()]):
		return h.startOver()
	case idle >= stallAfter && h.canEscalate && !h.escalated():
		return MoveEscalate, false
	default:
		return h.usualMove(), idle >= giveUpAfter
	}
}

func (h history) usualMove() Move {
	if h.strategy == Fresh || !h.rounds[h.latest()].Complete() {
		return MoveFresh
	}
	return MoveRevise
}

func (h history) isStuck() bool {
	idle := len(h.idle())
	return idle >= stallAfter || idle > 0 && h.repeated()
}

// startOver tries a fresh draft, and then the next writer.
func (h history) startOver() (move Move, stalled bool) {
	idle := h.idle()
	if !slices.ContainsFunc(idle, func(r Round) bool { return r.Move == MoveFresh }) {
		return MoveFresh, false
	}
	if h.canEscalate && !h.escalated() {
		return MoveEscalate, false
	}
	exhausted := h.repeated() && len(idle) >= stallAfter && idle[len(idle)-1].Move == MoveFresh
	return MoveFresh, exhausted || len(idle) >= giveUpAfter
}

// isMendable reports whether the judge has listed what is wrong with r, and that is not most of it.
func (h history) isMendable(r Round) bool {
	listed, quoted := false, 0
	for i, c := range h.rubric {
		if v := r.Criteria[i]; v.Outcome == Fail && !h.waived[i] && !c.Hidden && v.Faults != nil {
			listed, quoted = true, quoted+quotedBytes(v.failing())
		}
	}
	return listed && 2*quoted < len(r.Output)
}

func quotedBytes(faults []Fault) (n int) {
	for _, f := range faults {
		n += len(f.Quote)
	}
	return n
}

func (h history) escalated() bool { return h.escalatedBy(len(h.rounds) - 1) }

func (h history) escalatedBy(i int) bool {
	return slices.ContainsFunc(h.rounds[:i+1], func(r Round) bool { return r.Move == MoveEscalate })
}

// isEscalated reports whether the writer that takes over is the one to make this move now.
func (h history) isEscalated(move Move) bool { return move == MoveEscalate || h.escalated() }

// aidOf returns the aid of the writer who makes this move now.
func (h history) aidOf(move Move) aid {
	if h.isEscalated(move) {
		return h.escalatedAid
	}
	return h.aid
}

// repeated reports whether the last draft was seen before.
func (h history) repeated() bool {
	last := len(h.rounds) - 1
	return h.rounds[last].Move != MoveAdd && h.firstWithText(last) < last
}

// worthJudging reports whether the judge's verdicts on round i are needed
// now: the draft could pass, or a check has failed twice or flipped, and only
// the judge can show what it is being traded against.
func (h history) worthJudging(i int) bool {
	bestCase := h.assumeJudgePasses(h.rounds[i])
	if h.needsReview(bestCase) {
		return false
	}
	if h.passes(bestCase) || h.meetsAim(bestCase) {
		return true
	}
	// Skip the judge only for the first complete draft.
	return slices.ContainsFunc(h.rounds[:i], Round.Complete)
}

// contender returns the unjudged round most likely to be the best, or -1 if
// none could beat the best judged one.
func (h history) contender() int {
	top := -1
	for i, r := range h.known {
		if top < 0 || h.compare(h.assumeJudgePasses(r), h.assumeJudgePasses(h.known[top])) > 0 {
			top = i
		}
	}
	if top < 0 || !h.unjudged(h.rounds[top]) {
		return -1
	}
	return top
}

func (h history) ids(indexes []int) []string {
	ids := make([]string, len(indexes))
	for i, index := range indexes {
		ids[i] = h.rubric[index].ID
	}
	return ids
}
