// Package llmtest has scripted models for tests.
package llmtest

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone/llm"
)

// A Model answers from a function and keeps the requests it was sent.
type Model struct {
	// Reply answers the nth request, counted from 0. A Response with no
	// Finish is complete, and one with no Usage is billed by its length.
	Reply func(n int, req llm.Request) (llm.Response, error)
	About llm.Info

	mu       sync.Mutex
	requests []llm.Request
}

// Texts returns a model that gives these replies in turn, then repeats the last.
func Texts(replies ...string) *Model {
	return &Model{Reply: func(n int, _ llm.Request) (llm.Response, error) {
		return llm.Response{Text: replies[min(n, len(replies)-1)]}, nil
	}}
}

// Info returns About.
func (m *Model) Info() llm.Info { return m.About }

// Generate records req and answers it.
func (m *Model) Generate(_ context.Context, req llm.Request) (llm.Response, error) {
	m.mu.Lock()
	n := len(m.requests)
	m.requests = append(m.requests, req)
	m.mu.Unlock()

	resp, err := m.Reply(n, req)
	if resp.Finish == "" {
		resp.Finish = llm.Complete
	}
	if resp.Usage.Calls == 0 {
		resp.Usage = m.About.Price.Guess(req, resp.Text)
	}
	if req.OnText != nil && resp.Text != "" {
		req.OnText(resp.Text)
	}
	return resp, err
}

// Requests returns the requests so far.
func (m *Model) Requests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Prompt returns all the text of the nth request.
func (m *Model) Prompt(n int) string {
	req := m.Requests()[n]
	parts := []string{req.System}
	for _, message := range req.Messages {
		parts = append(parts, message.Content)
	}
	return strings.Join(parts, "\n")
}
