package ui

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/server/upload"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

type specRow struct {
	Name, Prompt string
	Problems     []string
	// IsServed is false for a spec that only has runs, or whose file has never loaded.
	IsServed bool
	Figures  figures
}

type specsPage struct {
	Dir            string
	Served, Others []specRow
}

func (s site) totalsBySpec(r *http.Request) (map[string]store.Total, error) {
	totals, err := store.Collect(s.store.TotalsOf(r.Context(), tagCounted))
	bySpec := map[string]store.Total{}
	for _, t := range totals {
		bySpec[t.Spec] = bySpec[t.Spec].Add(t)
	}
	return bySpec, err
}

func (s site) specs(r *http.Request) (view, error) {
	behind, err := s.index.catchUp(r.Context())
	if err != nil {
		return view{}, err
	}
	totals, err := s.totalsBySpec(r)
	names := slices.AppendSeq(s.Names(), maps.Keys(totals))
	for _, problem := range s.Problems() {
		names = append(names, problem.Spec)
	}
	slices.Sort(names)
	p := specsPage{Dir: s.Dir}
	for _, name := range slices.Compact(names) {
		row := specRow{Name: name, Problems: s.problemsOf(name), Figures: figures{Total: totals[name], spec: name}}
		row.Figures.Latest = row.Figures.Latest.In(zoneOf(r))
		if recipe, err := s.Get(name); err == nil {
			row.IsServed, row.Prompt = true, recipe.Spec.Outline().Prompt
		}
		if row.IsServed || row.Problems != nil {
			p.Served = append(p.Served, row)
		} else {
			p.Others = append(p.Others, row)
		}
	}
	return view{Template: "specs", Title: "Specs", Section: "/specs", Refresh: idly, Behind: behind, Data: p}, err
}

type specPage struct {
	Name, File string
	// Outline is nil for a spec that is not served.
	Outline   *spec.Outline
	HasJudged bool
	Defaults  []variable
	history
	Trend trend
	// CanImprove is set for a served spec of text. Key makes the same form, sent twice, one learning.
	CanImprove bool
	Key        string
	Limits     upload.Limits
}

func (s site) spec(r *http.Request) (view, error) {
	name := r.PathValue("name")
	v := view{Template: "spec", Title: name, Section: "/specs", Spec: name, Refresh: idly}
	var err error
	if v.Behind, err = s.index.catchUp(r.Context()); err != nil {
		return v, err
	}
	p := &specPage{Name: name, Limits: s.uploads.Limits}
	if p.Trend, err = s.trendOf(r, name); err != nil {
		return v, err
	}
	var current []string
	recipe, missing := s.Get(name)
	if missing == nil {
		p.File, p.Outline = filepath.Base(recipe.Path), new(recipe.Spec.Outline())
		p.HasJudged = judgedCriteria(recipe.Spec) != nil
		p.CanImprove, p.Key = slices.Contains(s.Names(), name) && recipe.Spec.Code() == nil, runner.IDFor("")
		for _, name := range slices.Sorted(maps.Keys(recipe.Spec.Variables())) {
			if value := recipe.Spec.Default(name); value != "" {
				p.Defaults = append(p.Defaults, variable{Name: name, Value: value})
			}
		}
		_, flags, _ := strings.Cut(recipe.For(store.Loop).Version(), recipe.Hash)
		current = []string{recipe.Hash, recipe.Hash + flags, recipe.ReleasedHash, recipe.ReleasedHash + flags}
	}
	if p.history, err = s.historyOf(r, name, current, p.Outline); err != nil {
		return v, err
	}
	if v.Data = p; len(p.Versions)+len(p.LeftOut)+len(s.problemsOf(name)) > 0 {
		missing = nil
	}
	return v, missing
}
