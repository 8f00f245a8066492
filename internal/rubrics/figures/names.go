package figures

import (
	"strings"
	"unicode"

	"github.com/hone/hone/internal/words"
)

// name reads an identifier that has no digits, which a reader would look for or type exactly:
// a label in quotation marks (click "Order History"), a code (coupon SAVEBIG) or a name with a
// capital inside (PayPal). Other names and quoted speech are no figures.
func (t tokens) name(i int) (figure, int) {
	if t[i].kind != word || !t[i].capital || t.at(i-1).kind == none {
		return figure{}, i // A value that is only a name, as in JSON, is likely to be a category.
	}
	if end := t.quotedLabel(i); end > i {
		var f figure
		for _, key := range t[i:end].wordKeys() {
			f.parts = append(f.parts, figure{readings: []string{key}})
		}
		return f, end
	}
	introduction := i - 1
	if t.is(introduction, ":", "is") {
		introduction--
	}
	isCode := t[i].capitals && len(t[i].text) > 3 && t.is(introduction, "code", "coupon", "voucher", "password")
	if !isCode && !t[i].innerCapital {
		return figure{}, i
	}
	return figure{readings: []string{wordKey(t[i].text)}}, i + 1
}

// quotedLabel returns the end of the few capitalised words that are quoted from i on, or i.
func (t tokens) quotedLabel(i int) int {
	const mostTokens = 8
	if !t.follows(i-1, `"`) || t[i-1].gap != space || t[i].gap != joined || t.at(i-2).kind != word {
		return i
	}
	for at := i; at < i+mostTokens && t.at(at).gap != newLine; at++ {
		switch {
		case t.joined(t.skip(at, ".", ","), `"`):
			return at
		case !t[at].capital && !t.is(at, "and", "of", "to", "for", "as", "the", "&", "/", "-", ">"):
			return i
		}
	}
	return i
}

// wordKey ignores case, spaces and a plural's s.
func wordKey(parts ...string) string {
	for i, part := range parts {
		parts[i] = strings.TrimSuffix(part, "s")
	}
	return "word " + strings.Join(parts, "")
}

// wordKeys returns a key for each word, and for each two in a row. "And" counts as "&".
func (t tokens) wordKeys() []string {
	var keys []string
	last := ""
	for _, token := range t {
		if token.kind == link {
			for _, part := range words.Folded(token.text) {
				keys = append(keys, wordKey(strings.TrimFunc(part, isDigit)))
			}
		}
		if token.kind == word && token.text != "and" {
			keys, last = append(keys, wordKey(token.text), wordKey(last, token.text)), token.text
		}
	}
	return keys
}

// hasInnerCapital reports whether a capital follows a small letter, as in "PayPal".
func hasInnerCapital(text string) bool {
	small := strings.IndexFunc(text, unicode.IsLower)
	return small >= 0 && strings.ContainsFunc(text[small:], unicode.IsUpper)
}
