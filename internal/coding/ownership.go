package coding

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	wordPart   = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	testPrefix = regexp.MustCompile(`^.*(\.|›|>|::)`)
	aboutDocs  = regexp.MustCompile(`(?i)\b(readme|docs?|document\w*|docstrings?|comments?|changelog|licen[cs]e)\b`)
	emptyWords = strings.Fields("a an and are as be by can for from i if in is it not of on or return should test that the to when with work")
)

func stems(text string) []string {
	var words []string
	for _, word := range wordPart.FindAllString(text, -1) {
		word = strings.ToLower(word)
		if stem := strings.TrimSuffix(word, "s"); !slices.Contains(emptyWords, word) && !slices.Contains(emptyWords, stem) {
			words = append(words, stem)
		}
	}
	return words
}

// subject returns the words of an item after its opening verb, so that "Add a flag" is not about test_add.
func subject(text string) []string {
	if _, rest, ok := strings.Cut(text, " "); ok {
		text = rest
	}
	return stems(text)
}

// ownsFailure reports whether one of the failing tests is plainly the item's: its title has more
// words of that test's name than any other unfinished item has.
func ownsFailure(item Item, others []Item, failing []string) bool {
	if aboutDocs.MatchString(item.Title()) {
		return false
	}
	own := subject(item.Title())
	var rivals [][]string
	for _, other := range others {
		if !aboutDocs.MatchString(other.Title()) {
			rivals = append(rivals, subject(other.Text))
		}
	}
	return slices.ContainsFunc(failing, func(test string) bool {
		test, _, _ = strings.Cut(test, "[")
		name := stems(testPrefix.ReplaceAllString(test, ""))
		shared := func(words []string) int {
			return len(slices.DeleteFunc(slices.Clone(name), func(word string) bool { return !slices.Contains(words, word) }))
		}
		return shared(own) > 0 && !slices.ContainsFunc(rivals, func(rival []string) bool { return shared(rival) >= shared(own) })
	})
}

// isDocumentation reports whether a file is for people to read.
func isDocumentation(name string) bool {
	base := strings.ToUpper(path.Base(name))
	return slices.Contains([]string{".MD", ".RST", ".ADOC"}, path.Ext(base)) ||
		slices.Contains([]string{"README", "LICENSE", "CHANGELOG", "NOTES", "AUTHORS"}, strings.TrimSuffix(base, ".TXT"))
}
