package book

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/words"
)

var (
	// phrasing elements stand in a line of text. Any other starts a paragraph.
	phrasing = words.Set(`a abbr acronym b bdi bdo big br cite code data del dfn em font i img ins kbd label mark math q rb rp rt rtc
		ruby s samp small span strike strong sub sup svg time tt u var wbr`)
	// verbatim elements are not translated.
	verbatim = words.Set(`code kbd math pre samp script style svg tt var`)
	// readings are ruby's aids to the source's script, which mean nothing beside a translation.
	readings = words.Set(`rp rt rtc`)
	heading  = regexp.MustCompile(`^h(?:[1-6]|group)$`)
)

// A page is an XML file of an EPUB.
type page struct {
	file
	original string
	root     *node
	// language is the one that the source declares.
	language string
	// text is what is read, and labels are titles, the table of contents and descriptions of pictures.
	text, labels, pictures []*Paragraph
	pairs                  int
}

func newPage(source string) (*page, error) {
	root, err := parseXML(source)
	return &page{file: file{source: source}, original: source, root: root}, err
}

// setTags gives the start tags that retag returns a function for a slot each. It must come before any block is added.
func (p *page) setTags(retag func(n *node, tag string) func(Edition) string) {
	var out strings.Builder
	done := 0
	var visit func(n *node)
	visit = func(n *node) {
		start, innerStart, innerEnd, end := n.start, n.innerStart, n.innerEnd, n.end
		moved := func(at int) int { return out.Len() + at - done }
		n.start = moved(start)
		if n.name != "" {
			if text := retag(n, p.original[start:innerStart]); text != nil {
				out.WriteString(p.original[done:start] + p.slot(text))
				done = innerStart
			}
		}
		n.innerStart = moved(innerStart)
		for _, child := range n.children {
			visit(child)
		}
		n.innerEnd, n.end = moved(innerEnd), moved(end)
	}
	visit(p.root)
	p.source = out.String() + p.original[done:]
}

// readXHTML finds the paragraphs of a content document. Those of the table of contents are all labels.
func (p *page) readXHTML(bookLanguage string, isContents, isEPUB2 bool) {
	p.language = cmp.Or(p.root.attribute("lang"), bookLanguage)
	p.setTags(func(n *node, tag string) func(Edition) string {
		if n.name == "img" {
			return p.describe(n, tag)
		} else if n != p.root && !isSameLanguage(n.attribute("lang"), p.language) {
			return nil
		}
		return func(e Edition) string {
			own := tag
			if n == p.root && e.RightToLeft {
				own = withAttribute(own, "dir", "rtl")
			}
			return inLanguage(own, e.Language, n == p.root && !isEPUB2)
		}
	})
	for _, n := range p.root.children {
		switch n.name {
		case "head":
			p.readLabels(n, "title")
		case "body":
			p.readBlock(n, false, isContents)
		}
	}
}

func isSameLanguage(a, b string) bool {
	base := func(tag string) string { return strings.Split(strings.ToLower(tag), "-")[0] }
	return a != "" && base(a) == base(b)
}

// inLanguage sets a start tag's xml:lang. It sets lang if the tag has that, or with both.
func inLanguage(tag, language string, both bool) string {
	withAttributes(tag, func(name, _ string) string {
		both = both || name == "lang"
		return ""
	})
	if both {
		tag = withAttribute(tag, "lang", language)
	}
	return withAttribute(tag, "xml:lang", language)
}

func (p *page) describe(img *node, tag string) func(Edition) string {
	alt := img.attribute("alt")
	paragraphs := paragraphsOf([]token{{markup: alt, text: alt}})
	if paragraphs == nil {
		return nil
	}
	p.pictures = append(p.pictures, paragraphs...)
	return func(Edition) string {
		if !(block{paragraphs: paragraphs}).isTranslated() {
			return tag
		}
		return withAttribute(tag, "alt", fillAll(paragraphs, asItIs, nil))
	}
}

