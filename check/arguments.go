package check

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/rubrics/figures"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

// Arguments passes tool calls whose arguments come from the source. Every figure must be in it,
// as for [Figures] or in a related unit, and so must half the words of a short text. A truth value, a short code in
// capitals, and what the argument's own schema lists or names need no support.
// An example in its description is no support.
//
// The source is the texts from, or else [hone.Submission.Source]. It is a [hone.CallCheck].
func Arguments(from ...string) Check {
	return argumentsCheck{&figuresCheck{from: strings.Join(from, "\n\n"), hasFrom: len(from) > 0}}
}

type argumentsCheck struct{ figures *figuresCheck }

func (argumentsCheck) Requirement() string {
	return "Call a tool only with values that you were given."
}

func (argumentsCheck) Check(context.Context, string) (hone.Verdict, error) {
	return hone.Verdict{}, errNotCalls
}

func (c argumentsCheck) CheckCalls(_ context.Context, calls []llm.ToolCall, s hone.Submission) (hone.Verdict, error) {
	text := c.figures.sourceText(s)
	search := argumentSearch{source: wording{strings.ToLower(text), *c.figures.source(text)}}
	for _, call := range calls {
		search.root = gjson.Result{}
		if at := slices.IndexFunc(s.Tools.Offered, func(t llm.Tool) bool { return t.Name == call.Name }); at >= 0 {
			search.root = gjson.ParseBytes(s.Tools.Offered[at].Parameters)
		}
		arguments, ok := call.Object()
		if !ok {
			return fail("the arguments of "+brief(call.Name)+" are not a JSON object", "give them as one", 0), nil
		}
		search.visit("", gjson.ParseBytes(arguments), []gjson.Result{search.root}, 0)
	}
	switch {
	case search.invented == nil:
		return pass("has no argument that is not in the source"), nil
	case restsOnAttachment(text, s):
		return hone.Verdict{}, errAttachedSource
	}
	fix := "use the value that you were given, leave it out, or ask for it"
	if s.Tools.Choice == llm.MustCall {
		fix = "call it again with the value that you were given, or leave that out"
	}
	reason := "not in the request: " + someOf(search.invented, func(argument string) string { return argument })
	return fail(reason, fix, 1/float64(1+len(search.invented))), nil
}

// An argumentSearch walks arguments beside their schema, and collects those that the source lacks.
type argumentSearch struct {
	source wording
	// root is the tool's whole schema.
	root     gjson.Result
	invented []string
}

// deepestArgument bounds the walk, which reads a value once for each level above it.
const deepestArgument = 32

func (a *argumentSearch) visit(path string, value gjson.Result, schemas []gjson.Result, depth int) {
	schemas = a.expand(schemas)
	if value.Type != gjson.JSON || depth == deepestArgument {
		if !a.supported(path, value, schemas) {
			a.invented = append(a.invented, fmt.Sprintf("%s = %.60s", path, value.Raw))
		}
		return
	}
	for key, inner := range value.ForEach {
		name, keyword := path, "items"
		if value.IsObject() {
			name, keyword = strings.TrimPrefix(path+"."+key.Str, "."), "properties."+gjson.Escape(key.Str)
		}
		var own []gjson.Result
		for _, schema := range schemas {
			if own = append(own, schema.Get(keyword)); value.IsArray() { // A list's description speaks of its items.
				own = append(own, schema.Get("{description,enum}"))
			}
		}
		a.visit(name, inner, own, depth+1)
	}
}

func (a *argumentSearch) supported(path string, value gjson.Result, schemas []gjson.Result) bool {
	inAny := func(has func(schema, value gjson.Result) bool) bool {
		return slices.ContainsFunc(schemas, func(schema gjson.Result) bool { return has(schema, value) })
	}
	return inAny(lists) || !onlyNames(path, value.Str) && (a.source.supports(value) || inAny(describes))
}

// expand returns the schemas with those that they refer to or combine.
func (a *argumentSearch) expand(schemas []gjson.Result) []gjson.Result {
	const most = 200
	schemas = slices.DeleteFunc(schemas, func(s gjson.Result) bool { return !s.IsObject() })
	for i := 0; i < len(schemas) && len(schemas) < most; i++ {
		if path, local := strings.CutPrefix(schemas[i].Get("$ref").Str, "#/"); local {
			schemas = append(schemas, a.root.Get(strings.ReplaceAll(strings.ReplaceAll(path, ".", `\.`), "/", ".")))
		}
		schemas = append(schemas, schemas[i].Get("[anyOf,oneOf,allOf]|@flatten").Array()...)
	}
	return schemas
}

// onlyNames reports whether a text only says what the argument is, as "the game" does for game_name.
func onlyNames(path, text string) bool {
	name := wordsIn(strings.ToLower(path) + " the a an your my")
	own := wordsIn(strings.ToLower(text))
	return len(strings.Join(own, "")) > 1 && !strings.ContainsFunc(text, unicode.IsDigit) &&
		!slices.ContainsFunc(own, func(word string) bool { return !slices.Contains(name, word) })
}

