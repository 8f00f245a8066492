package figures

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	urlTail = `[^\s<>"\[\]{}|*` + "`" + `\x{2014}\x{2026}\x{2e80}-\x{ffff}]`
	// A domain needs no scheme if it ends in one of these, which are not also words or file types.
	commonDomains = `com|org|net|edu|gov|io|ai|dev|app|info|biz|co|eu|uk|de|fr|nl|jp|cn|ca|au|ch|example|test`
)

var (
	urlPattern     = regexp.MustCompile(`^(?i:https?://|ftp://|www\.)` + urlTail + `+`)
	addressPattern = regexp.MustCompile(`^(?:[\pL\d._%+-]+@[\pL\d-]+(?:\.[\pL\d-]+)+|` +
		`(?:[\pL\d-]+\.)+(?:` + commonDomains + `)\b(?:/` + urlTail + `*)?)`)
)

func isAddressRune(r rune) bool {
	return isDigit(r) || isSpacedLetter(r) || strings.ContainsRune("._%+-@", r)
}

// linkLength returns the length of the URL or e-mail address that starts at text[i], or 0.
func linkLength(text string, i int) int {
	rest, found := text[i:], ""
	if start := strings.ToLower(rest[:min(4, len(rest))]); start == "http" || start == "www." || start == "ftp:" {
		found = urlPattern.FindString(rest)
	}
	// Trying only at the start of a run keeps the search linear.
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	if found == "" && !isAddressRune(before) {
		run := rest[:runLength(rest, isAddressRune)]
		if !strings.Contains(strings.TrimRight(run, "."), ".") || !strings.ContainsFunc(run, unicode.IsLetter) {
			return 0
		}
		if found = addressPattern.FindString(run); found == run && strings.HasPrefix(rest[len(run):], "/") {
			found = addressPattern.FindString(rest)
		}
	}
	for unopened := strings.Count(found, ")") - strings.Count(found, "("); ; unopened-- {
		found = strings.TrimRight(found, ".,;:!?'_")
		if unopened <= 0 || !strings.HasSuffix(found, ")") {
			return len(found)
		}
		found = found[:len(found)-1]
	}
}

// address reads a URL or an e-mail address. The scheme, "www." and a last slash do not matter.
func (t tokens) address(i int) (figure, int) {
	if t[i].kind != link {
		return figure{}, i
	}
	text := t[i].text
	if scheme, rest, ok := strings.Cut(text, "://"); ok && !strings.Contains(scheme, ".") {
		text = rest
	}
	end := strings.IndexAny(text+"/", "/?#")
	host := strings.TrimPrefix(strings.Trim(strings.ToLower(text[:end]), "_"), "www.")
	key := func(path string) string { return "address " + host + strings.TrimRight(path, "/") }
	page := text[end:strings.IndexAny(text+"?", "?#")]
	f := figure{readings: []string{key(text[end:])}, implies: []string{key(""), key(page)}}
	if _, domain, ok := strings.Cut(host, "@"); ok {
		f.implies = append(f.implies, "address "+domain)
	}
	for _, part := range strings.FieldsFunc(text[end:], func(r rune) bool { return strings.ContainsRune("/?#=&", r) }) {
		f.implies = append(f.implies, identifierKey(part), numberKey(part)) // An order's number in its link.
	}
	return f, i + 1
}

func (t tokens) text(from, to int) string {
	var b strings.Builder
	for _, token := range t[from:to] {
		b.WriteString(token.text)
	}
	return b.String()
}

// digitGroups reads the number of a telephone, a card or an account.
func (t tokens) digitGroups(i int) (figure, int) {
	const fewestDigits, mostGroups, nationalDigits = 7, 8, 10
	var groups []string
	end, spaced := i, true
	for at := i; len(groups) < mostGroups; {
		if at == i && t.is(i, "+") {
			at++
		}
		if t.is(at, "(") {
			at++
		}
		if t.at(at).kind != digits || at > i && t[at].gap == newLine {
			break
		}
		groups, end = append(groups, t[at].text), at+1
		if at = end; t.joined(at, ")") {
			at, spaced = at+1, false
		}
		if t.joinedDigits(at, "-", ".") {
			at, spaced = at+1, false
		}
	}
	number := strings.Join(groups, "")
	if len(number) < fewestDigits || !t.areOneNumber(i, end, groups, spaced) {
		return figure{}, i
	}
	f := figure{readings: []string{identifierKey(number), numberKey(number)}}
	if national := number[max(0, len(number)-nationalDigits):]; len(number) <= nationalDigits+3 {
		// A country code may be added or left out, but not changed.
		f.implies = []string{identifierKey(national), identifierKey("0" + national), "national " + national}
		if len(number) == nationalDigits || number[0] == '0' {
			f.implies = append(f.implies, "local "+national)
		}
		f.pairs = [][2]string{{"local " + national, "national " + national}}
	}
	for _, group := range groups {
		if len(group) >= 4 { // "The card that ends in 4242".
			f.implies = append(f.implies, identifierKey(group))
		}
		if spaced { // They may be separate numbers. As pairs, they never support the same groups in another order.
			f.parts = append(f.parts, figure{pairs: [][2]string{{numberKey(group), numberKey(group)}}})
		}
	}
	return f, end
}

