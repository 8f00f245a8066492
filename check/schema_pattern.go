package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hone/hone/internal/rubrics/expression"
)

const (
	// patternTimeLimit is how long the patterns of a schema may backtrack on one draft.
	patternTimeLimit = 2 * time.Second
	// backtrackingSlots bounds the memory of one match, and allows for strings of megabytes.
	backtrackingSlots = 1 << 23
)

// A patternEngine matches the ECMA-262 patterns of one schema. The validator's interface has no
// way to report a match that gave up, so the engine keeps that, for one validation at a time.
type patternEngine struct {
	mu     sync.Mutex
	spent  time.Duration
	gaveUp error
	meter  schemaMeter
}

// validate returns what is wrong with value, or an error if that could not be decided.
func (e *patternEngine) validate(schema *jsonschema.Schema, value any, size int) (invalid, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spent, e.gaveUp = 0, nil
	invalid, err = e.meter.validate(schema, value, size)
	return invalid, cmp.Or(err, e.gaveUp)
}

// A schemaPattern has either form of a pattern, or both.
type schemaPattern struct {
	engine *patternEngine
	source string
	ecma   *regexp2.Regexp
	// linear is the pattern as RE2 reads it, which never backtracks.
	linear *regexp.Regexp
}

// compile accepts ECMA-262's syntax and RE2's. The Unicode mode that JSON Schema asks for refuses
// escapes such as \_, which are common, so the older mode is tried last.
func (e *patternEngine) compile(source string) (jsonschema.Regexp, error) {
	p := &schemaPattern{engine: e, source: source}
	if linear, err := regexp.Compile(source); err == nil {
		p.linear = linear
	}
	limit := regexp2.OptionMaxBacktrackingStackSize(backtrackingSlots)
	ecma, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode, limit)
	if err != nil && p.linear != nil {
		return p, nil
	}
	if err != nil {
		if strings.Contains(source, `\p{`) { // The older mode would read it as plain letters.
			return nil, err
		}
		if ecma, err = regexp2.Compile(source, regexp2.ECMAScript, limit); err != nil {
			return nil, err
		}
	}
	if expression.PatternSize(source) > expression.LargestPattern {
		p.linear = nil // It would be slow, and only the other engine can be stopped.
	}
	ecma.MatchTimeout, p.ecma = patternTimeLimit, ecma
	return p, nil
}

func (p *schemaPattern) String() string { return p.source }

// enginesDiffer reports whether \s or the dot treats r differently in RE2 and in ECMA-262.
func enginesDiffer(r rune) bool {
	return r == '\r' || r == '\v' || r == '\ufeff' || r > unicode.MaxASCII && unicode.IsSpace(r)
}

func (p *schemaPattern) MatchString(text string) bool {
	if p.linear != nil && (p.ecma == nil || !strings.ContainsFunc(text, enginesDiffer)) {
		return p.linear.MatchString(text)
	}
	if p.engine.gaveUp != nil {
		return false
	}
	start := time.Now()
	matched, err := p.ecma.MatchString(text)
	if p.engine.spent += time.Since(start); err != nil || p.engine.spent > patternTimeLimit {
		p.engine.gaveUp = fmt.Errorf("the schema's pattern %s backtracks too much on %s (the limit is %s); "+
			"rewrite it without a repetition inside a repetition", brief(p.source), brief(text), patternTimeLimit)
	}
	return matched
}
