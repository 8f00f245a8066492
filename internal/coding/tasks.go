package coding

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var item = regexp.MustCompile(`^[\t\pZ]*(?:[-*+]|\d+[.)])[\t\pZ]+\[([\pZxX]?)\][\t\pZ]+(\S.*)`)

// Tasks returns the open items of a Markdown checklist, each with the lines
// that are indented under it. Any other text is one task.
func Tasks(markdown string) []string {
	var tasks []string
	depth, found := -1, false // depth is that of the open item that is being read
	quoted, end := quotedLineEnds(markdown), 0
	for line := range strings.Lines(markdown) {
		end += len(line)
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		indent := slices.IndexFunc([]rune(line), func(r rune) bool { return !unicode.IsSpace(r) })
		switch m := item.FindStringSubmatch(line); {
		case line == "":
		case depth >= 0 && indent > depth:
			tasks[len(tasks)-1] += "\n" + string([]rune(line)[depth:])
		case m != nil && !quoted[end]:
			if depth, found = -1, true; strings.TrimSpace(m[1]) == "" {
				depth, tasks = indent, append(tasks, m[2])
			}
		default:
			depth = -1
		}
	}
	if !found && strings.TrimSpace(markdown) != "" {
		return []string{strings.TrimSpace(markdown)}
	}
	return tasks
}

// quotedLineEnds returns where each line of a fenced block or a comment ends.
func quotedLineEnds(markdown string) map[int]bool {
	ends := map[int]bool{}
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // it returns no error
		html, isHTML := node.(*ast.HTMLBlock)
		isComment := isHTML && html.HTMLBlockType == ast.HTMLBlockType2
		if isComment || node.Kind() == ast.KindFencedCodeBlock {
			for i := range node.Lines().Len() {
				ends[node.Lines().At(i).Stop] = true
			}
		}
		if isComment && html.HasClosure() {
			ends[html.ClosureLine.Stop] = true
		}
		return ast.WalkContinue, nil
	})
	return ends
}
