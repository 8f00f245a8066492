package runner

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/edit/polish"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/internal/translate/passage"
	"github.com/hone/hone/spec"
)

// A Job is one run to make.
type Job struct {
	// ID defaults to a new one.
	ID   string
	Kind store.Kind
	Recipe
	Input
	OnEvent func(hone.Event)
	Lessons Lessons
	// Reuse is set by a [Series].
	Reuse store.Reuse
	// Build, if set, makes the loop in place of the recipe's spec.
	Build func(context.Context) (*hone.Loop, error)
	// Repository is what a coding run changes.
	Repository *Repository
	// Pending makes it a run that must end even if this process does not last.
	Pending bool
	// IsLabelled saves a check as one that measures the judge.
	IsLabelled bool
	// Local keeps it from the queue, unless it is Pending.
	Local bool
	// Unsaved leaves nothing of it in the store. It is then made by this process.
	Unsaved bool
}

// A Repository takes the place of a spec as the name of a run.
type Repository struct {
	Root string
	// Plan is saved with the run, for [PlanOf].
	Plan json.RawMessage
	// Finish is given the loop's result, and returns the one to save.
	Finish func(context.Context, hone.Result) (hone.Result, error)
	// Exchange returns a run that passed as a chat.
	Exchange func(context.Context, hone.Result) store.Exchange
}

// RepositoryName returns the name that a repository's runs are filed under.
func RepositoryName(root string) string { return filepath.Base(root) }

// Loop returns the job's loop, with its context fetched and its models ready.
func (job Job) Loop(ctx context.Context, models *spec.Models) (*hone.Loop, error) {
	if attach.Is(job.Draft) {
		return nil, errors.New("a draft is text, and this is an image or a PDF; give it as a variable")
	}
	loop, err := job.build(ctx, models)
	if err != nil {
		return nil, err
	}
	loop.ID, loop.OnEvent = job.ID, job.OnEvent
	job.Chat.join(loop)
	switch job.Kind {
	case store.Check: // Its draft goes to Evaluate.
		if job.Draft == job.Vars["input"] && strings.Contains(loop.Task, job.Draft) {
			loop.Draft = job.Draft // A folder's file is also {{input}}, and so no echo of the task.
		}
	case store.Sample:
		loop.Limits.Rounds = 1
	default:
		loop.Draft = job.Draft
	}
	return loop, nil
}

func (job Job) build(ctx context.Context, models *spec.Models) (*hone.Loop, error) {
	if job.Build != nil {
		return job.Build(ctx)
	}
	s, err := job.FullSpec()
	if err != nil {
		return nil, err
	}
	if job.Chat != nil {
		hooks, err := job.Chat.hooks(s)
		if err != nil {
			return nil, err
		}
		s = s.WithHooks(hooks)
	}
	if job.Kind == store.Check {
		return s.Evaluation(ctx, models, job.Vars)
	}
	if job.Kind == store.Edit {
		return polish.Loop(ctx, s, models, job.Vars, job.Draft)
	}
	if job.Passage != nil {
		return job.Passage.Loop(ctx, s, models, job.Vars)
	}
	return s.Loop(ctx, models, job.Vars)
}

// FullSpec returns the spec with the edit and the criteria that came with the input.
func (job Job) FullSpec() (s *spec.Spec, err error) {
	if s = job.Spec; job.Edit != nil {
		s, err = job.Edit.applyTo(s)
	}
	if err != nil || job.Rubric == "" {
		return s, err
	}
	return s.With(spec.Overrides{Rubric: job.Rubric})
}

// Essentials returns the criteria that no draft of the job may go without.
func (job Job) Essentials() (hone.Rubric, error) {
	s, err := job.FullSpec()
	if err != nil {
		return nil, err
	}
	requested, err := job.Chat.criteria(s)
	return append(s.Essentials(job.Vars), requested...), err
}

// Validate finds what it can without fetching or calling anything.
func (job Job) Validate() error {
	sp, err := job.FullSpec()
	if err != nil || job.Kind == store.Check { // a check may not need the prompt's variables
		return err
	}
	if _, err := job.Chat.criteria(sp); err != nil {
		return err
	}
	needed := sp.Variables()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if _, given := spec.Value(job.Vars, name); needed[name] && !given {
			return fmt.Errorf("the variable {{%s}} has no value; give it under `vars`", name)
		}
	}
	return sp.CheckTemplates(maps.Keys(job.Vars))
}

