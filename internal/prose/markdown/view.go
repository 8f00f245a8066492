package markdown

import (
	"slices"
	"strings"
)

// A View is a document's prose, which knows where each of its bytes came from.
type View struct {
	Text  string
	parts []part
}

// A part is a run of the view, and what it is or stands for in the source.
type part struct {
	view, source Range
	standsIn     bool
}

// Prose returns the source without its pieces. standIn takes the place of each [Word], so
// that the words around it do not meet. The marks of headings, lists and emphasis stay.
func (d *Document) Prose(standIn string) View {
	var v View
	var out strings.Builder
	add := func(text string, source Range, standsIn bool) {
		if text != "" {
			v.parts = append(v.parts, part{Range{out.Len(), out.Len() + len(text)}, source, standsIn})
			out.WriteString(text)
		}
	}
	done := 0
	for _, p := range d.Pieces {
		if kept := (Range{done, p.Start}); done < p.Start {
			add(kept.Of(d.Source), kept, false)
		}
		done = max(done, p.End)
		switch sofar := out.String(); {
		case p.Kind == Word:
			add(standIn, p.Range, true)
		case p.Kind == Break, p.Kind == Block && sofar != "" && !strings.HasSuffix(sofar, "\n"):
			add("\n", p.Range, true)
		case p.Kind == Block && (sofar == "" || strings.HasSuffix(sofar, "\n\n") || strings.HasSuffix(sofar, "\n\r\n")):
			done = len(d.Source) - len(strings.TrimLeft(d.Source[done:], "\r\n")) // One blank line is enough.
		}
	}
	add(d.Source[done:], Range{done, len(d.Source)}, false)
	v.Text = out.String()
	return v
}

// InSource returns where the source has a range of the view, which must not be empty.
func (v View) InSource(r Range) Range {
	partAt := func(at int) part {
		i, _ := slices.BinarySearchFunc(v.parts, at+1, func(p part, at int) int { return p.view.End - at })
		return v.parts[i]
	}
	first, last := partAt(r.Start), partAt(r.End-1)
	found := Range{first.source.Start, last.source.End}
	if !first.standsIn {
		found.Start += r.Start - first.view.Start
	}
	if !last.standsIn {
		found.End -= last.view.End - r.End
	}
	return found
}
