package markdown

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// A mark is one bit of markup, and its place.
type mark struct {
	at   int
	text string
}

// Markup returns all that starts in r and is not prose, in order: the pieces, what is doubtful, and
// the marks of headings, lists, quotations and emphasis. An edit of the prose leaves it the same.
func (d *Document) Markup(r Range) (texts []string) {
	byPlace := func(m mark, at int) int { return m.at - at }
	first, _ := slices.BinarySearchFunc(d.marks, r.Start, byPlace)
	last, _ := slices.BinarySearchFunc(d.marks, r.End, byPlace)
	for _, m := range d.marks[first:last] {
		texts = append(texts, m.text)
	}
	return texts
}

// markNode notes the mark that opens a node, if no piece has it.
func (d *Document) markNode(node ast.Node) {
	at := min(max(node.Pos(), 0), len(d.Source))
	switch node := node.(type) {
	case *ast.Heading:
		d.marks = append(d.marks, mark{at, strings.Repeat("#", node.Level)})
	case *ast.Emphasis:
		d.marks = append(d.marks, mark{at, strings.Repeat(d.Source[at:min(at+1, len(d.Source))], node.Level)})
	case *ast.ListItem:
		d.marks = append(d.marks, mark{at, strings.Repeat(" ", node.Offset) + string(node.Parent().(*ast.List).Marker)})
	case *ast.Blockquote, *ast.List, *ast.ThematicBreak:
		d.marks = append(d.marks, mark{at, node.Kind().String()})
	}
}

func (d *Document) markPieces() {
	for i, p := range d.Pieces {
		d.marks = append(d.marks, mark{p.Start, strings.TrimSpace(p.Of(d.Source))})
		if i > 0 && p.Kind == Mark && d.Pieces[i-1].Kind == Mark && d.Pieces[i-1].End == p.Start {
			d.marks = append(d.marks, mark{p.Start, "nothing between two marks"}) // as in a link that has lost its text
		}
	}
	for _, r := range d.Doubtful {
		d.marks = append(d.marks, mark{r.Start, r.Of(d.Source)})
	}
	slices.SortStableFunc(d.marks, func(a, b mark) int { return a.at - b.at })
}

var anchorLink = regexp.MustCompile(`(?:\]\(|\]: +|href=")#([^\s)"]+)`)

// doubtLinkedHeadings keeps the headings whose text is the anchor of a link in the document. Sites
// differ in the marks that an anchor keeps, so only its letters count.
func (d *Document) doubtLinkedHeadings() {
	lettersOf := func(text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	linked, alike, seen := map[string][]string{}, map[string]int{}, map[string]int{}
	d.Anchors = map[int]string{}
	for _, p := range d.Pieces {
		for _, link := range anchorLink.FindAllStringSubmatch(p.Of(d.Source), -1) {
			if anchor, err := url.PathUnescape(link[1]); err == nil {
				linked[lettersOf(anchor)] = append(linked[lettersOf(anchor)], anchor)
			}
		}
	}
	for _, r := range d.titles {
		alike[lettersOf(r.Of(d.Source))]++
	}
	for _, r := range d.titles {
		letters := lettersOf(r.Of(d.Source))
		if letters == "" || linked[letters] == nil {
			continue
		}
		d.doubts = append(d.doubts, Piece{Range: r})
		// Headings with the same letters are told apart as GitHub does.
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(r.Of(d.Source)), ""), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug += "-" + strconv.Itoa(seen[slug]-1)
		}
		if slices.Contains(linked[letters], slug) {
			d.Anchors[r.Start] = slug
		} else if alike[letters] == 1 {
			d.Anchors[r.Start] = linked[letters][0]
		}
	}
}

var notInSlug = regexp.MustCompile(`[^\pL\pN\pM _-]`)
