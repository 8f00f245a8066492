package wire

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hone/hone/llm"
)

// ServedInfo describes a model on a server of the user's own. parameters is the
// server's count, or zero. Such servers refuse a cap beyond their context, and
// small models ramble up to it, so the usual cap is low.
func (c *Client) ServedInfo(parameters int64) llm.Info {
	if last := c.served.Load(); last != nil && last.parameters == parameters {
		return last.Info
	}
	const serverRoom, smallRoom = 4096, 1024
	opts := c.Options
	opts.Parameters = cmp.Or(parameters, opts.Parameters)
	info := opts.Info(smallRoom)
	if !info.Small {
		info = opts.Info(serverRoom)
	}
	c.served.Store(&servedInfo{info, parameters})
	return info
}

// A servedInfo is kept because every call asks for it, and it is parsed from the model's name.
type servedInfo struct {
	llm.Info
	parameters int64
}

// A Probe holds what a server has said about itself.
type Probe[T any] struct {
	mu        sync.Mutex
	notBefore time.Time
	known     atomic.Pointer[T]
}

// Known returns the server's answer, or the zero value before there is one.
func (p *Probe[T]) Known() (answer T) {
	if known := p.known.Load(); known != nil {
		return *known
	}
	return answer
}

// Ask returns the server's answer, and calls ask if there is none yet. A server
// that is down is asked again later; one that lacks the route is not.
func (p *Probe[T]) Ask(ctx context.Context, ask func() (T, error)) T {
	p.mu.Lock()
	defer p.mu.Unlock()
	started := time.Now()
	if p.known.Load() != nil || started.Before(p.notBefore) {
		return p.Known()
	}
	answer, err := ask()
	failure, explained := errors.AsType[*llm.Error](err)
	switch {
	case ctx.Err() != nil:
	case err == nil, explained && (failure.Kind == llm.Fatal || failure.Kind == llm.Rejected):
		p.known.Store(&answer)
	default: // Asking may take up to a twentieth of the time.
		p.notBefore = started.Add(20 * time.Since(started))
	}
	return p.Known()
}
