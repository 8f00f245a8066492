package released

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

type change struct {
	before, after string
	lost          []string
}

func (c change) check(t *testing.T, add func(Facts, gjson.Result)) {
	t.Helper()
	before, after := Facts{}, Facts{}
	add(before, gjson.Parse(c.before))
	add(after, gjson.Parse(c.after))
	if lost := after.lost(before.String()); !slices.Equal(lost, c.lost) {
		t.Errorf("from %s to %s: lost %q, want %q", c.before, c.after, lost, c.lost)
	}
}

func TestAJSONFieldMayBeAddedButNotRemovedOrRetyped(t *testing.T) {
	for _, c := range []change{
		{`{"a": 1}`, `{"a": 2.5, "b": true}`, nil},
		{`{"a": null}`, `{"a": 1}`, nil},
		{`{"a": null}`, `{}`, []string{"$: a=null"}},
		{`{"a": 1}`, `{"a": "1"}`, []string{"$: a=number"}},
		{`{"a": [{"b": false}]}`, `{"a": [{"c": false}]}`, []string{"$.a[]: b=boolean"}},
		{`[]`, `[]`, nil},
		{`["a"]`, `{"items": ["a"]}`, []string{"$: []=string"}},
	} {
		c.check(t, func(f Facts, value gjson.Result) { f.AddJSON("$", value) })
	}
}

func TestASchemaMayGrowButNotShrink(t *testing.T) {
	const text = `{"properties": {"a": {"type": "string"}}}`
	for _, c := range []change{
		{text, `{"properties": {"a": {"type": ["string", "array"]}, "b": {}}}`, nil},
		{text, `{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"anyOf": [{"type": "string"}]}}}`, nil},
		{text, `{"properties": {"a": {"type": "number"}}}`, []string{"$: a=string"}},
		{text, `{"properties": {"a": {"type": "string"}}, "required": ["a"]}`, []string{"$: a?"}},
		{text, `{"properties": {"a": {}}}`, nil},
		{`{"additionalProperties": {"type": "string"}}`, `{"type": "object"}`, nil},
		{text, `{"properties": {}}`, []string{"$: a=string", "$: a?"}},
		{`{"items": {"enum": ["a", "b"]}}`, `{"items": {"enum": ["a", "c"]}}`, []string{`$: []="b"`}},
		{`{"items": {"$ref": "#/a"}, "a": {"type": "array", "items": {"$ref": "#/a"}}}`, `{}`, []string{"$: []=array", "$[]: []=array"}},
	} {
		c.check(t, func(f Facts, schema gjson.Result) { f.AddInputSchema("$", schema, schema) })
	}
}

// A fatalT notes a fatal failure, and lets the test go on.
type fatalT struct {
	testing.TB
	failures int
}

func (t *fatalT) Fatalf(string, ...any) { t.failures++ }

func TestAMissingBaselineFails(t *testing.T) {
	probe := &fatalT{TB: t}
	Glob(probe, t.TempDir()+"/v*")
	Read(probe, t.TempDir(), "commands.txt")
	if probe.failures != 2 {
		t.Errorf("%d of an empty glob and a missing file failed", probe.failures)
	}
}
