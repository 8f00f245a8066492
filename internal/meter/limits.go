package meter

import (
	"errors"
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

// DefaultTime is how long a run may take if its Limits do not say.
const DefaultTime = 15 * time.Minute

// ErrBudget is wrapped by the error of a call that a limit does not allow.
var ErrBudget = errors.New("limit reached")
