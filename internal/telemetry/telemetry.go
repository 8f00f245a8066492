// Package telemetry reports runs and model calls as Prometheus metrics,
// OpenTelemetry spans and log lines. None of them holds a prompt or a draft.
package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// Telemetry is safe for concurrent use.
type Telemetry struct {
	// Metrics answers a scrape.
	Metrics http.Handler
	// Close sends the spans that are left.
	Close func()

	log                       *slog.Logger
	tracer                    trace.Tracer
	runs, calls, tokens, cost *prometheus.CounterVec
	seconds, rounds           *prometheus.HistogramVec
	inFlight                  prometheus.Gauge
}

// New sends spans only if the usual OTEL_ variables name a collector.
func New(ctx context.Context, log *slog.Logger) (*Telemetry, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metric := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return metric.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return metric.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets},
			[]string{"spec"})
	}
	t := &Telemetry{
		Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), Close: func() {}, log: log, tracer: noop.Tracer{},
		runs:   counter("hone_runs_total", "Runs that ended, by why.", "spec", "stop"),
		calls:  counter("hone_model_calls_total", "Attempts to call a model.", "model", "outcome"),
		tokens: counter("hone_tokens_total", "Tokens read and written by models.", "model", "type"),
		cost:   counter("hone_cost_dollars_total", "US dollars spent on models whose price is known.", "model"),
		seconds: histogram("hone_run_duration_seconds", "How long runs took.",
			prometheus.ExponentialBuckets(0.25, 2, 12)),
		rounds: histogram("hone_run_rounds", "How many drafts runs took.", []float64{1, 2, 3, 4, 6, 10}),
		inFlight: metric.NewGauge(prometheus.GaugeOpts{
			Name: "hone_runs_in_flight", Help: "Runs that this process is working on.",
		}),
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return t, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	self, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "hone")),
		resource.WithFromEnv())
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(self))
	t.tracer, t.Close = provider.Tracer("github.com/hone/hone"), func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = provider.Shutdown(ctx) // the exporter logs its own failures
	}
	return t, err
}

// Run observes one run, until the function that it returns is called.
func (t *Telemetry) Run(ctx context.Context, id, spec string) (context.Context, func(hone.Result)) {
	t.inFlight.Inc()
	ctx, span := t.tracer.Start(ctx, "invoke_agent "+spec, trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "invoke_agent"), attribute.String("gen_ai.provider.name", "hone"),
		attribute.String("gen_ai.agent.name", spec), attribute.String("hone.run.id", id)))
	return ctx, func(r hone.Result) {
		t.inFlight.Dec()
		stop := cmp.Or(string(r.Stop), "not_started")
		t.runs.WithLabelValues(spec, stop).Inc()
		t.seconds.WithLabelValues(spec).Observe(r.Usage.Seconds)
		t.rounds.WithLabelValues(spec).Observe(float64(len(r.Rounds)))
		span.SetAttributes(append(usageAttributes(r.Usage), attribute.String("hone.stop", stop),
			attribute.Int("hone.rounds", len(r.Rounds)))...)
		if r.Stop == "" || r.Stop == hone.StopWriterError || r.Stop == hone.StopJudgeError {
			fail(span, stop)
		}
		span.End()
		t.log.Info("run", "run", id, "spec", spec, "stop", stop, "rounds", len(r.Rounds), "tokens",
			r.Usage.Tokens(), "seconds", r.Usage.Seconds)
	}
}

func usageAttributes(u llm.Usage) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.Int("gen_ai.usage.input_tokens", u.InputTokens),
		attribute.Int("gen_ai.usage.output_tokens", u.OutputTokens),
	}
}

// fail gives no message, since a provider's may quote the prompt.
func fail(span trace.Span, kind string) {
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, "")
}
