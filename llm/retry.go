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
)

// An Error is a failed call. Its message is for the user and holds no key.
type Error struct {
	Kind       ErrorKind
	Message    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

const (
	firstBackoff  = 250 * time.Millisecond
	maxRetryAfter = 20 * time.Second
)

var maxAttempts = map[ErrorKind]int{Transient: 4, RateLimited: 7}

// backoff returns how long to wait after the given failed attempt, from 1.
func (e *Error) backoff(attempt int) time.Duration {
	wait := firstBackoff << (attempt - 1)
	return min(max(e.RetryAfter, wait+rand.N(wait/2)), maxRetryAfter)
}

// Retry is hone's one retry policy. It calls attempt until that succeeds,
// fails with anything but a passing [Error], or has had its tries. Waits
// double, and honour Retry-After up to 20 seconds. onWait may be nil.
func Retry(ctx context.Context, attempt func() error, onWait func(error, time.Duration)) error {
	for n := 1; ; n++ {
		err := attempt()
		failure, ok := errors.AsType[*Error](err)
		if !ok || n >= maxAttempts[failure.Kind] {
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

// Paced returns m with a shared back-off: once one caller is rate limited,
// every caller waits.
func Paced(m Model) Model { return &paced{Model: m} }

type paced struct {
	Model
	mu        sync.Mutex
	notBefore time.Time
}

func (p *paced) Generate(ctx context.Context, req Request) (Response, error) {
	for wait := p.hold(0); wait > 0; wait = p.hold(0) {
		if err := sleep(ctx, wait); err != nil {
			return Response{}, err
		}
	}
	resp, err := p.Model.Generate(ctx, req)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == RateLimited {
		p.hold(failure.backoff(1))
	}
	return resp, err
}

// hold keeps callers back for at least d and returns how long they must wait.
func (p *paced) hold(d time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(d); d > 0 && until.After(p.notBefore) {
		p.notBefore = until
	}
	return time.Until(p.notBefore)
}
