package wire

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A ClosedSchema is a JSON Schema in the subset that hosted models enforce.
type ClosedSchema struct {
	JSON json.RawMessage
	// AllRequired is set when no object has an optional property.
	AllRequired bool
}

// CloseSchema drops the bounds that hosted models reject, forbids extra
// properties and keeps the order of keys. It reports false when no such
// schema admits what the original was written for. A `maxItems` of up to mostItems is kept.
func CloseSchema(schema json.RawMessage, mostItems int64) (ClosedSchema, bool) {
	c := closer{allRequired: true, mostItems: mostItems}
	text := c.schema(gjson.ParseBytes(schema))
	return ClosedSchema{json.RawMessage(text), c.allRequired}, !c.unsupported
}

// definition matches a reference to a schema that CloseSchema keeps.
var definition = regexp.MustCompile(`^#/(\$defs|definitions)/[^/]+$`)

type closer struct {
	allRequired, unsupported bool
	mostItems                int64
}

func (c *closer) schema(s gjson.Result) string {
	var fields []string
	shaped := false
	s.ForEach(func(key, value gjson.Result) bool {
		text := value.Raw
		switch key.Str {
		case "type", "enum", "const":
			shaped = true
		case "required", "description", "title":
		case "maxItems":
			if value.Int() < 1 || value.Int() > c.mostItems {
				return true
			}
		case "items":
			text = c.schema(value)
		case "properties":
			text = "{" + c.each(value) + "}"
			c.allRequired = c.allRequired && len(value.Map()) == len(s.Get("required").Array())
			fields = append(fields, `"additionalProperties":false`)
		case "anyOf":
			text, shaped = "["+c.each(value)+"]", true
		case "additionalProperties":
			c.unsupported = c.unsupported || value.Type != gjson.False
			return true
		case "$defs", "definitions":
			text = "{" + c.each(value) + "}"
		case "$ref":
			shaped, c.unsupported = true, c.unsupported || !definition.MatchString(value.Str)
		case "oneOf", "allOf", "patternProperties", "prefixItems":
			c.unsupported = true
			return false
		default:
			return true
		}
		fields = append(fields, key.Raw+":"+text)
		return true
	})
	if !shaped || strings.Contains(s.Get("type").Raw, "object") && !s.Get("properties").Exists() {
		c.unsupported = true
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// each closes every schema in an object or an array.
func (c *closer) each(schemas gjson.Result) string {
	var parts []string
	schemas.ForEach(func(key, value gjson.Result) bool {
		part := c.schema(value)
		if schemas.IsObject() {
			part = key.Raw + ":" + part
		}
		parts = append(parts, part)
		return true
	})
	return strings.Join(parts, ",")
}
