package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hone/hone"
)

// JSON passes a draft that is one JSON value and, if schema is not nil, fits
// that JSON Schema. The schema cannot refer to other files. Its patterns are
// ECMA-262's; one that backtracks for too long makes the check return an error,
// as does a schema that takes too many steps.
func JSON(schema json.RawMessage) (Check, error) {
	r := &rule{requirement: "Reply with valid JSON and nothing else.", facts: facts{json: true}}
	var compiled *jsonschema.Schema
	patterns := new(patternEngine)
	if schema != nil {
		var compact bytes.Buffer
		if err := json.Compact(&compact, schema); err != nil {
			return nil, fmt.Errorf("the schema is not JSON: %w", err)
		}
		var err error
		if compiled, err = compileSchema(compact.Bytes(), patterns); err != nil {
			return nil, err
		}
		r.requirement = "Reply with only JSON that fits this schema: " + compact.String()
		r.facts = schemaFacts(compact.Bytes(), compiled)
	}
	r.test = func(text string) hone.Verdict {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return notJSON(text, err)
		}
		if compiled == nil {
			return pass("is valid JSON")
		}
		found, err := patterns.validate(compiled, value, len(text))
		if err != nil {
			return undecided(err.Error())
		}
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](found); ok {
			problems := schemaProblems(invalid)
			v := fail(summarise(problems), "change the JSON to fit the schema", 0.5+0.5/float64(1+len(problems)))
			v.Malformed = true
			return blaming(v, invalidValues(text, invalid))
		}
		return pass("fits the schema")
	}
	return r, nil
}

func notJSON(text string, err error) hone.Verdict {
	v := fail("not JSON: "+err.Error(), "reply with one JSON value and no other text", 0)
	if strings.Contains(text, "```") {
		v.Reason, v.Fix = "not JSON: it has a code fence", "reply with the JSON alone, without ``` or any other text"
	}
	v.Malformed = true
	return v
}

func compileSchema(schema []byte, patterns *patternEngine) (*jsonschema.Schema, error) {
	const name = "mem:///schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	patterns.meter.addTo(compiler)
	compiler.UseRegexpEngine(patterns.compile)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a schema that arrives as data must not read files
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(name)
	if malformed, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](malformed.Err); ok {
			return nil, errors.New("not a valid JSON Schema: " + summarise(schemaProblems(invalid)))
		}
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, errors.New("the schema refers to another document; put what it needs under $defs")
	}
	return compiled, cmp.Or(err, patterns.meter.checkExpansion())
}

func schemaProblems(err *jsonschema.ValidationError) []string {
	if len(err.Causes) == 0 {
		problem := err.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		if len(err.InstanceLocation) > 0 {
			problem = strings.Join(err.InstanceLocation, ".") + ": " + problem
		}
		return []string{problem}
	}
	var problems []string
	for _, cause := range err.Causes {
		problems = append(problems, schemaProblems(cause)...)
	}
	return problems
}

// invalidValues returns the first few strings, numbers and truth values that break the schema.
func invalidValues(text string, err *jsonschema.ValidationError) []string {
	var paths []string
	for pending := []*jsonschema.ValidationError{err}; len(pending) > 0; pending = pending[1:] {
		if pending = append(pending, pending[0].Causes...); len(pending[0].Causes) == 0 {
			steps := []string{"@this"}
			for _, step := range pending[0].InstanceLocation {
				steps = append(steps, gjson.Escape(step))
			}
			paths = append(paths, strings.Join(steps, "."))
		}
	}
	slices.Sort(paths)
	var values []string
	for _, path := range paths[:min(mostProblems, len(paths))] {
		if value := gjson.Get(text, path); value.Type == gjson.String {
			values = append(values, value.Raw[1:len(value.Raw)-1])
		} else if value.Type != gjson.JSON {
			values = append(values, value.Raw)
		}
	}
	return inOrder(text, values)
}

// mostProblems is how many of a schema's complaints the writer is shown.
const mostProblems = 5

// summarise sorts, since the validator's order varies and feedback must not.
func summarise(problems []string) string {
	slices.Sort(problems)
	return strings.Join(problems[:min(mostProblems, len(problems))], "; ") + andMore(len(problems)-mostProblems)
}

// jsonEnds has the first and the last character of a value of each type.
var jsonEnds = map[string]string{"object": "{}", "array": "[]", "string": `""`}

func schemaFacts(schema []byte, compiled *jsonschema.Schema) facts {
	f := facts{json: true, schema: schema}
	if compiled.Types == nil || len(compiled.Types.ToStrings()) != 1 {
		return f
	}
	kind := compiled.Types.ToStrings()[0]
	if ends := jsonEnds[kind]; ends != "" {
		f.needs = []need{{phrase: phrase{text: ends[:1]}, times: 1, atStart: true}, {phrase: phrase{text: ends[1:]}, times: 1, atEnd: true}}
	}
	if keys := len(compiled.Required); kind == "object" && keys > 0 {
		// The keys' own letters are not needed: JSON can write them as escapes.
		size := 1
		for _, key := range compiled.Required {
			size += solidChars(key) + len(`"":0,`)
		}
		f.lengths = []length{{Chars, AtLeast(size)}}
		for _, n := range []need{{phrase: phrase{text: `"`}, times: 2 * keys}, {phrase: phrase{text: ":"}, times: keys}, {phrase: phrase{text: ","}, times: keys - 1}} {
			if n.times > 0 {
				f.needs = append(f.needs, n)
			}
		}
	}
	return f
}
