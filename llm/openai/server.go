package openai

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Servers are named as they name themselves in their lists of models.
const (
	llamaCpp = "llamacpp"
	vLLM     = "vllm"
	ollama   = "library"
)

// A server is what a list of models says about the server and about this model.
type server struct {
	kind       string
	parameters int64
	context    int
}

// Describe asks the server what it is, and how large the model is.
func (m *model) Describe(ctx context.Context) { m.identify(ctx) }

// identify asks the server once. One that does not say what it is gets only the
// standard fields.
func (m *model) identify(ctx context.Context) server {
	if m.hosted {
		return server{}
	}
	return m.probe.Ask(ctx, func() (server, error) {
		list, err := m.client.Lookup(ctx, m.client.BaseURL+"/models", nil)
		entries := list.Get("data").Array()
		if err != nil || len(entries) == 0 {
			return server{}, err
		}
		var names []string
		var own gjson.Result
		for _, entry := range entries {
			id := entry.Get("id").Str
			if id != "" {
				names = append(names, id)
			}
			if id == m.client.Model {
				own = entry
			}
		}
		m.client.Offered.Store(&names)
		kind := cmp.Or(own.Get("owned_by").Str, entries[0].Get("owned_by").Str)
		if kind == llamaCpp && len(entries) == 1 { // It serves its one model under any name.
			own = entries[0]
		}
		context := cmp.Or(own.Get("max_model_len").Int(), own.Get("meta.n_ctx").Int())
		return server{kind, own.Get("meta.n_params").Int(), int(context)}, nil
	})
}

// spellings returns the ways in which a word usually appears in a text.
func spellings(word string) []string {
	lower := strings.ToLower(word)
	first, size := utf8.DecodeRuneInString(lower)
	return []string{lower, string(unicode.ToUpper(first)) + lower[size:], strings.ToUpper(word)}
}

// tokensOf returns llama.cpp's tokens that spell the whole word. A word of
// several tokens has none: banning its pieces would break other words.
func (m *model) tokensOf(ctx context.Context, word string) []int {
	if ids, ok := m.tokenIDs.Load(word); ok {
		return ids.([]int)
	}
	var ids []int
	for _, spelling := range spellings(word) {
		for _, text := range []string{spelling, " " + spelling} {
			url := strings.TrimSuffix(m.client.BaseURL, "/v1") + "/tokenize"
			reply, err := m.client.Lookup(ctx, url, map[string]string{"content": text, "model": m.client.Model})
			if err != nil {
				return nil // The check still catches the word.
			}
			if tokens := reply.Get("tokens").Array(); len(tokens) == 1 {
				ids = append(ids, int(tokens[0].Int()))
			}
		}
	}
	m.tokenIDs.Store(word, ids)
	return ids
}
