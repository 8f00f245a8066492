// Package hone makes a model's output meet a written standard.
//
// A [Loop] has a [Writer] draft a text, evaluates the draft against a
// [Rubric], and tells the writer what still fails. Each [Criterion] is decided
// by code (a [Check]; package check has the usual ones) or by an [Evaluator]
// (package judge has a model do it). The loop always ends, and its [Result]
// holds the best draft and the reason it stopped. Package spec builds a Loop
// from a YAML file.
//
// Writers, checks and evaluators call models through [Ask], which retries and
// counts each call in the run's [Ledger], and do anything else that is slow or
// costly through [Effect]. Both write to the [Journal] on the context, if
// there is one, so running the same Loop on the same journal resumes it.
//
// To read the code, start at loop.go. The choice of the next move is a pure
// function in decide.go, the order of drafts is in rank.go, and what counts as
// progress is in progress.go.
package hone
