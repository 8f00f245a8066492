package prose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentences returns the sentences of text in order, each an exact substring that holds a
// letter or a digit. List items and headings come apart and lose their markers. Greetings,
// sign-offs and other lines that stand alone come apart too, while wrapped lines stay together.
func Sentences(text string) []string {
	var texts []string
	for _, s := range splitSentences(text) {
		texts = append(texts, text[s.start:s.end])
	}
	return texts
}

// CountSentences counts as a reader does: it is the number of [Sentences], except that a
// line with no stop, such as a greeting, counts together with what follows it.
func CountSentences(text string) int {
	n := 0
	for _, s := range splitSentences(text) {
		if !s.continues {
			n++
		}
	}
	return n
}

// A sentenceSpan is where a sentence lies in its text.
type sentenceSpan struct {
	start, end int
	// continues says that only a line break parts it from the one before.
	continues bool
}

// A sentenceToken is a run of text between spaces or after an ideographic stop.
type sentenceToken struct {
	text  string
	start int
}

// sentenceSplitter gathers tokens into sentences.
type sentenceSplitter struct {
	spans []sentenceSpan
	// recent holds the last three tokens of the open sentence, the newest first.
	recent [3]string
	// current is the open sentence, if recent has a token.
	current sentenceSpan
	hasWord bool
}

func splitSentences(text string) []sentenceSpan {
	var s sentenceSplitter
	offset, lastLine, afterBlank := 0, "", false
	for line := range strings.Lines(text) {
		tokens := sentenceTokens(line, offset)
		offset += len(line)
		line = strings.TrimSpace(line)
		if line == "" {
			afterBlank = true
			continue
		}
		tokens, marked := withoutLineMarkers(tokens)
		ownLine := isOwnLine(line)
		switch {
		case marked, ownLine, s.endsBefore(tokens[0].text):
			s.close(false)
		case afterBlank:
			s.close(strings.HasSuffix(lastLine, ","))
		case !wrapsInto(lastLine, line):
			s.close(true)
		}
		for _, token := range tokens {
			s.add(token)
		}
		if ownLine {
			s.close(false)
		}
		lastLine, afterBlank = line, false
	}
	s.close(false)
	return s.spans
}

func (s *sentenceSplitter) add(token sentenceToken) {
	if s.endsBefore(token.text) {
		s.close(false)
	}
	if s.recent[0] == "" {
		s.current.start = token.start
	}
	s.current.end = token.start + len(token.text)
	s.recent = [3]string{token.text, s.recent[0], s.recent[1]}
	s.hasWord = s.hasWord || strings.ContainsFunc(token.text, IsAlphanumeric)
}

// close ends the open sentence. runsOn says that a reader would count the next with it.
func (s *sentenceSplitter) close(runsOn bool) {
	if s.hasWord {
		s.spans = append(s.spans, s.current)
	}
	runsOn = runsOn && (s.hasWord || s.current.continues)
	*s = sentenceSplitter{spans: s.spans, current: sentenceSpan{continues: runsOn}}
}

const (
	// WideStops end a sentence with no space after them.
	WideStops       = "。！？｡"
	sentenceStops   = ".!?…‼⁉।॥؟۔։።။។" + WideStops
	sentenceOpeners = `"'([*_“‘„«¿¡`
	sentenceClosers = `"')]*_”’“»«」』）`
)

func sentenceTokens(line string, offset int) []sentenceToken {
	var tokens []sentenceToken
	start, stopped := -1, false
	for i, r := range line + " " {
		space, stop := unicode.IsSpace(r), strings.ContainsRune(WideStops, r)
		trails := stop || stopped && r != '“' && strings.ContainsRune(sentenceClosers, r)
		if start >= 0 && (space || stopped && !trails) {
			tokens = append(tokens, sentenceToken{line[start:i], offset + start})
			start = -1
		}
		if start < 0 && !space {
			start = i
		}
		stopped = trails
	}
	return tokens
}

var lineMarker = regexp.MustCompile(`^([-*+•◦▪‣●・]|\d{1,3}[.)]|#{1,6}|\[[xX]\])$`)

// withoutLineMarkers drops what opens a list item, a heading or a code block.
func withoutLineMarkers(tokens []sentenceToken) (rest []sentenceToken, marked bool) {
	if first := tokens[0].text; len(tokens) == 1 && strings.HasPrefix(first, "```") &&
		!strings.Contains(strings.TrimLeft(first, "`"), "`") {
		return nil, true
	}
	for len(tokens) > 1 && lineMarker.MatchString(tokens[0].text) {
		if strings.HasSuffix(tokens[0].text, ".") && followsOrdinal(tokens[1].text) {
			return tokens, true
		}
		tokens, marked = tokens[1:], true
	}
	return tokens, marked
}

// isOwnLine reports whether the line is a heading or a row of a table.
func isOwnLine(line string) bool {
	heading := strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ")
	return heading || strings.HasPrefix(line, "|")
}

// wrapsInto reports whether the break between two lines is only there to fit a margin.
func wrapsInto(line, next string) bool {
	const greetingWords, narrowestMargin, widestMargin = 4, 50, 120
	if strings.HasSuffix(line, ",") && len(strings.Fields(line)) <= greetingWords {
		return false
	}
	if first, _ := utf8.DecodeRuneInString(next); unicode.IsLower(first) {
		return true
	}
	width := utf8.RuneCountInString(line)
	return width >= narrowestMargin && width <= widestMargin && !strings.HasSuffix(line, ":")
}

