package small

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
)

// The functions here change how a text is laid out, and none of its words. Each returns the
// text as it was where it does not fit.

var (
	blankLines = regexp.MustCompile(`\n[ \t]*\n\s*`)
	listMarker = regexp.MustCompile(`^([-*+•]|\d{1,3}[.)]) +`)
)

func paragraphsOf(text string) []string { return blankLines.Split(strings.TrimSpace(text), -1) }

// AsBullets regroups a flat list, or the sentences of one paragraph, as n bullet points.
func AsBullets(text string, n int) string {
	before, items, after, ok := splitList(text)
	if !ok {
		return text
	}
	if len(items) < n {
		var sentences []string
		for _, item := range items {
			sentences = append(sentences, prose.WholeSentences(item)...)
		}
		items = sentences
	}
	const mostToABullet = 3
	if len(items) < n || len(items) > mostToABullet*n {
		return text
	}
	var list strings.Builder
	for _, group := range evenGroups(items, n) {
		list.WriteString("- " + runTogether(group) + "\n")
	}
	return strings.TrimSpace(before + list.String() + after)
}

// splitList returns the items of a text's one flat list. A text with no list has its last
// paragraph's lines as items, if all before that introduces it.
func splitList(text string) (before string, items []string, after string, ok bool) {
	for line := range strings.Lines(text) {
		marker := listMarker.FindString(strings.TrimLeft(line, " \t"))
		switch {
		case marker != "" && (after != "" || !strings.HasPrefix(line, marker)):
			return "", nil, "", false
		case marker != "":
			items = append(items, strings.TrimSpace(line[len(marker):]))
		case items == nil:
			before += line
		case after != "" || strings.TrimSpace(line) != "":
			after += line
		}
	}
	if after != "" {
		after = "\n" + after
	}
	if items != nil {
		return before, items, after, true
	}
	paragraphs := paragraphsOf(text)
	if len(paragraphs) == 2 && strings.HasSuffix(paragraphs[0], ":") {
		return paragraphs[0] + "\n\n", strings.Split(paragraphs[1], "\n"), "", true
	}
	return "", strings.Split(paragraphs[0], "\n"), "", len(paragraphs) == 1
}

func runTogether(items []string) string {
	joined := strings.TrimSpace(items[0])
	for _, item := range items[1:] {
		if !prose.EndsSentence(joined) && !strings.ContainsAny(joined[len(joined)-1:], ",;:") {
			joined += ";"
		}
		joined += " " + strings.TrimSpace(item)
	}
	return joined
}

// evenGroups needs at least n items.
func evenGroups(items []string, n int) [][]string {
	groups := make([][]string, n)
	for i := range groups {
		groups[i] = items[i*len(items)/n : (i+1)*len(items)/n]
	}
	return groups
}

// AsParagraphs regroups prose as n paragraphs. It gives none a single sentence.
func AsParagraphs(text string, n int) string {
	units := paragraphsOf(text)
	if slices.ContainsFunc(units, func(p string) bool { return strings.Contains(p, "\n") || !prose.EndsSentence(p) }) {
		return text
	}
	if len(units) < n {
		if units = prose.WholeSentences(strings.Join(units, " ")); len(units) < 2*n {
			return text
		}
	}
	return joinGroups(evenGroups(units, n), " ", "\n\n")
}

// AsParts leaves a separator only between n parts. Where there was none, a part is a paragraph:
// one answer is never cut in two to make up the number.
func AsParts(text string, n int, separator string) string {
	parts := Parts(text, separator)
	if len(parts) < n {
		if parts = withTrimmings(paragraphsOf(strings.Join(parts, "\n\n"))); len(parts) != n {
			return text
		}
	}
	return joinGroups(evenGroups(parts, n), "\n\n", "\n\n"+separator+"\n\n")
}

// Parts returns what lies between the separators of a text.
func Parts(text, separator string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); len(wordsOf(part)) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// withTrimmings joins a title, a greeting or an introduction to the paragraph after it, and a
// sign-off or a postscript to the one before.
func withTrimmings(paragraphs []string) []string {
	var joined []string
	leadIn := ""
	for i, p := range paragraphs {
		if i < len(paragraphs)-1 && !strings.Contains(p, "\n") && !prose.EndsSentence(p) {
			leadIn += p + "\n\n"
			continue
		}
		if len(joined) > 0 && (isSalutation(leadIn+p) || postscript.MatchString(p)) {
			joined[len(joined)-1] += "\n\n" + leadIn + p
			leadIn = ""
			continue
		}
		joined, leadIn = append(joined, leadIn+p), ""
	}
	return joined
}

func joinGroups(groups [][]string, within, between string) string {
	joined := make([]string, len(groups))
	for i, group := range groups {
		joined[i] = strings.Join(group, within)
	}
	return strings.Join(joined, between)
}
