package spec

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// Value returns what {{name}} stands for. "customer.name" is the variable of that name, or else
// a field of the JSON object in the variable "customer"; "items.0" is an array's first element.
func Value(vars map[string]string, name string) (value string, ok bool) {
	if value, ok := vars[name]; ok {
		return value, true
	}
	object, field, ok := holder(vars, name)
	if !ok || !gjson.Valid(vars[object]) {
		return "", false
	}
	switch found := gjson.Get(vars[object], field); found.Type { // a name has none of a path's special characters
	case gjson.Null:
		return "", false
	case gjson.String:
		return found.Str, true
	default: // a number stays as it was typed
		return found.Raw, true
	}
}

// holder splits a dotted name into the longest part that is a variable, and the rest.
func holder(vars map[string]string, name string) (object, field string, ok bool) {
	for at := strings.LastIndexByte(name, '.'); at > 0; at = strings.LastIndexByte(name[:at], '.') {
		if _, ok := vars[name[:at]]; ok {
			return name[:at], name[at+1:], true
		}
	}
	return "", "", false
}

// isOrIsIn reports whether name is the variable or one of its fields.
func isOrIsIn(name, variable string) bool {
	return name == variable || strings.HasPrefix(name, variable+".")
}

func explainMissingField(object, value, field string) string {
	if parsed := gjson.Parse(value); !gjson.Valid(value) || parsed.Type != gjson.JSON {
		return fmt.Sprintf("%s is not a JSON object, so it has no %q", object, field)
	} else if parsed.IsObject() {
		return fmt.Sprintf("%s has none at %q; its keys are %.200s", object, field, parsed.Get("@keys").Raw)
	}
	return fmt.Sprintf("the list %s has none at %q; its first element is %[1]s.0", object, field)
}

// defaults reads `vars`.
func (r *reader) defaults(n *yaml.Node) map[string]string {
	values := map[string]string{}
	for key, value := range r.pairs(n) {
		values[r.raw(key)] = r.literal(value)
	}
	return values
}

// literal returns a value with no variable filled in. An object or a list is kept as JSON.
func (r *reader) literal(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		return n.Value
	}
	return string(r.jsonWith(n, r.raw))
}
