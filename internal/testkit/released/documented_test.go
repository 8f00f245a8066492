package released

import (
	"context"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/llm/anthropic"
	"github.com/hone/hone/llm/llmtest"
	"github.com/hone/hone/llm/ollama"
	"github.com/hone/hone/llm/openai"
	"github.com/hone/hone/spec"
	"github.com/hone/hone/typed"
)

// This file uses each Go name that a release's docs show, as a user's program would. It stops
// compiling if one of them changes.

type ctx = context.Context

// Functions and methods.
var (
	_ func(*hone.Loop, ctx) (hone.Result, error)                                 = (*hone.Loop).Run
	_ func(*hone.Loop, ctx, string) (hone.Result, error)                         = (*hone.Loop).Evaluate
	_ func(string, string, func(string) error) hone.Criterion                    = hone.Func
	_ func(ctx, llm.Model, llm.Request) (llm.Response, error)                    = hone.Ask
	_ func(ctx, string, any, func() (int, error)) (int, error)                   = hone.Effect[int]
	_ func(llm.Attachment) hone.Document                                         = hone.Attach
	_ func(ctx, string, hone.Limits) *hone.Ledger                                = hone.NewLedger
	_ func(*hone.Ledger) llm.Usage                                               = (*hone.Ledger).Usage
	_ func(ctx, *hone.Ledger) (ctx, context.CancelFunc)                          = hone.WithLedger
	_ func(ctx, hone.Journal) ctx                                                = hone.WithJournal
	_ func(ctx, string) ctx                                                      = hone.WithBranch
	_ func(string, hone.Criterion) (hone.Criterion, error)                       = check.At
	_ func(string, ...string) hone.Criterion                                     = judge.Claims
	_ func(string, []byte) (llm.Attachment, error)                               = llm.NewAttachment
	_ func(...string) *llmtest.Model                                             = llmtest.Texts
	_ func(string) (*spec.Spec, error)                                           = spec.Load
	_ func(*spec.Spec, ctx, *spec.Models, map[string]string) (*hone.Loop, error) = (*spec.Spec).Loop
	_ func(*spec.Models, ctx, string) (llm.Model, error)                         = (*spec.Models).Open
	_ func(*spec.Models)                                                         = (*spec.Models).Close
	_ func(ctx, hone.Loop) (int, hone.Result, error)                             = typed.Run[int]
	_ error                                                                      = typed.ErrNotPassed

	_ = []func(llm.Options) llm.Model{anthropic.New, ollama.New, openai.New}
	_ = []hone.Evaluator{judge.Reasoned{Model: nil}, judge.YesNo{Model: nil, Threshold: 0.5}, judge.Checker{Model: nil}}
	_ = hone.Rubric{check.Criterion("a", check.Length(check.Words, check.AtMost(8))), check.Criterion("b", check.Figures("source"))}
	_ = func(tools llm.Tools) (hone.Check, error) { return check.ToolCalls(tools) }
)

// Fields.
var (
	_ = hone.Loop{
		Task: "", Writer: hone.ModelWriter{Model: nil}, Judge: nil, Rubric: hone.Rubric{{ID: "", Text: "", Check: nil}},
		Context: []hone.Source{{Document: hone.Document{Name: "", Text: ""}}}, Tools: llm.Tools{}, ToolTurns: []llm.Message{},
		Limits: hone.Limits{Rounds: 1, Tokens: 1, Cost: 0.5, Time: time.Second}, OnEvent: func(hone.Event) {},
	}
	_ = hone.Result{Passed: true, Stop: hone.StopPassed, Output: "", BestRound: 1, ToolCalls: []llm.ToolCall{}, Criteria: []hone.Verdict{}}
	_ = hone.Verdict{ID: "", Outcome: hone.Fail, Reason: "", Fix: "", Quote: "", Spans: hone.NewSpans("")}
	_ = hone.Submission{Task: "", Draft: "", Given: "", Context: []hone.Document{}, Criteria: hone.Rubric{}}
	_ = hone.Step{Key: ""}
)

// Interfaces that users implement. A new method would break them.
var (
	_ hone.Check = (interface {
		Check(ctx, string) (hone.Verdict, error)
	})(nil)
	_ hone.SubmissionCheck = (interface {
		hone.Check
		CheckSubmission(ctx, hone.Submission) (hone.Verdict, error)
	})(nil)
	_ hone.Evaluator = (interface {
		Evaluate(ctx, hone.Submission) ([]hone.Verdict, error)
		Estimate(hone.Submission) llm.Usage
	})(nil)
	_ hone.Writer = (interface {
		Write(ctx, hone.Brief) (hone.Draft, error)
	})(nil)
	_ hone.Journal = (interface {
		Lookup(string) (hone.Step, bool)
		Record(ctx, hone.Step) error
	})(nil)
	_ llm.Model = (interface {
		Generate(ctx, llm.Request) (llm.Response, error)
		Info() llm.Info
	})(nil)
)
