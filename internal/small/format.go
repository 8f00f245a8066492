package small

import (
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
		return WithoutMarks(text, wanted.BannedChars)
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
		return AsBullets(text, l.Parts)
	case l.Separator != "":
		return AsParts(text, l.Parts, l.Separator)
	default:
		return AsParagraphs(text, l.Parts)
	}
}

// FixFormat returns a text with each mend that meets one more check and breaks none, and the names
// of those mends. failingIn returns the indexes of the checks that a text fails.
func FixFormat(text string, wanted llm.Steering, failingIn func(text string) []int) (string, []string) {
	if text == "" || strings.Contains(text, "`") {
		return text, nil
	}
	var names []string
	failing := failingIn(text)
	for _, m := range mends {
		if len(failing) == 0 {
			break
		}
		mended := m.apply(text, wanted)
		if mended == text {
			continue
		}
		mended = recase(mended, wanted)
		left := failingIn(mended)
		broke := slices.ContainsFunc(left, func(i int) bool { return !slices.Contains(failing, i) })
		if len(left) < len(failing) && !broke {
			text, failing, names = mended, left, append(names, m.name)
		}
	}
	return text, names
}
