package rubrics

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/textio"
)

var numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")

var (
	number = `(\d{1,3}(?:,\d{3})+|\d+|` + strings.Join(numberWords, "|") + `)`
	length = regexp.MustCompile(`(?i)(?:\b(no more than|not more than|no longer than|not exceed|at most|up to|within|max(?:imum)?(?: of)?|no (?:fewer|less) than|at least|min(?:imum)?(?: of)?` +
		`|under|below|(?:fewer|less|shorter) than|over|(?:more|longer) than|about|around|roughly|approximately) +)?` +
		`\b(?:` + number + ` *(?:to|and|-|–) *)?` + number +
		`[ -](word|char|sentence|paragraph|line|bullet)(?:acter)?s?\b(?: points?)?( or (?:fewer|less|more)| max)?`)
	perPart   = regexp.MustCompile(`(?i)\b(each|every|per)\b`)
	quoted    = regexp.MustCompile(`(?i)(\bnot |\bnever |n['’]t |\bavoids? |\bwithout )?\b(?:includes?|including|contains?|mentions?|mentioning|uses?|using|says?|(starts?|begins?|ends?) with)(?: the (?:word|phrase))? ["“']([^"”']+)["”']`)
	wholeCase = regexp.MustCompile(`(?i)\b(?:all|only|entirely) (?:in )?(lower|upper) ?case\b`)
	validJSON = regexp.MustCompile(`(?i)\bvalid json\b`)

	quotation   = regexp.MustCompile(`"[^"]*"|“[^”]*”`)
	conditional = regexp.MustCompile(`(?i)\b(?:if|when|whenever|unless|except|where|for example|such as)\b`)
	negation    = regexp.MustCompile(`(?i)\b(?:not|never|no|nor|without|avoids?|avoiding|cannot)\b|n['’]t\b`)
	clauseBreak = regexp.MustCompile(`(?i)[;:]|\b(?:and|but)\b`)
	// preference and qualified match what, before and after a quoted phrase, makes it less than a demand.
	preference = regexp.MustCompile(`(?i)\b(?:instead of|rather than|in place of|prefers?|may|can|either)\b`)
	qualified  = regexp.MustCompile(`(?i)^[\s,;(—–-]*(?:(?:and|but) )?(?:not|never)\b[\s).]*(?:$|['‘]|\S+[\s).]*$)|^[\s,]*(?:for|as|to|only|over)\b` +
		`|\b(?:or|instead|rather|in place of|once|twice|times|sparingly)\b`)
)

// ChecksFor returns, as lines of YAML, the checks that text asks for. It gives none for a
// sentence whose condition, alternative or negation a check would lose.
func ChecksFor(text string) []string {
	if strings.HasSuffix(text, whereItApplies) {
		return nil
	}
	var checks []string
	for _, sentence := range prose.Sentences(text) {
		if conditional.MatchString(quotation.ReplaceAllString(sentence, " ")) {
			continue
		}
		checks = append(checks, lengthChecks(sentence)...)
		checks = append(checks, phraseChecks(sentence)...)
		if m := wholeCase.FindStringSubmatchIndex(sentence); m != nil && !isNegated(sentence[:m[0]]) {
			checks = append(checks, "case: "+strings.ToLower(sentence[m[2]:m[3]]))
		}
		if m := validJSON.FindStringIndex(sentence); m != nil && !isNegated(sentence[:m[0]]) {
			checks = append(checks, "json: true")
		}
	}
	return checks
}

func lengthChecks(sentence string) []string {
	if perPart.MatchString(sentence) { // "at most 10 words each" is not a limit on the whole
		return nil
	}
	var checks []string
	for _, m := range length.FindAllStringSubmatch(sentence, -1) {
		before, _, _ := strings.Cut(sentence, m[0])
		relation := strings.ToLower(m[1] + m[5])
		if isNegated(before) {
			if !slices.Contains([]string{"more than", "longer than", "over"}, relation) {
				continue
			}
			relation = "at most"
		}
		checks = append(checks, strings.ToLower(m[4])+"s: "+bounds(relation, m[2], valueOf(m[3])))
	}
	return checks
}

func phraseChecks(sentence string) []string {
	var checks []string
	for _, m := range quoted.FindAllStringSubmatch(sentence, -1) {
		before, after, _ := strings.Cut(sentence, m[0])
		edge, phrase := strings.ToLower(m[2]), textio.QuoteJSON(m[3])
		switch negated := m[1] != ""; {
		case qualified.MatchString(quotation.ReplaceAllString(after, " ")), preference.MatchString(before):
			return nil // `Say "use", not "utilize"` does not demand "use"
		case !negated && isNegated(before), negated && edge != "":
		case negated:
			checks = append(checks, "not_contains: "+phrase)
		case edge == "":
			checks = append(checks, "contains: "+phrase)
		case strings.HasPrefix(edge, "end"):
			checks = append(checks, "ends_with: "+phrase)
		default:
			checks = append(checks, "starts_with: "+phrase)
		}
	}
	return checks
}

// isNegated reports whether the clause that before ends in has a negation.
func isNegated(before string) bool {
	clauses := clauseBreak.Split(quotation.ReplaceAllString(before, " "), -1)
	return negation.MatchString(clauses[len(clauses)-1])
}

func valueOf(text string) int {
	if n := slices.Index(numberWords, strings.ToLower(text)); n >= 0 {
		return n
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(text, ",", "")) // too many digits give the largest int
	return n
}

func bounds(relation, from string, n int) string {
	is := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(relation, start) })
	}
	switch {
	case from != "":
		return fmt.Sprintf("{min: %d, max: %d}", min(valueOf(from), n), max(valueOf(from), n))
	case relation == "":
		return strconv.Itoa(n)
	case is("about", "around", "roughly", "approximately"):
		return fmt.Sprintf("{min: %d, max: %d}", n-n/5, n+n/5)
	case is("under", "below", "fewer", "less", "shorter"):
		return fmt.Sprintf("{max: %d}", max(0, n-1))
	case is("over", "more", "longer"):
		return fmt.Sprintf("{min: %d}", n+1)
	case is("no fewer", "no less", "at least", "min", " or more"):
		return fmt.Sprintf("{min: %d}", n)
	}
	return fmt.Sprintf("{max: %d}", n)
}
