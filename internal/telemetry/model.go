package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/hone/hone/llm"
)

// Wrap observes each call of a model.
func (t *Telemetry) Wrap(model llm.Model) (llm.Model, error) {
	return observed{model, t, model.Info().Name}, nil
}

type observed struct {
	llm.Model
	*Telemetry
	name string
}

func (m observed) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	provider, id, _ := strings.Cut(m.name, "/")
	ctx, span := m.tracer.Start(ctx, strings.TrimSpace("chat "+id), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.provider.name", provider),
			attribute.String("gen_ai.request.model", id), attribute.Int("gen_ai.request.max_tokens", req.MaxTokens)))
	defer span.End()
	resp, err := m.Model.Generate(ctx, req)
	outcome := string(resp.Finish)
	if err != nil {
		outcome = "error"
		fail(span, "_OTHER")
	}
	span.SetAttributes(append(usageAttributes(resp.Usage),
		attribute.StringSlice("gen_ai.response.finish_reasons", []string{outcome}))...)
	m.calls.WithLabelValues(m.name, outcome).Inc()
	m.tokens.WithLabelValues(m.name, "input").Add(float64(max(0, resp.Usage.InputTokens)))
	m.tokens.WithLabelValues(m.name, "output").Add(float64(max(0, resp.Usage.OutputTokens)))
	m.cost.WithLabelValues(m.name).Add(max(0, resp.Usage.Cost()))
	return resp, err
}
