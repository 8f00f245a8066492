package words

import "strings"

// IsStop reports whether a [Folded] word is one that nearly any English text has. No negation is.
func IsStop(word string) bool { return stopWords[word] }

// The local judge's check of claims was measured with this list.
var stopWords = Set(`a about also am an and any are as at be been being but by can could did do does
	for from had has have he her him his how however i i'd i'll i'm i've if in into is it it's its may me might
	my of on or our s she should so some such than that the their them then there these they this those to
	us was we we'd we'll we're we've were what when where which while who will with would you you'd you'll
	you're you've your`)

// Set returns the words of some lists, which white space parts.
func Set(lists ...string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(strings.Join(lists, " ")) {
		set[word] = true
	}
	return set
}
