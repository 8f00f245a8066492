package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// Marked returns, as a file of labels, the verdicts that people have marked on a spec's runs.
// The first release also let them mark checks, which say nothing of the judge.
func Marked(ctx context.Context, s *store.Store, sp *spec.Spec) (string, error) {
	var drafts []store.Label
	labels, reasons := map[store.Label]map[string]hone.Outcome{}, map[store.Label]map[string]string{}
	judged := map[string]bool{}
	for _, c := range sp.Outline().Criteria {
		judged[c.ID] = c.Judged
	}
	for l, err := range runner.Labels(ctx, s, sp) {
		if err != nil {
			return "", err
		}
		if draft := (store.Label{Run: l.Run, Round: l.Round}); judged[l.Criterion] {
			if labels[draft] == nil {
				drafts, labels[draft] = append(drafts, draft), map[string]hone.Outcome{}
				reasons[draft] = map[string]string{}
			}
			labels[draft][l.Criterion], reasons[draft][l.Criterion] = l.Outcome, l.Why
		}
	}
	var rows strings.Builder
	for _, draft := range drafts {
		run, err := s.Get(ctx, draft.Run)
		if err != nil {
			return "", err
		}
		if draft.Round > len(run.Rounds) { // it is being resumed
			continue
		}
		writeLabels(&rows, sp, run, draft.Round, labels[draft], reasons[draft])
	}
	if rows.Len() == 0 {
		return "", fmt.Errorf("no verdict of %s has been marked, on its criteria as they are worded now; "+
			"label some on the Review page of `hone serve`", sp.Name())
	}
	return rows.String(), nil
}

// writeLabels adds the row for one round of a run.
func writeLabels(rows *strings.Builder, sp *spec.Spec, run store.Run, round int, labels map[string]hone.Outcome, reasons map[string]string) {
	row, variables, ids := map[string]any{}, sp.Variables(), sp.Criteria()
	_, input := runner.RequestOf(run)
	for name, value := range input.Vars {
		if _, isVariable := variables[name]; isVariable || name != labelColumn && !slices.Contains(ids, name) {
			row[name] = value
		}
	}
	row["id"], row["draft"], row[labelsColumn] = fmt.Sprint(run.ID, "/", round), run.Rounds[round-1].Output, labels
	// The drafts of one run are much alike. A variable of either name keeps its value.
	for column, value := range map[string]any{whyColumn: reasons, gate.GroupColumn: cmp.Or(input.Vars[gate.GroupColumn], run.ID)} {
		if _, isVariable := variables[column]; !isVariable {
			row[column] = value
		}
	}
	_ = textio.NewJSONEncoder(rows).Encode(row) // Strings always encode.
}
