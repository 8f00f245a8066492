package hone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hone/hone/llm"
)

// Limits bound a run. Each is checked before a call, not after it.
type Limits struct {
	// Rounds is the number of drafts. Zero means 4; the most is 100.
	Rounds int
	// Tokens counts input and output of every call. Zero means no limit.
	Tokens int
	// Cost is in US dollars. Zero means no limit.
	Cost float64
	// Time of zero means 15 minutes.
	Time time.Duration
}

const (
	defaultRounds = 4
	mostRounds    = 100
	defaultTime   = 15 * time.Minute
)

// ErrBudget is wrapped by the error of a call that a limit does not allow.
// From a Writer, a Check or an Evaluator it stops the run with StopBudget.
var ErrBudget = errors.New("limit reached")

func (l Limits) validate() error {
	if l.Rounds < 0 || l.Tokens < 0 || !(l.Cost >= 0) || math.IsInf(l.Cost, 0) || l.Time < 0 {
		return errors.New("limits must be positive numbers")
	}
	if l.Rounds > mostRounds {
		return fmt.Errorf("a run has at most %d rounds; lower the limit", mostRounds)
	}
	return nil
}

// A phase is the part of a round that a call belongs to.
type phase string

const (
	writing  phase = "write"
	checking phase = "check"
	judging  phase = "judge"
)

// A hold is what a writer must leave for judging its draft.
type hold struct {
	tokens, cost float64
	// The judge reads the draft, so each of its tokens adds to the hold.
	tokensPerToken, costPerToken float64
	time                         time.Duration
}

// A meter keeps a run within its limits.
type meter struct {
	limits   Limits
	started  time.Time
	recorder *recorder
	phase    phase
	hold     hold
	spent    llm.Usage
	// pending is the usage that no round has been charged with yet.
	pending llm.Usage
	// dearestJudging is the most that judging one draft has taken.
	dearestJudging hold
	// skew is real input tokens over estimated ones, as last seen.
	skew map[phase]float64
	// shortest is the shortest reply so far, in tokens.
	shortest map[phase]int
}

func newMeter(limits Limits, rec *recorder) meter {
	limits.Time = cmp.Or(limits.Time, defaultTime)
	return meter{limits: limits, started: time.Now(), recorder: rec, skew: map[phase]float64{}, shortest: map[phase]int{}}
}

// elapsed includes the time that replayed steps first took.
func (m *meter) elapsed() time.Duration { return time.Since(m.started) + m.recorder.replayedTime() }

// begin enters a phase. Its context ends when only the hold is left.
func (m *meter) begin(ctx context.Context, p phase, h hold) (context.Context, context.CancelFunc) {
	m.phase, m.hold = p, h
	return context.WithTimeoutCause(ctx, m.limits.Time-m.elapsed()-h.time, fmt.Errorf("%w: time (%s)", ErrBudget, m.limits.Time))
}

// holdFor turns a judge's estimates, and what it really took, into a hold.
func (m *meter) holdFor(estimate func(draft string) llm.Usage) hold {
	h := hold{time: m.dearestJudging.time * 5 / 4}
	if m.limits.Tokens == 0 && m.limits.Cost == 0 {
		return h
	}
	const probeTokens = 100
	empty, probe := estimate(""), estimate(strings.Repeat("abc", probeTokens))
	h.tokens = max(float64(empty.Tokens()), m.dearestJudging.tokens)
	h.cost = max(empty.Cost(), m.dearestJudging.cost)
	h.tokensPerToken = float64(probe.Tokens()-empty.Tokens()) / probeTokens
	h.costPerToken = (probe.Cost() - empty.Cost()) / probeTokens
	return h
}

func (m *meter) noteJudging(u llm.Usage) {
	d := &m.dearestJudging
	d.tokens, d.cost = max(d.tokens, float64(u.Tokens())), max(d.cost, u.Cost())
	d.time = max(d.time, time.Duration(u.Seconds*float64(time.Second)))
}

// allow returns the cap on the reply to req that keeps within the limits.
func (m *meter) allow(req llm.Request, price *llm.Price) (int, error) {
	const fewest = 16
	// A cap below the shortest reply so far would only buy a cut-off one.
	need := min(req.MaxTokens, max(fewest, m.shortest[m.phase]))
	room, err := m.room(req, price, m.hold, need)
	if err != nil && m.phase == writing && m.shortest[writing] == 0 {
		return m.room(req, price, hold{}, need) // a draft that is never judged beats none
	}
	return room, err
}

func (m *meter) room(req llm.Request, price *llm.Price, h hold, need int) (int, error) {
	input := float64(req.EstimateTokens()) * cmp.Or(m.skew[m.phase], 1)
	room := float64(req.MaxTokens)
	if m.limits.Tokens > 0 {
		left := float64(m.limits.Tokens-m.spent.Tokens()) - input - h.tokens
		if room = min(room, left/(1+h.tokensPerToken)); room < float64(need) {
			return 0, fmt.Errorf("%w: tokens (%d of %d used, too few left for the next call)", ErrBudget, m.spent.Tokens(), m.limits.Tokens)
		}
	}
	if m.limits.Cost > 0 && price != nil {
		left := m.limits.Cost - m.spent.Cost() - input*max(price.Input, price.CacheWrite)/1e6 - h.cost
		if room = min(room, left/(price.Output/1e6+h.costPerToken)); !(room >= float64(need)) {
			return 0, fmt.Errorf("%w: cost ($%.4f of $%g used, too little left for the next call)", ErrBudget, m.spent.Cost(), m.limits.Cost)
		}
	}
	return int(room), nil
}

func (m *meter) charge(u llm.Usage) {
	m.spent, m.pending = m.spent.Add(u), m.pending.Add(u)
}

// observe learns from a reply how to size the next call.
func (m *meter) observe(req llm.Request, u llm.Usage) {
	const margin = 1.1
	if u.InputTokens > 0 {
		m.skew[m.phase] = margin * float64(u.InputTokens) / float64(req.EstimateTokens())
	}
	m.shortest[m.phase] = min(cmp.Or(m.shortest[m.phase], math.MaxInt), max(1, u.OutputTokens))
}

func (m *meter) takeUsage() llm.Usage {
	u := m.pending
	m.pending = llm.Usage{}
	return u
}
