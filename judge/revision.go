package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose/align"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/words"
)

// writeEarlier shows the judge of a revision what it found before and what has changed. Left to
// itself, it would start a new list of preferences in each round.
func writeEarlier(p *strings.Builder, s hone.Submission) {
	if s.Earlier == nil {
		return
	}
	var faults []string
	for _, c := range s.Criteria {
		for _, f := range s.Earlier.Faults[c.ID] {
			faults = append(faults, fmt.Sprintf("%s: %s %s", c.ID, textio.QuoteJSON(f.Quote), oneLine(f.Problem)))
		}
	}
	if faults == nil {
		p.WriteString("\n\nBefore this revision, there was no major fault.")
	} else {
		fmt.Fprintf(p, "\n\nFaults before this revision. List any that remain, with the same problem word for word:\n%s",
			fence("faults", strings.Join(faults, "\n")))
	}
	if changed := changes(s.Earlier.Draft, s.Draft); changed != "" {
		fmt.Fprintf(p, "\nCheck what changed:\n%s", fence("changes", changed))
	}
	p.WriteString("\nIf a change causes a fault, quote the change. Raise no new preferences, but decide on the whole draft.")
}

// changes lists what became of each changed passage, with a few words around it. It is empty
// where so much changed that the list would not save reading the draft.
func changes(before, after string) string {
	old, now := wordsIn(blobLine.ReplaceAllString(before, "")), wordsIn(blobLine.ReplaceAllString(after, ""))
	around := 2
	if len(after) < 4*len(now.words) { // In Chinese and Japanese, each character counts as a word.
		around = 8
	}
	var merged []align.Change
	for _, c := range align.Changes(old.words, now.words) {
		if last := len(merged) - 1; last >= 0 && c.Start-merged[last].End <= 2*around {
			merged[last].End, merged[last].NewEnd = c.End, c.NewEnd
		} else {
			merged = append(merged, c)
		}
	}
	var list strings.Builder
	for _, c := range merged {
		fmt.Fprintf(&list, "%s → %s\n", old.passage(c.Start-around, c.End+around), now.passage(c.NewStart-around, c.NewEnd+around))
	}
	if 2*list.Len() > max(len(before), len(after)) {
		return ""
	}
	return list.String()
}

// blobLine matches the line of a Git diff that differs with any change to a file.
var blobLine = regexp.MustCompile(`(?m)^index \w+\.\.\w+.*\n`)

// A wordedText is a text, its words and where each starts.
type wordedText struct {
	text   string
	words  []string
	starts []int
}

func wordsIn(text string) wordedText {
	t, at := wordedText{text: text, words: words.Fields(text)}, 0
	for _, word := range t.words {
		at += strings.Index(text[at:], word)
		t.starts, at = append(t.starts, at), at+len(word)
	}
	return t
}

// passage quotes the words from one index up to another. Of many, it gives only the ends.
func (t wordedText) passage(from, to int) string {
	const most = 60
	from, to = max(from, 0), min(to, len(t.words))
	switch {
	case from >= to:
		return `""`
	case to-from > most:
		return fmt.Sprintf("%s [%d more words] %s", t.passage(from, from+most/3), to-from-2*most/3, t.passage(to-most/3, to))
	}
	return textio.QuoteJSON(t.text[t.starts[from] : t.starts[to-1]+len(t.words[to-1])])
}
