package spec

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/judge"
)

// groundedKind is the key `grounded`. It builds figures and arguments, since claims are no check.
var groundedKind = kind{slices.Concat([]string{"from", "hearsay"}, judgingOptions), buildGrounded}

func buildGrounded(a arguments) (check.Check, error) {
	what := strings.ToLower(a.value.Value)
	for _, key := range append([]string{"hearsay"}, judgingOptions...) {
		if a.options[key] != nil {
			a.fail(a.options[key], "code decides `grounded: %s`, so %q does not go with it; remove it", what, key)
		}
	}
	if what == "arguments" {
		return check.Arguments(a.groundingSource(a.options["from"])...), nil
	}
	return check.Figures(a.groundingSource(a.options["from"])...), nil
}

// isAboutClaims reports whether e is `grounded: claims`.
func (r *reader) isAboutClaims(e entry) bool {
	n := e.fields["grounded"]
	return n != nil && r.constant(n).choice(n, "figures", "claims", "arguments") == "claims"
}

// claims returns the wording and the settings of `grounded: claims`.
func (r *reader) claims(f map[string]*yaml.Node) (string, *hone.Judging) {
	c := judge.Claims("", r.groundingSource(f["from"])...)
	if f["text"] != nil {
		c.Text = strings.TrimSpace(r.nonEmpty(f["text"]))
	}
	if n := f["hearsay"]; n != nil && n.Tag == "!!null" {
		r.fail(n, `say which words are the other party's, as in hearsay: "{{message}}"`)
	}
	for _, item := range items(f["hearsay"]) {
		c.Judging.Hearsay = append(c.Judging.Hearsay, r.text(item))
	}
	return c.Text, r.judging(*c.Judging, f)
}

// groundingSource reads `from`. One of several texts may be empty, as a column often is.
func (r *reader) groundingSource(n *yaml.Node) []string {
	var texts []string
	for _, item := range items(n) {
		if text := r.text(item); strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	if n != nil && texts == nil {
		r.fail(n, "`from` is empty, so nothing could be supported; give it, or its variable, a value")
	}
	return texts
}

// readsPrompt reports whether deciding c takes the prompt: a judge is shown it, and it is the
// source for grounding unless `from` gives another.
func (s *Spec) readsPrompt(c hone.Criterion) bool {
	if e := s.entryOf(c.ID); e.kind == "grounded" {
		return e.fields["from"] == nil
	}
	return c.Check == nil
}
