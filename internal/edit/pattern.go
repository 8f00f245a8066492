package edit

import (
	"regexp"
	"slices"
	"strings"
)

// EditPattern returns a regular expression for the replies that only edit lines which were shown, as [Write] words them.
// If short is set, the edits are few and of a few lines, for a model that would otherwise copy on and on.
func EditPattern(shown []File, short bool) string {
	const anyLine = `(?:(?:[^\n<=>\x60][^\n]*)?\n)`
	mostOld, newLines, edits := 8, anyLine+"{0,40}", "{1,4}"
	if short {
		mostOld, newLines, edits = 2, anyLine+"{0,5}", "{1,2}"
	}
	var blocks []string
	for _, f := range shown {
		lines := parse(f.Text).lines
		var passages []string
		for first, line := range lines {
			if f.ReadOnly || isBlank(line) {
				continue
			}
			var old []string
			for n := first; n < min(first+mostOld, len(lines)) && (f.Parts == nil || f.Parts[n]); n++ {
				old = append(old, regexp.QuoteMeta(lines[n])+`\n`)
			}
			if old != nil {
				passages = append(passages, strings.Join(old, "(?:")+strings.Repeat(")?", len(old)-1))
			}
		}
		if passages != nil {
			fence := fenceFor(f.Path, "")
			one := searchMark + `\n\n?(?:` + strings.Join(slices.Compact(passages), "|") + ")" + divideMark + `\n` + newLines + replaceMark + `\n`
			blocks = append(blocks, regexp.QuoteMeta(f.Path)+`\n`+fence+`\n(?:`+one+")"+edits+fence)
		}
	}
	block := "(?:" + strings.Join(blocks, "|") + ")"
	if len(blocks) > 1 {
		return block + `(?:\n\n` + block + ")?"
	}
	return block
}
