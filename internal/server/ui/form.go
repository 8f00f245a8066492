package ui

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A form is what the playground's fields hold.
type form struct {
	Spec                  string
	Prompt, Rubric, Draft string
	Fields                []field
	// Fixed are the criteria that only a spec can hold. They apply whatever the Rubric.
	Fixed []spec.OutlinedCriterion

	recipe runner.Recipe
	// own is the prompt and the rubric as the spec has them.
	own runner.Edit
	// typed holds the values that a person gave, also for variables that this spec lacks.
	typed map[string]string
	// edits holds what they changed in other specs.
	edits map[string]runner.Edit
}

type field struct {
	Name, Value, Default string
	Needed               bool
}

func newForm(recipe runner.Recipe) *form {
	outline := recipe.For(store.Loop).Spec.Outline()
	f := &form{Spec: recipe.Spec.Name(), recipe: recipe, typed: map[string]string{}, edits: map[string]runner.Edit{}}
	for _, c := range outline.Criteria {
		if f.Rubric += c.Data; c.Data == "" {
			f.Fixed = append(f.Fixed, c)
		}
	}
	f.Prompt, f.Rubric = strings.TrimSpace(outline.Prompt), strings.TrimSpace(f.Rubric)
	f.own = runner.Edit{Prompt: f.Prompt, Rubric: f.Rubric}
	return f
}

// fillFrom makes it the form that would give a run this input.
func (f *form) fillFrom(in runner.Input) {
	if f.Draft = in.Draft; in.Edit != nil {
		f.Prompt, f.Rubric = cmp.Or(in.Edit.Prompt, f.Prompt), cmp.Or(in.Edit.Rubric, f.Rubric)
	}
	maps.Copy(f.typed, in.Vars)
	f.makeFields()
}

// A stash is what the form keeps, unseen, of the other specs that were open in it.
type stash struct {
	Vars  map[string]string      `json:"vars,omitempty"`
	Edits map[string]runner.Edit `json:"edits,omitempty"`
}

// Stash returns the value of the field that keeps it.
func (f *form) Stash() string {
	unseen := maps.Clone(f.typed)
	for _, field := range f.Fields {
		delete(unseen, field.Name)
	}
	data, _ := json.Marshal(stash{unseen, f.edits}) // It holds only texts.
	return string(data)
}

// read takes in what was sent. A field that was not sent keeps the spec's value.
func (f *form) read(r *http.Request) {
	var kept stash
	_ = json.Unmarshal([]byte(r.PostFormValue("stash")), &kept) // Without it, there is nothing to keep.
	maps.Copy(f.typed, kept.Vars)
	maps.Copy(f.edits, kept.Edits)
	for key := range r.PostForm {
		if name, ok := strings.CutPrefix(key, "var."); ok {
			f.typed[name] = typed(r, key)
		}
	}
	// A field that still has what the spec had when it was shown follows the spec, which may have changed since.
	isEdited := func(name string) bool {
		return r.PostForm.Has(name) && digestOf(typed(r, name)) != r.PostFormValue("own_"+name)
	}
	if isEdited("prompt") {
		f.Prompt = typed(r, "prompt")
	}
	if isEdited("rubric") { // The indentation of its first line counts.
		f.Rubric = strings.TrimRight(strings.ReplaceAll(r.PostFormValue("rubric"), "\r\n", "\n"), " \t\n")
	}
	f.Draft = typed(r, "draft")
	f.makeFields()
}

func digestOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// Own returns digests of the prompt and the rubric as the spec has them.
func (f *form) Own() runner.Edit {
	return runner.Edit{Prompt: digestOf(f.own.Prompt), Rubric: digestOf(f.own.Rubric)}
}

// switchTo returns the form of another spec, with all that was typed in this one.
func (f *form) switchTo(recipe runner.Recipe) *form {
	next := newForm(recipe)
	next.Draft, next.typed, next.edits = f.Draft, f.typed, f.edits
	maps.DeleteFunc(next.typed, func(name, value string) bool {
		return value == "" || value == strings.TrimSpace(f.recipe.Spec.Default(name))
	})
	if next.edits[f.Spec] = (runner.Edit{Prompt: f.Prompt, Rubric: f.Rubric}); !f.IsEdited() {
		delete(next.edits, f.Spec)
	}
	if edit, ok := next.edits[next.Spec]; ok {
		next.Prompt, next.Rubric = edit.Prompt, edit.Rubric
		delete(next.edits, next.Spec)
	}
	next.makeFields()
	return next
}

// IsEdited reports whether the prompt or the rubric differs from the spec's.
func (f *form) IsEdited() bool { return f.own != runner.Edit{Prompt: f.Prompt, Rubric: f.Rubric} }

