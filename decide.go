package hone

import "slices"

// A history is all that the loop's decisions depend on. Its methods are pure.
type history struct {
	standard
	strategy    Strategy
	maxRounds   int
	canEscalate bool
	smallWriter bool
	// modestWriter is a model that is small, or not much larger.
	modestWriter bool
	// writesProse is set for a model whose draft is not code, JSON or one of a few choices.
	writesProse bool
	rounds      []Round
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
	// A small model gets more tries: they are cheap, and it often passes by luck.
	giveUpAfterSmall = 7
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
	move, stalled := h.nextMove()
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
	if flipping := h.traded(2); len(flipping) > 0 {
		return decision{stop: StopOscillating, conflict: h.ids(flipping)}
	}
	return decision{stop: stop}
}

func (h history) nextMove() (move Move, stalled bool) {
	if g, _ := h.nextGap(); g.kind != noGap {
		return MoveAdd, false
	}
	idle := h.idle()
	repeated := len(idle) > 0 && h.repeated()
	if len(idle) < stallAfter && !repeated {
		return h.usualMove(), false
	}
	if !slices.ContainsFunc(idle, func(r Round) bool { return r.Move == MoveFresh }) {
		return MoveFresh, false
	}
	if h.canEscalate && !h.escalated() {
		return MoveEscalate, false
	}
	exhausted := repeated && len(idle) >= stallAfter && idle[len(idle)-1].Move == MoveFresh
	if !h.small() {
		return MoveFresh, exhausted || len(idle) >= giveUpAfter
	}
	// A small model repeats a draft, or gives none, by chance. It is stuck only if it does nothing but repeat.
	best := h.rounds[h.best(len(h.rounds))].Output
	varies := slices.ContainsFunc(idle, func(r Round) bool { return r.Output != best || r.Output == "" })
	return MoveFresh, exhausted && !varies || len(idle) >= giveUpAfterSmall
}

func (h history) usualMove() Move {
	n := len(h.rounds)
	last := h.rounds[n-1]
	switch {
	case h.strategy == Fresh, !h.rounds[h.best(n)].Complete():
		return MoveFresh
	case h.strategy == Revise, last.Move == MoveGiven:
		return MoveRevise
	}
	worked := h.progressed(n-1) || len(h.trade(n-1)) > 0
	switch {
	case last.Move == MoveRevise && worked:
		return MoveRevise
	case last.Move == MoveRevise, h.small(), last.Move == MoveFresh && h.progressed(n-1):
		return MoveFresh
	}
	return MoveRevise
}

func (h history) escalated() bool {
	return slices.ContainsFunc(h.rounds, func(r Round) bool { return r.Move == MoveEscalate })
}

func (h history) small() bool { return h.smallWriter && !h.escalated() }

func (h history) modest() bool { return h.modestWriter && !h.escalated() }

// best returns the index of the best of the first n rounds. Ties go to the
// earlier draft.
func (h history) best(n int) int {
	best := 0
	for i := 1; i < n; i++ {
		if h.compare(h.rounds[i], h.rounds[best]) > 0 {
			best = i
		}
	}
	return best
}

func (h history) progressed(i int) bool { return h.best(i+1) == i }

// idle returns the present writer's whole drafts since the best one.
func (h history) idle() []Round {
	idle := h.rounds[h.best(len(h.rounds))+1:]
	handover := slices.IndexFunc(idle, func(r Round) bool { return r.Move == MoveEscalate })
	return slices.DeleteFunc(slices.Clone(idle[handover+1:]), func(r Round) bool { return r.Move == MoveAdd })
}

// repeated reports whether the last draft was seen before.
func (h history) repeated() bool {
	last := len(h.rounds) - 1
	return h.rounds[last].Move != MoveAdd && slices.IndexFunc(h.rounds, func(r Round) bool { return r.Output == h.rounds[last].Output }) < last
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
	for i, r := range h.rounds {
		if top < 0 || h.compare(h.assumeJudgePasses(r), h.assumeJudgePasses(h.rounds[top])) > 0 {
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
