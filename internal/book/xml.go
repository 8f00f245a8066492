package book

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A node is an element or, without a name, a run of text or a comment. It knows its place, so that the
// rest of the file can stay byte for byte.
type node struct {
	name, text string
	attributes []xml.Attr
	// The content lies between the two inner places.
	start, innerStart, innerEnd, end int
	children                         []*node
}

const deepest = 200

// parseXML returns the root element.
func parseXML(source string) (*node, error) {
	d := xml.NewDecoder(strings.NewReader(source))
	d.Entity = xml.HTMLEntity
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // It has been read as UTF-8.
	open := []*node{{}}
	for {
		start := int(d.InputOffset())
		t, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		parent, end := open[len(open)-1], int(d.InputOffset())
		n := &node{start: start, innerStart: end, innerEnd: end, end: end}
		switch t := t.(type) {
		case xml.EndElement:
			parent.innerEnd, parent.end, open = start, end, open[:len(open)-1]
			continue
		case xml.StartElement:
			if n.name, n.attributes, open = t.Name.Local, t.Attr, append(open, n); len(open) > deepest {
				return nil, fmt.Errorf("its elements nest over %d deep", deepest)
			}
		case xml.CharData:
			n.text = string(t)
		}
		parent.children = append(parent.children, n)
	}
	if at := slices.IndexFunc(open[0].children, func(n *node) bool { return n.name != "" }); at >= 0 {
		return open[0].children[at], nil
	}
	return nil, errors.New("it has no element")
}

func (n *node) attribute(name string) string {
	if at := slices.IndexFunc(n.attributes, func(a xml.Attr) bool { return a.Name.Local == name }); at >= 0 {
		return n.attributes[at].Value
	}
	return ""
}

// walk visits n and, while visit returns true, what is inside it.
func (n *node) walk(visit func(*node) bool) {
	if visit(n) {
		for _, child := range n.children {
			child.walk(visit)
		}
	}
}

// all returns the elements of a name, in order.
func (n *node) all(name string) (found []*node) {
	n.walk(func(n *node) bool {
		if n.name == name {
			found = append(found, n)
		}
		return true
	})
	return found
}

func (n *node) innerText() string {
	var text strings.Builder
	n.walk(func(n *node) bool {
		text.WriteString(n.text)
		return true
	})
	return text.String()
}

var (
	attributeIn = regexp.MustCompile(`\s+([^\s=<>/]+)\s*=\s*("[^"]*"|'[^']*')`)
	escapeXML   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
)

// withAttributes returns a start tag with each attribute as change gives it, space included. It is told the name.
func withAttributes(tag string, change func(name, attribute string) string) string {
	return attributeIn.ReplaceAllStringFunc(tag, func(attribute string) string {
		return change(attributeIn.FindStringSubmatch(attribute)[1], attribute)
	})
}

// withAttribute sets one attribute of a start tag.
func withAttribute(tag, name, value string) string {
	tag = withAttributes(tag, func(own, attribute string) string {
		if own == name {
			return ""
		}
		return attribute
	})
	end := len(strings.TrimRight(strings.TrimSuffix(tag, ">"), "/"))
	return tag[:end] + " " + name + `="` + strings.ReplaceAll(escapeXML(value), `"`, "&quot;") + `"` + tag[end:]
}