// endsBefore reports whether the open sentence is over, given the token that comes next.
func (s *sentenceSplitter) endsBefore(next string) bool {
	token := s.recent[0]
	bare := strings.TrimRight(token, sentenceClosers)
	stop, _ := utf8.DecodeLastRuneInString(bare)
	following, _ := utf8.DecodeRuneInString(next)
	switch {
	case bare == "" || !strings.ContainsRune(sentenceStops, stop):
		return next != "»" && token == "»" && strings.ContainsAny(s.recent[1], sentenceStops) &&
			!unicode.IsLower(following)
	case next == "»": // French sets a space before the closing mark.
		return false
	case stop == '…', strings.HasSuffix(bare, ".."), strings.ContainsAny(token[len(bare):], `"”“»«」`):
		return !unicode.IsLower(following) && following != 'と' // "Why?" she asked.
	case stop != '.':
		return true
	}
	return s.periodEnds(strings.TrimLeft(strings.TrimSuffix(bare, "."), sentenceOpeners), next)
}

var (
	// leadingAbbreviations always have more of their sentence after them.
	leadingAbbreviations = strings.Fields(`mr mrs ms dr prof mt vs cf e.g i.e approx
		bzw ca vgl ggf evtl inkl exkl zzgl bspw sog z.b d.h hr fr mme mlle sra srta dra dott
		bijv т.е ул`)
	// otherAbbreviations may also be the last word of a sentence.
	otherAbbreviations = strings.Fields(`sr jr st etc inc ltd co corp dept fig vol al ph.d ave blvd
		jan feb apr jun jul aug sep sept oct nov dec okt dez
		usw nr str tel mio mrd abs bzgl mwst jh ud uds pág núm ecc enz др руб`)
	// numberAbbreviations are also words, so they count only before a number.
	numberAbbreviations = strings.Fields(`no nos p pp s art ch sec ext ref mar est max min`)
	// sentenceStarters show that an abbreviation before them was the end of a sentence.
	sentenceStarters = strings.Fields(`The This That These There It We You They He She I If Please
		Our Your However But Then Thank Thanks Der Die Das Wir Es Ich Bitte`)
	// ordinalArticles come before a German ordinal, as in "im 19. Jahrhundert".
	ordinalArticles = strings.Fields(`am im zum zur vom beim der die das den dem des jeden
		seinen seinem ihren ihrem`)
	// ordinalNouns come after an ordinal that is written with a period, as in "3. Mai".
	ordinalNouns = strings.Fields(`Januar Jänner Februar März April Mai Juni Juli August September
		Oktober November Dezember Jan Feb Aug Sept Okt Nov Dez Jahrhundert Quartal Stock Auflage`)
	dottedLetters = regexp.MustCompile(`^(\pL\.)+\pL$`)
	letterAndDot  = regexp.MustCompile(`^\(?\pL\.$`)
	smallNumber   = regexp.MustCompile(`^(\d{1,3}|\d\d?\.\d\d?)$`)
)

func followsOrdinal(token string) bool {
	return slices.Contains(ordinalNouns, strings.TrimRightFunc(token, unicode.IsPunct))
}

// periodEnds reports whether the period between word and next ends a sentence.
func (s *sentenceSplitter) periodEnds(word, next string) bool {
	lower := strings.ToLower(word)
	first, size := utf8.DecodeRuneInString(word)
	following, _ := utf8.DecodeRuneInString(next)
	isLetter := size == len(word) && unicode.IsLetter(first)
	startsAnew := slices.Contains(sentenceStarters, strings.TrimSuffix(next, ","))
	switch {
	case slices.Contains(leadingAbbreviations, lower):
		return false
	case slices.Contains(numberAbbreviations, lower) && unicode.IsDigit(following):
		return false
	case smallNumber.MatchString(word):
		afterArticle := slices.Contains(ordinalArticles, strings.ToLower(s.recent[1])) &&
			!strings.EqualFold(s.recent[2], "I") // "I am 30."
		return !followsOrdinal(next) && (!afterArticle || startsAnew)
	case isLetter && letterAndDot.MatchString(next): // The first half of "z. B."
		return false
	case isLetter && letterAndDot.MatchString(s.recent[1]),
		isLetter && first != 'I' && unicode.IsUpper(first) && unicode.IsUpper(following),
		dottedLetters.MatchString(word), slices.Contains(otherAbbreviations, lower):
		return startsAnew
	}
	return true
}

// WholeSentences splits a line so that the pieces hold all of it.
func WholeSentences(line string) []string {
	var pieces []string
	start := 0
	for i, s := range splitSentences(line) {
		if i > 0 {
			pieces, start = append(pieces, strings.TrimSpace(line[start:s.start])), s.start
		}
	}
	return append(pieces, strings.TrimSpace(line[start:]))
}

// EndsSentence reports whether a text ends in a stop.
func EndsSentence(text string) bool {
	bare := strings.TrimRight(text, sentenceClosers+" ")
	return strings.TrimRight(bare, sentenceStops) != bare
}
