package train

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// term matches a number, a word or an operator: 2+3 is not 2-3.
var term = regexp.MustCompile(`\pN+(?:[.,]\pN+)*|[\pL\pM]+(?:-[\pL\pM]+)*|[\pS*/%#-]`)

func terms(text string) []string {
	return term.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1)
}

// promptKey is equal for texts that differ only in case, spacing and punctuation.
func promptKey(text string) string { return strings.Join(terms(text), " ") }

var fillers = strings.Fields(`a an the is are was were be do does did can could would will you me tell please
	what which who whom it its s of for to in on at by and that this`)

// gistKey is also equal across word order and filler words.
func gistKey(text string) string {
	words := slices.DeleteFunc(terms(text), func(word string) bool { return slices.Contains(fillers, word) })
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// A seal knows the prompts that must never be trained on.
type seal struct {
	where map[string]string
	gists map[string]bool
}

func newSeal(splits map[string][]item) seal {
	s := seal{map[string]string{}, map[string]bool{}}
	for _, name := range []string{validationSplit, retentionSplit, testSplit} {
		for _, it := range splits[name] {
			s.where[promptKey(it.prompt())], s.gists[gistKey(it.prompt())] = fmt.Sprintf("%s (%s)", it.where,
				name), true
		}
	}
	return s
}

// refuse returns an error if a row that may be trained on is also held out.
func (s seal) refuse(prompt, where string) error {
	if heldOut := s.where[promptKey(prompt)]; heldOut != "" {
		return fmt.Errorf("%s duplicates the prompt of %s, which is trained on, "+
			"so its score would mean nothing; reword or remove one", heldOut, where)
	}
	return nil
}

// isNear is the stricter test for the prompts that hone adds itself.
func (s seal) isNear(prompt string) bool { return s.gists[gistKey(prompt)] }
