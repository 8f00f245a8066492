package train

import (
	"fmt"

	"github.com/hone/hone/internal/learn/gate"
)

// A seal knows the prompts that must never be trained on.
type seal struct {
	where map[string]string
	gists map[string]bool
}

func newSeal(splits map[string][]item) seal {
	s := seal{map[string]string{}, map[string]bool{}}
	for _, name := range []string{validationSplit, retentionSplit, testSplit} {
		for _, it := range splits[name] {
			s.where[gate.Key(it.prompt())], s.gists[gate.Gist(it.prompt())] = fmt.Sprintf("%s (%s)", it.where,
				name), true
		}
	}
	return s
}

// refuse returns an error if a row that may be trained on is also held out.
func (s seal) refuse(prompt, where string) error {
	if heldOut := s.where[gate.Key(prompt)]; heldOut != "" {
		return fmt.Errorf("%s duplicates the prompt of %s, which is trained on, "+
			"so its score would mean nothing; reword or remove one", heldOut, where)
	}
	return nil
}

// isNear is the stricter test for the prompts that hone adds itself.
func (s seal) isNear(prompt string) bool { return s.gists[gate.Gist(prompt)] }