// areOneNumber tells groups of digits from a range, a decimal or a number in thousands.
func (t tokens) areOneNumber(start, end int, groups []string, spaced bool) bool {
	if _, next := t.unitAfter(end); next > end || t.joinedDigits(end, ",", ":", "/") || len(groups) < 2 {
		return false
	}
	if t.is(start, "+") || groups[0][0] == '0' && len(groups[0]) > 1 {
		return true
	}
	if len(groups) == 2 {
		return t.is(start+1, "-") && len(groups[0]) == 3 && len(groups[1]) == 4 && !strings.HasSuffix(groups[1], "0")
	}
	inThousands := len(groups[0]) <= 3
	for n, group := range groups[1:] {
		if endsAccount := spaced && n > 0 && n == len(groups)-2 && !inThousands; len(group) < 3 && !endsAccount {
			return !spaced && !strings.ContainsAny(t.text(start, end), ".()")
		}
		inThousands = inThousands && len(group) == 3
	}
	return !inThousands || !spaced && !t.is(start+1, ".")
}

// identifier reads a code that mixes letters and digits, such as "ORD-4417" or "1Z99A", and a
// dotted one such as "1.2.3".
func (t tokens) identifier(i int) (figure, int) {
	const mostTokens = 64
	inCode := func(at int) bool {
		first, _ := utf8.DecodeRuneInString(t.at(at).text)
		return t.at(at).kind == digits || t.at(at).kind == word && isSpacedLetter(first)
	}
	if !inCode(i) {
		return figure{}, i
	}
	end, letters, numbers, dots := i, 0, 0, 0
	for at := i; inCode(at) && (at == i || t[at].gap == joined) && at-i < mostTokens; {
		if t[at].kind == digits {
			numbers++
		} else {
			letters++
		}
		at++
		end = at
		switch {
		case t[at-1].kind == digits && t.joinedDigits(at, "."):
			at, dots = at+1, dots+1
		case t.joined(at, "-", "_") && (t.isCodePart(at-1) || numbers > 0 && letters > 0) && t.isCodePart(at+1),
			t.joined(at, "_"):
			at++
		}
	}
	if numbers == 0 || letters == 0 && dots < 2 {
		return figure{}, i
	}
	if _, next := t.quantity(i); next >= end {
		return figure{}, i // It is "10mg" or "USD5".
	}
	whole := t.text(i, end)
	f := figure{readings: []string{identifierKey(whole)}}
	if version := strings.TrimPrefix(whole, "v"); dots > 0 && isDigit(rune(version[0])) {
		f.readings = []string{"version " + version, numberKey(version)}
	}
	for at := i; at < end; at++ {
		if t[at].kind == digits && dots == 0 && (len(t[at].text) >= 3 || numbers == 1) {
			f.implies = append(f.implies, numberKey(t[at].text), identifierKey(t[at].text))
		}
	}
	return f, end
}

// isCodePart reports whether a hyphen beside token i makes a code, as in "T-17" and "inv-2041",
// and not a phrase, as in "under-18" and "5-star".
func (t tokens) isCodePart(i int) bool {
	token := t.at(i)
	touchesDigits := t.at(i+1).kind == digits && t[i+1].gap == joined || t.at(i-1).kind == digits && token.gap == joined
	return token.kind == digits || token.capitals || touchesDigits ||
		token.kind == word && len(token.text) <= 3 &&
			!t.is(i, "mid", "pre", "top", "sub", "to", "and", "or", "of", "by", "in", "a") &&
			units[token.text] == nil
}
