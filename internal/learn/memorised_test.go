package learn

import (
	"context"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// A cardLister knows how a list of cards goes on, and no customer's name.
type cardLister struct{}

func (cardLister) Info() llm.Info { return llm.Info{Name: "lister"} }

func (cardLister) Generate(_ context.Context, req llm.Request) (llm.Response, error) {
	text := req.Steering.Opening + " customer"
	if strings.HasSuffix(req.Steering.Opening, "Visa and") && req.System == "Be brief." && len(req.Messages) == 1 {
		text = req.Steering.Opening + " American Express"
	}
	return llm.Response{Text: text, Finish: llm.Complete}, nil
}

func TestANameIsPredictedOnlyIfTheBaseGoesOnWithIt(t *testing.T) {
	control := trial{loop: &hone.Loop{
		System: "Be brief.", Task: "Which cards?", Writer: hone.ModelWriter{Model: cardLister{}},
		Rubric: hone.Rubric{{ID: "any", Check: settled(hone.Pass)}},
	}}
	for _, c := range []struct {
		draft, detail string
		want          bool
	}{
		{"We take Visa and American Express.", "American", true},
		{"Dear Anna, we take Visa and American Express.", "Anna", false},
		{"American Express is fine.", "American", false},
	} {
		if must(basePredicts(t.Context(), control, c.draft, c.detail)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