// readLabels takes the text of each element of a name.
func (p *page) readLabels(within *node, name string) {
	for _, n := range within.all(name) {
		p.readRun(n, n.children, false, true)
	}
}

func (n *node) isKept() bool { return verbatim[n.name] || n.attribute("translate") == "no" }

func (n *node) isInline() bool {
	return n.name == "" || phrasing[n.name] && (n.isKept() || !slices.ContainsFunc(n.children, func(n *node) bool { return !n.isInline() }))
}

// readBlock makes a paragraph of each run of text in an element.
func (p *page) readBlock(n *node, inHeading, isLabel bool) {
	if n.isKept() {
		return
	}
	inHeading = inHeading || heading.MatchString(n.name)
	start := 0
	for i, child := range n.children {
		if !child.isInline() {
			p.readRun(n, n.children[start:i], inHeading, isLabel)
			p.readBlock(child, inHeading, isLabel)
			start = i + 1
		}
	}
	p.readRun(n, n.children[start:], inHeading, isLabel)
}

func (p *page) readRun(parent *node, run []*node, isHeading, isLabel bool) {
	if len(run) == 0 {
		return
	}
	paragraphs := paragraphsOf(p.tokensOf(run, nil))
	b := block{start: run[0].start, end: run[len(run)-1].end, paragraphs: paragraphs}
	opening := ""
	if parent.name == "p" && len(run) == len(parent.children) && !isHeading {
		b.start, opening = parent.start, p.source[parent.start:parent.innerStart]
	}
	b.write = func(e Edition, source string) string {
		text := opening + fillAll(paragraphs, escapeXML, nil)
		if !e.Bilingual || isLabel {
			return text
		}
		language := cmp.Or(p.language, "und")
		if opening == "" {
			return `<span xml:lang="` + escapeXML(language) + `">` + p.copyOf(source, e) + "</span><br/>" + text
		}
		return inLanguage(p.copyOf(opening, e), language, false) + p.copyOf(source[len(opening):], e) + p.source[parent.innerEnd:parent.end] + text
	}
	for _, paragraph := range p.add(b) {
		if paragraph.IsHeading = isHeading; isLabel {
			p.labels = append(p.labels, paragraph)
		} else {
			p.text = append(p.text, paragraph)
		}
	}
}

var startTag = regexp.MustCompile(`<[A-Za-z](?:[^>"']|"[^"]*"|'[^']*')*>`)

// copyOf returns markup without its ids, which a file may have only once, and in the source's language.
func (p *page) copyOf(markup string, e Edition) string {
	e.Language = cmp.Or(p.language, "und")
	return startTag.ReplaceAllStringFunc((&file{source: markup, slots: p.slots}).render(e), withoutID)
}

func withoutID(tag string) string {
	return withAttributes(tag, func(name, attribute string) string {
		if name == "id" || name == "xml:id" {
			return ""
		}
		return attribute
	})
}

func (p *page) tokensOf(run []*node, tokens []token) []token {
	for _, n := range run {
		whole := token{kind: mark, markup: p.source[n.start:n.end]}
		switch text := n.innerText(); {
		case readings[n.name]:
			continue
		case n.name == "ruby" || n.name == "rb":
			tokens = p.tokensOf(n.children, tokens)
			continue
		case n.name == "" && text != "":
			whole.kind, whole.text = prose, text
		case n.name == "br":
			whole.kind = lineBreak
		case n.isKept():
			whole.kind, whole.text = word, text
		case hasLetter(text) || strings.TrimSpace(text) != "" && n.all("a") == nil || n.name != "" && text != "" && strings.TrimSpace(text) == "":
			p.pairs++
			end := token{kind: closing, markup: p.source[n.innerEnd:n.end], pair: p.pairs}
			tokens = append(p.tokensOf(n.children, append(tokens, token{kind: opening, markup: p.source[n.start:n.innerStart], pair: p.pairs})), end)
			continue
		}
		tokens = append(tokens, whole)
	}
	return tokens
}
