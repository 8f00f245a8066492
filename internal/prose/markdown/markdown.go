// Package markdown tells the prose of a Markdown document from its code, maths, link targets and other
// markup, by their places in the source.
package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A Range is the bytes from Start up to End.
type Range struct{ Start, End int }

// Of returns the range's part of source.
func (r Range) Of(source string) string { return source[r.Start:r.End] }

// A Piece is a part of a document that is not prose.
type Piece struct {
	Range
	Kind Kind
}

// A Kind is the way in which a piece interrupts the prose.
type Kind int

// The kinds.
const (
	// Block is whole lines, such as front matter, a code block or the definition of a link.
	Block Kind = iota
	// Word is code, maths or an address that stands in a sentence.
	Word
	// Mark takes no room in a sentence, as with a tag or what surrounds the text of a link.
	Mark
	// Break is a tag that parts the words on its two sides.
	Break
)

// A Document is a parsed source. Its lists are in the source's order.
type Document struct {
	Source string
	// Pieces do not overlap.
	Pieces []Piece
	// Blocks are the texts of paragraphs, headings and list items, without their markers.
	Blocks []Range
	// Headings holds where the line of each starts.
	Headings []int
	// Doubtful is what is read as prose and may not be, or that a link needs as it is.
	Doubtful []Range
	// Pairs are ordered by their openings. One may lie in a piece, as in maths.
	Pairs []Pair
	// Anchors holds, by where a heading's text starts, the name by which the document links to it.
	Anchors map[int]string

	doubts []Piece
	marks  []mark
	// components are the elements of MDX.
	components []Range
	// titles are the texts of the headings.
	titles []Range
}

var (
	frontMatter = regexp.MustCompile(`^\x{FEFF}?(?:---[ \t]*\r?\n(?:(?:#.*)?\r?\n)*(?:[^\s:][^:,\n]*|".*"|'.*'):` +
		`(?s:.*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n(?s:.*?)\n\+\+\+)[ \t]*(?:\r?\n|$)`)
	// template is a tag of Liquid, Jinja or Hugo, or code between two. It may be the target of a link, which Markdown
	// alone would not take.
	template = regexp.MustCompile(`\{(?:%-?|\{<) ?highlight\b(?:[^{]|\{[^%{]|\{\{[^<])*\{(?:%-? ?end|\{< ?/ ?)highlight[^{}\n]*\}+|` +
		`\{\{[^\n{}]*\}\}|\{%[^\n{}]*%\}`)
	wikiLink   = regexp.MustCompile("!?\\[\\[[^][\n`]+]]")
	htmlMarkup = regexp.MustCompile(`(?is)<!--.*?(?:-->|$)|<script\b.*?(?:</script>|$)|<style\b.*?(?:</style>|$)|` +
		`<pre\b.*?(?:</pre>|$)|<textarea\b.*?(?:</textarea>|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<\?.*?(?:\?>|$)|<![a-z][^<>]*>`)
	partingTag = regexp.MustCompile(`(?i)^<(?:br|p|div|td|th|li|dd|dt)\b`)
)

// FrontMatter returns the YAML or TOML block that opens source, if there is one.
func FrontMatter(source string) string { return frontMatter.FindString(source) }

// Parse reads source as CommonMark with maths, footnotes, and the additions of GitHub, MkDocs and MDX.
func Parse(source string) *Document {
	d := &Document{Source: source, components: componentsOf(source)}
	body := []byte(source)
	if end := len(FrontMatter(source)); end > 0 {
		d.add(0, end, Block)
		fill(body[:end], '\n')
	}
	for _, at := range append(template.FindAllIndex(body, -1), wikiLink.FindAllIndex(body, -1)...) {
		if strings.HasPrefix(source[at[1]-1:], "](") { // It is a link whose text is in brackets.
			continue
		}
		d.add(at[0], at[1], Word)
		fill(body[at[0]:at[1]], 'x')
	}
	inlines := parser.DefaultInlineParsers()
	for i, inline := range inlines {
		inlines[i].Value = recorder{inline.Value.(parser.InlineParser), d}
	}
	root := parser.NewParser(parser.WithBlockParsers(blockParsers(d)...), parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...)).Parse(text.NewReader(body))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The walker returns no error.
		if entering && node.Type() == ast.TypeBlock {
			d.addBlock(node)
		}
		if entering {
			d.markNode(node)
		}
		return ast.WalkContinue, nil
	})
	slices.SortFunc(d.Blocks, func(a, b Range) int { return a.Start - b.Start })
	d.addEmphasis(root, body)
	d.addSpans()
	d.doubtLinkedHeadings()
	d.Pieces, d.Doubtful = merged(d.Pieces), rangesOf(merged(d.doubts))
	d.markPieces()
	return d
}

func fill(data []byte, with byte) {
	for i := range data {
		data[i] = with
	}
}

func (d *Document) add(start, end int, kind Kind) {
	if end = min(end, len(d.Source)); start >= 0 && start < end {
		d.Pieces = append(d.Pieces, Piece{Range{start, end}, kind})
	}
}

// A recorder notes how much of the source a parser takes, which the tree does not keep.
type recorder struct {
	parser.InlineParser
	document *Document
}