// wordsIn leaves out those with a digit, which are figures.
func wordsIn(text string) (found []string) {
	for w := range (words.Splitter{}).All(text) {
		if !strings.ContainsFunc(w.Text, unicode.IsDigit) {
			found = append(found, w.Text)
		}
	}
	return found
}

// sample matches the examples in a description, which a model that lacks a value is quick to take.
var sample = regexp.MustCompile(`(?is)\b(e\.?g\b|(for )?examples?\b|for instance|such as|like\b).*?(default|$)`)

// lists reports whether a schema has the value as a choice or as its default.
func lists(schema, value gjson.Result) bool {
	isSame := func(listed gjson.Result) bool { return listed.String() == value.String() }
	return slices.ContainsFunc(schema.Get("[enum,const,default]|@flatten").Array(), isSame)
}

// describes reports whether a schema's description has the value, other than as an example.
func describes(schema, value gjson.Result) bool {
	described := sample.ReplaceAllString(schema.Get("description").Str, "")
	return described != "" && wording{strings.ToLower(described), figures.NewSource(described)}.supports(value)
}

// A wording is a text in lower case, and its figures.
type wording struct {
	lower   string
	figures figures.Source
}

func (w wording) supports(value gjson.Result) bool {
	has := func(text string) bool {
		missing, _ := w.figures.Unsupported(text)
		return missing == nil
	}
	switch value.Type {
	case gjson.True, gjson.False, gjson.Null:
		return true
	case gjson.Number:
		if !strings.ContainsAny(value.Raw, ".eE") { // A float would round a long identifier.
			return has(value.Raw) || w.hasInOtherUnit(value.Num)
		}
		return has(digits(value.Num)) || w.hasInOtherUnit(value.Num)
	}
	return has(value.String()) && w.hasWords(value.String())
}

// digits writes a number without an exponent, and without the error that scaling it leaves.
func digits(n float64) string {
	if n != math.Trunc(n) {
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 12, 64), 64) // It was just formatted.
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// conversions are those that a tool's units often call for. The source has the argument
// times the factor, before one of the units.
var conversions = []struct {
	factor float64
	units  string
}{
	{100, `%|per ?cent|cm\b|centi|cents?\b`}, {1e3, `milli|m[a-z]\b|g\b|gram`}, {1e6, `micro|[µμu][a-z]\b`},
	{1e9, `nano|n[a-z]\b`}, {1e-3, `kilo|k[a-z]{1,2}\b`}, {1e-2, `m\b|met(er|re)|dollar|euro`},
	{1.0 / 60, `h\b|hour|hr|min`}, {1.0 / 3600, `h\b|hour|hr`}, {60, `min|sec`},
	{1.0 / 12, `year|f(oo|ee)t`}, {12, `month`}, {1.0 / 7, `week`},
}

var conversionUnits = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, c := range conversions {
		all = append(all, regexp.MustCompile(`^[ -]?(`+c.units+`)`))
	}
	return all
})

// hasInOtherUnit reports whether the text has the quantity as, say, 15% for 0.15, or 2 hours for 120.
func (w wording) hasInOtherUnit(n float64) bool {
	for i, c := range conversions {
		written, end := digits(n*c.factor), 0
		for before := range strings.SplitSeq(w.lower, written) {
			start := end + len(before)
			if end = start + len(written); end > len(w.lower) {
				break
			}
			inNumber := start > 0 && strings.Contains("0123456789.", w.lower[start-1:start])
			if !inNumber && conversionUnits()[i].MatchString(w.lower[end:]) {
				return true
			}
		}
	}
	return false
}

// hasWords reports whether half the words of a text are there, by their starts. A longer text is
// the writer's own, as the body of a message is.
func (w wording) hasWords(text string) bool {
	const mostWords, longestCode, stemLength = 6, 4, 5
	own := wordsIn(text)
	if len(own) > mostWords {
		return true
	}
	missing := 0
	for _, word := range own {
		isCode := len(word) <= longestCode && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsUpper(r) })
		if !isCode && !w.opensWord(fmt.Sprintf("%.*s", stemLength, strings.ToLower(word))) {
			missing++
		}
	}
	return 2*missing <= len(own)
}

// opensWord reports whether a word of the text starts with stem. In an unspaced script, any character may.
func (w wording) opensWord(stem string) bool {
	for rest := w.lower; ; {
		before, after, found := strings.Cut(rest, stem)
		if !found {
			return false
		}
		last := lastRune(w.lower[:len(w.lower)-len(rest)+len(before)])
		if !unicode.IsLetter(last) || words.IsUnspaced(last) || words.IsUnspaced(firstRune(stem)) {
			return true
		}
		rest = after
	}
}
