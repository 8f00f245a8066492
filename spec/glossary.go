package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/batch/cases"
)

const (
	mostTerms = 100_000
	noTerms   = "%s has no terms; give a term and its rendering in each row"
)

func buildGlossary(a arguments) (check.Check, error) {
	a.path(a.value) // The file is part of the spec's identity.
	if a.options["from"] == nil {
		return nil, errors.New(`say which text is translated, with from: "{{input}}" beside it`)
	}
	return check.Glossary(a.terms, strings.Join(a.texts(a.options["from"]), "\n\n")), nil
}

// glossary reads the file that n names, if n is not nil.
func (r *reader) glossary(n, columns *yaml.Node) []check.Term {
	if n == nil {
		return nil
	}
	var names []string
	for _, item := range items(columns) {
		names = append(names, r.constant(item).raw(item))
	}
	if columns != nil && len(names) != 2 {
		r.fail(columns, "name the column of terms and that of renderings, as in [en, ja]")
	}
	path := r.path(n)
	if r.err != nil {
		return nil
	}
	terms, err := readGlossary(path, names)
	if err != nil {
		r.fail(n, "glossary: %w", err)
	}
	return terms
}

// ReadGlossary reads a file as the check `glossary` does. If its columns name languages, the renderings are in that of
// the BCP 47 tag into. " / " parts the forms of a rendering.
func ReadGlossary(path, into string) (terms []check.Term, err error) {
	names, err := columnsInto(path, into)
	if err != nil {
		return nil, err
	}
	written, err := readGlossary(path, names)
	for _, term := range written {
		for form := range strings.SplitSeq(term.Rendering, " / ") {
			terms = append(terms, check.Term{Source: term.Source, Rendering: form})
		}
	}
	return terms, err
}

// columnsInto returns nil for a table that does not name two languages.
func columnsInto(path, into string) ([]string, error) {
	table, err := cases.Open(path, cases.Options{Plain: true})
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(table.Columns), func(c string) bool {
		return !isLanguage(strings.ToLower(c)) || strings.EqualFold(c, "id") || strings.EqualFold(c, "no")
	})
	base, _ := language.Make(into).Base()
	at := slices.IndexFunc(others, func(c string) bool { return strings.EqualFold(strings.ReplaceAll(c, "_", "-"), into) })
	if at < 0 {
		at = slices.IndexFunc(others, func(c string) bool {
			code, _, _ := strings.Cut(strings.ReplaceAll(c, "_", "-"), "-")
			return strings.EqualFold(code, base.String()) || strings.EqualFold(c, display.English.Languages().Name(base))
		})
	}
	if len(others) < 2 {
		if len(table.Columns) > 1 && at >= 0 && table.Header.Number > 0 { // The one language is that of the renderings.
			rest := slices.DeleteFunc(slices.Clone(table.Columns), func(c string) bool { return !slices.Contains(sourceHeadings, strings.ToLower(c)) })
			if len(rest) == 1 {
				return []string{rest[0], others[at]}, nil
			}
		}
		return nil, nil
	} else if at < 0 {
		return nil, fmt.Errorf("%s has terms in %s, and none in %s; add a column for that", path, strings.Join(others, ", "), into)
	}
	renderings := others[at]
	return []string{slices.Delete(others, at, at+1)[0], renderings}, nil
}

