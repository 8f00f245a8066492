package book

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// textBlock matches lines up to a blank one, without the first one's indentation.
var textBlock = regexp.MustCompile(`[^\s\x{3000}](?:.*\n[ \t\x{3000}]*[^\s\x{3000}])*[^\r\n]*`)

var lineEnd = regexp.MustCompile(`[ \t]*\r?\n[ \t\x{3000}]*`)

// readText takes paragraphs to be parted by blank lines or, where lines are too long to be wrapped ones, by line ends.
func readText(f *file) []Chapter {
	var c Chapter
	newline := "\n"
	if strings.Contains(f.source, "\r\n") {
		newline = "\r\n"
	}
	add := func(start, end int, gap string) {
		paragraphs := paragraphsOf(textTokens(f.source[start:end]))
		c.Paragraphs = append(c.Paragraphs, f.add(block{start, end, paragraphs, func(e Edition, source string) string {
			if e.Bilingual {
				return source + gap + fillAll(paragraphs, asItIs, nil)
			}
			return fillAll(paragraphs, asItIs, nil)
		}})...)
	}
	for _, at := range textBlock.FindAllStringIndex(f.source, -1) {
		start, text := at[0], f.source[at[0]:at[1]]
		if !strings.Contains(text, "\n") || !hasLongLine(text) {
			add(start, at[1], newline+newline)
			continue
		}
		for _, end := range lineEnd.FindAllStringIndex(text, -1) {
			add(start, at[0]+end[0], newline)
			start = at[0] + end[1]
		}
		add(start, at[1], newline)
	}
	if c.Paragraphs == nil {
		return nil
	}
	return []Chapter{c}
}

func textTokens(text string) (tokens []token) {
	wrapped, done, margin := mayBeWrapped(text), 0, len(text)
	for _, at := range lineEnd.FindAllStringIndex(text, -1) {
		line, end := text[done:at[0]], text[at[0]:at[1]]
		indent := len(end) - strings.IndexByte(end, '\n') // A line that is indented further opens a paragraph.
		tokens = append(tokens, token{markup: line, text: line}, softBreak(end, line, text[at[1]:], wrapped && indent <= margin))
		done, margin = at[1], indent
	}
	return append(tokens, token{markup: text[done:], text: text[done:]})
}

// hasLongLine reports whether a line is longer than an editor would wrap it.
func hasLongLine(text string) bool {
	const widest = 170
	return slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return uniseg.StringWidth(line) > widest })
}

var (
	lowerStart = regexp.MustCompile(`\n[ \t>]*[^\p{Lu}\pN\pP\s]`)
	// itemStart matches the marker of a list, or a speaker's name in a play.
	itemStart = regexp.MustCompile(`^(?:[-*•–] |\d+[.)] |\p{Lu}[\p{Lu} ]+[:.] )`)
)

// mayBeWrapped is false for verse and lists too, in which every line of several starts anew.
func mayBeWrapped(text string) bool {
	return !hasLongLine(text) && (strings.Count(text, "\n") < 3 || lowerStart.MatchString(text))
}

// softBreak returns a space for the end of a line that had no room for the next word, as in wrapped prose.
// Any other, as in verse, stays a line's end.
func softBreak(markup, line, rest string, mayWrap bool) token {
	const narrowest = 60
	next := rest[:min(len(rest), narrowest)]
	if end := strings.IndexAny(next, " \r\n"); end >= 0 {
		next = next[:end]
	}
	if width := uniseg.StringWidth(line); mayWrap && !itemStart.MatchString(rest) && width >= narrowest*2/3 && width+1+len(next) >= narrowest && strings.Contains(line, " ") {
		return token{markup: markup, text: " "}
	}
	return token{kind: lineBreak, markup: markup}
}
