package rubrics

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	segments "github.com/yuin/goldmark/text"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/prose/markdown"
)

// A Guide is a checklist or a style guide, read as criteria.
type Guide struct {
	Rules []Passage
	// LeftOut has the blocks that state no rule. Their Text says what they are, such as "table".
	LeftOut []Passage
}

// A Passage is a text and the line at which it starts.
type Passage struct {
	Text string
	Line int
}

// ReadGuide reads Markdown. A list item is a rule, with its nested items and with the heading or
// the sentence that gives it its meaning. So is a paragraph that says what to do.
func ReadGuide(text string) Guide {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	r := guideReader{source: withoutFrontMatter(text)}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(segments.NewReader(r.source))
	for n := document.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() == ast.KindParagraph && statesRule(r.text(n)) {
			r.proseRules++
		}
	}
	for n := document.FirstChild(); n != nil; n = n.NextSibling() {
		r.read(n)
	}
	slices.SortStableFunc(r.LeftOut, func(a, b Passage) int { return a.Line - b.Line })
	return r.Guide
}

// withoutFrontMatter keeps the numbers of the other lines.
func withoutFrontMatter(text string) []byte {
	matter := markdown.FrontMatter(text)
	return []byte(strings.Repeat("\n", strings.Count(matter, "\n")) + text[len(matter):])
}

type guideReader struct {
	Guide
	source []byte
	// lineStarts is filled in on first use.
	lineStarts []int
	heading    string
	// asideLevel is the level of the heading, such as "Examples", whose section is being passed over.
	asideLevel int
	proseRules int
}

var asideHeading = regexp.MustCompile(`(?i)^(?:examples?|(?:additional|other|more) resources|resources|see also|further reading|(?:table of )?contents)$`)

func (r *guideReader) read(n ast.Node) {
	if heading, ok := n.(*ast.Heading); ok {
		if r.asideLevel == 0 || heading.Level <= r.asideLevel {
			if r.heading, r.asideLevel = strings.TrimRight(r.text(n), ":"), 0; asideHeading.MatchString(r.heading) {
				r.asideLevel = heading.Level
				r.leaveOut(n, "section of examples or links")
			}
		}
		return
	}
	switch kind := n.Kind(); {
	case r.asideLevel > 0:
	case kind == ast.KindList:
		r.readList(n)
	case kind != ast.KindParagraph:
		r.leaveOutBlock(n)
	case introducesList(n, r.text(n)) && r.leadOf(n.NextSibling()).kind != noLead: // read with its list
	case precedesList(n) && len(prose.Sentences(r.text(n))) == 1 && pointsAhead.MatchString(r.text(n)):
	default:
		r.readParagraph(n, r.text(n))
	}
}

func (r *guideReader) leaveOutBlock(n ast.Node) {
	switch n.Kind() {
	case tables.KindTable:
		r.leaveOut(n, "table")
	case ast.KindBlockquote:
		r.leaveOut(n, "quotation")
	case ast.KindCodeBlock, ast.KindFencedCodeBlock, ast.KindHTMLBlock:
		r.leaveOut(n, "code block")
	}
}

// readParagraph leaves out a last sentence that only leads to the next block.
func (r *guideReader) readParagraph(n ast.Node, text string) {
	if rest, last := splitLastSentence(text); strings.HasSuffix(last, ":") {
		if text = rest; statesRule(last) && len(strings.Fields(last)) > longestOpenLead &&
			!pointsAhead.MatchString(last) {
			text = strings.TrimSpace(rest + " " + strings.TrimSuffix(last, ":") + ".")
		}
	}
	if statesRule(text) {
		r.addProse(n, text)
	} else if !strings.HasSuffix(r.text(n), ":") || text != "" {
		r.leaveOut(n, "paragraph with no rule")
	}
}

// addProse adds a rule that most texts will give no occasion to follow or break.
func (r *guideReader) addProse(n ast.Node, text string) {
	if r.heading != "" {
		text = r.heading + ": " + text
	}
	// Braces in a code span are an example, and no variable.
	text = codeSpan.ReplaceAllStringFunc(text, strings.NewReplacer(`\{{`, `\{{`, "{{", `\{{`).Replace)
	r.add(n, text+whereItApplies)
}

const whereItApplies = " (Where this applies.)"

var codeSpan = regexp.MustCompile("`[^`]+`")

func precedesList(n ast.Node) bool {
	return n.NextSibling() != nil && n.NextSibling().Kind() == ast.KindList
}

func introducesList(n ast.Node, text string) bool {
	return precedesList(n) && strings.HasSuffix(strings.TrimRight(text, "*_"), ":")
}

