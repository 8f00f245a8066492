// Package wire holds what the HTTP providers share: the client that turns
// failures into llm errors, and the schema dialect of hosted models.
package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// shared follows no redirect, since that would hand custom key headers to
// another host, and keeps a connection for each run in flight.
var shared = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 15 * time.Second,
	},
}

// A Client is the HTTP client given to an SDK. It adds the user's headers
// and query, and returns every failure as an *llm.Error.
type Client struct{ llm.Options }

// Do sends req.
func (c Client) Do(req *http.Request) (*http.Response, error) {
	for name, value := range c.Headers {
		req.Header.Set(name, value)
	}
	if len(c.Query) > 0 {
		query := req.URL.Query()
		for name, value := range c.Query {
			query.Set(name, value)
		}
		req.URL.RawQuery = query.Encode()
	}
	resp, err := shared.Do(req)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL may hold a key
		}
		return nil, c.fail(llm.Transient, "cannot reach %s (%v); check that the server is running and the address is right", req.URL.Host, err)
	}
	if resp.StatusCode < 300 {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10)) // the status alone will do
	return nil, c.classify(resp, string(body))
}

var (
	spendLimit = regexp.MustCompile(`(?i)insufficient_quota|spend(ing)?[ _]limit|usage[ _]limits?|credit balance|billing_`)
	tooLong    = regexp.MustCompile(`(?i)context[ _](size|length|window)|prompt is too long`)
)

func (c Client) classify(resp *http.Response, body string) *llm.Error {
	status, said := resp.StatusCode, c.serverMessage(body)
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return c.fail(llm.Fatal, "the key was refused (%d: %s); check %s", status, said, cmp.Or(c.KeyHint, "the API key"))
	case status == http.StatusNotFound:
		return c.fail(llm.Fatal, "not found (404: %s); check the model's name and the server's address", said)
	case status < 500 && spendLimit.MatchString(body):
		return c.fail(llm.Fatal, "the account is out of credit (%d: %s); raise its limit or use another model", status, said)
	case status == http.StatusTooManyRequests:
		failure := c.fail(llm.RateLimited, "rate limited (429: %s); try later, or with fewer runs at once", said)
		failure.RetryAfter = retryAfter(resp.Header)
		return failure
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		failure := c.fail(llm.Transient, "the server failed (%d: %s); try again later", status, said)
		failure.RetryAfter = retryAfter(resp.Header)
		return failure
	case tooLong.MatchString(body):
		return c.fail(llm.Fatal, "the request does not fit the model's context (%s); shorten the input, lower max_tokens or use a larger model", said)
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return c.fail(llm.Rejected, "the request was rejected (%d: %s); check the model's settings", status, said)
	}
	return c.fail(llm.Fatal, "unexpected status %d (%s); check the server's address", status, said)
}

// Explain turns an SDK's error into the one to return. A nil err stands for
// a stream that closed before it gave a reason to stop.
func (c Client) Explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	if err == nil {
		return c.fail(llm.Transient, "the reply ended early; try again")
	}
	return c.fail(llm.Transient, "the reply broke off (%v); try again", err)
}

func (c Client) fail(kind llm.ErrorKind, format string, args ...any) *llm.Error {
	return &llm.Error{Kind: kind, Message: cmp.Or(c.Name, c.Model) + ": " + c.redact(fmt.Sprintf(format, args...))}
}

// redact removes credentials that a server has echoed.
func (c Client) redact(text string) string {
	const shortestKey = 8
	hide := func(secret string) {
		if secret = strings.TrimPrefix(secret, "Bearer "); len(secret) >= shortestKey {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	hide(c.APIKey)
	for _, value := range c.Headers {
		hide(value)
	}
	for _, value := range c.Query {
		hide(value)
	}
	return text
}

func (c Client) serverMessage(body string) string {
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if found := gjson.Get(body, path); found.Type == gjson.String {
			body = found.Str
			break
		}
	}
	return cmp.Or(fmt.Sprintf("%.300s", strings.Join(strings.Fields(c.redact(body)), " ")), "no message")
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, 86400) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