// makeFields gives each variable of the prompt and the rubric a field.
func (f *form) makeFields() {
	needed := f.recipe.For(store.Loop).Spec.Variables()
	job, err := f.job(store.Loop)
	var edited *spec.Spec
	if err == nil {
		edited, err = job.FullSpec()
	}
	if err == nil {
		needed = edited.Variables()
	}
	f.Fields = nil
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		own := strings.TrimSpace(f.recipe.Spec.Default(name))
		value, isTyped := spec.Value(f.typed, name)
		if !isTyped {
			value = own
		}
		f.Fields = append(f.Fields, field{name, value, own, needed[name]})
	}
}

var beforeList = regexp.MustCompile(`\A(?:[ \t]*(?:#.*|rubric:[ \t]*)?\n)*`)

// job returns the run that the form describes. All that was typed enters it as data.
func (f *form) job(kind store.Kind) (runner.Job, error) {
	job := runner.Job{Kind: kind, Recipe: f.recipe.For(kind), Local: kind == store.Check}
	job.Draft, job.Vars = f.Draft, map[string]string{}
	for _, field := range f.Fields {
		if field.Value != "" {
			job.Vars[field.Name] = field.Value
		}
	}
	if !f.IsEdited() {
		return job, nil
	}
	if job.Edit = new(runner.Edit); f.Prompt != f.own.Prompt {
		if job.Edit.Prompt = f.Prompt; f.Prompt == "" {
			return job, errors.New("the prompt is empty; say what the model is to write")
		}
	}
	if f.Rubric == f.own.Rubric {
		return job, nil
	}
	list := strings.TrimRight(beforeList.ReplaceAllString(f.Rubric+"\n", ""), "\n")
	switch start := strings.TrimSpace(list); {
	case (start == "" || start == "[]") && f.Fixed == nil:
		return job, errors.New("the rubric is empty; add a criterion, such as `- Apologises for the trouble.`")
	case !strings.HasPrefix(start, "["):
		if err := lacksDash(list, strings.Count(f.Rubric, "\n")-strings.Count(list, "\n")); err != nil {
			return job, err
		}
	}
	job.Edit.Rubric = cmp.Or(list, "[]")
	return job, nil
}

// lacksDash finds a line that starts as far left as the criteria do, and is none. above counts the lines before the list.
func lacksDash(list string, above int) error {
	margin := len(list) - len(strings.TrimLeft(list, " "))
	for i, line := range strings.Split(list, "\n") {
		text := strings.TrimSpace(line)
		if text != "" && strings.Index(line, text) <= margin && !strings.HasPrefix(text+" ", "- ") && !strings.HasPrefix(text, "#") {
			return fmt.Errorf("line %d of the rubric lacks its dash; start each criterion with a dash and a space, as in `- %s`",
				above+i+1, clip(60, strings.TrimLeft(text, "-–•* ")))
		}
	}
	return nil
}

// asFile returns a spec file that asks what the job does. It extends the form's spec, which
// keeps that spec's models and context without showing them.
func (f *form) asFile(job runner.Job) (string, error) {
	edited, err := job.FullSpec()
	if err != nil {
		return "", err
	}
	file := struct {
		Extends string            `yaml:"extends"`
		Prompt  string            `yaml:"prompt"`
		Vars    map[string]string `yaml:"vars,omitempty"`
		Rubric  []*yaml.Node      `yaml:"rubric,omitempty"`
	}{Extends: filepath.Base(f.recipe.Path), Prompt: f.Prompt + "\n", Vars: job.Vars}
	criteria := edited.Outline().Criteria
	for _, id := range f.recipe.Spec.Criteria() {
		if !slices.Contains(edited.Criteria(), id) {
			criteria = append(criteria, spec.OutlinedCriterion{ID: id, Data: `- {when: false}`})
		}
	}
	for _, c := range criteria {
		var list []yaml.Node
		if yaml.Unmarshal([]byte(c.Data), &list) == nil && len(list) == 1 {
			file.Rubric = append(file.Rubric, withID(&list[0], c.ID))
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# Save this under a new name, in the folder of the spec that it extends.\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(file)
	return text.String(), err
}

// withID gives a criterion the id by which it replaces an inherited one.
func withID(criterion *yaml.Node, id string) *yaml.Node {
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value} }
	if criterion.Kind == yaml.ScalarNode {
		criterion = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("judge"), criterion}}
	}
	for pair := range slices.Chunk(criterion.Content, 2) {
		if pair[0].Value == "id" {
			return criterion
		}
	}
	criterion.Content = append([]*yaml.Node{text("id"), text(id)}, criterion.Content...)
	return criterion
}