// A lead is the paragraph that introduces a list.
type lead struct {
	kind leadKind
	node ast.Node
	// before is the paragraph up to its last sentence.
	before, last string
}

type leadKind int

const (
	// noLead is no introduction, or one such as "Follow these rules:" that changes no item.
	noLead leadKind = iota
	// openLead is a sentence that each item finishes: "The reply must never:".
	openLead
	// ruleLead is a rule of which the items are the details.
	ruleLead
	// exampleLead introduces examples.
	exampleLead
)

const longestOpenLead = 6

var (
	pointsAhead     = regexp.MustCompile(`(?i)\b(?:rules|guidelines|checklist|criteria|requirements|standards?|the following|like so|this format|as follows)\b`)
	givesExamples   = regexp.MustCompile(`(?i)^(?:(?:for|some|an) )?(?:examples?|instance|e\.g\.|instead of)\b|^[*_][^*_].*[*_]$`)
	forbids         = regexp.MustCompile(`(?i)\b(?:avoid|never|not|don['’]?ts?|banned|forbidden|prohibited)\b`)
	endsInModalVerb = regexp.MustCompile(`(?i)\b(?:must|should|always)[*_]*:`)
	condition       = regexp.MustCompile(`(?i)^[*_]*(?:if|when|for|in|unless)\b`)
)

func (r *guideReader) leadOf(list ast.Node) lead {
	n := list.PreviousSibling()
	if n == nil || n.Kind() != ast.KindParagraph || !introducesList(n, r.text(n)) {
		return lead{}
	}
	l := lead{node: n}
	l.before, l.last = splitLastSentence(r.text(n))
	switch isShort := len(strings.Fields(l.last)) <= longestOpenLead; {
	case givesExamples.MatchString(l.last):
		l.kind = exampleLead
	case forbids.MatchString(l.last) && (isShort ||
		pointsAhead.MatchString(l.last)), endsInModalVerb.MatchString(l.last):
		l.kind = openLead
	case pointsAhead.MatchString(l.last):
	case condition.MatchString(l.last) && !statesRule(l.last):
		l.kind = openLead
	case statesRule(l.last) && isShort:
		l.kind = openLead
	case statesRule(l.last):
		l.kind = ruleLead
	}
	return l
}

func (r *guideReader) readList(list ast.Node) {
	l := r.leadOf(list)
	if l.kind == exampleLead {
		r.readParagraph(l.node, l.before)
		r.leaveOut(list, "list of examples")
		return
	}
	items := r.items(list)
	prefix := ""
	switch {
	case l.kind == ruleLead:
		r.addProse(l.node, r.text(l.node)+" "+joinItems(items))
		return
	case l.kind == openLead:
		if prefix = l.last + " "; l.before != "" {
			r.readParagraph(l.node, l.before)
		}
	case forbids.MatchString(r.heading) && !slices.ContainsFunc(items, func(i item) bool { return forbids.MatchString(firstWords(i.text)) }):
		prefix = r.heading + ": "
	case isGlossary(items):
		prefix = "Where this term occurs, it is written as shown: "
	case r.proseRules >= 3 && !slices.ContainsFunc(items, item.isRule):
		r.leaveOut(list, "list with no rule") // in a guide of prose, a list may just describe
		return
	}
	for _, i := range items {
		r.add(i.node, prefix+i.text)
	}
}

// An item is a list item, with those nested in it.
type item struct {
	node ast.Node
	text string
}

var checkbox = regexp.MustCompile(`^\[[ xX]\] +`)

// items leaves out what is only a link, and any table, quotation or code in an item.
func (r *guideReader) items(list ast.Node) []item {
	var items []item
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		var parts []string
		for block := n.FirstChild(); block != nil; block = block.NextSibling() {
			switch kind := block.Kind(); {
			case kind == ast.KindList:
				if last := len(parts) - 1; last >= 0 && !strings.ContainsAny(parts[last][len(parts[last])-1:], ":.") {
					parts[last] += ":"
				}
				if nested := joinItems(r.items(block)); nested != "" {
					parts = append(parts, nested)
				}
			case kind != ast.KindParagraph && kind != ast.KindTextBlock && kind != ast.KindHeading:
				r.leaveOutBlock(block)
			case block.ChildCount() == 1 && block.FirstChild().Kind() == ast.KindLink && !statesRule(r.text(block)):
				r.leaveOut(block, "link")
			case r.text(block) != "":
				parts = append(parts, r.text(block))
			}
		}
		if text := checkbox.ReplaceAllString(strings.Join(parts, " "), ""); text != "" {
			items = append(items, item{n, text})
		}
	}
	return items
}

