package book

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A token is a part of a block, in any format.
type token struct {
	kind kind
	// markup is as the file has it. text is what a reader sees of it.
	markup, text string
	// pair is the same for an opening and its closing, and for no other token.
	pair int
}

type kind int

const (
	prose kind = iota
	opening
	closing
	// A word, such as code, has its place in a sentence. A mark, such as a picture or a note's number, has none.
	word
	mark
	lineBreak
	// A cut parts a line that is too long for a model.
	cut
)

const (
	// longParagraph is the size in bytes above which a paragraph is translated in parts of about half that.
	longParagraph = 4000
	mostLines     = 24
)

// paragraphsOf returns none if the tokens hold nothing to translate. Their pairs must nest.
func paragraphsOf(tokens []token) (paragraphs []*Paragraph) {
	lines := linesOf(withCuts(tidied(tokens)))
	keepPairsTogether(lines)
	var edge, text strings.Builder
	p, numbers, open, isCut := &Paragraph{}, map[int]int{}, 0, false
	end := func() {
		p.Text, p.edges = text.String(), append(p.edges, edge.String())
		paragraphs, p = append(paragraphs, p), &Paragraph{}
		edge.Reset()
		text.Reset()
	}
	for _, l := range lines {
		if l.from < l.to && text.Len() > 0 && open == 0 && (isCut || len(p.edges) >= mostLines || text.Len() > longParagraph/2) {
			end()
		}
		edge.WriteString(markupOf(l.tokens[:l.from]))
		if l.from < l.to {
			var line strings.Builder
			for _, t := range l.tokens[l.from:l.to] {
				line.WriteString(p.show(t, numbers))
				open += map[kind]int{opening: 1, closing: -1}[t.kind]
			}
			spaced := spaces.ReplaceAllString(line.String(), " ")
			before, after, _ := strings.Cut(spaced, strings.TrimSpace(spaced))
			if p.edges = append(p.edges, edge.String()+before); text.Len() > 0 {
				text.WriteByte('\n')
			}
			text.WriteString(strings.TrimSpace(spaced))
			edge.Reset()
			edge.WriteString(after)
		}
		edge.WriteString(markupOf(l.tokens[l.to:]) + l.end.markup)
		isCut = l.end.kind == cut
	}
	if plain := Plain(text.String()); paragraphs == nil && (!hasLetter(plain) || romanNumeral.MatchString(plain)) {
		return nil
	}
	end()
	return paragraphs
}

var (
	spaces       = regexp.MustCompile(`[ \t\r\n]+`)
	romanNumeral = regexp.MustCompile(`^L?X{0,3}(?:IX|IV|V?I{0,3})\.?$`)
	sentenceEnd  = regexp.MustCompile(`[.!?]["'”’»)]*\s+|[。！？][」』”）]*`)
)

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

func markupOf(tokens []token) string {
	var markup strings.Builder
	for _, t := range tokens {
		markup.WriteString(t.markup)
	}
	return markup.String()
}

// show returns a token as a model sees it, and notes its markup.
func (p *Paragraph) show(t token, numbers map[int]int) string {
	switch t.kind {
	case prose:
		return strings.ReplaceAll(t.text, "\u00ad", "") // A soft hyphen would part a word.
	case closing:
		p.tags[numbers[t.pair]-1].closing = t.markup
		return fmt.Sprintf("</%d>", numbers[t.pair])
	case opening:
		p.tags = append(p.tags, tag{opening: t.markup})
		numbers[t.pair] = len(p.tags)
		return fmt.Sprintf("<%d>", len(p.tags))
	default:
		p.tags = append(p.tags, tag{opening: t.markup, text: t.text})
		return fmt.Sprintf("<%d/>", len(p.tags))
	}
}

// disguise has a word joiner.
const disguise = "<\u2060"

// tidied makes a mark of a pair that holds nothing, and disguises text that looks like one of our tags.
func tidied(tokens []token) (tidy []token) {
	for _, t := range tokens {
		last := len(tidy) - 1
		switch {
		case t.kind == closing && tidy[last].kind == opening:
			tidy[last] = token{kind: mark, markup: tidy[last].markup + t.markup}
		case t.kind == prose && anyTag.MatchString(t.text):
			t.text = anyTag.ReplaceAllStringFunc(t.text, func(tag string) string { return disguise + tag[1:] })
			fallthrough
		default:
			tidy = append(tidy, t)
		}
	}
	return tidy
}

// withCuts parts a long line at the ends of sentences.
func withCuts(tokens []token) (parted []token) {
	total, size := 0, 0
	for _, t := range tokens {
		total += len(t.text)
	}
	if total <= longParagraph {
		return tokens
	}
	for _, t := range tokens {
		for t.kind == prose && size+len(t.text) > longParagraph/2 {
			from := max(0, longParagraph/2-size)
			at := sentenceEnd.FindStringIndex(t.text[from:])
			if at == nil || from+at[1] == len(t.text) {
				break
			}
			// Prose without markup is always shown.
			parted = append(parted, token{text: t.text[:from+at[1]]}, token{kind: cut})
			t, size = token{text: t.text[from+at[1]:]}, 0
		}
		if parted, size = append(parted, t), size+len(t.text); t.kind == lineBreak {
			size = 0
		}
	}
	return parted
}

// A line's tokens from one index up to another are shown to a model. Those at its edges need not be.
type line struct {
	tokens   []token
	from, to int
	end      token
}

func linesOf(tokens []token) (lines []*line) {
	for len(tokens) > 0 {
		l := &line{tokens: tokens}
		if at := slices.IndexFunc(tokens, func(t token) bool { return t.kind >= lineBreak }); at >= 0 {
			l.tokens, l.end = tokens[:at], tokens[at]
		}
		lines, tokens = append(lines, l), tokens[min(len(l.tokens)+1, len(tokens)):]
		if slices.ContainsFunc(l.tokens, func(t token) bool { return t.kind == prose && (hasLetter(t.text) || t.markup == "") }) {
			for i, t := range l.tokens {
				if t.kind == word || t.kind == prose && strings.TrimSpace(t.text) != "" {
					l.include(i)
				}
			}
		}
	}
	return lines
}

// include widens what is shown to take in token i, and reports whether that changed it.
func (l *line) include(i int) bool {
	from, to := l.from, l.to
	if from == to {
		l.from, l.to = i, i+1
	} else {
		l.from, l.to = min(from, i), max(to, i+1)
	}
	return l.from != from || l.to != to
}

// keepPairsTogether shows both ends of each pair, or neither.
func keepPairsTogether(lines []*line) {
	for changed := true; changed; {
		changed = false
		shown := map[int]bool{}
		for _, l := range lines {
			for _, t := range l.tokens[l.from:l.to] {
				shown[t.pair] = t.kind == opening || t.kind == closing
			}
		}
		for _, l := range lines {
			for i, t := range l.tokens {
				changed = shown[t.pair] && l.include(i) || changed
			}
		}
	}
}
