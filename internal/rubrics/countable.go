package rubrics

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/textio"
)

var numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")

var (
	number = `(\d{1,3}(?:,\d{3})+|\d+|` + strings.Join(numberWords, "|") + `)`
	length = regexp.MustCompile(`(?i)(?:\b(no more than|not more than|no longer than|not exceed|at most|up to|within|max(?:imum)?(?: of)?|no (?:fewer|less) than|at least|min(?:imum)?(?: of)?` +
		`|under|below|(?:fewer|less|shorter) than|over|(?:more|longer) than|about|around|roughly|approximately) +)?` +
		`\b(?:` + number + ` *(?:to|and|-|–) *)?` + number + `[ -](word|char|sentence|paragraph|line|bullet)(?:acter)?s?\b(?: points?)?( or (?:fewer|less|more)| max)?`)
	perPart   = regexp.MustCompile(`(?i)\b(each|every|per)\b`)
	quoted    = regexp.MustCompile(`(?i)\b(not |never |n't |avoids? )?(?:includes?|including|contains?|mentions?|mentioning|uses?|using|says?|(starts?|begins?|ends?) with)(?: the (?:word|phrase))? ["“']([^"”']+)["”']`)
	wholeCase = regexp.MustCompile(`(?i)\b(?:all|only|entirely) (?:in )?(lower|upper) ?case\b`)
	validJSON = regexp.MustCompile(`(?i)\bvalid json\b`)
)

// Checks returns, as lines of YAML, the checks that text asks for.
func ChecksFor(text string) []string {
	var checks []string
	for _, m := range length.FindAllStringSubmatch(text, -1) {
		if !perPart.MatchString(text) { // "at most 10 words each" is not a limit on the whole
			checks = append(checks, strings.ToLower(m[4])+"s: "+bounds(strings.ToLower(m[1]+m[5]), m[2], valueOf(m[3])))
		}
	}
	for _, m := range quoted.FindAllStringSubmatch(text, -1) {
		switch edge := strings.ToLower(m[2]); {
		case m[1] == "":
			key := cmp.Or(map[string]string{"sta": "starts_with", "beg": "starts_with", "end": "ends_with"}[fmt.Sprintf("%.3s", edge)], "contains")
			checks = append(checks, key+": "+textio.QuoteJSON(m[3]))
		case edge == "":
			checks = append(checks, "not_contains: "+textio.QuoteJSON(m[3]))
		}
	}
	if m := wholeCase.FindStringSubmatch(text); m != nil {
		checks = append(checks, "case: "+strings.ToLower(m[1]))
	}
	if validJSON.MatchString(text) {
		checks = append(checks, "json: true")
	}
	return checks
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
