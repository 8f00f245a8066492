package llm

import (
	"regexp"
	"strconv"
	"strings"
)

var parameterCount = regexp.MustCompile(`(?i)(?:^|[-_:/])(\d+(?:\.\d+)?)([mb])(?:$|[-_:.])`)

// isSmall decides [Info.Small]. The bound takes in the models that are sold as 2B, which have up to 2.6 billion.
func isSmall(parameters int64) bool { return parameters > 0 && parameters < 2.7e9 }

// parametersIn returns the size that a name gives, or zero.
func parametersIn(name string) int64 {
	m := parameterCount.FindStringSubmatch(name)
	if m == nil {
		return 0
	}
	n, _ := strconv.ParseFloat(m[1], 64) // The pattern admits only numbers.
	switch {
	case strings.EqualFold(m[2], "b"):
		return int64(min(n, 1e6) * 1e9)
	case n < 50: // "-1m" names a context length.
		return 0
	}
	return int64(min(n, 1e6) * 1e6)
}
