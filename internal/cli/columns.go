package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// checkDefaults looks for a column that was meant for a variable of another name. The
// spec's own value would then stand in for every row's. It refuses the cases where that
// value must be an example, and warns where it may be a setting.
func (a *app) checkDefaults(b batch.Batch, source *cases.Source, path string) error {
	sp, unused := b.Recipe.Spec, source.Unused()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(sp.Variables())), func(name string) bool {
		_, given := spec.Value(b.Vars, name)
		return given
	})
	slices.SortStableFunc(names, func(x, y string) int { return len(sp.Default(y)) - len(sp.Default(x)) })
	at := slices.IndexFunc(names, func(name string) bool { return sp.Default(name) != "" && !source.Has(name) })
	if at < 0 || len(unused) == 0 {
		return nil
	}
	name := names[at]
	problem := fmt.Errorf("%s has no column for {{%s}}, so every row would get the spec's own value, %.40q. "+
		"Give --map %[2]s=COLUMN (the spec does not use %.200[4]s), or --var %[2]s=VALUE for all rows",
		path, name, sp.Default(name), fmt.Sprintf("%.40q", unused))

	// A spec that can run as it is holds a whole example, whose longest text is its main input.
	const fewestWordsOfAText = 4
	runsAsItIs := !slices.ContainsFunc(names, func(name string) bool { return sp.Variables()[name] })
	isMainInput := at == 0 && runsAsItIs && sp.PromptUses(name) &&
		len(strings.Fields(sp.Default(name))) >= fewestWordsOfAText
	evaluates := b.Kind == store.Check || source.Has("draft")
	if !evaluates && (isMainInput || !slices.ContainsFunc(names, source.Has)) {
		return problem
	}
	printWarnings(a.notes, problem.Error())
	return nil
}
