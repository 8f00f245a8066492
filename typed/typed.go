// Package typed runs a loop whose answer is a Go value.
package typed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/spec"
)

// ErrNotPassed is wrapped by the error for a run in which no draft passed.
var ErrNotPassed = errors.New("no draft passed")

// Run runs the loop with one more criterion, "type": the draft is JSON that decodes as a T.
// The error is nil only if a draft passed; otherwise the value is zero, and the result says why.
//
// The schema comes from T. A field is required unless its json tag has omitempty or omitzero, and
// its jsonschema tag describes it to the writer. If T has a method Validate() error, a value must
// pass that too, and the error is the writer's feedback.
//
// The loop needs no rubric. Without a Writer it gets the command line's default model, which is
// opened and closed for this call.
func Run[T any](ctx context.Context, loop hone.Loop) (T, hone.Result, error) {
	var zero T
	criterion, err := criterionFor[T]()
	if err != nil {
		return zero, hone.Result{}, err
	}
	loop.Rubric = append(hone.Rubric{criterion}, loop.Rubric...)
	if loop.Writer == nil && loop.Task != "" {
		var models spec.Models
		defer models.Close()
		model, err := models.Open(ctx, "")
		if err != nil {
			return zero, hone.Result{}, err
		}
		loop.Writer = hone.ModelWriter{Model: model}
	}
	result, err := loop.Run(ctx)
	switch {
	case err != nil:
		return zero, result, err
	case !result.Passed:
		return zero, result, notPassed(ctx, result)
	}
	value, err := decode[T](result.Output)
	return value, result, err
}

func notPassed(ctx context.Context, result hone.Result) error {
	reasons := []string{string(result.Stop)}
	if result.Error != "" {
		reasons = append(reasons, result.Error)
	}
	for _, v := range result.Criteria {
		if v.Outcome == hone.Fail {
			reasons = append(reasons, v.ID+": "+v.Reason)
		}
	}
	return errors.Join(fmt.Errorf("%w: %s", ErrNotPassed, strings.Join(reasons, "; ")), ctx.Err())
}

func criterionFor[T any]() (hone.Criterion, error) {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[json.RawMessage](): {},
	}})
	if err != nil {
		return hone.Criterion{}, fmt.Errorf("the type has no JSON schema: %w", err)
	}
	if len(schema.Types) == 2 { // A slice or a pointer may be null as a field, but null is no answer.
		schema.Type, schema.Types = schema.Types[1], nil
	}
	text, err := json.Marshal(schema)
	if err != nil {
		return hone.Criterion{}, err
	}
	fits, err := check.JSON(text)
	if err != nil {
		return hone.Criterion{}, err
	}
	return hone.Criterion{
		ID: "type", Text: fits.Requirement(), Check: decodes[T]{fits.(hone.Steerer)}, Required: true, Gate: true,
	}, nil
}

// decodes adds to a schema's check what only the type itself can tell.
type decodes[T any] struct{ hone.Steerer }

func (d decodes[T]) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	v, err := d.Steerer.Check(ctx, draft)
	if err != nil || v.Outcome != hone.Pass {
		return v, err
	}
	if _, problem := decode[T](draft); problem != nil {
		v = hone.Verdict{Outcome: hone.Fail, Reason: problem.Error(), Nearness: 0.99}
	}
	return v, nil
}

func decode[T any](draft string) (value T, err error) {
	if err := json.Unmarshal([]byte(draft), &value); err != nil {
		return value, err
	}
	for _, receiver := range []any{&value, value} { // T may itself be a pointer.
		if v, ok := receiver.(interface{ Validate() error }); ok {
			return value, v.Validate()
		}
	}
	return value, nil
}