func readGlossary(path string, names []string) ([]check.Term, error) {
	table, err := cases.Open(path, cases.Options{Plain: true})
	if err != nil {
		return nil, err
	}
	if table.Columns == nil {
		return nil, fmt.Errorf(noTerms, path)
	} else if table.Total > mostTerms {
		return nil, fmt.Errorf("%s has over %d terms; keep those of one language pair and subject", path, mostTerms)
	}
	isJSON := table.Header.Number == 0
	if isJSON && table.Total == 1 && names == nil && !slices.ContainsFunc(table.Columns, isHeading) {
		return termsOfObject(table)
	}
	source, rendering, err := glossaryColumns(table.Columns, names)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	var terms []check.Term
	// A first row that is not plainly a header is a term. To lose one would pass a wrong translation.
	if first := table.Columns; !isJSON && names == nil && (!isHeading(first[source]) || !isHeading(first[rendering])) {
		terms = append(terms, check.Term{Source: first[source], Rendering: first[rendering]})
	}
	for row, err := range table.All {
		if err != nil {
			return nil, err
		} else if row.Err != nil {
			return nil, fmt.Errorf("%s: %w", row.Where, row.Err)
		}
		t := check.Term{Source: strings.TrimSpace(row.Cells[source]), Rendering: strings.TrimSpace(row.Cells[rendering])}
		switch {
		case t == check.Term{}:
		case t.Source == "" || t.Rendering == "":
			return nil, fmt.Errorf("%s: %q needs both a term and its rendering; fill in the row, or remove it",
				row.Where, t.Source+t.Rendering)
		default:
			terms = append(terms, t)
		}
	}
	if terms == nil {
		return nil, fmt.Errorf(noTerms, path)
	}
	return terms, nil
}

// termsOfObject reads a file such as {"order": "注文"}.
func termsOfObject(table *cases.Source) (terms []check.Term, err error) {
	for row, readErr := range table.All {
		for i, rendering := range row.Cells {
			terms = append(terms, check.Term{Source: table.Columns[i], Rendering: rendering})
		}
		err = cmp.Or(readErr, row.Err)
	}
	return terms, err
}

// glossaryColumns finds the terms and the renderings: by the names given, by their usual
// headings, or as the only two languages or columns.
func glossaryColumns(columns, names []string) (source, rendering int, err error) {
	where := func(test func(heading string) bool) (found []int) {
		for i, column := range columns {
			if test(strings.ToLower(strings.TrimSpace(column))) {
				found = append(found, i)
			}
		}
		return found
	}
	among := func(headings ...string) []int {
		return where(func(h string) bool {
			return slices.ContainsFunc(headings, func(name string) bool { return strings.EqualFold(name, h) })
		})
	}
	sources, renderings := among(sourceHeadings...), among(renderingHeadings...)
	if names != nil {
		sources, renderings = among(names[0]), among(names[1])
	}
	if len(sources) == 1 && len(renderings) == 1 {
		return sources[0], renderings[0], nil
	}
	named := where(func(h string) bool { return h != "" })
	ofLanguages := where(func(h string) bool { return isLanguage(h) && h != "id" && h != "no" }) // Those number rows.
	for _, pair := range [][]int{named, ofLanguages} {
		if len(pair) == 2 && names == nil {
			return pair[0], pair[1], nil
		}
	}
	return 0, 0, fmt.Errorf("has the columns %.300s; it needs one of terms and one of renderings, "+
		"which you can name as in `columns: [en, ja]`", fmt.Sprintf("%.40q", columns))
}

var (
	sourceHeadings    = []string{"term", "terms", "source", "source term", "source_term", "original"}
	renderingHeadings = []string{"rendering", "translation", "target", "target term", "target_term"}
)

// isHeading knows "Source (EN)" and "Japanese term".
func isHeading(cell string) bool {
	words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune(" ()", r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains(sourceHeadings, word) && !slices.Contains(renderingHeadings, word) && !isLanguage(word)
	})
}

// isLanguage knows "ja", "pt-br" and "japanese".
func isLanguage(heading string) bool {
	code, region, _ := strings.Cut(strings.ReplaceAll(heading, "_", "-"), "-")
	return languages()[code] && len(region) <= len("hans")
}

var languages = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for _, tag := range display.Supported.Tags() {
		if base, _ := tag.Base(); len(base.String()) == 2 {
			known[base.String()] = true
			known[strings.ToLower(display.English.Languages().Name(language.Make(base.String())))] = true
		}
	}
	return known
})
