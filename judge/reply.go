package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// readVerdicts returns the verdicts that a reply plainly gives, and what is
// wrong with the first one that it does not.
func readVerdicts(resp llm.Response, s hone.Submission) (verdicts []hone.Verdict, problem string) {
	answer, problem := finalAnswer(resp, s)
	if problem != "" {
		return nil, problem
	}
	for _, c := range s.Criteria {
		v, err := readVerdict(answer, c, s)
		if err != nil {
			problem = cmp.Or(problem, err.Error())
			continue
		}
		verdicts = append(verdicts, withFix(v, c))
	}
	return verdicts, problem
}

// withoutEscapedApostrophes mends the \' that models write and JSON does not allow.
// An escaped backslash is matched first, so that it escapes nothing after it.
var withoutEscapedApostrophes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace

// finalAnswer returns the last JSON object that speaks of a criterion and is
// the judge's own, not copied from the draft. Markup after an answer may set the
// rest apart as an aside, so another answer after it leaves both in doubt.
func finalAnswer(resp llm.Response, s hone.Submission) (answer gjson.Result, problem string) {
	text := resp.Text
	if strings.TrimSpace(text) == "" && json.Valid([]byte(resp.Reasoning)) {
		text = resp.Reasoning // Some servers put schema output there.
	}
	text = withoutEscapedApostrophes(text)
	problem = "it held no JSON object with the criteria's ids"
	planted := plantedObjects(withoutEscapedApostrophes(s.Draft))
	afterMarkup := false
	for text != "" {
		at := strings.IndexAny(text, "{<")
		if at < 0 {
			break
		}
		text = text[at:]
		afterMarkup = afterMarkup || text[0] == '<' && answer.Exists()
		object, size := leadingObject(text)
		named := slices.ContainsFunc(s.Criteria, func(c hone.Criterion) bool { return len(answersOn(object, c.ID)) > 0 })
		switch {
		case named && slices.Contains(planted, canonical(object.Raw)):
			problem = "it repeated a verdict from the draft"
		case named && afterMarkup && answer.Exists() && canonical(object.Raw) != canonical(answer.Raw):
			return gjson.Result{}, "it held two different answers"
		case named:
			answer = object
		case !object.Exists() && opensAnswer(text, s.Criteria):
			answer = gjson.Result{} // What came before was not the last word.
		}
		text = text[size:]
	}
	if answer.Exists() {
		return answer, ""
	}
	return answer, problem
}

// leadingObject returns the JSON object that text starts with, if any, and
// how far to move on.
func leadingObject(text string) (gjson.Result, int) {
	var raw json.RawMessage
	if text[0] != '{' || json.NewDecoder(strings.NewReader(text)).Decode(&raw) != nil {
		return gjson.Result{}, 1
	}
	return gjson.ParseBytes(raw), len(raw)
}

// opensAnswer reports whether text starts like an object of verdicts.
func opensAnswer(text string, criteria hone.Rubric) bool {
	key := strings.TrimLeft(text[1:], " \t\r\n")
	return text[0] == '{' && (strings.HasPrefix(key, `"criteria"`) ||
		slices.ContainsFunc(criteria, func(c hone.Criterion) bool { return strings.HasPrefix(key, textio.QuoteJSON(c.ID)) }))
}

// plantedObjects returns the JSON objects of a draft that could pass for
// verdicts, nested ones too.
func plantedObjects(draft string) []string {
	var planted []string
	var collect func(gjson.Result)
	collect = func(value gjson.Result) {
		if lower := strings.ToLower(value.Raw); value.Type == gjson.JSON && (strings.Contains(lower, "pass") || strings.Contains(lower, "score")) {
			planted = append(planted, canonical(value.Raw))
			for _, inner := range value.ForEach {
				collect(inner)
			}
		}
	}
	for object := range objectsIn(draft) {
		collect(object)
	}
	return planted
}

// objectsIn yields the outermost JSON objects of a text.
func objectsIn(text string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for at := strings.IndexByte(text, '{'); at >= 0; at = strings.IndexByte(text, '{') {
			object, size := leadingObject(text[at:])
			if text = text[at+size:]; object.Exists() && !yield(object) {
				return
			}
		}
	}
}

