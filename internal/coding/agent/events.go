package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/llm"
)

// eventsOf gathers the JSON objects in texts, each one document or one a line.
func eventsOf(texts ...string) gjson.Result {
	var events []string
	for _, text := range texts {
		documents := []string{text}
		if !gjson.Valid(text) {
			documents = slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !gjson.Valid(line) })
		}
		for _, document := range documents {
			for _, event := range gjson.Parse(document).Array() {
				events = append(events, event.Raw)
			}
		}
	}
	return gjson.Parse("[" + strings.Join(events, ",") + "]")
}

func leaves(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return []gjson.Result{value}
	}
	var all []gjson.Result
	for _, item := range value.Array() {
		all = append(all, leaves(item)...)
	}
	return all
}

func sum(value gjson.Result) (total float64, found bool) {
	for _, leaf := range leaves(value) {
		total, found = total+leaf.Num, found || leaf.Type == gjson.Number
	}
	return total, found
}

func texts(value gjson.Result) string {
	var lines []string
	for _, leaf := range leaves(value) {
		lines = append(lines, leaf.Str)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (p Preset) usage(events gjson.Result) llm.Usage {
	input, counted := sum(events.Get(p.Input))
	output, _ := sum(events.Get(p.Output))
	usage := llm.Usage{Calls: 1, InputTokens: int(input), OutputTokens: int(output), Estimated: !counted}
	if cost, found := sum(events.Get(p.Cost)); found {
		usage.CostUSD = &cost
	}
	return usage
}

// failure says how a run went wrong, if it did. The exit status alone does not tell.
func (p Preset) failure(out proc.Output, events gjson.Result) string {
	said := texts(events.Get(p.Failure))
	if p.FailureLine != "" {
		said = regexp.MustCompile(p.FailureLine).FindString(out.Stdout + "\n" + out.Stderr)
	}
	switch {
	case said != "":
		return strings.TrimPrefix(said, "success\n")
	case out.TimedOut:
		return "it did not end in time (--agent-timeout)"
	case out.Exit != 0:
		return fmt.Sprintf("status %d: %s", out.Exit, cmp.Or(strings.TrimSpace(out.Stderr), out.Stdout))
	}
	return ""
}
