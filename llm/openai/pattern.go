package openai

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// patternGrammar returns llama.cpp's grammar for a regular expression, or "" if it has none, as with an anchor.
func patternGrammar(pattern string) string {
	if pattern == "" {
		return ""
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	var rule strings.Builder
	if err != nil || !writeRule(&rule, parsed) {
		return ""
	}
	return "root ::= " + rule.String()
}

func writeRule(rule *strings.Builder, re *syntax.Regexp) bool {
	between, after := " ", ""
	switch re.Op {
	case syntax.OpLiteral, syntax.OpEmptyMatch:
		if re.Flags&syntax.FoldCase == 0 {
			rule.WriteString(`"` + escapeAll(string(re.Rune)) + `"`)
			return true
		}
		for _, r := range re.Rune { // The parser also makes this of a|A.
			rule.WriteString("[" + escapeAll(string([]rune{unicode.ToLower(r), unicode.ToUpper(r)})) + "] ")
		}
		return true
	case syntax.OpAnyCharNotNL:
		rule.WriteString(`[^\x00\n]`)
		return true
	case syntax.OpCharClass:
		rule.WriteString("[")
		for i := 0; i < len(re.Rune); i += 2 {
			fmt.Fprintf(rule, `\U%08X-\U%08X`, max(re.Rune[i], 1), re.Rune[i+1])
		}
		rule.WriteString("]")
		return true
	case syntax.OpConcat, syntax.OpCapture:
	case syntax.OpAlternate:
		between = " | "
	case syntax.OpStar:
		after = "*"
	case syntax.OpPlus:
		after = "+"
	case syntax.OpQuest:
		after = "?"
	case syntax.OpRepeat:
		after = strings.Replace(fmt.Sprintf("{%d,%d}", re.Min, re.Max), "-1", "", 1)
	default:
		return false
	}
	rule.WriteString("(")
	for i, sub := range re.Sub {
		if i > 0 {
			rule.WriteString(between)
		}
		if !writeRule(rule, sub) {
			return false
		}
	}
	rule.WriteString(")" + after)
	return true
}
