package runner

import (
	"path/filepath"

	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// A Recipe is a spec, and what it takes to get that spec again.
type Recipe struct {
	Spec *spec.Spec `json:"-"`
	// Path is absolute, or empty for a spec made of overrides alone.
	Path      string         `json:"path,omitempty"`
	Hash      string         `json:"hash"`
	Overrides spec.Overrides `json:"overrides,omitzero"`
	// ReleasedHash is the Hash under which the first release saved its runs,
	// batches and queues. It leaves out schemas and context.
	ReleasedHash string `json:"-"`
}

// Load reads the spec at path, if there is one, and applies the overrides.
func Load(path string, overrides spec.Overrides) (Recipe, error) {
	r := Recipe{Spec: &spec.Spec{}, Overrides: overrides}
	var err error
	if path != "" {
		if r.Spec, err = spec.Load(path); err != nil {
			return r, err
		}
		if r.Path, err = filepath.Abs(path); err != nil {
			return r, err
		}
	}
	r.ReleasedHash = r.Spec.TextHash()
	if r.Spec, err = r.Spec.With(overrides); err == nil {
		r.Hash = r.Spec.Hash()
	}
	return r, err
}

// HasHash reports whether a hash that this release or the first one saved is that of the spec as it is.
func (r Recipe) HasHash(hash string) bool { return hash == r.Hash || hash == r.ReleasedHash }

// For returns the recipe for a request of this kind. A spec with no prompt writes an answer to {{input}}.
func (r Recipe) For(kind store.Kind) Recipe {
	if kind != store.Check && !r.Spec.HasPrompt() {
		r.Overrides.Prompt = "{{input}}"
		r.Spec, _ = r.Spec.With(spec.Overrides{Prompt: r.Overrides.Prompt}) // any prompt is valid
	}
	return r
}

// Version names the state of the spec, and of the flags that replace its prompt, criteria or writer.
func (r Recipe) Version() string {
	o := r.Overrides
	if o.Prompt == "" && o.Criteria == nil && o.Writer == "" {
		return r.Hash
	}
	return r.Hash + "+" + digest([]any{o.Prompt, o.Criteria, o.Writer})[:8]
}
