package learn

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/internal/rubrics/figures"
	"github.com/hone/hone/internal/runner"
)

// A vocabulary is a set of words in lower case.
type vocabulary map[string]bool

var letters = regexp.MustCompile(`[\pL\pM]+`)

func vocabularyOf(text string) vocabulary {
	v := vocabulary{}
	for _, word := range letters.FindAllString(strings.ToLower(text), -1) {
		v[word] = true
	}
	return v
}

// inLowerCase matches a word in running text, and not a part of an address such as ann@example.com.
var inLowerCase = regexp.MustCompile(`^\p{Ll}+[,.;:!?]?$`)

// ordinaryWords returns those that some case writes in lower case, and that are thus no names.
func ordinaryWords(splits gate.Splits[*Case]) vocabulary {
	ordinary := vocabulary{}
	for _, c := range slices.Concat(splits.Train, splits.Validation, splits.Sealed) {
		for field := range strings.FieldsSeq(c.traits.Text) {
			if inLowerCase.MatchString(field) {
				ordinary[strings.TrimRight(field, ",.;:!?")] = true
			}
		}
	}
	return ordinary
}

// namesIn returns the capitalised words of a text that neither start a sentence nor are
// ordinary. In a line of a few words, such as the value of {{name}}, the first counts too.
func (ordinary vocabulary) namesIn(text string) []string {
	const shortLine, longestAcronym = 3, 4
	var names []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		isValue := len(strings.Fields(line)) <= shortLine && !strings.ContainsAny(line, ".?!。")
		for _, sentence := range prose.Sentences(line) {
			for i, word := range letters.FindAllString(sentence, -1) {
				first, _ := utf8.DecodeRuneInString(word)
				length := utf8.RuneCountInString(word)
				isCapitalised := unicode.IsUpper(first) && (word != strings.ToUpper(word) || length > longestAcronym)
				hasNoCase := !unicode.IsUpper(first) && !unicode.IsLower(first) && word == line && length > 1
				if (isCapitalised && (i > 0 || isValue) || hasNoCase) && !ordinary[strings.ToLower(word)] {
					names = append(names, word)
				}
			}
		}
	}
	return names
}

// mentions reports whether a text has a name. Either may be in capitals.
func mentions(text, name string) bool {
	if name == strings.ToLower(name) { // Its script has no case, and may have no spaces.
		return strings.Contains(text, name)
	}
	return slices.ContainsFunc(letters.FindAllString(text, -1), func(word string) bool {
		return word == name || word == strings.ToUpper(name) || name == strings.ToUpper(word) && word != strings.ToLower(word)
	})
}

// smallNumber matches what any answer might have by chance.
var smallNumber = regexp.MustCompile(`^(\d{1,2}|\pL+)$`)

// recentYear matches a year by itself, which models often supply where none is given.
var recentYear = regexp.MustCompile(`^20[0-3]\d$`)

func countDigits(text string) (n int) {
	for _, r := range text {
		if unicode.IsDigit(r) {
			n++
		}
	}
	return n
}

// foreignDetails returns the names and figures of another case that a draft has, and that its
// own source does not. A figure in the other's answer alone counts if it is long, as an amount is.
func (ordinary vocabulary) foreignDetails(draft, own, input, output string) []string {
	const longFigure = 3
	var found []string
	unsourced, _ := figures.NewSource(own).Unsupported(draft)
	notInInput, _ := figures.NewSource(input).Unsupported(draft)
	notInOutput, _ := figures.NewSource(output).Unsupported(draft)
	for _, figure := range slices.DeleteFunc(unsourced, recentYear.MatchString) {
		fromInput := !slices.Contains(notInInput, figure) && !smallNumber.MatchString(figure)
		if fromInput || !slices.Contains(notInOutput, figure) && countDigits(figure) >= longFigure {
			found = append(found, figure)
		}
	}
	ownWords := vocabularyOf(own)
	for _, name := range ordinary.namesIn(input) {
		if mentions(draft, name) && !ownWords[strings.ToLower(name)] && !mentions(own, name) {
			found = append(found, name)
		}
	}
	return found
}

// carried returns the details of its examples that a trial's draft has.
func (l *Learner) carried(t trial) []string {
	if t.loop == nil {
		return nil
	}
	if t.change.trained != nil {
		return t.change.trained.carriedInto(t, l.ordinary)
	}
	var details []string
	own := t.source()
	for i, example := range t.change.applied.ExamplesFor(t.of.Vars) {
		var input []string
		if !t.change.outputsOnly {
			input = valuesOf(example.Vars)
		}
		for _, document := range t.loop.Examples[i].Context {
			input = append(input, document.Text)
		}
		shown := strings.Join(input, "\n")
		for _, detail := range l.ordinary.foreignDetails(t.Output, own, shown, example.Output) {
			if strings.Contains(shown, detail) || !t.change.isShared(detail) {
				details = append(details, detail)
			}
		}
	}
	return details
}

// isShared reports whether a figure belongs to no one case: several answers have it and
// their cases do not, as with a help line's number.
func (c *Change) isShared(figure string) bool {
	answers := 0
	for _, a := range c.answers {
		if strings.Contains(a.output, figure) && !strings.Contains(a.of.traits.Text, figure) {
			answers++
		}
	}
	return answers > 1
}

// checkLeak notes in the outcome what a trial's draft has carried over from another case, if anything.
// A detail that the writer also gives without the change is no leak.
func (l *Learner) checkLeak(ctx context.Context, t trial, o *gate.Outcome) error {
	details := l.carried(t)
	o.Control = func(ctx context.Context) (gate.Control, error) {
		control, err := l.control(ctx, t.of)
		asIfOwn := t
		asIfOwn.Output = control.Output
		isOnlyThere := func(detail string) bool { return !strings.Contains(t.Output, detail) }
		leaked := slices.ContainsFunc(l.carried(asIfOwn), isOnlyThere)
		return gate.Control{Leaked: leaked, Unscored: !runner.Settled(control.Result)}, err
	}
	if len(details) == 0 {
		return nil
	}
	control, err := l.control(ctx, t.of)
	if err != nil || !runner.Settled(control.Result) {
		o.Unscored = true
		return err
	}
	for _, detail := range details {
		isExcused := strings.Contains(control.Output, detail)
		if !isExcused && t.change.trained != nil {
			if isExcused, err = basePredicts(ctx, control, t.Output, detail); err != nil {
				o.Unscored = true
				return context.Cause(ctx)
			}
		}
		if !isExcused {
			o.Leak = fmt.Sprintf("it carried %q from an example into the answer to case %s", detail, t.of.Name)
			break
		}
	}
	return nil
}
