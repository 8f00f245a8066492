// Package jsontext writes JSON for people and models to read, with <, > and &
// left as they are.
package jsontext

import (
	"encoding/json"
	"io"
	"strings"
)

// NewEncoder returns an encoder that writes one value a line.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	var b strings.Builder
	_ = NewEncoder(&b).Encode(text) // a string always encodes
	return strings.TrimSpace(b.String())
}
