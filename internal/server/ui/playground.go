package ui

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hone/hone/internal/server"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
)

type field struct {
	Name, Default string
	Needed        bool
}

func (s site) playground(r *http.Request) (view, error) {
	names := s.Names()
	recipe, err := s.Get(cmp.Or(append([]string{r.FormValue("spec")}, names...)...))
	if err != nil {
		return view{}, err
	}
	var fields []field
	variables := recipe.For(store.Loop).Spec.Variables()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fields = append(fields, field{name, recipe.Spec.Default(name), variables[name]})
	}
	data := map[string]any{
		"Specs": names, "Spec": recipe.Spec.Name(), "Fields": fields,
		"Criteria": recipe.Spec.Criteria(),
	}
	return view{"playground", "Playground", "/playground", data}, nil
}

func (s site) try(r *http.Request) (string, error) {
	typed := func(name string) string {
		return strings.TrimSpace(strings.ReplaceAll(r.PostFormValue(name), "\r\n", "\n"))
	}
	request := server.Request{Spec: typed("spec"), Vars: map[string]json.RawMessage{}}
	for key := range r.PostForm {
		if name, ok := strings.CutPrefix(key, "var."); ok && typed(key) != "" {
			request.Vars[name] = json.RawMessage(textio.QuoteJSON(typed(key)))
		}
	}
	kind := store.Loop
	if typed("action") == "evaluate" {
		kind = store.Check
	}
	job, err := s.Job(kind, request)
	if err != nil {
		return "", err
	}
	job.Draft = typed("draft")
	run, err := s.Start(r.Context(), job, "")
	return "/runs/" + run.ID, err
}
