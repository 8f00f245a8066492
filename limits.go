package hone

import (
	"errors"
	"fmt"
	"math"
	"time"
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
)

// DefaultTime is how long a run may take if its Limits do not say.
const DefaultTime = 15 * time.Minute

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
