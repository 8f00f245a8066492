package released

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// AddJSON notes the name and the type of each field in a JSON value.
func (f Facts) AddJSON(subject string, value gjson.Result) {
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			f.Add(subject, "[]="+typeOf(item))
			f.AddJSON(subject+"[]", item)
		}
	case value.IsObject():
		for name, field := range value.Map() {
			f.Add(subject, name+"="+typeOf(field))
			f.AddJSON(subject+"."+name, field)
		}
	}
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// AddSchema notes the fields that a JSON Schema allows, with their types and
// their listed values. root is the document that references point into.
func (f Facts) AddSchema(subject string, schema, root gjson.Result) {
	schemaWalk{f, root, false}.walk(subject, schema, nil)
}

// AddInputSchema is AddSchema for what a client sends. It also notes which
// fields are optional, since requiring one would break the clients that omit it.
func (f Facts) AddInputSchema(subject string, schema, root gjson.Result) {
	schemaWalk{f, root, true}.walk(subject, schema, nil)
}

type schemaWalk struct {
	facts   Facts
	root    gjson.Result
	isInput bool
}

// walk stops at a schema that it is already inside.
func (w schemaWalk) walk(subject string, schema gjson.Result, inside []string) {
	for _, form := range w.forms(schema) {
		if slices.Contains(inside, form.Raw) {
			continue
		}
		inside := append(slices.Clip(inside), form.Raw)
		for name, field := range form.Get("properties").Map() {
			w.note(subject, name, field)
			w.walk(subject+"."+name, field, inside)
			isThis := func(required gjson.Result) bool { return required.Str == name }
			if w.isInput && !slices.ContainsFunc(form.Get("required").Array(), isThis) {
				w.facts.Add(subject, name+"?")
			}
		}
		for name, keyword := range map[string]string{"[]": "items", "{}": "additionalProperties"} {
			isMap := form.Get("type").Str == "object" && !form.Get("properties").Exists()
			if item := form.Get(keyword); item.IsObject() || name == "{}" && isMap && item.Type != gjson.False {
				w.note(subject, name, item)
				w.walk(subject+name, item, inside)
			}
		}
	}
}

func (w schemaWalk) note(subject, name string, schema gjson.Result) {
	for _, form := range w.forms(schema) {
		for _, value := range form.Get("enum").Array() {
			w.facts.Add(subject, name+"="+value.Raw)
		}
		for _, kind := range form.Get("type").Array() {
			if kind.Str != "null" {
				w.facts.Add(subject, name+"="+kind.Str)
			}
		}
		if form.Get("type").Exists() || form.Get("enum").Exists() {
			continue
		}
		w.facts.Add(subject, name+"=any")
		for _, kind := range []string{"array", "boolean", "integer", "number", "object", "string"} {
			if w.isInput { // An input may be widened to any type.
				w.facts.Add(subject, name+"="+kind)
			}
		}
	}
}

// forms follows a schema's reference, and lists its alternatives.
func (w schemaWalk) forms(schema gjson.Result) (forms []gjson.Result) {
	if ref, ok := strings.CutPrefix(schema.Map()["$ref"].Str, "#/"); ok {
		return w.forms(w.root.Get(strings.ReplaceAll(ref, "/", ".")))
	}
	for _, form := range slices.Concat(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()) {
		forms = append(forms, w.forms(form)...)
	}
	if forms == nil || schema.Get("type").Exists() {
		forms = append(forms, schema)
	}
	return forms
}
