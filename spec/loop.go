package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

// Loop fills in the variables, fetches the context and readies the models.
// It calls none of them. If ctx has a journal, the fetches go through it.
func (s *Spec) Loop(ctx context.Context, models *Models, vars map[string]string) (*hone.Loop, error) {
	if !s.HasPrompt() {
		return nil, s.lacks("prompt", "-p")
	}
	return s.loop(ctx, models, vars, true)
}

// Evaluation is Loop for [hone.Loop.Evaluate] alone. It needs no writer, and
// does without the prompt's variables unless a criterion needs them.
func (s *Spec) Evaluation(ctx context.Context, models *Models, vars map[string]string) (*hone.Loop, error) {
	return s.loop(ctx, models, vars, false)
}

func (s *Spec) lacks(key, flag string) error {
	if len(s.files) == 0 {
		return fmt.Errorf("there is no %s; give one with %s, or name a spec file", key, flag)
	}
	return fmt.Errorf("%s:1: the spec has no `%s`; add one, or give it with %s", s.files[0], key, flag)
}

func (s *Spec) loop(ctx context.Context, models *Models, given map[string]string, writes bool) (*hone.Loop, error) {
	if s.code != nil && s.hooks.Command == nil {
		return nil, errCoding
	}
	if len(s.rubric) == 0 && s.hooks.Rubric == nil {
		return nil, s.lacks("rubric", "-c")
	}
	l := &hone.Loop{Pass: s.pass, Limits: s.limits, Strategy: s.strategy, NoSteering: s.noSteering}
	l.NoCleaning, l.AllowRepeats = s.noCleaning, s.allowRepeats
	vars := s.withDefaults(given)
	if err := s.CheckTemplates(maps.Keys(vars)); err != nil {
		return nil, err
	}
	// The run's time covers all that follows, but for readying a local model.
	started, limit := time.Now(), cmp.Or(s.limits.Time, hone.DefaultTime)
	timed, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w: time (%s)", hone.ErrBudget, limit))
	defer cancel()
	var err error
	if l.Context, err = s.fetchContext(timed, s.context, vars); err != nil {
		return nil, err
	}
	for _, e := range s.rubric {
		c, err := s.bind(e, vars)
		if err != nil {
			return nil, err
		}
		if c != nil {
			l.Rubric = append(l.Rubric, *c)
		}
	}
	if s.hooks.Rubric != nil {
		l.Rubric = s.hooks.Rubric(l.Rubric)
	}
	if len(l.Rubric) == 0 {
		return nil, errors.New("`when` leaves no criterion for these variables; add one that always applies")
	}
	task, taskErr := s.prompt.text(vars)
	system, systemErr := s.systemPrompt(vars)
	if err := cmp.Or(taskErr, systemErr); err == nil {
		l.Task, l.System = task, system // `complete` reads them too, but can do without.
	} else if writes || slices.ContainsFunc(l.Rubric, s.readsPrompt) {
		return nil, err
	}
	if writes && strings.TrimSpace(l.Task) == "" {
		return nil, fmt.Errorf("%s: the prompt comes to nothing; give its variables a value",
			s.prompt.at(s.prompt.node))
	}
	// A coder is shown its examples as past fixes, and needs no guard: the tasks of one repository may see each other's code.
	if writes && s.code == nil {
		if err := s.addExamples(timed, l, vars); err != nil {
			return nil, err
		}
	}
	l.Conflict, _ = check.ResolveContext(timed, l.Rubric)
	l.Elapsed = time.Since(started)
	if err := models.assign(ctx, s, l, writes); err != nil {
		return nil, modelError{err}
	}
	return l, nil
}

// fetchContext fetches each source, and adds those that have a name to vars. The variables
// that are images or PDFs become sources too.
func (s *Spec) fetchContext(ctx context.Context, entries []contextEntry, vars map[string]string) ([]hone.Source, error) {
	sources, err := s.attachVariables(vars)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		source, err := s.source(ctx, e, vars)
		if err != nil {
			return nil, err
		}
		source.InTask = noteVariables(s.prompt.node, true, map[string]bool{})[e.as]
		sources = append(sources, source)
	}
	return sources, nil
}

// systemPrompt returns `system`, followed by any `guidance`.
func (s *Spec) systemPrompt(vars map[string]string) (string, error) {
	system, systemErr := s.system.text(vars)
	guidance, guidanceErr := s.guidance.text(vars)
	if guidance != "" && !s.hooks.NoGuidance {
		system = strings.TrimSpace(strings.TrimSpace(system) + "\n\n" + guidance)
	}
	return system, cmp.Or(systemErr, guidanceErr)
}

// withDefaults returns a new map, which is never nil.
func (s *Spec) withDefaults(given map[string]string) map[string]string {
	vars := map[string]string{}
	maps.Copy(vars, s.vars)
	maps.DeleteFunc(vars, func(name, _ string) bool { // a given object also replaces defaults for its fields
		_, _, replaced := holder(given, name)
		return replaced
	})
	maps.Copy(vars, given)
	return vars
}

func (l located) text(vars map[string]string) (string, error) {
	r := reader{origin: l.origin, vars: vars}
	text := r.text(l.node)
	return text, r.err
}
