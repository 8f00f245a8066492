package spec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/hone/hone/llm"
)

// JudgedCriterion returns a judged criterion's keys as they were written, with its id, so
// that an [Extension] can replace it with a changed copy. It is false for a check, and
// for a criterion whose `include` has a condition, which the copy would lose.
func (s *Spec) JudgedCriterion(id string) (map[string]any, bool) {
	e := s.entryOf(id)
	if e.node == nil || !e.isJudged() || !s.isAlwaysIncluded(e) {
		return nil, false
	}
	keys := map[string]any{}
	for key, node := range e.fields {
		var value any
		if node.Decode(&value) != nil {
			return nil, false
		}
		keys[key] = value
	}
	if keys["id"] = id; e.kind == "judge" {
		keys["judge"] = e.fields["judge"].Value
	}
	return keys, true
}

// Only returns the spec with just these criteria.
func (s *Spec) Only(ids ...string) *Spec {
	c := *s
	c.rubric = slices.DeleteFunc(slices.Clone(s.rubric), func(e entry) bool { return !slices.Contains(ids, e.id) })
	c.hash = sha256.Sum256(fmt.Appendf(c.hash[:], "%q", ids))
	return &c
}

// Judge returns the model that has the last word on the criterion with this id.
func (m *Models) Judge(ctx context.Context, s *Spec, id string) (llm.Model, error) {
	config, err := chosen(cmp.Or(s.entryOf(id).by, s.judge), "HONE_JUDGE")
	if err != nil {
		return nil, err
	}
	model, _, err := m.open(config.large(), "")
	if err != nil {
		return nil, err
	}
	return model.Model, model.start(ctx)
}
