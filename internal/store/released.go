package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/oldkey"
	"github.com/hone/hone/llm"
)

// This file reads what earlier releases saved as if today's hone had saved it.

var releasedOwnLimit = regexp.MustCompile(`^limit reached: (tokens|cost|time)`)

// addCause fills in the cause of a result that was saved without one.
func addCause(run *Run) {
	switch {
	case run.Cause != "":
	case releasedOwnLimit.MatchString(run.Error):
		run.Cause = hone.CauseLimit
	case run.Kind == Check && run.Stop == hone.StopMaxRounds:
		run.Cause = hone.CauseDraft
	}
}

// addModel fills in the model of a call that was saved without one. It returns
// the key under which the loop looks for the step. That of an old draft is its
// round, since the prompt in its own key has been reworded since.
func addModel(step *hone.Step) (key string) {
	var call struct{ Model string }
	if step.Model != "" || json.Unmarshal(step.Output, &call) != nil || call.Model == "" {
		return step.Key
	}
	if step.Model = call.Model; step.Kind == "write" {
		return fmt.Sprintf("draft/%d/1", step.Round)
	}
	return step.Key
}

// fileOldVerdicts lets the loop find the verdicts that were asked for in a release's wording.
func (j *Journal) fileOldVerdicts() {
	taken := map[string]int{}
	for _, step := range j.saved {
		var req llm.Request
		if step.Kind != "judge" || json.Unmarshal(step.Input, &req) != nil || !oldkey.IsOldVerdict(req) {
			continue
		}
		addModel(&step)
		name := oldkey.Verdict(step.Model, step.Branch, req)
		taken[name]++
		j.done[fmt.Sprint(name, "/", taken[name])] = step
	}
}

// verdictIn returns the verdict that a label which was saved without one is about.
func verdictIn(result string, l Label) hone.Outcome {
	for _, v := range gjson.Get(result, fmt.Sprintf("rounds.%d.criteria", l.Round-1)).Array() {
		if v.Get("id").Str == l.Criterion {
			return hone.Outcome(v.Get("verdict").Str)
		}
	}
	return ""
}

// noteContext drops the first release's drafts once the context is not what it first
// was. They are found by their round alone, and so would pass for answers to the new one.
func (c *cache) noteContext(step hone.Step) {
	first := slices.IndexFunc(c.saved, func(old hone.Step) bool { return old.Key == step.Key })
	if step.Kind == "context" && first >= 0 && !bytes.Equal(c.saved[first].Output, step.Output) {
		maps.DeleteFunc(c.done, func(_ string, old hone.Step) bool { return old.Kind == "write" })
	}
}
