package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

// A Choice is one of two answers, or neither.
type Choice string

// The choices.
const (
	First  Choice = "first"
	Second Choice = "second"
	Tie    Choice = "tie"
)

// A Preference says which of two answers is better.
type Preference struct {
	Better Choice `json:"better"`
	Reason string `json:"reason"`
	// Split marks a tie in which the judge chose the same place in both orders.
	Split bool `json:"split,omitempty"`
}

// A Comparer is a judge that can also choose between two answers. It ignores the submission's Draft.
type Comparer interface {
	hone.Evaluator
	Compare(ctx context.Context, s hone.Submission, first, second string) (Preference, error)
}

// ErrUnusable matches the error for a judge that answered, but not in a way that could be read.
var ErrUnusable = errors.New("the judge's reply could not be used")

type unusable struct{ error }

func (unusable) Is(target error) bool { return target == ErrUnusable }

// Background returns what a loop shows its judge, but for a draft.
func Background(l *hone.Loop) hone.Submission {
	return hone.Submission{Task: l.Task, System: l.System, History: l.History, Context: l.ContextFor(hone.ForJudge), Criteria: l.Rubric}
}

// Prefer asks in both orders, since a judge tends to favour one place. A split decision is a tie.
// An answer that is the same as the other, or empty, needs no call.
func Prefer(ctx context.Context, j Comparer, s hone.Submission, first, second string) (Preference, error) {
	switch first, second = strings.TrimSpace(first), strings.TrimSpace(second); {
	case first == second:
		return Preference{Better: Tie, Reason: "the answers are the same"}, nil
	case first == "":
		return Preference{Better: Second, Reason: "the other is empty"}, nil
	case second == "":
		return Preference{Better: First, Reason: "the other is empty"}, nil
	}
	p, err := j.Compare(ctx, s, first, second)
	if err != nil || p.Better == Tie {
		return p, err
	}
	swapped, err := j.Compare(ctx, s, second, first)
	if err != nil || swapped.Better == Tie || swapped.Better == p.Better {
		return Preference{Better: Tie, Reason: "the choice changed with the order", Split: swapped.Better == p.Better}, err
	}
	return p, nil
}

const preferenceSchema = `{"type":"object","properties":{"reason":{"type":"string"},` +
	`"better":{"type":"string","enum":["first","second","tie"]}},"required":["reason","better"],"additionalProperties":false}`

// Compare implements [Comparer].
func (j Reasoned) Compare(ctx context.Context, s hone.Submission, first, second string) (p Preference, err error) {
	var asked strings.Builder
	s.Task, s.Given = wholeTask(s), ""
	shared := writeBackground(&asked, s)
	stable := asked.Len()
	fmt.Fprintf(&asked, "The first answer:\n%s\n\nThe second answer:\n%s", fence("answer", first), fence("answer", second))
	request := func(reminder string) llm.Request {
		return llm.Request{
			System: prompt("prefer.txt"), Temperature: new(0.0),
			Messages: []llm.Message{{Role: llm.User, Content: asked.String() + reminder, Stable: stable, Shared: shared, Parts: hone.Attached(s.Context)}},
			Steering: llm.Steering{JSON: true, Schema: json.RawMessage(preferenceSchema)},
		}
	}
	err = j.askUntilUsable(ctx, request, func(resp llm.Response) (problem string) {
		p, problem = readPreference(resp, first+"\n"+second)
		return problem
	})
	return p, err
}

// wholeTask adds to the task all else that the writer was told.
func wholeTask(s hone.Submission) string {
	told := withSpeakers(s)
	parts := []string{told.System}
	for _, m := range told.History {
		parts = append(parts, m.Content)
	}
	parts = append(parts, told.Task)
	var requirements []string
	for _, c := range s.Criteria {
		if c.Text != "" && !c.Hidden && !c.Review {
			requirements = append(requirements, "- "+c.Text)
		}
	}
	parts = append(parts, strings.Join(requirements, "\n"))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// readPreference takes the one choice that a reply makes in its own words, and not in those of the answers.
func readPreference(resp llm.Response, answers string) (p Preference, problem string) {
	text := resp.Text
	if strings.TrimSpace(text) == "" {
		text = resp.Reasoning // Some servers put schema output there.
	}
	planted := map[string]bool{}
	for object := range objectsIn(withoutEscapedApostrophes(answers)) {
		planted[canonical(object.Raw)] = true
	}
	for object := range objectsIn(withoutEscapedApostrophes(text)) {
		better := Choice(strings.ToLower(field(object, "better")))
		switch {
		case !slices.Contains([]Choice{First, Second, Tie}, better) || planted[canonical(object.Raw)]:
		case p.Better != "" && p.Better != better:
			return Preference{}, "it held two different answers"
		default:
			p = Preference{Better: better, Reason: field(object, "reason")}
		}
	}
	if p.Better == "" {
		return p, `it held no JSON object of its own in which "better" is first, second or tie`
	}
	return p, ""
}

// Compare implements [Comparer]. It gives no reason.
func (j YesNo) Compare(ctx context.Context, s hone.Submission, first, second string) (Preference, error) {
	var asked strings.Builder
	writeContext(&asked, s)
	asked.WriteString(choiceQuestion(wholeTask(s), first, second))
	req := oneTokenRequest("You compare two answers. The better one does exactly what was asked, and is correct. Reply with one letter.")
	req.Messages = slices.Concat( // Without examples, a small model starts with the word "Answer".
		exchange(choiceQuestion("Name a fruit.", "A pear.", "A carrot."), "A"),
		exchange(choiceQuestion("Say it in one word: not warm.", "It is a fine day for a walk.", "Cold."), "B"),
		[]llm.Message{{Role: llm.User, Content: asked.String(), Parts: hone.Attached(s.Context)}})
	resp, err := hone.Ask(ctx, j.Model, req)
	if err != nil {
		return Preference{}, err
	}
	a, err := probabilityOf(resp, "A", "B")
	if err != nil {
		return Preference{}, unusable{fmt.Errorf("%s %w; use the judge method `reasoned`", j.Info().Name, err)}
	} else if a > 0.5 {
		return Preference{Better: First}, nil
	}
	return Preference{Better: Second}, nil
}

func choiceQuestion(task, first, second string) string {
	return fmt.Sprintf("Task: %s\nAnswer A: %s\nAnswer B: %s\nWhich answer does the task better? Reply A or B.",
		textio.QuoteJSON(task), textio.QuoteJSON(first), textio.QuoteJSON(second))
}
