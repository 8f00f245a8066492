package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// firstRequest returns what the loop sends to a writer for its first draft. It runs the loop
// as far as that call, so that no wording is kept in two places.
func firstRequest(loop hone.Loop, writer hone.ModelWriter) (llm.Request, error) {
	recorder := &requestRecorder{Model: writer.Model}
	writer.Model = recorder
	loop.Writer, loop.Draft, loop.Escalate, loop.OnEvent = writer, "", nil, nil
	loop.Limits, loop.Elapsed = hone.Limits{Rounds: 1}, 0
	result, err := loop.Run(context.Background()) // This context has no ledger to charge, and no journal.
	if recorder.request == nil {
		return llm.Request{}, cmp.Or(err, fmt.Errorf("the loop asked for no draft: %s", result.Error))
	}
	return *recorder.request, nil
}

// A requestRecorder stands in for a model. It keeps the request, and gives no reply.
type requestRecorder struct {
	llm.Model
	request *llm.Request
}

func (r *requestRecorder) Generate(_ context.Context, req llm.Request) (llm.Response, error) {
	r.request = &req
	return llm.Response{}, errors.New("only the request was wanted")
}
