package figures

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	none   tokenKind = iota // Past either end of the text.
	word                    // A run of letters, or one letter of a script that has no spaces.
	digits                  // A run of digits.
	symbol                  // Any other one character.
	link                    // A URL or an e-mail address.
)

// A gap is what stands before a token.
type gap uint8

const (
	newLine gap = iota
	space
	joined
)

type token struct {
	// text is in plain characters, and in lowercase unless it is a link.
	text       string
	start, end int
	kind       tokenKind
	gap        gap
	// capital says that the first letter is a capital, and capitals that all are.
	capital, capitals bool
	// innerCapital says that a capital follows a small letter, as in "PayPal".
	innerCapital bool
}

type tokens []token

func (t tokens) at(i int) token {
	if i < 0 || i >= len(t) {
		return token{}
	}
	return t[i]
}

func (t tokens) is(i int, texts ...string) bool {
	return i >= 0 && i < len(t) && slices.Contains(texts, t[i].text)
}

// follows reports whether token i is one of the texts, on the line of the token before it.
func (t tokens) follows(i int, texts ...string) bool {
	return t.at(i).gap != newLine && t.is(i, texts...)
}

// joined reports whether token i is one of the texts, with no space before it.
func (t tokens) joined(i int, texts ...string) bool {
	return t.at(i).gap == joined && t.is(i, texts...)
}

// joinedDigits reports whether one of the separators stands at i, tight between digits.
func (t tokens) joinedDigits(i int, separators ...string) bool {
	return t.joined(i, separators...) && t.at(i+1).kind == digits && t[i+1].gap == joined
}

// integer returns the value of the digits at i, if they are within the bounds.
func (t tokens) integer(i, least, most int) (int, bool) {
	if t.at(i).kind != digits || len(t[i].text) > 4 {
		return 0, false
	}
	n, err := strconv.Atoi(t[i].text)
	return n, err == nil && n >= least && n <= most
}

// skip returns the index after token i if that is one of the texts, and i if not.
func (t tokens) skip(i int, texts ...string) int {
	if t.follows(i, texts...) {
		return i + 1
	}
	return i
}

func tokenize(original string) tokens {
	text, offsets := plain(original)
	t := make(tokens, 0, len(text)/4)
	before := newLine
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if unicode.IsSpace(r) || r == '*' || r == '`' { // Emphasis may part a number from its unit.
			if before = min(before, space); r == '\n' || r == '\r' || r == '\t' {
				before = newLine
			}
			i += size
			continue
		}
		next := token{kind: symbol, gap: before}
		switch length := linkLength(text, i); {
		case length > 0:
			next.kind, size = link, length
		case isDigit(r):
			next.kind, size = digits, runLength(text[i:], isDigit)
		case isSpacedLetter(r):
			next.kind, size = word, runLength(text[i:], isSpacedLetter)
		case unicode.IsLetter(r):
			next.kind = word
		}
		next.text, next.start, next.end = text[i:i+size], int(offsets[i]), int(offsets[i+size])
		if next.end == next.start { // It is the start of what one character became.
			_, width := utf8.DecodeRuneInString(original[next.start:])
			next.end += width
		}
		if next.kind == word {
			next.capital = unicode.IsUpper(r)
			next.capitals = next.capital && !strings.ContainsFunc(next.text, unicode.IsLower)
			next.innerCapital = hasInnerCapital(next.text)
			next.text = norm.NFC.String(strings.ToLower(next.text))
		}
		t, before, i = append(t, next), joined, i+size
	}
	return t
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isSpacedLetter(r rune) bool {
	const firstIdeograph = 0x2E80
	return r < firstIdeograph && (unicode.IsLetter(r) || unicode.IsMark(r)) && !unicode.Is(unicode.Thai, r)
}

func runLength(text string, in func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, in))
}

// plain returns text with JSON's escapes decoded and with one form of each digit, dash, space
// and quotation mark. For each byte, and for the end, it gives the offset in the original.
func plain(text string) (string, []int32) {
	var b strings.Builder
	offsets := make([]int32, 0, len(text)+1)
	for i := 0; i < len(text); {
		r, size := decodeRune(text[i:])
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else {
			b.WriteString(plainRune(r))
		}
		for len(offsets) < b.Len() {
			offsets = append(offsets, int32(i))
		}
		i += size
	}
	return b.String(), append(offsets, int32(len(text)))
}

// decodeRune reads one character, which may be escaped as in JSON or Markdown.
func decodeRune(text string) (rune, int) {
	if len(text) >= 2 && text[0] == '\\' {
		if at := strings.IndexByte(`nrt\/"$%._-`, text[1]); at >= 0 {
			return rune("\n\r\t\\/\"$%._-"[at]), 2
		}
		if len(text) >= 6 && text[1] == 'u' {
			if code, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
				return rune(code), 6
			}
		}
	}
	return utf8.DecodeRuneInString(text)
}

// plainMarks has the forms that Unicode's own do not give. An em dash parts clauses, and is never a sign.
var plainMarks = map[rune]string{
	'—': "—", '−': "-", '〜': "-", '～': "-", '’': "'", '′': "'", '“': `"`, '”': `"`, '„': `"`, '″': `"`,
	'º': "°", '˚': "°", '⁄': "/", '٫': ".", '٬': ",", '٪': "%",
}

func plainRune(r rune) string {
	switch {
	case plainMarks[r] != "":
		return plainMarks[r]
	case unicode.IsDigit(r):
		zero := r // Unicode keeps the ten digits of each script together and in order.
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return string('0' + (r-zero)%10)
	case unicode.Is(unicode.Dash, r):
		return "-"
	case unicode.Is(unicode.Cf, r):
		return ""
	}
	compatible := norm.NFKC.String(string(r))
	switch {
	case strings.Contains(compatible, "⁄"): // The space keeps 1½ from being 11/2.
		return " " + strings.ReplaceAll(compatible, "⁄", "/")
	case unicode.IsNumber(r), r == '™', r == '…': // Superscripts and circled numbers are only marks.
		return string(r)
	}
	return compatible
}
