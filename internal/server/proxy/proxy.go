// Package proxy offers specs as models to OpenAI's and Anthropic's clients.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/store"
)

type object = map[string]any

// A protocol is how one provider shapes its answers.
type protocol interface {
	whole(a answer) object
	stream(s *server.Stream, a answer)
	failure(status int, message string) object
	// errorEvent names the event that carries a failure within a stream.
	errorEvent() string
	models(names []string) object
}

// An answer is a finished run, for the request that asked for it.
type answer struct {
	hone.Result
	chatRequest
}

// summary goes in the body, for clients that hide headers and for streams.
func (a answer) summary() object {
	return object{"id": a.ID, "passed": a.Passed, "stop": a.Stop, "score": a.Score}
}

// cutOff reports whether the draft fails the built-in criterion.
func (a answer) cutOff() bool { return slices.Contains(report.Failed(a.Result), "complete") }

// protocolOf is nil for a route of hone's own.
func protocolOf(r *http.Request) protocol {
	isModels := strings.HasPrefix(r.URL.Path, "/v1/models")
	switch {
	case strings.HasPrefix(r.URL.Path, "/v1/messages"), isModels && r.Header.Get("Anthropic-Version") != "":
		return anthropic{}
	case strings.HasPrefix(r.URL.Path, "/v1/chat/"), isModels:
		return openAI{}
	}
	return nil
}

// Serves reports whether a request is in one of the providers' protocols.
func Serves(r *http.Request) bool { return protocolOf(r) != nil }

// Refuse answers such a request with an error in its protocol's shape.
func Refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	server.WriteJSON(w, status, "application/json", protocolOf(r).failure(status, message))
}

type handler struct{ *server.Host }

// Register adds the routes to mux, and describes them in docs.
func Register(mux *http.ServeMux, host *server.Host, docs *huma.OpenAPI) {
	h := handler{host}
	document := func(method, path, id, summary string) {
		docs.AddOperation(&huma.Operation{
			Method: method, Path: path, OperationID: id, Summary: summary,
			Responses: map[string]*huma.Response{"200": {Description: "As in that protocol."}},
		})
	}
	document(http.MethodPost, "/v1/chat/completions", "chat-completion",
		"OpenAI's chat completions, with a spec's name as the model")
	document(http.MethodPost, "/v1/messages", "message", "Anthropic's messages, with a spec's name as the model")
	document(http.MethodGet, "/v1/models", "list-specs", "The specs, as either protocol's models")
	mux.HandleFunc("POST /v1/chat/completions", h.chat)
	mux.HandleFunc("POST /v1/messages", h.chat)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, r *http.Request) {
		server.WriteJSON(w, http.StatusOK, "application/json", protocolOf(r).models(h.Names()))
	})
}

func (h handler) chat(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // Guard has it in memory
	req, err := readChat(body)
	var job runner.Job
	if err == nil {
		job, err = h.chatJob(req)
	}
	if err != nil {
		Refuse(w, r, server.Status(err), err.Error())
		return
	}
	key := r.Header.Get("Idempotency-Key")
	job.ID = runner.IDFor(key)
	w.Header().Set("Hone-Run-Id", job.ID)
	if req.ignored != nil {
		w.Header().Set("Hone-Ignored", strings.Join(req.ignored, ", "))
	}
	events, stop := server.NewStream(w), func() {}
	if req.stream {
		stop = events.KeepAlive()
	}
	result, err := h.Run(r.Context(), job, key)
	stop()

	if err == nil {
		prefix := ""
		if events.Begun() {
			prefix = http.TrailerPrefix
		}
		w.Header().Set(prefix+"Hone-Passed", strconv.FormatBool(result.Passed))
		w.Header().Set(prefix+"Hone-Stop", string(result.Stop))
		w.Header().Set("X-Should-Retry", "false") // hone has retried, and the SDKs would pay for the loop again
	}
	p := protocolOf(r)
	switch status, err := outcome(result, err, job.Spec.Withholds()); {
	case err != nil && events.Begun():
		events.Send(p.errorEvent(), p.failure(status, err.Error()))
	case err != nil:
		Refuse(w, r, status, err.Error())
	case req.stream:
		p.stream(events, answer{result, req})
	default:
		server.WriteJSON(w, status, "application/json", p.whole(answer{result, req}))
	}
}

func (h handler) chatJob(req chatRequest) (runner.Job, error) {
	job, err := h.Job(store.Loop, req.Request)
	if err != nil {
		return job, err
	}
	if job.Vars == nil {
		job.Vars = map[string]string{}
	}
	job.Vars["input"], job.Chat = req.chat.Last, &req.chat
	if job.Spec.PromptUses("input") {
		job.Chat.Last = ""
	}
	return job, nil
}

func outcome(r hone.Result, err error, withhold bool) (int, error) {
	switch {
	case err != nil:
		return server.Status(err), err
	case r.BestRound == 0:
		return http.StatusBadGateway, errors.New("there is no draft: " + cmp.Or(r.Error, report.Ending(r)))
	case strings.TrimSpace(r.Output) == "":
		return http.StatusBadGateway, errors.New("the writer gave no text: " + cmp.Or(r.Error, report.Ending(r)))
	case withhold && !r.Passed:
		return http.StatusUnprocessableEntity, fmt.Errorf("no draft met the rubric: %s; run %s has them all",
			report.Stop(r), r.ID)
	}
	return http.StatusOK, nil
}
