package llm

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

// ErrorKind says what can be done about an [Error].
type ErrorKind int

// The kinds of Error.
const (
	// Fatal errors come back on every try: a refused key, an unknown model.
	Fatal ErrorKind = iota
	// Transient errors may pass: an outage, a cut connection.
	Transient
	// RateLimited errors pass once callers slow down.
	RateLimited
	// Rejected requests may be taken without their steering and temperature.
	Rejected
	// Unsupported requests have an attachment or a tool that the model cannot take.
	Unsupported
)

// An Error is a failed call. Its message is for the user and holds no key.
type Error struct {
	Kind       ErrorKind
	Message    string
	RetryAfter time.Duration
	// Patience, if set, is how long the fault is worth waiting out. It takes the
	// place of the kind's usual number of tries.
	Patience time.Duration
}

func (e *Error) Error() string { return e.Message }

// TooLong is in the message of each Error for a request that is longer than the model can read.
const TooLong = "the request does not fit the model's context"

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 20 * time.Second
	// A longer Retry-After is a quota for the hour or the day, which no run waits for.
	maxRetryAfter = 90 * time.Second
)

var maxAttempts = map[ErrorKind]int{Transient: 4, RateLimited: 7}

// backoff returns how long to wait after the given failed attempt, from 1.
func (e *Error) backoff(attempt int) time.Duration {
	if e.RetryAfter > maxRetryAfter {
		return maxBackoff
	}
	wait := firstBackoff << min(attempt-1, 10)
	return max(e.RetryAfter, min(wait+rand.N(wait/2), maxBackoff))
}

// worthRetrying is asked after that many attempts, which have been failing for that long.
func (e *Error) worthRetrying(attempts int, failingFor time.Duration) bool {
	if e.Patience > 0 && maxAttempts[e.Kind] > 0 {
		return failingFor < e.Patience
	}
	return attempts < maxAttempts[e.Kind]
}

// Retry is hone's one retry policy. It calls attempt until that succeeds,
// fails with anything but a passing [Error], or has had its tries. Waits
// double up to 20 seconds, and honour Retry-After up to 90. onWait may be nil.
func Retry(ctx context.Context, attempt func() error, onWait func(error, time.Duration)) error {
	var firstFailure time.Time
	for n := 1; ; n++ {
		err := attempt()
		if n == 1 {
			firstFailure = time.Now()
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || !failure.worthRetrying(n, time.Since(firstFailure)) {
			return err
		}
		wait := failure.backoff(n)
		if onWait != nil {
			onWait(err, wait)
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Paced returns m with a shared back-off: once one caller finds the server
// rate limited or overloaded, every caller waits, and longer each time.
func Paced(m Model) Model { return &paced{Model: m} }

type paced struct {
	Model
	mu        sync.Mutex
	notBefore time.Time
	// pauses counts the pauses since the last reply.
	pauses int
}

func (p *paced) Generate(ctx context.Context, req Request) (Response, error) {
	for wait := p.remaining(); wait > 0; wait = p.remaining() {
		if err := sleep(ctx, wait); err != nil {
			return Response{}, err
		}
	}
	resp, err := p.Model.Generate(ctx, req)
	p.record(err)
	return resp, err
}

func (p *paced) remaining() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.notBefore)
}

func (p *paced) record(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	failure, ok := errors.AsType[*Error](err)
	if err == nil {
		p.pauses = 0
	}
	if !ok || failure.Kind != RateLimited && failure.Patience == 0 {
		return
	}
	now := time.Now()
	if !now.Before(p.notBefore) { // Calls that fail during one pause count as one.
		p.pauses++
	}
	if until := now.Add(failure.backoff(max(1, p.pauses))); until.After(p.notBefore) {
		p.notBefore = until
	}
}
