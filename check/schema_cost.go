package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schemas that refer to each other can double the work at each step, so a validation is
// bounded by how often it applies a subschema.
const (
	// mostPerValue is the most subschemas that one value may be put to.
	mostPerValue = 20_000
	// One draft gets stepsPerDraft, and stepsPerByte more for each of its bytes.
	stepsPerDraft, stepsPerByte = 100_000, 4
)

var errTooManySteps = errors.New("the schema takes too many steps on this draft; " +
	"simplify the `anyOf`, `oneOf` and `allOf` that refer to each other")

// A schemaMeter counts the steps of one validation at a time. The validator has no way to be
// stopped, so the meter is a vocabulary that every subschema has, and it panics.
type schemaMeter struct {
	subschemas []*jsonschema.Schema
	stepsLeft  int
}

func (m *schemaMeter) addTo(compiler *jsonschema.Compiler) {
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: "urn:hone:steps",
		Compile: func(ctx *jsonschema.CompilerContext, _ map[string]any) (jsonschema.SchemaExt, error) {
			schema := ctx.Enqueue(nil)
			m.subschemas = append(m.subschemas, schema)
			return step{m, 1 + len(inPlace(schema))}, nil
		},
	})
}

type step struct {
	meter *schemaMeter
	cost  int
}

func (s step) Validate(*jsonschema.ValidatorContext, any) {
	if s.meter.stepsLeft -= s.cost; s.meter.stepsLeft < 0 {
		panic(errTooManySteps)
	}
}

// validate returns what is wrong with a value of this size, or an error if the steps ran out.
func (m *schemaMeter) validate(schema *jsonschema.Schema, value any, size int) (invalid, err error) {
	defer func() {
		if m.stepsLeft < 0 {
			err, _ = recover().(error)
		}
	}()
	m.stepsLeft = stepsPerDraft + stepsPerByte*size
	return schema.Validate(value), nil
}

// inPlace returns the subschemas that may be applied to the same value as s.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas)),
		[]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else})
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	return slices.DeleteFunc(all, func(inner *jsonschema.Schema) bool { return inner == nil })
}

// checkExpansion refuses a schema that would be too slow whatever the draft.
func (m *schemaMeter) checkExpansion() error {
	sizes := map[*jsonschema.Schema]int{}
	var size func(*jsonschema.Schema) int
	size = func(s *jsonschema.Schema) int {
		if sizes[s] == 0 {
			sizes[s] = 1 // A cycle ends here, as it does in the validator.
			total := 1
			for _, inner := range inPlace(s) {
				total = min(total+size(inner), mostPerValue+1)
			}
			sizes[s] = total
		}
		return sizes[s]
	}
	if slices.ContainsFunc(m.subschemas, func(s *jsonschema.Schema) bool { return size(s) > mostPerValue }) {
		return fmt.Errorf("the schema's references expand to over %d subschemas for one value; "+
			"simplify the `anyOf`, `oneOf` and `allOf` that refer to each other", mostPerValue)
	}
	return nil
}