func joinItems(items []item) string {
	var joined strings.Builder
	for k, i := range items {
		if joined.WriteString(i.text); k == len(items)-1 {
			break
		}
		if !strings.HasSuffix(i.text, ".") {
			joined.WriteString(";")
		}
		joined.WriteString(" ")
	}
	return joined.String()
}

var bareTerm = regexp.MustCompile(`^\*\*[^*:]{1,30}\*\*$`)

// isGlossary reports whether a list is of terms in bold, of which some have no comment.
func isGlossary(items []item) bool {
	terms := 0
	for _, i := range items {
		if bareTerm.MatchString(i.text) && len(strings.Fields(i.text)) <= 3 && !i.isRule() {
			terms++
		}
	}
	return terms >= 2
}

// describesDraft matches the opening of a criterion such as "Names the order."
var describesDraft = regexp.MustCompile(`^[*_]*(?:Is|Has|No|\p{Lu}\p{Ll}+s) `)

func (i item) isRule() bool {
	sentences := prose.Sentences(i.text)
	return describesDraft.MatchString(i.text) || len(sentences) > 0 && statesRule(sentences[0])
}

func firstWords(text string) string {
	words := strings.Fields(text)
	return strings.Join(words[:min(2, len(words))], " ")
}

const ruleVerbs = `use|write|avoid|keep|make|include|start|begin|end|capitali[sz]e|lowercase|spell|put|add|omit|prefer|replace|break|` +
	`refer|focus|help|tell|present|explain|define|be|say|give|state|list|name|mention|address|link|format|separate|limit|` +
	`leave|stick|maintain|align|follow|express|sign|greet|thank|apologi[sz]e|cite|describe|show|ask|offer`

var (
	// order matches a sentence that opens with a verb, perhaps after a condition.
	order = regexp.MustCompile(`(?i)^[*_\[]*(?:(?:if|when|whenever|where|in|for|to)\b[^.]*?, )?(?:please |we (?:\w+ly )?)?[*_\[]*` +
		`(?:` + ruleVerbs + `|always|never|do not|don['’]t)[*_]* `)
	obligation = regexp.MustCompile(`(?i)\b(?:must|should(?:n['’]t)?|you need to|is better|are better)\b`)
	// aside matches a sentence that gives an example, or sends the reader elsewhere.
	aside = regexp.MustCompile(`(?i)^(?:for example|in this case)\b|\bsee (?:the )?\[|\bask your\b`)
	// explainsExample matches the opening of a paragraph.
	explainsExample = regexp.MustCompile(`(?i)^in (?:the|this|these) (?:\w+ )?examples?\b`)
)

// statesRule reports whether English text has a sentence that says what to do.
func statesRule(text string) bool {
	return !explainsExample.MatchString(text) && slices.ContainsFunc(prose.Sentences(text), func(sentence string) bool {
		return !aside.MatchString(sentence) && (order.MatchString(sentence) || obligation.MatchString(sentence))
	})
}

func splitLastSentence(text string) (before, last string) {
	sentences := prose.Sentences(text)
	if len(sentences) == 0 {
		return "", text
	}
	at := strings.LastIndex(text, sentences[len(sentences)-1])
	return strings.TrimSpace(text[:at]), text[at:]
}

// templatedLink matches a link whose target a site generator fills in.
var templatedLink = regexp.MustCompile(`\[([^\[\]]*)\]\(\{\{[^}]*(?:[|"']|\b(?:site|page)\.)[^}]*\}\}[^)]*\)`)

// text returns a block as it was typed, on one line.
func (r *guideReader) text(n ast.Node) string {
	var words []string
	for i := range n.Lines().Len() {
		line := n.Lines().At(i)
		words = append(words, strings.Fields(string(line.Value(r.source)))...)
	}
	return templatedLink.ReplaceAllString(strings.Join(words, " "), "$1")
}

func (r *guideReader) add(n ast.Node, text string) {
	r.Rules = append(r.Rules, Passage{text, r.line(n)})
}

func (r *guideReader) leaveOut(n ast.Node, what string) {
	r.LeftOut = append(r.LeftOut, Passage{what, r.line(n)})
}

func (r *guideReader) line(n ast.Node) int {
	if r.lineStarts == nil {
		at := 0
		for line := range bytes.Lines(r.source) {
			r.lineStarts, at = append(r.lineStarts, at), at+len(line)
		}
	}
	for n.Pos() < 0 && n.FirstChild() != nil {
		n = n.FirstChild()
	}
	line, _ := slices.BinarySearch(r.lineStarts, n.Pos()+1)
	return max(1, line)
}
