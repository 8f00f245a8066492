package learn

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/train"
)

// An AdapterReport says how the adapters were trained.
type AdapterReport struct {
	// Path is the adapter that the learned spec names, and From the one that training went on from.
	Path string `json:"path,omitempty"`
	From string `json:"from,omitempty"`
	// BaseRetention is the score of the model without any adapter. It is nil if training never began.
	BaseRetention *finetune.Score `json:"base_retention"`
	// BaseCoding is its score at general coding, for a coding spec.
	BaseCoding *finetune.Score `json:"base_coding,omitempty"`
	Rounds     []AdapterRound  `json:"rounds"`

	// obstacle says why no adapter came before the gate.
	obstacle string
}

// An AdapterRound is one round of training.
type AdapterRound struct {
	// Failures counts the training cases whose first draft failed before the round.
	Failures int `json:"failures"`
	// Rows counts the answers that it trained on, of which New were not learned yet.
	Rows      int             `json:"rows"`
	New       int             `json:"new"`
	Steps     int             `json:"steps"`
	Seconds   float64         `json:"seconds"`
	Retention *finetune.Score `json:"retention"`
	Coding    *finetune.Score `json:"coding,omitempty"`
	// Forgot says that either of those fell too far, which bars the adapter.
	Forgot bool `json:"forgot"`
}

func (r *AdapterReport) add(round finetune.Round, answers, failures int, coding *finetune.Score) {
	r.Rounds = append(r.Rounds, AdapterRound{
		Failures: failures, Rows: answers, New: round.Corrections, Steps: round.Steps, Seconds: round.Seconds,
		Retention: round.Retention, Coding: coding, Forgot: round.Forgot,
	})
}

func (r *AdapterReport) explain(rounds []finetune.Round) {
	switch {
	case len(rounds) == 0:
		r.obstacle = "no answer met the rubric, so there was nothing to train on. " +
			"Name a stronger model with --teacher, or give right answers in a column `output`."
	case !slices.ContainsFunc(rounds, func(round finetune.Round) bool { return !round.Forgot }):
		r.obstacle = "every adapter lost " + r.tooMuch() + ". Lower the rate, as with --trainer '{rate: 0.0001}'."
	}
}

func (r *AdapterReport) tooMuch() string {
	lost := fmt.Sprintf("more than %d points of retention", train.Tolerance)
	if r.BaseCoding != nil {
		lost += " or of general coding"
	}
	return lost
}

// section is blank for a nil report.
func (r *AdapterReport) section() page.Section {
	if r == nil || len(r.Rounds) == 0 {
		return page.Section{}
	}
	retention := func(s *finetune.Score) string { return fmt.Sprintf("%d of %d", s.Correct, s.Total) }
	s := page.Section{Title: "Training", Table: [][]string{
		{"", "failures before", "answers", "steps", "time", "retention"},
		{"no adapter", "", "", "", "", retention(r.BaseRetention)},
	}}
	if r.BaseCoding != nil {
		s.Table[0], s.Table[1] = append(s.Table[0], "general coding"), append(s.Table[1], retention(r.BaseCoding))
	}
	for i, round := range r.Rounds {
		took := time.Duration(round.Seconds) * time.Second
		s.Table = append(s.Table, []string{
			fmt.Sprint("round ", i+1), strconv.Itoa(round.Failures), strconv.Itoa(round.Rows), strconv.Itoa(round.Steps),
			took.String(), retention(round.Retention),
		})
		if round.Coding != nil {
			s.Table[i+2] = append(s.Table[i+2], retention(round.Coding))
		}
		if round.Forgot {
			s.Notes = append(s.Notes, fmt.Sprintf("Refused (round %d): it lost %s.", i+1, r.tooMuch()))
		}
	}
	if r.BaseRetention.Correct == 0 {
		s.Notes = append(s.Notes, "The base answers none of the retention questions, so they cannot show forgetting.")
	}
	if r.BaseCoding != nil && r.BaseCoding.Correct == 0 {
		s.Notes = append(s.Notes, "The base passes none of the general coding tasks, so they cannot show forgetting.")
	}
	return s
}
