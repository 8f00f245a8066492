package spec

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	// foreignTag matches a tag of Jinja, Liquid, Handlebars or Go, with any backslash before it.
	foreignTag = regexp.MustCompile(`\\?(?:\{\{[^{}]{1,200}\}\}|\{%[^{}]{1,200}%\})`)
	// foreignField matches a field of Python's format, of JavaScript or of the shell.
	foreignField = regexp.MustCompile(`(?:^|[^{\\\pL])(\$?\{\s*([\pL_][\pL\pN_ -]*)(?:[.\[!][^{}\s]*)?\})`)
	// nameInTag matches a name, a subscript such as ["name"], or a string, which names nothing.
	nameInTag = regexp.MustCompile(`\[["']([^"']*)["']\]|"[^"]*"|'[^']*'|([\pL_][\pL\pN_]*)`)
)

// CheckTemplates refuses another template language's syntax around one of these variables or
// the spec's own, such as {{ text | trim }}. It would reach the model unfilled.
func (s *Spec) CheckTemplates(variables iter.Seq[string]) error {
	c := templateCheck{spec: s, variables: variables}
	var err error
	for _, text := range []located{s.prompt, s.system, s.guidance} {
		err = cmp.Or(err, c.tags(text.origin, text.node), c.fields(text))
	}
	for _, e := range s.rubric {
		err = cmp.Or(err, c.tags(e.origin, e.node))
	}
	for _, e := range s.context {
		err = cmp.Or(err, c.tags(e.origin, e.node))
	}
	return err
}

type templateCheck struct {
	spec      *Spec
	variables iter.Seq[string]
}

// variable returns the variable that a name in a tag means, or "".
func (c templateCheck) variable(name string) string {
	fold := strings.NewReplacer(" ", "", "_", "", "-", "")
	known := slices.Collect(c.variables)
	for variable := range c.spec.vars {
		known = append(known, variable)
	}
	for _, e := range c.spec.context {
		known = append(known, e.as)
	}
	if slices.ContainsFunc(known, func(variable string) bool {
		object, _, _ := strings.Cut(variable, ".")
		return object != "" && strings.EqualFold(fold.Replace(object), fold.Replace(name))
	}) {
		return strings.TrimSpace(name)
	}
	return ""
}

// tags looks under n, but not in commands and expressions, whose braces are their own.
func (c templateCheck) tags(o origin, n *yaml.Node) error {
	if n == nil {
		return nil
	}
	for i, child := range n.Content {
		isCode := n.Kind == yaml.MappingNode && i%2 == 1 &&
			slices.Contains([]string{"command", "expr", "when"}, n.Content[i-1].Value)
		if err := c.tags(o, child); err != nil && !isCode {
			return err
		}
	}
	if !hasOtherBraces(n.Value) {
		return nil
	}
	for _, tag := range foreignTag.FindAllString(n.Value, -1) {
		if tag[0] == '\\' || placeholder.MatchString(tag) {
			continue
		}
		for _, m := range nameInTag.FindAllStringSubmatch(tag, -1) {
			if name := m[1] + m[2]; name == "input" || name != "" && c.variable(name) != "" {
				return fmt.Errorf("%s: hone cannot fill in %s: it has no filters, conditions or loops. "+
					`Write {{%s}}, or {{%[3]s.FIELD}} for a field; a backslash before the braces keeps them as text`, o.at(n), tag, name)
			}
		}
	}
	return nil
}

// fields refuses {text} only if nothing else uses that variable, since single braces are common in prompts.
func (c templateCheck) fields(l located) error {
	if l.node == nil || !hasOtherBraces(l.node.Value) {
		return nil
	}
	for _, m := range foreignField.FindAllStringSubmatch(l.node.Value, -1) {
		if name := c.variable(m[2]); name != "" && !c.spec.uses(name) {
			return fmt.Errorf("%s: hone does not fill in %s; write {{%s}}. "+
				"If the braces are meant as text, rename the variable", l.at(l.node), m[1], name)
		}
	}
	return nil
}

func (s *Spec) uses(variable string) bool {
	for name := range s.Variables() {
		if isOrIsIn(strings.ToLower(name), strings.ToLower(variable)) {
			return true
		}
	}
	return false
}

// hasOtherBraces reports whether text has a brace that opens no plain {{name}}. It spares the
// usual spec the regular expressions, on every run.
func hasOtherBraces(text string) bool {
	for {
		_, after, found := strings.Cut(text, "{")
		if !found {
			return false
		}
		name, rest, closed := strings.Cut(after, "}}")
		if !closed || len(name) < 2 || name[0] != '{' || strings.Trim(name[1:], "abcdefghijklmnopqrstuvwxyz_") != "" {
			return true
		}
		text = rest
	}
}
