package spec

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/internal/textio"
)

// maxCriteria keeps proofs quick and a judge's reply readable.
const maxCriteria = 200

// addRubric reads a list of criteria. including holds the files being read.
func (s *Spec) addRubric(r *reader, list *yaml.Node, including []string) {
	for _, item := range items(list) {
		if r.err != nil {
			return
		}
		if file := lookup(item, "include"); file != nil {
			for key := range r.pairs(item) {
				if key.Value != "include" && key.Value != "when" {
					r.fail(item, "`include` takes no other keys but `when`; set them in the included file")
				}
			}
			s.include(r, file, r.condition(lookup(item, "when")), including)
			continue
		}
		if id, when := lookup(item, "id"), lookup(item, "when"); id != nil && when != nil && when.Value == "false" && len(item.Content) == 4 {
			item = &yaml.Node{Kind: item.Kind, Line: item.Line, Content: append(slices.Clip(item.Content), scalar("judge"), scalar("Removed."))}
		}
		s.warnOfCutText(r.origin, item)
		e := r.entry(item)
		s.warnOfSlips(e)
		if s.rubric = append(s.rubric, e); len(s.rubric) > maxCriteria {
			r.fail(item, "a rubric has at most %d criteria; split the task", maxCriteria)
		}
	}
}

func (s *Spec) include(r *reader, file *yaml.Node, when *condition, including []string) {
	path := r.path(file)
	if slices.Contains(including, path) {
		r.fail(file, "%s includes itself; remove this line", path)
	}
	s.noteInclusion(path, inclusion{r.included, when})
	if r.err != nil || slices.Contains(s.files, path) {
		return
	}
	text, err := textio.Read(path)
	if err != nil {
		r.fail(file, "%w", err)
		return
	}
	s.note(path, text)
	inner := &reader{origin: origin{name: path, dir: filepath.Dir(path)}, included: path}
	var list *yaml.Node
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".md" || ext == ".markdown" {
		list = s.readGuide(path, text)
	} else if list, r.err = parseYAML(inner.origin, text); r.err != nil {
		return
	}
	if rubric := lookup(list, "rubric"); rubric != nil {
		list = rubric
	}
	if len(items(list)) == 0 {
		r.fail(file, "%s lists no criteria; write each as a list item", path)
		return
	}
	s.addRubric(inner, list, append(slices.Clip(including), path))
	r.err = inner.err
}

// readGuide returns the rules of a Markdown file as sentences, and notes what it leaves out.
func (s *Spec) readGuide(path, text string) *yaml.Node {
	guide := rubrics.ReadGuide(text)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, rule := range guide.Rules {
		item := scalar(rule.Text)
		item.Line = rule.Line
		list.Content = append(list.Content, item)
	}
	var blocks []string
	lines := map[string][]string{}
	for _, block := range guide.LeftOut {
		if lines[block.Text] == nil {
			blocks = append(blocks, block.Text)
		}
		lines[block.Text] = append(lines[block.Text], strconv.Itoa(block.Line))
	}
	for i, kind := range blocks {
		const mostListed = 20
		at := lines[kind]
		if len(at) > mostListed {
			at = append(at[:mostListed], fmt.Sprintf("and %d more", len(at)-mostListed))
		}
		blocks[i] = fmt.Sprintf("%s (line %s)", kind, strings.Join(at, ", "))
	}
	if blocks != nil {
		s.warn("%s: left out of the rubric: %s. To keep a rule from these, make it a list item", path,
			strings.Join(blocks, "; "))
	}
	return list
}

// nameCriteria gives an id to each criterion that has none.
func (s *Spec) nameCriteria() error {
	owners := map[string]string{"complete": "the built-in criterion"}
	for _, e := range s.rubric {
		if owner, taken := owners[e.id]; taken {
			return fmt.Errorf("%s: the id %q is already that of %s; choose another", e.at(e.node), e.id, owner)
		}
		if e.id != "" {
			owners[e.id] = e.at(e.node)
		}
	}
	for i := range s.rubric {
		if e := &s.rubric[i]; e.id == "" {
			base := e.slug()
			e.id = base
			for n := 2; owners[e.id] != ""; n++ {
				e.id = fmt.Sprintf("%s-%d", base, n)
			}
			owners[e.id] = e.at(e.node)
		}
	}
	return nil
}

var slugWord = regexp.MustCompile(`[a-z0-9]+`)

// slug is made of the criterion as written, so variables do not change it.
func (e entry) slug() string {
	const mostWords, mostBytes = 5, 48
	text := flatten(e.fields[e.kind])
	words := slugWord.FindAllString(strings.ToLower(text), mostWords)
	if e.kind == "json" {
		return e.kind
	}
	if words == nil {
		words = []string{fmt.Sprintf("%.3x", sha256.Sum256([]byte(text)))}
	}
	if e.kind != "judge" {
		words = append(strings.Split(e.kind, "_"), words[:min(3, len(words))]...)
	}
	return fmt.Sprintf("%.*s", mostBytes, strings.Join(words, "-"))
}

func flatten(n *yaml.Node) string {
	text := n.Value
	for _, child := range n.Content {
		text += " " + flatten(child)
	}
	return text
}
