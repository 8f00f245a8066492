package testrun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc"
)

var noise = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP)|(PASS|FAIL)$|ok\s|\?\s|[✔✓ℹ]|[-=_^~.FEs ]*$|.*\[ *\d+%\]$|` +
	`# \w+ [\d.]+$|1\.\.\d+$|TAP version|duration_ms|` +
	`=+ .* =+$|(platform|rootdir:|plugins:|cachedir:|collected|configfile:|Ran \d+) |-+ generated xml|.* \.\.\. ok$|.*\bnode:(internal|async)|Traceback \(|` +
	`(Compiling|Finished|Running|Doc-tests|running|Time:|Snapshots:|Start at|Duration|RUN ) |Ran all test|⎯+|stack backtrace:|` +
	`\d+: (core|std|__rustc)::|\d+: <fn|at /rustc/|note: (Some details|run with)|at .*node_modules/)`)

// Trim keeps the part of a runner's output that helps to fix a failure.
func Trim(output string) string {
	const longestLine, longest = 300, 2400
	var kept []string
	seen := map[string]bool{}
	for line := range strings.SplitSeq(output, "\n") {
		if !noise.MatchString(line) && !seen[line] {
			seen[line] = true
			kept = append(kept, fmt.Sprintf("%.*s", longestLine, line))
		}
	}
	return proc.Excerpt(strings.Join(kept, "\n"), longest)
}

var unsteady = regexp.MustCompile(`(?m)\b0x[0-9a-f]{9,12}\b|(?: in | \(|\t)\d+(?:\.\d+)? ?m?s\)?(?: \(\d+:\d\d:\d\d\))?$|hone-tmp-[\w-]+|\bgoroutine \d+`)

// Steady drops what differs from one run to the next, such as times and addresses, so that a prompt
// with the output is the same again and its reply can be reused.
func Steady(output string) string {
	return unsteady.ReplaceAllStringFunc(output, func(found string) string {
		switch found[0] {
		case '0':
			return "0x…"
		case 'h':
			return "tmp"
		case 'g':
			return "goroutine"
		}
		return ""
	})
}

var (
	// heading opens the account of one failed test.
	heading = regexp.MustCompile(`^\s*(?:(?:FAIL|ERROR|--- FAIL): |_{3,} .* _{3,}$|✖ |● |not ok )`)
	// aside only says where something happened, or that it did.
	aside = regexp.MustCompile(`^\s*(?:File "|at \S|Doctest: |FAILED |.*(?:[fF]ailed doctest|format_failure|exec\(compile))`)
)

// First returns a few lines about the first failure in trimmed output, for a model that cannot read it all.
func First(output string) string {
	const longestLine, longest = 120, 260
	var kept []string
	for line := range strings.SplitSeq(output, "\n") {
		if heading.MatchString(line) && kept != nil || line == "[…]" {
			break
		}
		if line = strings.TrimSpace(line); line != "" && !heading.MatchString(line) && !aside.MatchString(line) {
			kept = append(kept, fmt.Sprintf("%.*s", longestLine, line))
		}
	}
	// The error itself counts most, and then what led to it.
	end := slices.IndexFunc(kept, errorLine.MatchString) + 1
	if end == 0 {
		end = min(len(kept), 6)
	}
	for kept = kept[:end]; len(strings.Join(kept, "\n")) > longest; {
		kept = slices.Delete(kept, (len(kept)-1)/2, (len(kept)-1)/2+1)
	}
	return strings.Join(kept, "\n")
}

var errorLine = regexp.MustCompile(`^(?:E\s+)?[\w.]*(?:Error|Exception|StopIteration)\b(?::|$)|^panic: `)