func (r recorder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	_, before := block.Position()
	node := r.InlineParser.Parse(parent, block, pc)
	_, after := block.Position()
	d, start, end := r.document, before.Start, after.Start
	switch node.(type) {
	case *ast.CodeSpan, *ast.AutoLink:
		d.add(start, end, Word)
	case *ast.RawHTML:
		d.addTag(start, end)
	case *ast.Link:
		d.addLink(Range{node.Pos(), node.Pos() + len("[")}, Range{start, end})
	case *ast.Image:
		d.addLink(Range{node.Pos(), node.Pos() + len("![")}, Range{start, end})
	}
	return node
}

func (r recorder) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := r.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// addLink takes what stands before and after the text of a link.
func (d *Document) addLink(before, after Range) {
	d.add(before.Start, before.End, Mark)
	d.add(after.Start, after.End, Mark)
	d.Pairs = append(d.Pairs, Pair{before, Range{after.Start, min(after.End, len(d.Source))}})
	if target := d.Source[after.Start:min(after.End, len(d.Source))]; target == "]" || target == "][]" {
		d.doubts = append(d.doubts, Piece{Range: Range{before.End, after.Start}})
	}
}

func (d *Document) addTag(start, end int) {
	if partingTag.MatchString(d.Source[start:]) {
		d.add(start, end, Break)
	} else {
		d.add(start, end, Mark)
	}
}

func (d *Document) addBlock(node ast.Node) {
	r := Range{node.Pos(), node.Pos()}
	if lines := node.Lines(); lines.Len() > 0 {
		r = Range{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
	}
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		end := d.lineEnd(max(r.End-1, node.Pos()))
		if fence.MatchString(d.Source[end:]) {
			end = d.lineEnd(end)
		}
		d.addLines(node.Pos(), end)
	case *ast.CodeBlock, *ast.LinkReferenceDefinition:
		if node.Kind() == ast.KindCodeBlock && d.isInComponent(r.Start) { // MDX has no indented code.
			d.doubts = append(d.doubts, Piece{Range: r})
			d.addText(r)
		} else {
			d.addLines(r.Start, d.lineEnd(r.End-1))
		}
	case *ast.HTMLBlock:
		if node.HasClosure() {
			r.End = node.ClosureLine.Stop
		}
		for _, at := range htmlMarkup.FindAllStringIndex(r.Of(d.Source), -1) {
			d.addTag(r.Start+at[0], r.Start+at[1])
		}
		d.addText(r)
	case *ast.Heading:
		d.Headings = append(d.Headings, d.lineStart(max(r.Start, 0)))
		d.addText(r)
		d.titles = append(d.titles, r)
		if next := d.lineEnd(r.End - 1); node.Lines().Len() > 0 && node.Pos() == r.Start { // It is underlined.
			d.addLines(next, d.lineEnd(next))
		}
	case *ast.ThematicBreak:
		d.addLines(node.Pos(), d.lineEnd(node.Pos()))
	case *ast.Paragraph, *ast.TextBlock:
		d.addText(r)
	}
}

func (d *Document) addText(r Range) {
	if r.Start >= r.End {
		return
	}
	r.End = r.Start + len(strings.TrimRight(r.Of(d.Source), " \t\r\n"))
	d.Blocks = append(d.Blocks, r)
}

// addLines takes in a block's indentation, so that none is left before the next line.
func (d *Document) addLines(start, end int) {
	start = min(start, end)
	if line := d.lineStart(start); strings.Trim(d.Source[line:start], " \t>") == "" {
		start = line
	}
	d.add(start, end, Block)
}

func (d *Document) lineStart(at int) int { return strings.LastIndexByte(d.Source[:at], '\n') + 1 }

// lineEnd returns where the line after that of at starts.
func (d *Document) lineEnd(at int) int {
	at = min(max(at, 0), len(d.Source))
	if next := strings.IndexByte(d.Source[at:], '\n'); next >= 0 {
		return at + next + 1
	}
	return len(d.Source)
}

// merged lets a piece take in those that start inside it.
func merged(pieces []Piece) (apart []Piece) {
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	for _, p := range pieces {
		if last := len(apart) - 1; last >= 0 && p.Start < apart[last].End {
			apart[last].End = max(apart[last].End, p.End)
		} else {
			apart = append(apart, p)
		}
	}
	return apart
}

func rangesOf(pieces []Piece) (ranges []Range) {
	for _, p := range pieces {
		ranges = append(ranges, p.Range)
	}
	return ranges
}

// PiecesIn returns the pieces that overlap r.
func (d *Document) PiecesIn(r Range) []Piece {
	return overlapping(d.Pieces, r, func(p Piece) Range { return p.Range })
}

// Overlapping returns those of ranges that overlap r. They must be in order, and apart.
func Overlapping(ranges []Range, r Range) []Range {
	return overlapping(ranges, r, func(own Range) Range { return own })
}

func overlapping[T any](items []T, r Range, rangeOf func(T) Range) []T {
	first, _ := slices.BinarySearchFunc(items, r.Start+1, func(item T, at int) int { return rangeOf(item).End - at })
	last, _ := slices.BinarySearchFunc(items, r.End, func(item T, at int) int { return rangeOf(item).Start - at })
	return items[first:max(first, last)]
}
