package spec

import (
	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

// Hooks put a program's own parts in the loops that a spec builds. A nil hook
// keeps the spec's part.
type Hooks struct {
	// Writer is given the writer, and the one to escalate to.
	Writer func(hone.ModelWriter) hone.Writer
	// Rubric is given the spec's criteria, which may then be none.
	Rubric func(hone.Rubric) hone.Rubric
	// Command is given each `command` check.
	Command func(check.Command) hone.Check
	// LateWriter leaves a local writer to be fetched and started by its first call, for a loop
	// that may need none. That then counts towards the run's time.
	LateWriter bool
	// NoGuidance leaves the spec's `guidance` out of the system prompt.
	NoGuidance bool
}

// WithHooks returns a copy of the spec that builds its loops with h.
func (s *Spec) WithHooks(h Hooks) *Spec {
	c := *s
	c.hooks = h
	return &c
}

func (h Hooks) writer(w hone.ModelWriter) hone.Writer {
	if h.Writer == nil {
		return w
	}
	return h.Writer(w)
}

func (h Hooks) check(c hone.Check) hone.Check {
	if command, ok := c.(check.Command); ok && h.Command != nil {
		return h.Command(command)
	}
	return c
}