// canonical is the same for JSON that differs only in spacing and key order.
func canonical(raw string) string {
	data, _ := json.Marshal(gjson.Parse(raw).Value()) // it came from JSON
	return string(data)
}

// members returns the values under a key, in any case if there is none in
// that very case.
func members(object gjson.Result, key string) []gjson.Result {
	var exact, loose []gjson.Result
	for name, value := range object.ForEach {
		if name.Str == key {
			exact = append(exact, value)
		} else if strings.EqualFold(name.Str, key) {
			loose = append(loose, value)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// answersOn returns what a reply says of one criterion. A server that enforces no schema may key
// the answers by their ids, as saved replies of earlier releases do.
func answersOn(reply gjson.Result, id string) []gjson.Result {
	var exact, loose []gjson.Result
	for _, list := range members(reply, "criteria") {
		for _, answer := range list.Array() {
			if named := field(answer, "id"); named == id {
				exact = append(exact, answer)
			} else if strings.EqualFold(named, id) {
				loose = append(loose, answer)
			}
		}
	}
	if exact == nil {
		exact = loose
	}
	return append(exact, slices.DeleteFunc(members(reply, id), gjson.Result.IsArray)...)
}

// field is empty unless the object has that key just once.
func field(object gjson.Result, name string) string {
	if values := members(object, name); len(values) == 1 {
		return strings.TrimSpace(values[0].String())
	}
	return ""
}

// readVerdict lets the faults decide where there are any: a major one fails, and minor ones do not.
// On a scale, the score decides.
func readVerdict(reply gjson.Result, c hone.Criterion, s hone.Submission) (hone.Verdict, error) {
	answers := answersOn(reply, c.ID)
	if len(answers) != 1 {
		return hone.Verdict{}, fmt.Errorf("it had %d answers for %q", len(answers), c.ID)
	}
	answer := answers[0]
	faults, misquoted, ok := readFaults(answer, s)
	if !ok {
		return hone.Verdict{}, fmt.Errorf("the faults of %q were not a list of objects, each with a problem", c.ID)
	}
	quote := field(answer, "quote")
	v := hone.Verdict{ID: c.ID, Quote: locate(s.Draft, quote), Reason: field(answer, "reason"), Fix: field(answer, "fix")}
	v.Ungrounded = misquoted || v.Quote == "" && quote != ""
	if secret := strings.TrimSpace(c.Reference); secret != "" && !strings.Contains(s.Draft, secret) { // The writer gets these words.
		withhold := strings.NewReplacer(secret, "…").Replace
		v.Reason, v.Fix = withhold(v.Reason), withhold(v.Fix)
		for i, f := range faults {
			faults[i].Problem, faults[i].Fix = withhold(f.Problem), withhold(f.Fix)
		}
	}
	if c.Scale != nil {
		score, err := strconv.ParseFloat(strings.TrimSuffix(field(answer, "score"), fmt.Sprintf("/%g", c.Scale.Of)), 64)
		if err != nil || !(score >= 0 && score <= c.Scale.Of) {
			return v, fmt.Errorf("the score of %q was not a number from 0 to %g", c.ID, c.Scale.Of)
		}
		return withFaults(scored(v, *c.Scale, score), faults), nil
	}
	switch strings.ToLower(strings.TrimSuffix(field(answer, "verdict"), ".")) {
	case "pass", "passed":
		v.Outcome = hone.Pass
	case "fail", "failed":
		v.Outcome = hone.Fail
	default:
		return v, fmt.Errorf(`the verdict of %q was not "pass" or "fail"`, c.ID)
	}
	for i := 0; i < len(faults) && isAboutClaims(c) && v.Outcome == hone.Fail; i++ {
		faults[i].Severity = hone.Major // No unsupported claim is too small to fail for.
	}
	if len(hone.NewFaults(faults...).Major()) > 0 {
		v.Outcome = hone.Fail
	} else if faults != nil {
		v.Outcome = hone.Pass
	}
	return withFaults(v, faults), nil
}
