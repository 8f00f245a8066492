package textio

import (
	"encoding/json"
	"io"
	"strings"
)

// NewJSONEncoder returns an encoder that writes one value a line.
func NewJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// QuoteJSON returns text as a JSON string.
func QuoteJSON(text string) string {
	var b strings.Builder
	_ = NewJSONEncoder(&b).Encode(text) // a string always encodes
	return strings.TrimSpace(b.String())
}