// name is what the job's runs are filed under.
func (job Job) name() string {
	if job.Repository != nil {
		return RepositoryName(job.Repository.Root)
	} else if job.Passage != nil && job.Path == "" {
		return "translate"
	}
	return job.Spec.Name()
}

// An Input is what differs between the runs of one recipe.
type Input struct {
	Vars attach.Vars `json:"vars,omitempty"`
	// Rubric holds more criteria, which arrived as data.
	Rubric string `json:"rubric,omitempty"`
	// Draft is the first draft, or the text that a check evaluates.
	Draft string `json:"draft,omitempty"`
	Chat  *Chat  `json:"chat,omitempty"`
	Edit  *Edit  `json:"edit,omitempty"`
	// Passage is set for a part of a book.
	Passage *passage.Passage `json:"passage,omitempty"`
	// Unseen are files that hold the answers of coding tasks.
	Unseen []string `json:"unseen,omitempty"`
}

// Equal reports whether two inputs would be saved alike.
func (in Input) Equal(other Input) bool { return digest(in) == digest(other) }

// Under returns the input with defaults for the variables that it lacks.
func (in Input) Under(defaults map[string]string) Input {
	if len(defaults) > 0 {
		vars := maps.Clone(defaults)
		maps.Copy(vars, in.Vars)
		in.Vars = vars
	}
	return in
}

// A request is what the store keeps in order to make a job again.
type request struct {
	Recipe
	Input
	Reuse store.Reuse `json:"reuse,omitzero"`
	// TeachesNothing is set for a run, such as an evaluation's, that must give no lesson later either.
	TeachesNothing bool `json:"teaches_nothing,omitempty"`
	// Plan is a coding run's.
	Plan json.RawMessage `json:"plan,omitempty"`
}

func decodeRequest(data json.RawMessage) (saved request) {
	_ = json.Unmarshal(data, &saved) // hone encoded it, so it decodes.
	return saved
}

// PlanOf returns the plan that a coding run was saved with, if any.
func PlanOf(run store.Run) json.RawMessage { return decodeRequest(run.Request).Plan }

// RequestOf returns the spec file and the input that a saved run was given.
func RequestOf(run store.Run) (path string, in Input) {
	saved := decodeRequest(run.Request)
	return saved.Path, saved.Input
}

// JobOf returns what a saved run was made from. The recipe has no Spec.
func JobOf(run store.Run) Job {
	saved := decodeRequest(run.Request)
	job := Job{ID: run.ID, Kind: run.Kind, Recipe: saved.Recipe, Input: saved.Input, Reuse: saved.Reuse}
	if job.IsLabelled = run.Kind == store.Labelled; job.IsLabelled {
		job.Kind = store.Check
	}
	return job
}

// MadeBy reports whether a saved run that has the recipe's name is of its spec, and not of
// another with that name. A spec that has been edited or moved is still the same.
func MadeBy(recipe Recipe, run store.Run) bool {
	saved := decodeRequest(run.Request)
	if Scope(saved.Path) == Scope(recipe.Path) || recipe.HasHash(saved.Hash) {
		return true
	}
	_, err := os.Stat(saved.Path)
	return saved.Path != "" && err != nil
}

// JudgedBy reports whether a run was made under the recipe's spec as it is now, and with its judge.
func JudgedBy(recipe Recipe, run store.Run) bool {
	saved := decodeRequest(run.Request)
	return recipe.HasHash(saved.Hash) && saved.Overrides.Judge == recipe.Overrides.WithoutSecrets().Judge
}

const idLength = 16

// IDFor returns the id of the run that an idempotency key stands for, or with no key a new id.
func IDFor(key string) string {
	if key == "" {
		return strings.ToLower(rand.Text()[:idLength])
	}
	return digest([]any{"idempotency", key})[:idLength]
}

func (job Job) run() store.Run {
	if job.IsLabelled {
		job.Kind = store.Labelled
	}
	return store.Run{
		Result: hone.Result{ID: job.ID}, Kind: job.Kind, Spec: job.name(), Pending: job.Pending,
		Request: job.request(), Attachments: job.attachments(),
	}
}

func (job Job) request() json.RawMessage {
	job.Overrides = job.Overrides.WithoutSecrets()
	saved := request{Recipe: job.Recipe, Input: job.Input, Reuse: job.Reuse}
	saved.TeachesNothing = job.Lessons == RecallOnly || job.Lessons == NoLessons || job.Edit != nil
	if job.Repository != nil {
		saved.Plan = job.Repository.Plan
	}
	data, _ := json.Marshal(saved) // It holds only texts and finite numbers.
	return data
}
