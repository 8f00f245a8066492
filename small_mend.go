package hone

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// A mend corrects the form of a draft by code. It removes no word, and adds none but a fixed
// opening or closing. It returns the text as it was if it has nothing to do.
type mend struct {
	name  string
	apply func(text string, wanted llm.Steering) string
}

var mends = []mend{
	{"case", recase},
	{"punctuation", func(text string, wanted llm.Steering) string {
		return prose.WithoutMarks(text, wanted.BannedChars)
	}},
	{"layout", layOut},
	{"opening", addOpening},
	{"closing", addClosing},
}

func addOpening(text string, wanted llm.Steering) string {
	text = prose.WithOpening(text, wanted.Opening)
	if mark := wanted.Opening; mark == `"` && mark == wanted.Closing && strings.Count(text, mark)%2 == 1 {
		return text + mark // The text may end in a quotation of its own.
	}
	return text
}

func addClosing(text string, wanted llm.Steering) string {
	return prose.WithClosing(text, wanted.Closing)
}

func recase(text string, wanted llm.Steering) string {
	switch {
	case strings.Contains(text, "://"): // An address may depend on its case.
	case wanted.Case == "lower":
		return strings.ToLower(text)
	case wanted.Case == "upper":
		return strings.ToUpper(text)
	}
	return text
}

func layOut(text string, wanted llm.Steering) string {
	switch l := wanted.Layout; {
	case l.Parts == 0, l.Heading != "":
		return text
	case l.Bullets:
		return prose.AsBullets(text, l.Parts)
	case l.Separator != "":
		return prose.AsParts(text, l.Parts, l.Separator)
	default:
		return prose.AsParagraphs(text, l.Parts)
	}
}

// mendForm returns a text with each mend that meets one more quick check and breaks none, and the
// names of those mends.
func mendForm(ctx context.Context, r *run, text string) (string, []string) {
	if text == "" || strings.Contains(text, "`") {
		return text, nil
	}
	var names []string
	wanted, failing := r.wanted, r.failingQuickly(ctx, text)
	for _, m := range mends {
		if len(failing) == 0 {
			break
		}
		mended := m.apply(text, wanted)
		if mended == text {
			continue
		}
		mended = recase(mended, wanted)
		left := r.failingQuickly(ctx, mended)
		broke := slices.ContainsFunc(left, func(i int) bool { return !slices.Contains(failing, i) })
		if len(left) < len(failing) && !broke {
			text, failing, names = mended, left, append(names, m.name)
		}
	}
	return text, names
}

// failingQuickly returns the indexes of the quick checks that the writer may see and text fails.
func (r *run) failingQuickly(ctx context.Context, text string) (failing []int) {
	for i, c := range r.rubric {
		if quick, ok := c.Check.(Steerer); ok && r.visible(i) && !passes(ctx, quick, text) {
			failing = append(failing, i)
		}
	}
	return failing
}
