package spec

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/rubrics/expression"
)

// A condition is a `when`. A nil one always holds.
type condition struct {
	located
	*expression.Expression
}

func (r *reader) condition(n *yaml.Node) *condition {
	if n == nil {
		return nil
	}
	if placeholder.MatchString(r.raw(n)) {
		r.fail(n, "in `when`, write a variable as vars.NAME")
	}
	when, err := expression.Compile(r.raw(n))
	switch {
	case err != nil:
		r.fail(n, "when: %w", err)
	case when.UsesDraft || when.UsesJSON:
		r.fail(n, "`when` is settled before there is a draft, so it can read only vars")
	}
	return &condition{located{r.origin, n}, when}
}

func (c *condition) holds(vars map[string]string) (bool, error) {
	if c == nil {
		return true, nil
	}
	r := reader{origin: c.origin, vars: vars}
	for _, name := range c.Vars {
		r.value(c.node, name)
	}
	holds, _, err := c.Eval(expression.Input{Vars: expression.Vars(vars)})
	if err != nil {
		r.fail(c.node, "when: %w", err)
	}
	return holds && r.err == nil, r.err
}

// An inclusion is one `include` of a file.
type inclusion struct {
	// from is the included file that has the line, or "" for a spec.
	from string
	when *condition
}

func (s *Spec) noteInclusion(path string, by inclusion) {
	all := map[string][]inclusion{} // The base keeps its own.
	maps.Copy(all, s.inclusions)
	all[path] = append(slices.Clip(all[path]), by)
	s.inclusions = all
}

// isIncluded reports whether some chain of inclusions, all of whose conditions hold, leads to
// the file. tried holds the files that have been looked at.
func (s *Spec) isIncluded(path string, holds func(*condition) (bool, error), tried map[string]bool) (bool, error) {
	if path == "" || tried[path] {
		return path == "", nil
	}
	tried[path] = true
	for _, by := range s.inclusions[path] {
		reached, err := s.isIncluded(by.from, holds, tried)
		if reached {
			reached, err = holds(by.when)
		}
		if reached || err != nil {
			return reached, err
		}
	}
	return false, nil
}

// isAlwaysIncluded reports whether no `when` can leave out the criterion's file.
func (s *Spec) isAlwaysIncluded(e entry) bool {
	isAbsent := func(c *condition) (bool, error) { return c == nil, nil }
	included, _ := s.isIncluded(e.included, isAbsent, map[string]bool{})
	return included
}

// bind returns the criterion for these variables, or nil if a `when` leaves it out.
func (s *Spec) bind(e entry, vars map[string]string) (*hone.Criterion, error) {
	holds := func(c *condition) (bool, error) { return c.holds(vars) }
	applies, err := s.isIncluded(e.included, holds, map[string]bool{})
	if applies {
		applies, err = holds(e.when)
	}
	if !applies {
		return nil, err
	}
	r := reader{origin: e.origin, vars: vars}
	c := *e.unbound
	if e.dynamic {
		c = r.criterion(e)
	}
	c.ID, c.Check = e.id, s.hooks.check(c.Check)
	c = r.narrow(e, c)
	return &c, r.err
}
