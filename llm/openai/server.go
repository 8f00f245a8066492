package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A server is named as it names itself in its list of models.
type server string

const (
	llamaCpp server = "llamacpp"
	vLLM     server = "vllm"
)

// identify asks the server once what it is. One that does not say gets only
// the standard fields.
func (m *model) identify(ctx context.Context) server {
	m.probe.Do(func() {
		if m.hosted {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		var list struct {
			Data []struct {
				OwnedBy server `json:"owned_by"`
			}
		}
		if m.call(ctx, http.MethodGet, m.client.BaseURL+"/models", nil, &list) == nil && len(list.Data) > 0 {
			m.server = list.Data[0].OwnedBy
		}
	})
	return m.server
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
			var reply struct{ Tokens []int }
			url := strings.TrimSuffix(m.client.BaseURL, "/v1") + "/tokenize"
			if m.call(ctx, http.MethodPost, url, map[string]string{"content": text, "model": m.client.Model}, &reply) != nil {
				return nil // the check still catches the word
			}
			if len(reply.Tokens) == 1 {
				ids = append(ids, reply.Tokens[0])
			}
		}
	}
	m.tokenIDs.Store(word, ids)
	return ids
}

// call reaches the routes that the SDK does not know.
func (m *model) call(ctx context.Context, method, url string, body, into any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, url, &payload)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if m.client.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+m.client.APIKey)
	}
	resp, err := m.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(into)
}
