package ui

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// A spec's figures are totals by tag, and their links search by the same tags, so the two agree.
const (
	tagAny = "any"
	// tagCounted is for a run that the figures count: an ended loop of the spec as it was written.
	tagCounted    = "counted"
	tagNotPassed  = "not passed"
	tagFirstDraft = "first draft passed"
	// tagNoFirstTry is for a run whose first draft was given, or got no verdict.
	tagNoFirstTry = "no first try"

	// These are followed by a value.
	tagSpec    = "spec:"
	tagVersion = "version:"
	tagSeries  = "series:"
	tagKind    = "kind:"
	tagStop    = "stop:"
	tagEnding  = "ending:"
	tagRounds  = "rounds:"
	tagTime    = "@"
	// These are followed by a criterion that some draft was put to, that some draft failed, and
	// that the best draft failed.
	tagAsked  = "asked:"
	tagFailed = "failed:"
	tagLeft   = "left:"
)

// kindEdited stands for the kind of a run whose spec was changed in the playground.
const kindEdited = "edited"

// tagOfTime names a quarter of an hour, since every time zone's days start on one. These
// tags sort by time, and before all others.
func tagOfTime(t time.Time) string { return fmt.Sprintf("%s%08d", tagTime, t.Unix()/(15*60)) }

func entryOf(run store.Run, savedOutline []byte) store.Entry {
	job := runner.JobOf(run)
	kind := string(run.Kind)
	if job.Edit != nil {
		kind = kindEdited
	}
	e := store.Entry{Version: job.Version(), Texts: textsOf(run, job.Input, savedOutline)}
	outcome := outcomeTags(run.Result)
	switch {
	case run.Stop == "":
	case kind == string(store.Loop) || kind == string(store.Code):
		outcome = append(outcome, tagCounted)
		e.Counts = append(slices.Clone(outcome), tagOfTime(run.Created))
	default:
		e.Counts = []string{tagKind + kind}
	}
	e.Tags = append(outcome, tagAny, tagSpec+run.Spec, tagVersion+e.Version, tagSeries+job.Reuse.Series,
		tagKind+kind, tagStop+string(run.Stop))
	if run.Stop != "" && !run.Passed {
		e.Tags = append(e.Tags, tagNotPassed)
	}
	return e
}

func outcomeTags(r hone.Result) []string {
	tags := []string{tagEnding + report.Ending(r), fmt.Sprint(tagRounds, len(r.Rounds))}
	if r.Passed && r.BestRound == 1 && r.Rounds[0].Move != hone.MoveGiven {
		tags = append(tags, tagFirstDraft)
	} else if len(r.Rounds) == 0 || r.Rounds[0].Move == hone.MoveGiven ||
		!slices.ContainsFunc(r.Rounds[0].Criteria, func(v hone.Verdict) bool { return v.Outcome == hone.Fail }) {
		tags = append(tags, tagNoFirstTry)
	}
	for _, round := range r.Rounds {
		for _, v := range round.Criteria {
			if isDecided(v) {
				tags = append(tags, tagAsked+v.ID)
			}
			if v.Outcome == hone.Fail {
				tags = append(tags, tagFailed+v.ID)
			}
		}
	}
	for _, id := range report.Failed(r) {
		tags = append(tags, tagLeft+id)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// textsOf returns what a search looks in. The index takes only so many words of a run, so
// the short and the more telling texts come first.
func textsOf(run store.Run, in runner.Input, savedOutline []byte) []string {
	var outline runner.Outline
	_ = json.Unmarshal(savedOutline, &outline) // An older run has none.
	values := slices.SortedFunc(maps.Values(in.Vars), func(a, b string) int { return len(a) - len(b) })
	texts := slices.Concat([]string{run.ID, run.Spec, run.Branch}, values, []string{run.Output, run.Error, in.Draft})
	if in.Chat != nil {
		texts = append(texts, in.Chat.Last)
		for _, m := range in.Chat.History {
			texts = append(texts, m.Content)
		}
	}
	texts = append(slices.AppendSeq(texts, maps.Values(outline.Defaults)), outline.Task)
	for _, round := range run.Rounds {
		if round.N != run.BestRound {
			texts = append(texts, round.Output)
		}
		for _, v := range round.Criteria {
			if v.Outcome == hone.Fail || v.Outcome == hone.Error {
				texts = append(texts, v.ID, v.Reason)
			}
		}
	}
	return texts
}
