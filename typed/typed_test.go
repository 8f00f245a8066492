package typed_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/llm/llmtest"
	"github.com/hone/hone/typed"
)

type booking struct {
	Name   string    `json:"name" jsonschema:"who booked"`
	Guests int       `json:"guests"`
	When   time.Time `json:"when,omitzero"`
}

func (b booking) Validate() error {
	if b.Guests < 1 {
		return errors.New("a booking has a guest")
	}
	return nil
}

func loopOf(model *llmtest.Model) hone.Loop {
	return hone.Loop{Task: "Extract.", Writer: hone.ModelWriter{Model: model}, Strategy: hone.Revise}
}

func TestADraftIsRevisedUntilItIsAValidValue(t *testing.T) {
	model := llmtest.Texts(`{"name": "Ann"}`, `{"name": "Ann", "guests": 0}`,
		"Here it is:\n```json\n"+`{"name": "Ann", "guests": 2, "when": "2026-05-03T19:00:00Z"}`+"\n```")
	got, result, err := typed.Run[booking](t.Context(), loopOf(model))
	if want := (booking{"Ann", 2, time.Date(2026, 5, 3, 19, 0, 0, 0, time.UTC)}); err != nil || got != want {
		t.Fatalf("%+v, %+v, %v", got, result, err)
	}
	if schema := string(model.Requests()[0].Steering.Schema); !strings.Contains(schema, "who booked") {
		t.Errorf("steered with %s", schema)
	}
	if !strings.Contains(model.Prompt(2), "a booking has a guest") {
		t.Errorf("the writer was not told what Validate said: %s", model.Prompt(2))
	}
}

func TestNoValueComesOfADraftThatFailed(t *testing.T) {
	loop := loopOf(llmtest.Texts(`[{"name": "Ann", "guests": 2}]`))
	loop.Rubric = hone.Rubric{hone.Func("bob", "Name Bob.", func(string) error { return errors.New("no Bob") })}
	got, result, err := typed.Run[[]booking](t.Context(), loop)
	if got != nil || !errors.Is(err, typed.ErrNotPassed) || !strings.Contains(err.Error(), "no Bob") || result.Output == "" {
		t.Errorf("%+v, %+v, %v", got, result, err)
	}
	for _, reply := range []string{"null", `{"name": "Ann", "guests": 0}`, `{"name": "Ann", "guests": 1e30}`} {
		if got, _, err := typed.Run[*booking](t.Context(), loopOf(llmtest.Texts(reply))); !errors.Is(err, typed.ErrNotPassed) {
			t.Errorf("%s gave %+v, %v", reply, got, err)
		}
	}
	if _, _, err := typed.Run[chan int](t.Context(), loop); err == nil || errors.Is(err, typed.ErrNotPassed) {
		t.Errorf("a channel was asked for: %v", err)
	}
}
