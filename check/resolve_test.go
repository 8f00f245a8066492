package check_test

import (
	"context"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

func TestResolvingStopsWithItsContextAndClaimsNothing(t *testing.T) {
	rubric := hone.Rubric{
		{ID: "short", Check: check.Length(check.Words, check.AtMost(1))},
		{ID: "long", Check: check.Length(check.Words, check.AtLeast(5))},
	}
	ctx, cancel := context.WithCancel(t.Context())
	if conflict, _ := check.ResolveContext(ctx, rubric); conflict == nil {
		t.Fatal("no conflict was found")
	}
	cancel()
	if conflict, proofs := check.ResolveContext(ctx, rubric); conflict != nil || proofs != nil {
		t.Errorf("found %v, %v", conflict, proofs)
	}
}
